"""Changing a participant: their names, their deadline, and whether they take part."""

import json
import logging
from dataclasses import asdict, replace
from datetime import datetime
from typing import TYPE_CHECKING, Any

from hn_agents import ALL_BUILT_INS
from hn_env import InputError, Rules
from hn_tournaments.entrants.submissions import MAX_NAME, valid_name
from hn_tournaments.league.deadline import Deadline
from hn_tournaments.league.entering.entries import entries, read_entries
from hn_tournaments.league.people import enrolling, participants
from hn_tournaments.league.people.participants import Names, Participant, change, changing
from hn_tournaments.league.receipts import Changed, Extension
from hn_tournaments.league.state.database import Database
from hn_tournaments.league.state.folder import League, PathText
from hn_tournaments.settings import Limits, given

if TYPE_CHECKING:
    from hn_tournaments.execution.launch import Progress

_log = logging.getLogger(__name__)


def withdraw(
    folder: PathText,
    names: Names,
    *,
    rules: Rules | None = None,
    limits: Limits | None = None,
    matches: int | None = None,
    seed: int | None = None,
    workers: int | None = None,
    sandbox: bool = False,
    scheduler: str | None = None,
    progress: "Progress | None" = None,
) -> Changed:
    """Take participants out of the standings, as `hn league withdraw` does. Nothing is deleted.

    `rules` and `limits` must agree with the league's, and the other keywords hold for this run.
    """
    league = League.open(folder, rules=rules, limits=limits)
    running = given(workers=workers, sandbox=sandbox, scheduler=scheduler, progress=progress)
    return _set_withdrawn(league, names, True, matches, seed, running)


def restore(
    folder: PathText,
    names: Names,
    *,
    rules: Rules | None = None,
    limits: Limits | None = None,
    matches: int | None = None,
    seed: int | None = None,
    workers: int | None = None,
    sandbox: bool = False,
    scheduler: str | None = None,
    progress: "Progress | None" = None,
) -> Changed:
    """Put withdrawn participants back, with their latest versions, as `hn league restore` does."""
    league = League.open(folder, rules=rules, limits=limits)
    running = given(workers=workers, sandbox=sandbox, scheduler=scheduler, progress=progress)
    return _set_withdrawn(league, names, False, matches, seed, running)


def _set_withdrawn(
    league: League,
    names: Names,
    withdrawn: bool,
    matches: int | None,
    seed: int | None,
    running: dict[str, Any],
) -> Changed:
    from hn_tournaments.league import standings

    chosen, for_this_run = participants.find(league, names), standings.checked(matches, seed)
    with changing(league) as db:
        for each in chosen:
            if each.team:
                raise InputError(
                    f"{each.name} enters with {participants.select(db)[each.team].name}. Name the "
                    "team, or take one person out of the league with hn league remove."
                )
            if each.withdrawn == withdrawn:
                state = "withdrawn already" if withdrawn else "not withdrawn"
                _log.info("%s is %s.", each.name, state)
            change(db, each.id, withdrawn=withdrawn)
    _say_that_the_final_stays(league)
    return _settled(league, [each.name for each in chosen], for_this_run | running)


def _say_that_the_final_stays(league: League) -> None:
    if league.frozen:
        _log.warning(
            "The final stays as it was played. hn league final --overwrite plays a new one."
        )


def _settled(league: League, names: list[str], keywords: dict[str, Any]) -> Changed:
    from hn_tournaments.league import settling, standings

    before = standings.ranks(league)
    settling.settle(league, **keywords)
    return Changed(names, league.result(), before)


def remove(
    folder: PathText,
    names: Names,
    *,
    workers: int | None = None,
    sandbox: bool = False,
    scheduler: str | None = None,
    progress: "Progress | None" = None,
) -> Changed:
    """Take people or teams out of the league for good, as `hn league remove` does.

    Their tokens end, and they get no grade. Their versions stay on the disk. The members of a team
    that is removed stay, each alone.
    """
    league = League.open(folder)
    chosen = participants.find(league, names)
    with changing(league) as db:
        members = participants.members(participants.select(db))
        for each in chosen:
            enrolling.join(db, {member.id: None for member in members[each.id]})
        for each in chosen:
            _remove(db, each)
    _say_that_the_final_stays(league)
    running = given(workers=workers, sandbox=sandbox, scheduler=scheduler, progress=progress)
    return _settled(league, [each.name for each in chosen], running)


def _remove(db: Database, who: Participant) -> None:
    forgotten = json.dumps({"full_name": who.name})
    change(db, who.id, removed=True, team=None, token_hash=None, refusal=None, person=forgotten)
    db.execute("DELETE FROM released_grades WHERE participant = ?", (who.id,))


