"""Adding people and teams to a league, from a roster, a download or a name."""

import json
import logging
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict
from itertools import chain, count

from hn_env import InputError
from hn_tournaments.entrants.submissions import nearest_valid_name
from hn_tournaments.league.people.matching import Person, letters, match
from hn_tournaments.league.people.participants import (
    MAX_PARTICIPANTS,
    Participant,
    change,
    members,
    select,
    with_versions,
)
from hn_tournaments.league.state.database import Database
from hn_tournaments.league.state.folder import League
from hn_tournaments.league.state.recovery import add_owner, free_entrant

_log = logging.getLogger(__name__)


def enrol_in(
    db: Database, league: League, people: Sequence[Person], on_roster: bool = False
) -> list[int]:
    """The participant that each person is, or now becomes."""
    known = select(db)
    found = match(people, {id: each.person for id, each in known.items() if not each.is_team})
    if len(known) + len(people) - len(found) > MAX_PARTICIPANTS:
        raise InputError(f"A league may have at most {MAX_PARTICIPANTS:,} participants.")
    taken = {each.name.casefold() for each in known.values()}
    new = {i: each for i, each in enumerate(people) if i not in found}
    wanted = Counter(nearest_valid_name(each.full_name).casefold() for each in new.values())
    for place, person in new.items():
        name = _free_name(person, taken, wanted)
        taken.add(name.casefold())
        found[place] = add(db, league, name, person)
    ids = [found[place] for place in range(len(people))]
    for id, person in zip(ids, people, strict=True):
        if before := known.get(id):
            change(db, id, person=json.dumps(asdict(before.person.updated(person))))
        if on_roster:
            change(db, id, on_roster=True)
    _form_teams(db, league, dict(zip(ids, people, strict=True)))
    return ids


def add(db: Database, league: League, name: str, person: Person | None = None) -> int:
    """A new participant of this name, which nobody has."""
    # A folder outlasts its first name, and some disks can't tell one case from another.
    query = "SELECT folder FROM participants WHERE removed OR folder != name"
    taken = {folder.casefold() for (folder,) in db.execute(query)}
    folders = chain([name], (nearest_valid_name(name, str(number)) for number in count(2)))
    folder = next(each for each in folders if each.casefold() not in taken)
    return add_owner(db, league.folder, folder, {"name": name, "person": person and asdict(person)})


def _free_name(person: Person, taken: set[str], wanted: Counter[str]) -> str:
    """Namesakes are told apart by their numbers. An address is not for a public page."""
    own = person.id or person.course_id
    shared = wanted[nearest_valid_name(person.full_name).casefold()] > 1
    tags = chain([] if shared and own else [""], [own] if own else [], map(str, count(2)))
    names = (nearest_valid_name(person.full_name, tag) for tag in tags)
    return next(name for name in names if name.casefold() not in taken)


def call(db: Database, id: int, name: str, alias: str | None) -> str:
    """Give someone these names, and say what the leaderboard now calls them."""
    entrant = free_entrant(db, alias or name, id)
    change(db, id, name=name, alias=alias, entrant=entrant)
    return entrant


def _form_teams(db: Database, league: League, listed: dict[int, Person]) -> None:
    """Those that a roster gives, and those of its groups that have handed something in."""
    teams = teams_called(db, league, [each.team for each in listed.values() if each.team])
    join(db, {id: teams[each.team] for id, each in listed.items() if each.team})
    known = select(db)
    could_be = _known_teams(known.values(), [g for e in known.values() for g in e.person.groups])
    by_group = {}
    for who in known.values():
        found = {could_be.get(_spelling(group)) for group in who.person.groups} - {None}
        if len(found) == 1 and not who.team:
            by_group[who.id] = found.pop()
    join(db, by_group)
    _give_aliases(db, {id: each.alias for id, each in listed.items() if each.alias})


def _give_aliases(db: Database, aliases: dict[int, str]) -> None:
    known = select(db)
    for team, own in members(known).items():
        # An alias that all of a team share is the team's.
        if len(shared := {aliases.get(each.id) for each in own}) == 1 and (alias := shared.pop()):
            aliases[team] = alias
    for id, alias in aliases.items():
        who = known[id]
        if alias != who.alias and call(db, id, who.name, alias) != alias and not who.team:
            _log.warning(
                "The alias of %s, %r, is taken or too long, and is changed.", who.name, alias
            )


def _spelling(team: str) -> tuple[str, ...]:
    """Case, accents and separators don't count, but 1.1 is not 11, and A+ is not A."""
    folded = unicodedata.normalize("NFKD", team).casefold()
    return tuple(re.findall(r"\d+|[^-\s._'’\u0300-\u036f]", folded))


def _known_teams(known: Iterable[Participant], names: Sequence[str]) -> dict[tuple[str, ...], int]:
    """By spelling: the teams, and entries that no roster has shown to be a person's.

    A download may keep only the letters of a name. So one of `names` that is spelt like no team
    is also found by those, unless another of them has that team.
    """
    possible = [each for each in known if each.is_team or not (each.on_roster or each.team)]
    possible.sort(key=lambda each: each.is_team)
    called = [(name, each.id) for each in possible for name in (each.folder, each.name)]
    found = {_spelling(name): id for name, id in called}
    by_letters = {letters(name): id for name, id in called}
    taken = {found.get(_spelling(name)) for name in names}
    for name in names:
        if (id := by_letters.get(letters(name))) and id not in taken:
            taken.add(found.setdefault(_spelling(name), id))
    return found


def teams_called(db: Database, league: League, names: Sequence[str]) -> dict[str, int]:
    """By name, the id of each team, which is made if it is new."""
    known = select(db)
    ids = _known_teams(known.values(), names)
    taken, found = {each.name.casefold() for each in known.values()}, {}
    for name in dict.fromkeys(names):
        if _spelling(name) not in ids:
            free = _free_name(Person(name), taken, Counter())
            taken.add(free.casefold())
            ids[_spelling(name)] = add(db, league, free, Person(name))
        found[name] = ids[_spelling(name)]
        change(db, found[name], is_team=True)
    return found


def join(db: Database, teams: Mapping[int, int | None]) -> None:
    """By person, the team that they enter with from now on, or None for alone."""
    known = select(db)
    with_code = with_versions(db)
    for id, team in teams.items():
        who = known[id]
        if who.team == team:
            continue
        change(db, id, team=team)
        if not team:
            call(db, id, who.name, who.alias)
            continue
        change(db, team, is_team=True)
        if who.team or id in with_code:
            before = f"that of {known[who.team].name}" if who.team else "their own"
            message = "%s now has the entry of %s, in place of %s."
            _log.warning(message, who.name, known[team].name, before)
