"""The participants, and finding one from what the organiser calls them."""

import json
import sqlite3
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from difflib import get_close_matches
from typing import Any

from hn_env import InputError
from hn_tournaments.entrants import submissions
from hn_tournaments.league.deadline import Deadline
from hn_tournaments.league.people.matching import Person
from hn_tournaments.league.state import database
from hn_tournaments.league.state.database import Database
from hn_tournaments.league.state.folder import League

MAX_PARTICIPANTS = 5_000


@dataclass(frozen=True)
class Participant:
    """A person or a team."""

    id: int
    name: str
    """What the organiser calls them. No two are alike."""
    alias: str | None
    entrant: str
    """On the leaderboard, which is all that others see of them."""
    folder: str
    """Of their versions."""
    person: Person
    on_roster: bool = False
    """Whether the organiser listed them, on a roster or in an invitation."""
    is_team: bool = False
    team: int | None = None
    extension: Deadline | None = None
    withdrawn: bool = False
    removed: bool = False
    invited: bool = False
    """Whether a token of theirs works."""
    refusal: dict[str, Any] | None = None
    """The verdict on the last thing that they handed in, if it was refused."""

    @property
    def author(self) -> int:
        """Whose entry counts for them: their team's, or else their own."""
        return self.team or self.id

    @property
    def number(self) -> str | None:
        """The id that a roster or a course gives them."""
        return self.person.id or self.person.course_id


People = Mapping[int, Participant]
Names = Iterable[str] | str


def as_names(names: Names) -> list[str]:
    return [names] if isinstance(names, str) else list(names)


def _participant(row: sqlite3.Row) -> Participant:
    cells = {key: row[key] for key in ("id", "name", "alias", "entrant", "folder", "team")}
    cells |= {key: bool(row[key]) for key in ("on_roster", "is_team", "withdrawn", "removed")}
    return Participant(
        **cells,
        person=Person(**json.loads(row["person"])),
        extension=row["extension"] and Deadline.parse(row["extension"]),
        invited=row["token_hash"] is not None,
        refusal=json.loads(row["refusal"] or "null"),
    )


def select(db: Database, condition: str = "NOT removed", *values: object) -> dict[int, Participant]:
    rows = db.execute(f"SELECT * FROM participants WHERE {condition} ORDER BY name", values)
    return {row["id"]: _participant(row) for row in rows}


def everyone(league: League) -> dict[int, Participant]:
    """By id, in the order of their names: the people and the teams."""
    with database.reading(league.folder) as db:
        return select(db)


def members(people: People) -> dict[int, list[Participant]]:
    """By team."""
    found = defaultdict(list)
    for each in people.values():
        if each.team:
            found[each.team].append(each)
    return found


def with_versions(db: Database) -> set[int]:
    return {id for (id,) in db.execute("SELECT DISTINCT participant FROM versions")}


def change(db: Database, id: int, **cells: object) -> None:
    columns = ", ".join(f"{column} = ?" for column in cells)
    db.execute(f"UPDATE participants SET {columns} WHERE id = ?", (*cells.values(), id))


@contextmanager
def changing(league: League) -> Iterator[Database]:
    """A transaction that changes who people are, which the copies beside their code follow."""
    with database.writing(league.folder) as db:
        yield db
        describe_owners(db, league)


def describe_owners(db: Database, league: League, only: int | None = None) -> None:
    """Write, beside each author's versions, what a lost database would need to know of them."""
    related = "? IN (id, team) OR id = (SELECT team FROM participants WHERE id = ?)"
    people = select(db, related, only, only) if only else select(db, "1")
    in_team = members(people)
    for who in (people[id] for id in ([only] if only else with_versions(db))):
        team = who.team and _about(people[who.team])
        about = {**_about(who), "team": team, "members": list(map(_about, in_team[who.id]))}
        submissions.write_owner(league.folder, who.folder, about, who.withdrawn)


def _about(who: Participant) -> dict[str, Any]:
    keys = ("name", "alias", "folder", "on_roster", "is_team", "removed")
    extension = who.extension and str(who.extension)
    return {key: getattr(who, key) for key in keys} | {
        "person": asdict(who.person),
        "extension": extension,
    }


def called(league: League, text: str, known: People) -> Participant | None:
    """The participant whom a hand-in under this name belongs to."""
    text = unicodedata.normalize("NFC", text.strip())
    alike = [each for each in known.values() if each.name.casefold() == text.casefold()]
    if exact := [each for each in alike if each.name == text]:
        return exact[0]
    # Two files' names that differ in case are two entrants, where the disk can tell them apart.
    if len(alike) == 1 and (
        alike[0].on_roster
        or alike[0].number
        or (league.folder / submissions.FOLDER / text).exists()
    ):
        return alike[0]
    return None


def _labels(who: Participant) -> set[str]:
    person = who.person
    given = (who.name, who.alias, person.full_name, person.email, person.username)
    return set(filter(None, (*given, person.id, person.course_id)))


def look_up(league: League, text: str, known: People) -> Participant | None:
    """By name, or else by full name, alias, id, username or email. Raises if several fit."""
    if named := called(league, text, known):
        return named
    wanted = text.strip().casefold()
    found = [each for each in known.values() if wanted in map(str.casefold, _labels(each))]
    if len(found) > 1:
        choices = " or ".join(repr(each.name) for each in found)
        raise InputError(f"{text!r} could be {choices}. Give one of those.")
    return found[0] if found else None


def nearest_label(text: str, known: Iterable[Participant], likeness: float) -> str | None:
    """What may have been meant by a mistyped name, address or id."""
    labels = {label.casefold(): label for each in known for label in _labels(each)}
    close = get_close_matches(text.strip().casefold(), labels, 1, likeness)
    return labels[close[0]] if close else None


def find(league: League, names: Names) -> list[Participant]:
    """Raises unless each text stands for exactly one participant."""
    known, found = everyone(league), {}
    if not (texts := as_names(names)):
        raise InputError("Name a participant.")
    for text in texts:
        if not (who := look_up(league, text, known)):
            meant = nearest_label(text, known.values(), 0.6)
            hint = f"Did you mean {meant!r}?" if meant else "hn league status lists them."
            hint = hint if known else "It has none yet."
            raise InputError(f"This league has no participant {text!r}. {hint}")
        found[who.id] = who
    return list(found.values())


def note_refusals(db: Database, verdicts: Mapping[int, dict[str, Any] | None]) -> None:
    """By author, the latest verdict if it was a refusal, and else None."""
    for id, verdict in verdicts.items():
        change(db, id, refusal=verdict and json.dumps(verdict))
