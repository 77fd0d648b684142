"""Entries that are on no roster, and people on the roster who have none, which may be the same."""

import logging

from hn_env.support.shell import quoted
from hn_tournaments.league.people import participants
from hn_tournaments.league.state import database
from hn_tournaments.league.state.folder import League
from hn_tournaments.report.wording import listed

_MOST_NAMED = 20


def mismatches(league: League) -> list[str]:
    """Sentences for the organiser, since someone is about to get no points for their own bot."""
    with database.reading(league.folder) as db:
        known = participants.select(db)
        handed_in = participants.with_versions(db)
    handed_in |= {id for id, each in known.items() if each.refusal}
    on_roster = [each for each in known.values() if each.on_roster]
    accounted_for = {each.author for each in on_roster}
    active = {id for id, each in known.items() if not (each.withdrawn or each.team)}
    unaccounted, empty = (active & handed_in) - accounted_for, active - handed_in
    strays = [each.name for id, each in known.items() if id in unaccounted]
    absent = [each.name for each in on_roster if each.author in empty]
    folder = quoted(league.folder)
    if not strays and any(known[id].is_team for id in active & handed_in):
        alone = [each.name for each in on_roster if each.id in empty and not each.is_team]
        return [
            f"These are in no team, and handed in nothing: {listed(alone, _MOST_NAMED)}. If one "
            f"belongs to a team, run: hn league invite {folder} PERSON --team TEAM"
        ] * bool(alone)
    if not strays or not (absent or any(e.person.id or e.person.email for e in on_roster)):
        return []
    sentences = [f"These handed something in, and are on no roster: {listed(strays, _MOST_NAMED)}."]
    if absent:
        sentences += [
            f"These are on the roster, and handed in nothing: {listed(absent, _MOST_NAMED)}.",
            f"If an entry is one of theirs, run: hn league rename {folder} ENTRY PERSON. If it is "
            f"their team's, run: hn league invite {folder} PERSON... --team ENTRY",
        ]
    return sentences


def warn_of_mismatches(league: League) -> None:
    for sentence in mismatches(league):
        logging.getLogger(__name__).warning(sentence)
