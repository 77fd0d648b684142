"""Filling in the points in a teacher's own export of a gradebook, from any system."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from hn_env import InputError
from hn_tournaments.league.grading.finding_rows import RowFinder, keys_of
from hn_tournaments.league.grading.points import Grade
from hn_tournaments.league.grading.sheets import CANVAS_DROPS, MOST_NAMED
from hn_tournaments.league.people.headings import (
    Layout,
    column_headed,
    find_layout,
    headings_listed,
    its_columns,
)
from hn_tournaments.league.people.matching import Person
from hn_tournaments.league.people.roster import is_from_canvas, names_nobody_in_canvas
from hn_tournaments.league.people.spreadsheet import Sheet, blaming, read_sheets
from hn_tournaments.report.wording import counted, listed

# What Moodle writes before the name of an assignment, and it, Canvas and the others after it.
_DECORATION = re.compile(r"^[^:]{1,30}: (?=.* \(\w+\)$)| \(\w+\)$| \[.*| Points Grade( <.*)?$")
# Brightspace wants this column last, and a column of points to say that it is one.
_BRIGHTSPACE_END, _BRIGHTSPACE_POINTS = "End-of-Line Indicator", " Points Grade"


@dataclass(frozen=True)
class Gradebook:
    contents: bytes
    understood: str
    warnings: list[str]


def filled_gradebook(
    path: Path, heading: str | None, default: str, grades: Sequence[Grade], people: Sequence[Person]
) -> Gradebook:
    """`people` follow `grades`. The points go under `heading`, or else under `default`."""
    with blaming(path):
        layout, finder = _best_reading(read_sheets(path), people)
        owners = {row: grades[min(each)] for row, each in finder.owners.items() if len(each) == 1}
        points = {row: each.points for row, each in owners.items() if each.points is not None}
        name = " ".join((heading or default).split())
        if (column := _column(layout, name)) is None:
            name, contents = _with_new_column(layout, name, points)
            changed = []
        else:
            _require_no_key(layout, finder, column)
            name, contents = layout.header[column], layout.sheet.filled(column, points)
            changed = [row for row in points if _differs(layout.body[row][column], points[row])]
    keys = headings_listed([layout.header[at] for at in finder.columns])
    where = f"{'the new column' if column is None else 'the column'} {name!r}"
    warnings = list(_unmatched(layout, finder, grades))
    if changed:
        names = listed([owners[row].standing.name for row in changed], MOST_NAMED)
        warnings.append(f"{name!r} held other values for these, which are replaced: {names}.")
    if column is None and (heading or "moodle" in layout.columns):
        warnings.append(
            f"The points are in a new column. To fill one that is there, name it in --heading. "
            f"{its_columns(layout.header)}"
        )
    if is_from_canvas(layout) and (dropped := CANVAS_DROPS.search(name)):
        warnings.append(f"Canvas imports no column with {dropped[0]!r} in its heading.")
    understood = f"Filled {counted(len(points), 'row')} of {path} in {where}, matched by {keys}."
    return Gradebook(contents, understood, warnings)


def _best_reading(sheets: Sequence[Sheet], people: Sequence[Person]) -> tuple[Layout, RowFinder]:
    """The worksheet, or the separator, under which the most rows are somebody's."""
    layouts = [layout for sheet in sheets if (layout := _layout(sheet))]
    layouts.sort(key=lambda layout: -len(layout.header))
    readings = [(layout, RowFinder(layout, people)) for layout in layouts]
    best = max(readings, key=lambda each: sum(map(bool, each[1].owners.values())), default=None)
    keys = {key.casefold() for each in people for key in (each.email, *keys_of(each)) if key}
    if not best or not keys.isdisjoint(map(str.casefold, best[0].header)):
        raise InputError("It has no header row. Export it again, with its headings.")
    if not any(best[1].owners.values()):
        advice = "" if keys else " The league knows none: give it this file as a roster first."
        raise InputError(
            f"No row has the email, the id or the username of a participant.{advice} "
            f"{its_columns(best[0].header)}"
        )
    return best


