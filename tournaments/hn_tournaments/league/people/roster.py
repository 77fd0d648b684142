"""Reading a roster, as a spreadsheet saves it or a course exports it."""

import logging
import re
import unicodedata
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from hn_env import InputError
from hn_env.support.shell import quoted
from hn_env.support.text import printable
from hn_tournaments.entrants.hand_ins.authors import anonymous
from hn_tournaments.league.people.headings import (
    ROLES,
    Layout,
    find_layout,
    headings_listed,
    its_columns,
    moodle_number,
)
from hn_tournaments.league.people.matching import Person
from hn_tournaments.league.people.spreadsheet import NOT_UTF_8, Sheet, blaming, read_sheets
from hn_tournaments.report.wording import counted, listed

# What Canvas wants at the start of each row that it imports.
CANVAS_COLUMNS = ("Student", "ID", "SIS User ID", "SIS Login ID", "Section")
_CANVAS_TEST_STUDENT = "Student, Test"
# A rule across the page, a comment, or a count at the foot.
_NO_NAME = re.compile(r"\W*|#.*|total\b\W*\d*", re.IGNORECASE)
# What a spreadsheet or a program writes in a cell that it has nothing for.
_NO_KEY = re.compile(r"\W*|#?[Nn]/[Aa]|NaN|NULL|None|#[A-Z/\d]+[!?]")
# Or all who have none would be one team, and share its grade.
_NO_TEAM = re.compile(
    r"[-–—?./]*|#?n/a|nan|null|none|tb[ad]|#ref!|no (team|group)s?|default group"
    r"|not a member of any group",
    re.IGNORECASE,
)
_WORDS = re.compile(r"[^\W\d](?!\d)[^@]*")
_IN_WORDS = {"first": "first name", "last": "last name", "moodle": "Moodle's number"}


@dataclass(frozen=True)
class Roster:
    people: list[Person]
    understood: str
    """Which column was taken for what, and what was left out."""


def read_roster(path: Path, columns: Mapping[str, str] | None = None) -> Roster:
    """`columns` gives headings by role. The other roles are still looked for."""
    with blaming(path):
        sheets = read_sheets(path)
        if not all(sheet.is_unicode for sheet in sheets[:1]):
            raise InputError(NOT_UTF_8)
        if layout := find_layout(sheets, columns or {}):
            layout = _with_names(layout)
            rows = {number + 1: _person_in(layout, number) for number in layout.body}
            how = _columns_in_words(layout)
        else:
            rows, how = _bare_names(sheets), "It has no header, so each line is a name."
        people = _distinct({number: person for number, person in rows.items() if person})
        _require_one_team_each(rows)
    many, first = counted(len(people), "person", "people"), printable(people[0].full_name)
    told = [f"{path} lists {many}, and the first is {first}.", how]
    if teams := Counter(each.team for each in people if each.team):
        team, size = teams.most_common(1)[0]
        told.append(f"The largest team is {team!r}, of {size}.")
    if nobody := [str(number) for number, person in rows.items() if not person]:
        told.append(f"Rows that name no student: {listed(nobody, 20)}.")
    logging.getLogger(__name__).info("%s", understood := " ".join(told))
    return Roster(people, understood)


def _with_names(layout: Layout) -> Layout:
    """Raises where a student might be known by half a name, or by none."""
    columns, header = layout.columns, layout.header
    halves = [role for role in ("first", "last") if role in columns]
    unused = [
        heading
        for at, heading in enumerate(header)
        if heading and at not in columns.values() and layout.mostly(at, _WORDS)
    ]
    if "name" in columns or len(halves) == 2 or (halves and not unused):
        return layout
    # Under blind marking, Moodle's worksheet has no names.
    if not halves and "moodle" in columns and "email" not in columns:
        return layout
    if not halves and "team" in columns and not unused:
        return replace(layout, given={**layout.given, "name": columns["team"], "team": None})
    guesses = [*(header[columns[half]] for half in halves), *unused]
    if halves == ["last"]:
        guesses[:2] = guesses[1::-1]
    first, last, *_ = [*guesses, "HEADING", "HEADING"]
    raise InputError(
        f"No column is headed Name, or First name and Last name. {its_columns(header)} Say which "
        f"hold the names, as in --column {quoted(f'first={first}')} --column "
        f"{quoted(f'last={last}')}, or for whole names --column {quoted(f'name={first}')}. If "
        f"those are not headings, add a header row. The roles are {listed(ROLES, len(ROLES))}."
    )


def _columns_in_words(layout: Layout) -> str:
    columns, header = layout.columns, layout.header
    used = [
        f"{_IN_WORDS.get(role, role)} from {header[at]!r}"
        for role, at in sorted(columns.items(), key=lambda each: each[1])
    ]
    told = f"It takes {', '.join(used)}."
    if unused := [cell for at, cell in enumerate(header) if cell and at not in columns.values()]:
        told += f" It leaves out {headings_listed(unused)}, unless --column gives them a role."
    teams = dict.fromkeys(layout.cells(columns["team"]) if "team" in columns else ())
    if blanks := list(filter(_NO_TEAM.fullmatch, teams)):
        told += f" It takes {headings_listed(blanks)} to mean no team."
    if "groups" in columns and "team" not in columns and layout.cells(columns["groups"]):
        flag = quoted(f"team={header[columns['groups']]}")
        told += f" To make the groups teams, add --column {flag}."
    return told


