"""From a line of the program that a notebook became, back to the cell that its author wrote."""

import ast
import linecache
import re
import warnings
from contextlib import suppress
from pathlib import Path

# The first line of such a program.
FROM_A_NOTEBOOK = "# This is what plays of a notebook. Each part says where it came from.\n"
# More than a notebook's cells may hold.
_MOST_BYTES = 2 * 2**20
_ORIGIN = re.compile(r"# From (?:(code cell \d+), )?line (\d+)\.\n")


def origin_comment(cell: int | None, line: int) -> str:
    """Of the lines that follow it. An exported notebook has the lines of its file, and no cell."""
    return f"# From {f'code cell {cell}, ' if cell else ''}line {line}.\n"


def bare_program(file: Path) -> bytes | None:
    """Of such a program, its statements alone. None for any other file.

    A bot is the same whatever its comments say, and wherever in the notebook its cells lie.
    """
    with file.open("rb") as stream:
        if stream.read(len(FROM_A_NOTEBOOK)) != FROM_A_NOTEBOOK.encode():
            return None
        code = FROM_A_NOTEBOOK.encode() + stream.read(_MOST_BYTES)
    with (
        suppress(SyntaxError, ValueError, RecursionError, MemoryError),
        warnings.catch_warnings(action="ignore"),
    ):
        if len(code) < _MOST_BYTES:
            return "".join(f"{ast.unparse(each)}\n" for each in ast.parse(code).body).encode()
    return None


def origin(file: str, line: int) -> tuple[str | None, int]:
    """The cell, if there is one, and the line as its author would count it."""
    lines = linecache.getlines(file)
    if lines[:1] == [FROM_A_NOTEBOOK]:
        for below, text in enumerate(reversed(lines[: line - 1])):
            if found := _ORIGIN.fullmatch(text):
                return found[1], int(found[2]) + below
    return None, line


def place(file: str, line: int) -> str:
    """As in "bot.py, line 4", or "code cell 3, line 2"."""
    cell, line = origin(file, line)
    return f"{cell or Path(file).name}, line {line}"
