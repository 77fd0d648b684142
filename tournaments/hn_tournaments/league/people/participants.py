"""The participants, each under one name for good, and their tokens."""

import hashlib
import json
import secrets
import sqlite3
import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass
from itertools import chain, count
from typing import Any

from hn_env import InputError
from hn_env.errors import suggestion
from hn_tournaments.entrants import submissions
from hn_tournaments.entrants.hand_ins.courses import author_of
from hn_tournaments.entrants.submissions import nearest_valid_name
from hn_tournaments.league.people.matching import Person, match
from hn_tournaments.league.state import ledger
from hn_tournaments.league.state.folder import League

MAX_PARTICIPANTS = 5_000


@dataclass(frozen=True)
class Participant:
    name: str
    """On the leaderboard, and of the folder of their versions. No two are alike."""
    person: Person
    withdrawn: bool = False
    invited: bool = False
    """Whether a token of theirs works."""
    refusal: dict[str, Any] | None = None
    """The verdict on the last thing that they handed in, if it was refused."""

    @property
    def id(self) -> str | None:
        return self.person.id or self.person.course_id


def _participant(league: League, row: sqlite3.Row) -> Participant:
    return Participant(
        row["name"],
        Person(**json.loads(row["person"])),
        submissions.is_withdrawn(league.folder, row["name"]),
        row["token_hash"] is not None,
        json.loads(row["refusal"] or "null"),
    )


def _unlisted(name: str) -> Person:
    """The first release stored a course's folder or file under the whole of its name."""
    who = author_of(name)
    return Person(who.name, course=who.course, course_id=who.id) if who else Person(name)


def _everyone(league: League, book: ledger.Ledger) -> dict[str, Participant]:
    listed = [_participant(league, row) for row in book.execute("SELECT * FROM participants")]
    stored = [
        Participant(name, _unlisted(name), submissions.is_withdrawn(league.folder, name))
        for name in submissions.names(league.folder)
    ]
    return dict(sorted({each.name: each for each in (*stored, *listed)}.items()))


def everyone(league: League) -> dict[str, Participant]:
    """By name: those who were invited, were in a download, or have a version."""
    with ledger.reading(league.folder) as book:
        return _everyone(league, book)


def called(league: League, text: str, known: Mapping[str, Participant]) -> Participant | None:
    """The participant whom a hand-in under this name belongs to."""
    text = unicodedata.normalize("NFC", text.strip())
    if text in known:
        return known[text]
    alike = [each for each in known.values() if each.name.casefold() == text.casefold()]
    # Two files' names that differ in case are two entrants, where the disk can tell them apart.
    if len(alike) == 1 and (
        alike[0].invited or alike[0].id or (league.folder / submissions.FOLDER / text).exists()
    ):
        return alike[0]
    return None


def look_up(league: League, text: str, known: Mapping[str, Participant]) -> Participant | None:
    """By name, or else by full name, id or email. Raises if that could be several."""

    def labels(each: Participant) -> set[str]:
        person = each.person
        given = (each.name, person.full_name, person.id, person.course_id, person.email)
        return {label.casefold() for label in given if label}

    if named := called(league, text, known):
        return named
    found = [each for each in known.values() if text.strip().casefold() in labels(each)]
    if len(found) > 1:
        choices = " or ".join(repr(each.name) for each in found)
        raise InputError(f"{text!r} could be {choices}. Give one of those.")
    return found[0] if found else None


def find(league: League, texts: Iterable[str]) -> list[Participant]:
    """Raises unless each text stands for exactly one participant."""
    known, found = everyone(league), {}
    for text in texts:
        if not (who := look_up(league, text, known)):
            hint = suggestion(text, known) if known else "It has none yet."
            raise InputError(f"This league has no participant {text!r}. {hint}")
        found[who.name] = who
    return list(found.values())


def enrol(league: League, people: Sequence[Person]) -> list[Participant]:
    """The participant that each person is, or now becomes."""
    with ledger.writing(league.folder) as book:
        known = _everyone(league, book)
        found = match(people, {name: each.person for name, each in known.items()})
        if len(known) + len(people) - len(found) > MAX_PARTICIPANTS:
            raise InputError(f"A league may have at most {MAX_PARTICIPANTS:,} participants.")
        taken = {name.casefold() for name in known}
        new = {i: each for i, each in enumerate(people) if i not in found}
        wanted = Counter(nearest_valid_name(each.full_name).casefold() for each in new.values())
        for place, person in new.items():
            found[place] = _free_name(person, taken, wanted)
            taken.add(found[place].casefold())
        for place, person in enumerate(people):
            before = known.get(found[place])
            _put(book, found[place], before.person.updated(person) if before else person)
        known = _everyone(league, book)
    return [known[found[place]] for place in range(len(people))]


def _free_name(person: Person, taken: set[str], wanted: Counter[str]) -> str:
    """Namesakes are told apart by their numbers. An address is not for a public page."""
    own = person.id or person.course_id
    shared = wanted[nearest_valid_name(person.full_name).casefold()] > 1
    tags = chain([] if shared and own else [""], [own] if own else [], map(str, count(2)))
    names = (nearest_valid_name(person.full_name, tag) for tag in tags)
    return next(name for name in names if name.casefold() not in taken)


def _put(book: ledger.Ledger, name: str, person: Person) -> None:
    book.execute(
        "INSERT INTO participants (name, person) VALUES (?, ?) "
        "ON CONFLICT (name) DO UPDATE SET person = excluded.person",
        (name, json.dumps(asdict(person))),
    )


def _set(league: League, column: str, values: Mapping[str, str | None]) -> None:
    with ledger.writing(league.folder) as book:
        listed = {name for (name,) in book.execute("SELECT name FROM participants")}
        for name, value in values.items():
            if name not in listed:
                _put(book, name, _unlisted(name))
            book.execute(f"UPDATE participants SET {column} = ? WHERE name = ?", (value, name))


def note_refusals(league: League, verdicts: Mapping[str, dict[str, Any] | None]) -> None:
    """By name, the latest verdict if it was a refusal, and else None."""
    texts = {name: json.dumps(each) if each else None for name, each in verdicts.items()}
    _set(league, "refusal", texts)


def _hash(token: str) -> str:
    # A token has 160 random bits, so a slow or salted hash would add nothing.
    return hashlib.sha256(token.strip().encode(errors="replace")).hexdigest()


def issue_tokens(league: League, names: Iterable[str]) -> dict[str, str]:
    """A new token for each, which ends any earlier one. Only its hash is kept."""
    tokens = {name: f"hn_{secrets.token_hex(20)}" for name in names}
    _set(league, "token_hash", {name: _hash(token) for name, token in tokens.items()})
    return tokens


def revoke_tokens(league: League, names: Iterable[str]) -> None:
    _set(league, "token_hash", dict.fromkeys(names))


def sign_in(league: League, token: str) -> Participant | None:
    with ledger.reading(league.folder) as book:
        query = "SELECT * FROM participants WHERE token_hash = ?"
        row = book.execute(query, (_hash(token),)).fetchone()
    return _participant(league, row) if row else None