def _layout(sheet: Sheet) -> Layout | None:
    """A sheet may be a single column, under a heading that we don't know."""
    top = next((number for number, row in enumerate(sheet.rows) if row), None)
    return find_layout([sheet], {}) or (None if top is None else Layout(sheet, top, {}))


def _column(layout: Layout, heading: str) -> int | None:
    """By its whole heading, or by the name of its assignment."""
    header = layout.header
    if not layout.sheet.is_unicode:
        header = [re.sub(r"[^ -~]", "?", cell) for cell in header]
        heading = re.sub(r"[^ -~]", "?", heading)
    found = column_headed(heading, header)
    if found is None:
        found = column_headed(heading, [_DECORATION.sub("", cell) for cell in header])
    return found


def _require_no_key(layout: Layout, finder: RowFinder, column: int) -> None:
    if column in (*finder.columns, *layout.columns.values()):
        raise InputError(
            f"{layout.header[column]!r} says who the students are. Give --heading a column of "
            "points, or the name of a new one."
        )


def _with_new_column(layout: Layout, name: str, points: dict[int, float]) -> tuple[str, bytes]:
    sheet, header = layout.sheet, layout.header
    if not (sheet.is_unicode or name.isascii()):
        raise InputError(
            f"It is not UTF-8 text, so {name!r} can't be written in it. Give a --heading in "
            "plain English letters, or save it as CSV UTF-8."
        )
    if name.startswith(("=", "+", "-", "@")):
        raise InputError(f"A spreadsheet would take the heading {name!r} for a formula.")
    column, before_another = max(map(len, sheet.rows[layout.top :])), header[-1] == _BRIGHTSPACE_END
    if before_another:
        column, name = len(header) - 1, name.removesuffix(_BRIGHTSPACE_POINTS) + _BRIGHTSPACE_POINTS
    cells: dict[int, str | float] = {**dict.fromkeys(layout.body, ""), **points, layout.top: name}
    return name, sheet.filled(column, cells, insert=before_another)


def _differs(cell: str, points: float) -> bool:
    """Moodle writes a dash where there is no grade."""
    try:
        return cell not in ("", "-") and float(cell.replace(",", ".")) != points
    except ValueError:
        return True


def _unmatched(layout: Layout, finder: RowFinder, grades: Sequence[Grade]) -> Iterator[str]:
    """Everybody who gets no points in it, on either side."""
    telling = sorted({*finder.columns, *layout.columns.values()} - {layout.columns.get("groups")})
    shown = telling if layout.columns.keys() & {"name", "first", "last"} else [0, 1, *telling]

    def label(row: int) -> str:
        cells = dict.fromkeys(cell[:60] for at, cell in enumerate(layout.body[row]) if at in shown)
        return f"row {row + 1} ({', '.join(filter(None, cells))})"

    owners = {r: each for r, each in finder.owners.items() if not names_nobody_in_canvas(layout, r)}
    if strangers := [label(row) for row, students in owners.items() if not students]:
        yield f"These are no participant's, and stay as they were: {listed(strangers, MOST_NAMED)}."
    for row, students in owners.items():
        if len(students) > 1:
            names = " or ".join(grades[each].standing.name for each in sorted(students)[:5])
            yield f"{label(row)} could be {names}, and stays as it was.".replace("row", "Row", 1)
    matched = {min(students) for students in owners.values() if len(students) == 1}
    if absent := [each.standing.name for at, each in enumerate(grades) if at not in matched]:
        yield f"These have no row in the gradebook: {listed(absent, MOST_NAMED)}."
    if left := [grades[at].standing.name for at in sorted(matched) if grades[at].points is None]:
        yield f"The points of these are yours to fill in: {listed(left, MOST_NAMED)}."
