"""What the public pages show. They call people only by their names on the leaderboard."""

from datetime import UTC
from functools import lru_cache
from typing import Any

from fastapi import HTTPException

from hn_server.web.leaders_chart import LOWEST_PLACE, leaders_chart
from hn_tournaments.league import serving
from hn_tournaments.league.serving import Board, League
from hn_tournaments.report import wording


def board(league: League, round: int | None = None) -> Board:
    """Of the round with this number, or else what stands today."""
    if round is None:
        return serving.current_board(league)
    for each in serving.all_rounds(league):
        if each.number == round and (found := serving.board_of(league, each)):
            return found
    raise HTTPException(404, "That round has no results yet.")


def common(league: League, shown: Board) -> dict[str, Any]:
    """What every page that has figures needs in order to say what they are."""
    settings, round, final = league.settings(), shown.round, None
    if league.frozen and not serving.current_board(league).is_final:
        final = "is being played" if league.is_playing() else "has been stopped"
    return {
        "title": league.title,
        "settings": settings,
        "frozen": league.frozen,
        "unfinished_final": final if not round or round.current else None,
        "is_final": shown.is_final,
        "round": round,
        "other_settings": bool(
            round
            and round.current
            and (round.terms.tournament, round.baselines.keys())
            != (settings.tournament, settings.named_baselines.keys())
        ),
        "result": shown.result,
        "baselines": round.baselines if round else {},
        "queue": serving.queue(league),
    }


def public(league: League, round: int | None = None) -> dict[str, Any]:
    shown, entries = board(league, round), serving.entries(league)
    is_live = not shown.round or (shown.round.current and not shown.is_final)
    versions = dict(shown.round.field.values()) if shown.round else {}
    present = {id: entries[id] for id in shown.names if id in entries}
    return common(league, shown) | {
        "board": shown,
        "late": [
            shown.names[id] for id, e in present.items() if e.is_late(e.version(versions[id]))
        ],
        "withdrawn": [
            name
            for id, name in shown.names.items()
            if id not in present or present[id].author.withdrawn
        ],
        "before": serving.ranks_before(league) if is_live else {},
        "still_playing": [
            each.author.entrant
            for each in entries.values()
            if is_live and each.latest and each.latest.slow and not each.author.withdrawn
            if each.author.id not in shown.names
        ],
        "names": {id: each.author.entrant for id, each in entries.items()},
    }


@lru_cache(1)
def _best_over_time(league: League, *_changes_with: object) -> list[serving.BestOfUpdate]:
    """A term's history takes long to read, and most changes of a league leave it as it was."""
    return serving.best_over_time(league, LOWEST_PLACE)


def front_page(league: League, round: int | None = None) -> dict[str, Any]:
    page = public(league, round)
    shown, deadline = page["board"], page["settings"].deadline
    number, ends = (shown.round.number, shown.round.began) if shown.round else (0, None)
    latest = [each.at for each in serving.history(league, 1)]
    updates = _best_over_time(league, *latest, *page["names"])
    if round is not None:
        updates = [each for each in updates if each.round <= number]
    ranks = {row.name: row.rank for row in shown.result.leaderboard if row.rank}
    theirs = sorted(ranks[name] for name in shown.names.values() if name in ranks)
    places = {n: str(theirs.index(ranks[n]) + 1) for n in shown.names.values() if n in ranks}
    zone = deadline.moment.tzinfo if deadline else UTC
    return page | {
        "rounds": serving.all_rounds(league),
        "places": wording.place_marks(shown.result) or places,
        "chart": leaders_chart(updates, page["names"], zone, ends if shown.is_final else None),
    }
