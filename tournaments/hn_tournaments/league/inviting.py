"""Adding people to a league, and giving out and ending their tokens."""

import logging
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from hn_env import InputError
from hn_tournaments.league.people import enrolling, participants, tokens
from hn_tournaments.league.people.headings import parse_columns
from hn_tournaments.league.people.matching import Person
from hn_tournaments.league.people.mismatches import warn_of_mismatches
from hn_tournaments.league.people.participants import Names, Participant, People, as_names
from hn_tournaments.league.people.roster import read_roster
from hn_tournaments.league.receipts import Invitation
from hn_tournaments.league.state.database import Database
from hn_tournaments.league.state.folder import League, PathText

# Addresses share their domain, so only one that is very like another's is taken for a slip.
_SLIP = 0.85

_log = logging.getLogger(__name__)


def invite(
    folder: PathText,
    names: Names = (),
    *,
    roster: PathText | None = None,
    column: Mapping[str, str] | Iterable[str] = (),
    team: str | None = None,
    renew: bool = False,
) -> list[Invitation]:
    """Add participants, and give each a token, as `hn league invite` does.

    One who is named gets a new token, which ends the old. One on the `roster` who has a token
    keeps it, unless `renew` is set. `column` gives the roster's headings by role, as a mapping or
    as texts like `"id=Number"`. With `team`, those named join that team and keep their tokens. An
    empty `team` has them enter alone again.
    """
    league = League.open(folder)
    names = [" ".join(name.split()) for name in as_names(names)]
    if not names and roster is None:
        raise InputError("Name whom to invite, or give a --roster.")
    if not all(names):
        raise InputError("A participant's name is empty.")
    if column and roster is None:
        raise InputError("--column is for a --roster.")
    if team is not None and not names:
        raise InputError("--team is for those whom you name. A roster takes --column team=HEADING.")
    flags = [f"{k}={v}" for k, v in column.items()] if isinstance(column, Mapping) else column
    columns = parse_columns(as_names(flags))
    listed = [] if roster is None else read_roster(Path(roster).expanduser(), columns).people
    with participants.changing(league) as db:
        on_roster = enrolling.enrol_in(db, league, listed, on_roster=True)
        named = _enrol_by_name(db, league, names, team)
        known = participants.select(db)
    warn_of_mismatches(league)
    renewed = {*(on_roster * renew), *(named * (renew or team is None))}
    invited = [known[id] for id in dict.fromkeys([*on_roster, *named])]
    chosen = [each for each in invited if each.id in renewed or not each.invited]
    if kept := len(invited) - len(chosen):
        _log.info("%s of them keep the tokens that they have. --renew replaces them.", kept)
    if ended := [each.name for each in chosen if each.invited]:
        _log.warning("The earlier tokens of these no longer work: %s.", ", ".join(ended))
    issued = tokens.issue_tokens(league, [each.id for each in chosen])
    return [_invitation(each, issued[each.id], known) for each in chosen]


def _invitation(who: Participant, token: str, known: People) -> Invitation:
    team = known[who.team].name if who.team else None
    return Invitation(who.name, token, who.number, who.person.email, team, who.alias)


def _enrol_by_name(
    db: Database, league: League, names: Sequence[str], team: str | None
) -> list[int]:
    """The ids of these people, and of the members of any team among them."""
    known = participants.select(db)
    found = {name: participants.look_up(league, name, known) for name in names}
    strangers = {name.casefold(): Person(name) for name, who in found.items() if not who}
    for person in strangers.values():
        _ask_about_a_slip(person.full_name, known)
    ids = [each.id for each in _people_of(filter(None, found.values()), known)]
    ids += enrolling.enrol_in(db, league, list(strangers.values()))
    for id in ids:
        participants.change(db, id, on_roster=True)
    if team is not None:
        team = " ".join(team.split())
        teams = enrolling.teams_called(db, league, [team] if team else [])
        if whole := [known[id].name for id in ids if id in known and known[id].is_team]:
            raise InputError(f"{whole[0]} is a team, and only people can join one.")
        enrolling.join(db, dict.fromkeys(ids, teams.get(team)))
    return ids


def _people_of(chosen: Iterable[Participant], known: People) -> list[Participant]:
    members = participants.members(known)
    return [each for who in chosen for each in members.get(who.id) or [who]]


def _ask_about_a_slip(text: str, known: People) -> None:
    listed = [each for each in known.values() if each.person.id or each.person.email]
    if meant := participants.nearest_label(text, listed, _SLIP):
        if "@" in text:
            raise InputError(
                f"Nobody here has the address {text!r}. Did you mean {meant!r}? To add someone "
                "new, give their name, or a roster."
            )
        _log.warning("%r is new. Did you mean %r? hn league remove undoes a slip.", text, meant)
    elif listed:
        _log.info("%r is on no roster, and is added as someone new.", text)


def revoke(folder: PathText, names: Names) -> list[str]:
    """End these participants' tokens, as `hn league revoke` does. Their entries stay."""
    league = League.open(folder)
    named = participants.find(league, names)
    chosen = {each.id: each for each in (*named, *_people_of(named, participants.everyone(league)))}
    tokens.revoke_tokens(league, chosen)
    return [each.name for each in chosen.values()]
