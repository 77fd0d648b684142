"""What an author is told of a notebook: which code plays, and which was left out."""

import ast
from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import groupby

from hn_agents.loading.origins import FROM_A_NOTEBOOK, origin_comment
from hn_tournaments.entrants.hand_ins.notebooks.cells import MARK, Cell
from hn_tournaments.entrants.hand_ins.notebooks.statements import Statement

# Past this many cells, the rest are given by their numbers alone.
_QUOTED_CELLS = 20
_QUOTED_LETTERS = 40


def program(kept: Sequence[Statement]) -> str:
    parts, follows = [FROM_A_NOTEBOOK], None
    for each in sorted(kept, key=lambda each: each.package != "__future__"):
        if follows != (each.cell, each.line):
            parts.append("\n" + origin_comment(each.cell.number, each.line))
        parts.append(each.text + "\n")
        follows = each.cell, each.line + each.text.count("\n") + 1
    return "".join(parts)


def where(name: str, cell: Cell, line: int) -> str:
    """As in "code cell 3 of hw.ipynb", or for an export "line 40 of hw.py"."""
    return f"code cell {cell.number} of {name}" if cell.number else f"line {line} of {name}"


def sentence(text: str) -> str:
    return text[0].upper() + text[1:]


def names_listed(names: Iterable[str]) -> str:
    return ", ".join(sorted(names)[:5])


def left_out(
    name: str,
    cells: Sequence[Cell],
    statements: Sequence[Statement],
    kept: Collection[Statement],
    unread: Collection[Cell],
) -> list[str]:
    """One note that lists it by cell. `unread` are the cells that are left out as no Python."""
    of_cell: Mapping[Cell, list[Statement]] = {
        cell: [each for each in own if not _is_prose(each)]
        for cell, own in groupby(statements, lambda each: each.cell)
    }
    parts: list[str] = []
    for cell in cells:
        own = of_cell.get(cell, [])
        dropped = [each for each in own if each not in kept]
        if not (dropped or cell in unread):
            continue
        lines = list(dict.fromkeys(each.line for each in dropped)) or [cell.first_line]
        some = f"line{'s' * (len(lines) > 1)} {_spans(lines)}"
        if cell.number:
            whole = len(dropped) == len(own)
            some = f"code cell {cell.number}" if whole else f"{some} of code cell {cell.number}"
        if len(parts) < _QUOTED_CELLS:
            some += f" (`{_quote(cell, dropped)}`)"
        parts.append(some)
    if not parts:
        return []
    why = f"Only the cells with `{MARK}` play."
    if not any(cell.marked for cell in cells):
        why = f"To choose for yourself, write `{MARK}` in each cell that the bot needs."
    more = f"; and {len(parts) - 200:,} more" * (len(parts) > 200)
    return [f"Left out of {name}: {'; '.join(parts[:200])}{more}. {why}"]


def _is_prose(statement: Statement) -> bool:
    """Colab exports a cell of text as a string."""
    return isinstance(statement.node, ast.Expr) and isinstance(statement.node.value, ast.Constant)


def _spans(lines: Sequence[int]) -> str:
    runs = [[n for _, n in run] for _, run in groupby(enumerate(lines), lambda at: at[1] - at[0])]
    spans = [str(run[0]) if len(run) == 1 else f"{run[0]}-{run[-1]}" for run in runs]
    return ", ".join(spans[:30]) + " and more" * (len(spans) > 30)


def _quote(cell: Cell, dropped: Sequence[Statement]) -> str:
    """Its first line, by which an author finds a cell sooner than by counting."""
    if not dropped:
        text = cell.magic.removeprefix("%%script ") or cell.text.strip()
    elif dropped[0].code == "pass":
        text = cell.text.split("\n")[dropped[0].line - cell.first_line].strip()
    else:
        text = dropped[0].text
    first = text.partition("\n")[0]
    cut = len(first) > _QUOTED_LETTERS or first != text or len(dropped) > 1
    return first[:_QUOTED_LETTERS] + " ..." * cut