def _bare_names(sheets: Sequence[Sheet]) -> dict[int, Person | None]:
    if any(len(row) > 1 for sheet in sheets for row in sheet.rows):
        raise InputError(
            "No column is headed Name, or First name and Last name. Add a header row, which may "
            "also have ID and Email."
        )
    names = {number: row[0] for number, row in enumerate(sheets[0].rows, 1) if row}
    return {n: None if _NO_NAME.fullmatch(name) else Person(name) for n, name in names.items()}


def is_from_canvas(layout: Layout) -> bool:
    header = layout.header
    starts = header[:2] == ["Student", "ID"] or header[:3] == ["LastName", "FirstName", "ID"]
    return starts and not set(header).isdisjoint(CANVAS_COLUMNS[2:])


def key_in(cell: str) -> str:
    """An id or a username, without Brightspace's `#` or what a spreadsheet does to a number."""
    if _NO_KEY.fullmatch(cell):
        return ""
    key = unicodedata.normalize("NFKC", cell).removeprefix("#")
    if re.fullmatch(r"\d{1,3}([, ]\d{3})+", key):
        return re.sub(r"\D", "", key)
    return re.sub(r"^(\d+)\.0$", r"\1", key)


def _person_in(layout: Layout, number: int) -> Person | None:
    """None for a row that names nobody."""
    row, header, columns = layout.body[number], layout.header, layout.columns
    if len(row) > len(header):
        raise InputError(
            f"Row {number + 1} has more cells than the header. Put a name with a comma in quotes."
        )
    cell = dict.fromkeys((*ROLES, "groups", "moodle"), "")
    cell |= {role: row[at] for role, at in columns.items()}
    moodle = moodle_number(cell["moodle"])
    name = cell["name"] or f"{cell['first']} {cell['last']}".strip()
    name = name or (anonymous(moodle) if moodle else cell["moodle"])
    id = key_in(cell["id"] if "id" in columns else cell["username"])
    if re.fullmatch(r"\d[.,]\d+E\+\d+", id):
        raise InputError(
            f"Row {number + 1}: a spreadsheet has rounded the id to {id}. Save it as text."
        )
    person = Person(
        unicodedata.normalize("NFC", name),
        id or (None if moodle else cell["moodle"]) or None,
        cell["email"] if "@" in cell["email"] else None,
        "moodle" if moodle else None,
        moodle,
        username=key_in(cell["username"]) or None,
        team=None if _NO_TEAM.fullmatch(cell["team"]) else cell["team"],
        alias=cell["alias"] or None,
        groups=tuple(filter(None, cell["groups"].split(", "))),
    )
    if is_from_canvas(layout):
        cells = dict(zip(header, row, strict=True))
        return None if names_nobody_in_canvas(layout, number) else _from_canvas(person, cells)
    if not name and (person.id or person.email):
        raise InputError(f"Row {number + 1} has no name.")
    # A row of totals may add up the ids too.
    keyless = not (person.email or (person.id and name.casefold() != "total"))
    return None if keyless and _NO_NAME.fullmatch(name) else person


def names_nobody_in_canvas(layout: Layout, number: int) -> bool:
    """Canvas lists the points possible, and a student of its own, among the students."""
    cells = dict(zip(layout.header, layout.body[number], strict=False))
    return is_from_canvas(layout) and (not cells["ID"] or _student(cells) == _CANVAS_TEST_STUDENT)


def _student(cells: Mapping[str, str]) -> str:
    return cells.get("Student") or f"{cells.get('LastName')}, {cells.get('FirstName')}"


def _from_canvas(person: Person, cells: Mapping[str, str]) -> Person:
    student = _student(cells)
    last, _, first = student.partition(", ")
    own = {key: cell for key, cell in cells.items() if key in CANVAS_COLUMNS}
    return replace(
        person,
        full_name=f"{first} {last}".strip() if person.full_name == student else person.full_name,
        course="canvas",
        course_id=key_in(cells["ID"]),
        gradebook={**own, "Student": student},
    )


def _distinct(rows: Mapping[int, Person]) -> list[Person]:
    """A course lists someone once for each of their groups."""
    seen: dict[str, tuple[int, Person]] = {}
    for number, person in rows.items():
        key = person.id or person.course_id or person.email or person.username
        label = (key or person.full_name).casefold()
        first, other = seen.setdefault(label, (number, person))
        both = f"Rows {first} and {number}"
        if first != number and not key:
            raise InputError(
                f"{both} are both {person.full_name!r}. Delete one, or add an ID column that "
                "tells them apart."
            )
        if other.full_name != person.full_name:
            raise InputError(f"{both} give {key!r} to two different names.")
        if other.team and person.team and other.team != person.team:
            raise InputError(f"{both} put {person.full_name!r} in two teams. Delete one.")
        groups = tuple(dict.fromkeys((*other.groups, *person.groups)))
        seen[label] = first, replace(other, groups=groups, team=other.team or person.team)
    if not seen:
        raise InputError("It lists nobody.")
    return [person for _, person in seen.values()]


def _require_one_team_each(rows: Mapping[int, Person | None]) -> None:
    """Moodle puts all of someone's groups in one cell, and then team-mates' cells may differ."""
    cells: dict[str, str] = {}
    teams = {number: person.team for number, person in rows.items() if person and person.team}
    for number, team in teams.items():
        for part in team.split(", "):
            if cells.setdefault(part, team) != team:
                raise InputError(
                    f"Row {number} has the team {team!r}, and an earlier row has "
                    f"{cells[part]!r}. Leave only one team in each cell."
                )