def rename(
    folder: PathText,
    name: str,
    new_name: str | None = None,
    *,
    alias: str | None = None,
    workers: int | None = None,
    sandbox: bool = False,
    scheduler: str | None = None,
    progress: "Progress | None" = None,
) -> Changed:
    """Give a person or a team another name, or an alias, as `hn league rename` does.

    They keep their versions, their token and their history. An empty `alias` takes it away. An
    entry that is on no roster may be given the name of someone who is, and who has no entry. It is
    then theirs.
    """
    league = League.open(folder)
    (who,) = participants.find(league, name)
    if new_name is None and alias is None:
        raise InputError("Give a new name, or an --alias.")
    with changing(league) as db:
        if new_name is not None:
            who = _named(db, league, who, " ".join(new_name.split()))
        alias = who.alias if alias is None else _checked_alias(db, league, who, alias)
        enrolling.call(db, who.id, who.name, alias)
    running = given(workers=workers, sandbox=sandbox, scheduler=scheduler, progress=progress)
    return _settled(league, [who.name], running)


def _named(db: Database, league: League, who: Participant, name: str) -> Participant:
    others = participants.select(db, "NOT removed AND id != ?", who.id)
    namesakes = [each for each in others.values() if each.name.casefold() == name.casefold()]
    by_number = [e for e in others.values() if name in (e.person.id, e.person.email)]
    if taken := namesakes or by_number:
        return _hand_over(db, league, who, taken[0])
    person = replace(who.person, full_name=name)
    change(db, who.id, person=json.dumps(asdict(person)))
    return replace(who, name=valid_name(name, "Give a name of"))


def _hand_over(db: Database, league: League, stray: Participant, owner: Participant) -> Participant:
    """Make one of the two. The row that has the versions is the one that stays."""
    entry = read_entries(db, league.settings(), owner.author)[owner.author]
    query = "SELECT 1 FROM uploads WHERE participant = ?"
    has_its_own = entry.versions or db.execute(query, (owner.id,)).fetchone()
    if stray.on_roster or stray.team or has_its_own or not (owner.on_roster or owner.is_team):
        raise InputError(f"{owner.name!r} is another participant's name. Choose a different one.")
    if owner.team:
        raise InputError(f"{owner.name} enters with {entry.author.name}. Give the team's name.")
    columns = ("token_hash", "extension", "on_roster", "is_team")
    row = db.execute("SELECT * FROM participants WHERE id = ?", (owner.id,)).fetchone()
    _remove(db, owner)
    course = {key: getattr(stray.person, key) for key in ("course", "course_id")}
    person = replace(owner.person, **given(**course))
    change(db, stray.id, person=json.dumps(asdict(person)), **{key: row[key] for key in columns})
    db.execute("UPDATE participants SET team = ? WHERE team = ?", (stray.id, owner.id))
    _log.warning("The entry that was called %s is now that of %s.", stray.name, owner.name)
    return replace(stray, name=owner.name, alias=owner.alias or stray.alias)


def _checked_alias(db: Database, league: League, who: Participant, alias: str) -> str | None:
    alias = " ".join(alias.split())
    if len(alias) > MAX_NAME or not alias.isprintable():
        raise InputError(f"An alias is one line of up to {MAX_NAME} characters.")
    others = participants.select(db, "NOT removed AND id != ?", who.id).values()
    taken = [name for each in others for name in (each.name, each.entrant)]
    taken += [*ALL_BUILT_INS, *league.settings().named_baselines]
    if alias.casefold() in map(str.casefold, taken):
        raise InputError(f"{alias!r} is the name of another participant, or of a baseline.")
    if who.team and alias:
        _log.warning(
            "The leaderboard shows only the team of %s, which can have an alias.", who.name
        )
    return alias or None


def extend(folder: PathText, names: Names, *, until: datetime | str) -> list[Extension]:
    """Give people or teams a deadline of their own, as `hn league extend` does.

    It holds for what they have handed in already too. A member's holds for the whole team. One
    that is earlier than the league's takes an extension back.
    """
    league = League.open(folder)
    chosen, due = participants.find(league, names), league.settings().deadline
    deadline = Deadline.parse(until, due.moment.tzinfo if due else None)
    with changing(league) as db:
        for each in chosen:
            change(db, each.id, extension=str(deadline))
    if not due:
        _log.warning("The league has no deadline. This counts only if a course marks work late.")
    elif deadline.ends <= due.ends:
        _log.warning("That is no later than the league's deadline, %s, which holds instead.", due)
    if league.frozen:
        _log.warning("The final has begun, so this changes who is late, but lets nothing more in.")
    known, granted = entries(league), []
    for entry in (known[id] for id in dict.fromkeys(each.author for each in chosen)):
        late = entry.is_late(entry.latest)
        if late and entry.latest and entry.latest.at:
            arrived = entry.latest.at.astimezone(deadline.moment.tzinfo)
            _log.warning(
                "%s is still late: version %s reached the league at %s. Where a course gives no "
                "times, that is when you handed its download in.",
                *(entry.author.name, entry.latest.number, f"{arrived:%Y-%m-%d %H:%M %Z}"),
            )
        in_force = entry.deadline or entry.extension or deadline
        granted.append(Extension(entry.author.name, in_force.moment, late))
    return granted
