"""Reading a roster, as a spreadsheet saves it or a course exports it."""

import csv
import io
import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from pathlib import Path
from zipfile import BadZipFile, ZipFile

from hn_env import InputError
from hn_tournaments.league.people.matching import Person
from hn_tournaments.league.people.participants import MAX_PARTICIPANTS

MAX_BYTES = 20 * 2**20
# What Canvas wants at the start of each row that it imports.
CANVAS_COLUMNS = ("Student", "ID", "SIS User ID", "SIS Login ID", "Section")
_HEADER_WITHIN = 20
_MAX_ROWS, _MAX_COLUMNS = 10 * MAX_PARTICIPANTS, 1_000
# By what a column holds, its headings as letters alone, the most telling first.
_HEADINGS = {
    "name": (
        *("fullname", "studentname", "participantname", "name", "student", "participant", "team"),
        *("names", "фио"),
    ),
    "first": ("firstname", "givenname", "forename", "first", "vorname", "prénom", "имя"),
    "last": ("lastname", "surname", "familyname", "last", "nachname", "nom", "фамилия"),
    "id": (
        *("id", "idnumber", "studentid", "studentnumber", "studentno", "participantid", "userid"),
        *("sisuserid", "orgdefinedid", "matrikelnummer", "username"),
    ),
    "email": ("email", "emailaddress", "studentemail", "mail", "emailadresse"),
    "moodle": ("identifier",),
}
# Canvas lists these among the students.
_NOBODY = ("Points Possible", "Student, Test")
# A rule across the page, a comment, or a count at the foot.
_NO_NAME = re.compile(r"\W*|#.*|total\b\W*\d*", re.IGNORECASE)

Table = list[list[str]]


def read_roster(path: Path) -> list[Person]:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise InputError(f"It is over {MAX_BYTES >> 20} MB.")
        tables = _sheets(path) if path.suffix.lower() == ".xlsx" else _readings(path)
        return _distinct(_people(tables))
    except OSError as error:
        raise InputError(f"Can't read the roster {path}: {error.strerror}.") from None
    except (InputError, csv.Error) as error:
        raise InputError(f"{path}: {error}") from None


def _tidy(rows: Iterator[Sequence[object]]) -> Table:
    table = [
        ["" if cell is None else " ".join(str(cell).split()) for cell in row]
        for row in islice(rows, _MAX_ROWS + 1)
    ]
    if len(table) > _MAX_ROWS and any(table[-1]):
        raise InputError(f"A roster may have at most {_MAX_ROWS:,} rows.")
    for row in table:
        while row and not row[-1]:
            row.pop()
    return table


def _readings(path: Path) -> list[Table]:
    """The file under each separator."""
    try:
        text = path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        text = "\0"
    if "\0" in text:
        raise InputError("It is not UTF-8 text. Save it as CSV UTF-8, or as .xlsx.")
    return [
        _tidy(csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True))
        for separator in ",;\t|"
    ]


def _sheets(path: Path) -> list[Table]:
    import openpyxl

    try:
        with ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > 5 * MAX_BYTES:
                raise InputError(f"Unpacked, it is over {5 * MAX_BYTES >> 20} MB.")
        book = openpyxl.load_workbook(io.BytesIO(path.read_bytes()), read_only=True, data_only=True)
        return [
            _tidy(sheet.iter_rows(max_col=_MAX_COLUMNS, values_only=True))
            for sheet in book.worksheets
        ]
    except (BadZipFile, KeyError, SyntaxError):
        raise InputError("It is not a workbook. Save it again as .xlsx, or as CSV UTF-8.") from None


def _letters(heading: str) -> str:
    return "".join(filter(str.isalpha, re.sub(r"\(.*\)", "", heading).casefold()))


def _columns(row: Sequence[str]) -> dict[str, int]:
    """By what it holds, each column that this row would head. Empty if none is a name."""
    places = {_letters(cell): place for place, cell in reversed(list(enumerate(row)))}
    found = {}
    for kind, headings in _HEADINGS.items():
        if heading := next((each for each in headings if each in places), None):
            found[kind] = places[heading]
    # Beside a first name, a plain "Name" is the last name.
    if "first" in found and "last" not in found and found.get("name") == places.get("name", -1):
        found["last"] = found.pop("name")
    if "first" in found and "last" in found and found.get("name") == places.get("team", -1):
        del found["name"]
    return found if found.keys() & {"name", "first", "last", "moodle"} else {}


