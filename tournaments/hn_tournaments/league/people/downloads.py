"""Whose each hand-in of a course's download is: a person's, or a team's."""

import logging
import re
from collections.abc import Sequence

from hn_tournaments.entrants.hand_ins import Author
from hn_tournaments.league.people import enrolling
from hn_tournaments.league.people.matching import Person, letters, spellings
from hn_tournaments.league.people.participants import Participant, People, changing, select
from hn_tournaments.league.state.folder import League

# Canvas names a group's files like a person's, so its name may be all that tells it for a group.
_GROUP = re.compile(r"(project|lab)?(team|group|groupe|gruppe|grupo|equipo|equipe|команда|группа)")

_log = logging.getLogger(__name__)


def owners(league: League, authors: Sequence[Author]) -> dict[Author, Participant]:
    """The person or team that each author is. Those who are new are added."""
    with changing(league) as db:
        known = select(db)
        holders = {(each.person.course, each.person.course_id): each for each in known.values()}
        holders |= {("canvas", each.person.id): each for each in known.values() if each.on_roster}
        senders = {
            who: holder
            for who in authors
            if who.course == "canvas" and (holder := holders.get(("canvas", who.id)))
        }
        groups = _groups(authors, known, senders)
        # A team that the roster names otherwise is found through the member who sent it.
        ids = {who: team for who in groups if who in senders and (team := senders[who].team)}
        named = [who for who in groups if who not in ids]
        teams = enrolling.teams_called(db, league, [who.team or who.name for who in named])
        ids |= {who: teams[who.team or who.name] for who in named}
        sent_by = {senders[who].id: ids[who] for who in named if who in senders}
        enrolling.join(db, sent_by)
        alone = [who for who in authors if who not in ids]
        listed = [_person(each, who.team) for who in groups for each in who.members]
        found = enrolling.enrol_in(db, league, [*map(_person, alone), *listed])
        ids |= dict(zip(alone, found, strict=False))
        known = select(db)
    if sent_by:
        _log.warning(
            "This download is by group, and Canvas names only one member of each. Give the others "
            "their teams: hn league invite with --roster and --column team=HEADING, or with --team."
        )
    return {who: known[id] for who, id in ids.items()}


def _person(who: Author, team: str | None = None) -> Person:
    return Person(who.name, course=who.course, course_id=who.id, username=who.username, team=team)


def _groups(
    authors: Sequence[Author], known: People, senders: dict[Author, Participant]
) -> list[Author]:
    """The authors that are teams."""
    teams = {
        letters(name)
        for each in known.values()
        if each.is_team
        for name in (each.name, each.folder, each.person.full_name)
    }
    people = {
        name for each in known.values() if not each.is_team for name in spellings(each.person)
    }
    listed = {who: each for who, each in senders.items() if each.on_roster and not who.anonymous}
    misnamed = [
        who for who, each in listed.items() if letters(who.name) not in spellings(each.person)
    ]
    # One name that is spelt otherwise makes no group, but a whole download of them does.
    by_group = len(misnamed) == len(listed) > 1

    def is_team(who: Author) -> bool:
        name = letters(who.name)
        if who.team or name in people:
            return bool(who.team)
        on_canvas = who.course == "canvas" and (_GROUP.match(name) or (by_group and who in listed))
        return name in teams or bool(on_canvas)

    return list(filter(is_team, authors))
