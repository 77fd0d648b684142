"""What the columns of a teacher's table hold, by their headings and by their cells."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from hn_env import InputError
from hn_env.errors import suggestion
from hn_tournaments.entrants.hand_ins.authors import MOODLE_PARTICIPANT
from hn_tournaments.league.people.matching import letters
from hn_tournaments.league.people.spreadsheet import Sheet

ROLES = ("name", "first", "last", "id", "email", "username", "team", "alias")
EMAIL = re.compile(r"[^@\s]+@[^@\s]+\.\w+")

_HEADER_WITHIN = 20
# By role, the most telling first. Case, accents, spaces and punctuation don't count.
_HEADINGS = {
    "name": """full name, student name, participant name, name, student, participant, names,
        vollständiger name, nom complet, nom et prénom, nombre completo, nome completo, naam,
        volledige naam, imię i nazwisko, фио, полное имя, піб, 姓名, 氏名""",
    "first": """first name, given name, forename, first, vorname, prénom, nombre, nome, voornaam,
        imię, förnamn, имя, ім'я, 名""",
    "last": """last name, surname, family name, last, nachname, nom de famille, nom, apellido,
        apellidos, cognome, sobrenome, apelido, achternaam, nazwisko, efternamn, фамилия,
        прізвище, 姓""",
    "id": """id, id number, student id, student number, student no, sid, participant id, user id,
        sis user id, org defined id, id-nummer, matrikelnummer, numéro d'identification,
        número de id, número de identificação, codice identificativo, индивидуальный номер, 学号""",
    "email": "email, email address, student email, mail, e-mail-adresse",
    "username": """username, user name, login, sis login id, anmeldename, benutzername,
        nom d'utilisateur, nombre de usuario, gebruikersnaam, логин""",
    "team": "team, team name, équipe, equipo, команда",
    "alias": "alias, nickname, pseudonym, псевдоним",
    # These two can't be asked for: a course's groups, and the "Participant 12" of Moodle.
    "groups": "groups, group, group name, gruppen, groupes, grupos, gruppi, groepen, группы",
    "moodle": "identifier",
}
_IDENTIFIER = re.compile(r"(\D+?) ?(\d+)")


_KNOWN = {role: list(map(letters, text.split(","))) for role, text in _HEADINGS.items()}
_PARTICIPANT = set(map(letters, MOODLE_PARTICIPANT))


def role_of(heading: str) -> str | None:
    return next((role for role, known in _KNOWN.items() if _plain(heading) in known), None)


def _plain(heading: str) -> str:
    """Without a remark in brackets. One with a number, as in "Team (77)", is an assignment's."""
    return letters(re.sub(r"\(\D*\)", "", heading))


def parse_columns(flags: Iterable[str]) -> dict[str, str]:
    """From the `ROLE=HEADING` of each `--column`."""
    columns: dict[str, str] = {}
    for flag in flags:
        role, equals, heading = (part.strip() for part in flag.partition("="))
        if not equals:
            raise InputError(f"--column takes ROLE=HEADING, as in id=Number, and not {flag!r}.")
        if columns.setdefault(role.lower(), heading) != heading:
            raise InputError(f"--column gives {role} twice.")
    return columns