def _people(tables: Sequence[Table]) -> Iterator[tuple[int, Person]]:
    """Each with the number of their row."""
    headers = [
        (len(_columns(row)), len(row), number, which)
        for which, table in enumerate(tables)
        for number, row in enumerate(table[:_HEADER_WITHIN])
        # "Student 1" is somebody, though its letters are a heading's.
        if _columns(row) and not any(re.search(r"\d", row[at]) for at in _columns(row).values())
    ]
    if not headers:
        yield from _bare_names(tables)
        return
    *_, top, which = max(headers, key=lambda each: each[:2])
    header, *rows = tables[which][top:]
    columns = _columns(header)
    for number, row in enumerate(rows, top + 2):
        if any(row) and row != header:
            if len(row) > len(header):
                raise InputError(
                    f"Row {number} has more cells than the header. Put a name with a comma in "
                    "quotes."
                )
            if person := _person(number, [*row, *[""] * (len(header) - len(row))], header, columns):
                yield number, person


def _bare_names(tables: Sequence[Table]) -> Iterator[tuple[int, Person]]:
    cells = (_letters(cell) for row in tables[0][:_HEADER_WITHIN] for cell in row)
    headed = not {*_HEADINGS["id"], *_HEADINGS["email"]}.isdisjoint(cells)
    if headed or any(len(row) > 1 for table in tables for row in table):
        raise InputError(
            "No column is headed Name, or First name and Last name. Add a header row, which may "
            "also have ID and Email."
        )
    names = enumerate(("".join(row) for row in tables[0]), 1)
    return ((number, Person(name)) for number, name in names if not _NO_NAME.fullmatch(name))


def _person(
    number: int, row: Sequence[str], header: Sequence[str], columns: Mapping[str, int]
) -> Person | None:
    cells = {kind: row[columns[kind]] if kind in columns else "" for kind in _HEADINGS}
    name = cells["name"] or f"{cells['first']} {cells['last']}".strip() or cells["moodle"]
    id, email = re.sub(r"^(\d+)\.0$", r"\1", cells["id"]) or None, cells["email"] or None
    if re.fullmatch(r"\d[.,]\d+E\+\d+", id or ""):
        raise InputError(
            f"Row {number}: a spreadsheet has rounded the id to {id}. Save it as text."
        )
    if not name and (id or email):
        raise InputError(f"Row {number} has no name.")
    if name in _NOBODY or (not (id or email) and _NO_NAME.fullmatch(name)):
        return None
    if list(header[:2]) == list(CANVAS_COLUMNS[:2]) and set(header) & set(CANVAS_COLUMNS[2:]):
        own = {key: cell for key, cell in zip(header, row, strict=True) if key in CANVAS_COLUMNS}
        last, _, first = name.partition(", ")
        return Person(f"{first} {last}".strip(), id, email, "canvas", id, own)
    if found := re.fullmatch(r"\D+ (\d+)", cells["moodle"]):
        return Person(name, id, email, "moodle", found[1])
    return Person(name, id or cells["moodle"] or None, email)


def _distinct(listed: Iterator[tuple[int, Person]]) -> list[Person]:
    """A course lists someone once for each of their groups."""
    seen: dict[str, tuple[int, Person]] = {}
    for number, person in listed:
        key = person.id or person.course_id or person.email
        first, other = seen.setdefault((key or person.full_name).casefold(), (number, person))
        if first != number and not key:
            raise InputError(
                f"Rows {first} and {number} are both {person.full_name!r}. Delete one, or add an "
                "ID column that tells them apart."
            )
        if other.full_name != person.full_name:
            raise InputError(f"Rows {first} and {number} give {key!r} to two different names.")
    if not seen:
        raise InputError("It lists nobody.")
    return [person for _, person in seen.values()]
