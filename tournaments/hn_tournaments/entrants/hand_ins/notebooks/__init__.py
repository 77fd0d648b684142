"""From a notebook to the program that plays: the cells that its author marked, or our guess."""

import builtins
import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path, PurePosixPath

from hn_agents.loading.origins import FROM_A_NOTEBOOK
from hn_agents.loading.reading import Outline
from hn_tournaments.entrants.hand_ins.contents import File, Files, RefusalError, stays_inside
from hn_tournaments.entrants.hand_ins.notebooks import telling
from hn_tournaments.entrants.hand_ins.notebooks.cells import MARK, NOT_PYTHON, Cell, read_cells
from hn_tournaments.entrants.hand_ins.notebooks.guessing import Guess
from hn_tournaments.entrants.hand_ins.notebooks.statements import Statement, statements_of
from hn_tournaments.entrants.hand_ins.notebooks.telling import names_listed, sentence, where

# Finding which of them a bot needs can take their number squared.
MAX_STATEMENTS = 3_000
_WARNINGS = 5

_BINDS = re.compile(r"^(?:(?:def|class) +(\w+)|(\w+) *=|(?:from +\S+ +)?import (.*))", re.MULTILINE)


@dataclass(frozen=True)
class Converted:
    code: str | None
    """None if no cell defines a bot."""
    written: dict[PurePosixPath, str]
    """The files that its `%%writefile` cells make."""
    notes: list[str]


def convert(path: PurePosixPath, files: Files) -> Converted:
    """`files` are all that its author handed in."""
    name, notes = path.name, list[str]()
    cells = read_cells(name, files[path], notes)
    marked = [cell for cell in cells if cell.marked]
    statements, broken = _read(name, cells)
    chosen = [each for each in statements if each.cell.marked] if marked else statements
    bots = _outline("\n".join(each.code for each in chosen)).bots()
    written = _written(marked or cells, chosen)
    kept: list[Statement] = []
    if bots and marked:
        kept = [each for each in chosen if each.code != "pass"]
        notes += _unmarked_but_used(name, statements, kept)
    elif bots:
        modules = [file for at, file in files.items() if at.suffix == ".py" and at != path]
        modules += map(File.holding, written.values())
        imported = {each for file in modules for each in file.outline.imports}
        guess = Guess(statements, bots, {at.name for at in files}, imported)
        kept = guess.kept
        notes += _warnings(name, guess)
    _refuse_if_needed(broken, bool(marked), statements, kept)
    if not bots and not any(_outline(text).bots() for text in written.values()):
        if marked:
            raise RefusalError(f"No cell of {name} that has `{MARK}` defines a bot. Mark that too.")
        return Converted(None, written, [])
    notes += [f"{problem}, and was left out." for problem in list(broken.values())[:_WARNINGS]]
    unread = {
        cell
        for cell in cells
        if cell in broken or not (cell.is_python or (cell.writes and (cell.marked or not marked)))
    }
    notes += telling.left_out(name, cells, statements, set(kept), unread)
    return Converted(telling.program(kept) if bots else None, written, notes)


def program_in(path: Path) -> str | None:
    """The program that a notebook became, if this copy of a bot, a file or a folder, has one."""
    for file in sorted(path.rglob("*.py")) if path.is_dir() else [path] * (path.suffix == ".py"):
        with file.open("rb") as stream:
            if stream.read(len(FROM_A_NOTEBOOK)) == FROM_A_NOTEBOOK.encode():
                return FROM_A_NOTEBOOK + stream.read(2 * 2**20).decode(errors="replace")
    return None


def _outline(code: str) -> Outline:
    return Outline.of(code.encode(errors="replace"))


def _read(name: str, cells: Sequence[Cell]) -> tuple[list[Statement], dict[Cell, str]]:
    """The statements, and what is wrong with each cell that gave none."""
    statements: list[Statement] = []
    broken = {}
    for cell in filter(lambda cell: cell.is_python, cells):
        try:
            statements += list(islice(statements_of(cell), MAX_STATEMENTS + 1))
        except NOT_PYTHON as error:
            line = cell.body_line + (getattr(error, "lineno", None) or 1) - 1
            why = f" (line {line}: {error.msg})" if isinstance(error, SyntaxError) else ""
            broken[cell] = f"{sentence(where(name, cell, line))} is not valid Python{why}"
        if len(statements) + len(broken) > MAX_STATEMENTS:
            raise RefusalError(f"{name} has over {MAX_STATEMENTS:,} statements outside functions.")
    return statements, broken


def _refuse_if_needed(
    broken: dict[Cell, str],
    marked: bool,
    statements: Sequence[Statement],
    kept: Sequence[Statement],
) -> None:
    """A broken cell is left out, unless it has the bot or something that the bot lacks."""
    lacking = {name for each in kept for name in each.uses} - set(vars(builtins))
    lacking -= {name for each in statements for name in each.binds}
    if any(each.code.endswith(" *") for each in kept):
        lacking.clear()
    for cell, problem in broken.items():
        if marked and not cell.marked:
            continue
        place = cell.number or cell.first_line
        later = (each for each in statements if (each.cell.number or each.line) > place)
        lost = set(_outline(cell.body).bots()).difference(*(each.binds for each in later))
        bound = re.findall(r"\w+", " ".join(map("".join, _BINDS.findall(cell.body))))
        if cell.marked or lost or lacking.intersection(bound):
            raise RefusalError(f"{problem}.")


def _written(cells: Sequence[Cell], statements: Sequence[Statement]) -> dict[PurePosixPath, str]:
    texts: dict[PurePosixPath, str] = {}
    for cell in cells:
        if cell.writes:
            target, appends = cell.writes
            # That is where Colab works.
            path = PurePosixPath(target.replace("\\", "/").removeprefix("/content/"))
            texts[path] = texts.get(path, "") * appends + cell.body + "\n"
    code = _outline("\n".join([*(each.code for each in statements), *texts.values()]))
    written = {}
    for path, text in texts.items():
        folder = path.parts[0] if len(path.parts) > 1 and stays_inside(str(path)) else None
        if folder in code.imports | code.quoted:
            written[path] = text
        # Otherwise it may be reached by a `%cd`, which never runs.
        if folder not in code.imports:
            written[PurePosixPath(path.name)] = text
    return {path: text for path, text in written.items() if path.suffix}


def _warnings(name: str, guess: Guess) -> list[str]:
    notes = []
    for each, names in guess.missed()[:_WARNINGS]:
        does = "sets" if names <= each.binds | each.stores_on else "may change"
        notes.append(
            f"A trial in {where(name, each.cell, each.line)} {does} {names_listed(names)}, which "
            "the bot uses. What plays a bot or draws a plot is left out, so the bot plays without "
            "that. Write the value in, load it from a file, or mark the cells."
        )
    return notes + [
        f"{sentence(where(name, each.cell, each.line))} trains each time that the bot is loaded. "
        "Save the result, hand that file in too, and load it."
        for each in guess.training()[:1]
    ]


def _unmarked_but_used(
    name: str, statements: Sequence[Statement], kept: Sequence[Statement]
) -> list[str]:
    lacking = {name for each in kept for name in each.uses}
    lacking -= {name for each in kept for name in each.binds}
    return [
        f"{sentence(where(name, each.cell, each.line))} sets {names_listed(names)}, which the bot "
        f"uses, but it has no `{MARK}`."
        for each in statements
        if (names := lacking & each.binds)
    ][:_WARNINGS]