@dataclass(frozen=True)
class Layout:
    """A sheet, with the row that heads it."""

    sheet: Sheet
    top: int
    given: Mapping[str, int | None]
    """The columns that the organiser named, by role. None says that there is none."""

    @property
    def header(self) -> list[str]:
        return self.sheet.rows[self.top]

    @cached_property
    def body(self) -> dict[int, list[str]]:
        """By their number from 0, the rows below the header, each at least as long as it."""
        below = enumerate(self.sheet.rows[self.top + 1 :], self.top + 1)
        rows = {number: row for number, row in below if row and row != self.header}
        return {number: row + [""] * (len(self.header) - len(row)) for number, row in rows.items()}

    def cells(self, column: int) -> list[str]:
        """Those that are not empty."""
        return [row[column] for row in self.body.values() if row[column]]

    def mostly(self, column: int, pattern: re.Pattern[str]) -> bool:
        cells = self.cells(column)
        return 2 * sum(bool(pattern.fullmatch(cell)) for cell in cells) > len(cells)

    @cached_property
    def columns(self) -> dict[str, int]:
        """By role. One column may be both the username and the email."""
        taken = set(self.given.values())
        # In German, the heading of Moodle's "Participant 12" is "ID".
        header = ["Identifier", *self.header[1:]] if self._numbers_participants() else self.header
        found = _by_heading(["" if at in taken else cell for at, cell in enumerate(header)])
        if "name" in self.given:
            found = {role: at for role, at in found.items() if role not in ("first", "last")}
        elif "name" in found and self.given.keys() & {"first", "last"}:
            # Beside the one half that was given, a column of names is the other.
            found.setdefault("last" if "first" in self.given else "first", found.pop("name"))
        emails = [at for at in range(len(self.header)) if self.mostly(at, EMAIL)]
        if emails and found.get("email") not in emails:
            found["email"] = min(emails, key=lambda at: at in found.values())
        return {role: at for role, at in {**found, **self.given}.items() if at is not None}

    def _numbers_participants(self) -> bool:
        found = [_IDENTIFIER.fullmatch(cell) for cell in self.cells(0)]
        named = role_of(self.header[0]) == "name"
        return bool(found) and not named and all(f and letters(f[1]) in _PARTICIPANT for f in found)


def moodle_number(identifier: str) -> str | None:
    """The 12 of "Participant 12". It is the number of a download's names, and of nothing else."""
    found = _IDENTIFIER.fullmatch(identifier)
    return found[2] if found else None


def _by_heading(row: Sequence[str]) -> dict[str, int]:
    places = {_plain(cell): at for at, cell in reversed(list(enumerate(row)))}
    found = {}
    for role, known in _KNOWN.items():
        if heading := next((each for each in known if each in places), None):
            found[role] = places[heading]
    # Beside a first name, a plain "Name" is the last name.
    if "first" in found and "last" not in found and found.get("name") == places.get("name", -1):
        found["last"] = found.pop("name")
    return found


def find_layout(sheets: Sequence[Sheet], columns: Mapping[str, str]) -> Layout | None:
    """The likeliest header near the top of any sheet. None for a list that has none.

    `columns` are the headings that the organiser gave, by role.
    """
    for role in columns:
        if role not in ROLES:
            raise InputError(f"--column has no role {role!r}. {suggestion(role, ROLES)}")
    best: tuple[tuple[int, ...], Layout] | None = None
    for sheet in sheets:
        for top, row in enumerate(sheet.rows[:_HEADER_WITHIN]):
            if not row or any(map(EMAIL.fullmatch, row)):
                continue
            given = {role: column_headed(heading, row) for role, heading in columns.items()}
            known = _by_heading(row)
            if len(known) == 1 and _recurs(sheet, top, *known.values()):
                known = {}
            score = sum(at is not None for at in given.values()), len(known), sum(map(bool, row))
            if score > (best[0] if best else (0, 0, 1)):
                best = score, Layout(sheet, top, given)
    for role, heading in columns.items():
        if heading and not (best and best[1].given[role] is not None):
            header = best[1].header if best else next(filter(None, sheets[0].rows), [])
            raise InputError(f"No column is headed {heading!r}. {its_columns(header)}")
    return best[1] if best else None


def _recurs(sheet: Sheet, top: int, column: int) -> bool:
    """As the word "Student" does in a column of roles, where it heads nothing."""
    row, near = sheet.rows[top], sheet.rows[max(top - 1, 0) : top + 2]
    return any(other != row and other[column : column + 1] == [row[column]] for other in near)


def column_headed(heading: str, header: Sequence[str]) -> int | None:
    """As it is typed, or else without regard to case, accents and punctuation."""
    for spelt in (lambda text: " ".join(text.split()), letters):
        wanted = spelt(heading)
        if found := [at for at, cell in enumerate(header) if wanted and spelt(cell) == wanted]:
            if len(found) > 1:
                raise InputError(f"{len(found)} columns are headed {heading!r}. Rename the others.")
            return found[0]
    return None


def headings_listed(headings: Sequence[str], most: int = 20) -> str:
    shown = [repr(each[:60]) for each in headings if each]
    return ", ".join(shown[:most]) + f" and {len(shown) - most:,} more" * (len(shown) > most)


def its_columns(header: Sequence[str]) -> str:
    return f"Its columns are {headings_listed(header)}." if header else "It is empty."
