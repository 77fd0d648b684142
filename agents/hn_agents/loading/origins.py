"""From a line of the program that a notebook became, back to the cell that its author wrote."""

import linecache
import re
from pathlib import Path

# The first line of such a program.
FROM_A_NOTEBOOK = "# This is what plays of a notebook. Each part says where it came from.\n"
_ORIGIN = re.compile(r"# From (?:(code cell \d+), )?line (\d+)\.\n")


def origin_comment(cell: int | None, line: int) -> str:
    """Of the lines that follow it. An exported notebook has the lines of its file, and no cell."""
    return f"# From {f'code cell {cell}, ' if cell else ''}line {line}.\n"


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
