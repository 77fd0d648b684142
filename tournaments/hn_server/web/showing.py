"""What the pages show, gathered from the league."""

from typing import Any

from fastapi import HTTPException

from hn_server.web.history_chart import history_chart
from hn_tournaments.league import serving
from hn_tournaments.league.serving import Board, League

# The lines of the chart, and the uploads on a participant's page.
CHARTED = 8
RECENT_UPLOADS = 20


def board(league: League, round: int | None = None) -> Board:
    """Of the round with this number, or else what stands today."""
    if round is None:
        return serving.current_board(league)
    for each in serving.all_rounds(league):
        if each.number == round and (found := serving.board_of(league, each)):
            return found
    raise HTTPException(404, "That round has no results yet.")


def _common(league: League, shown: Board) -> dict[str, Any]:
    return {
        "title": league.title,
        "settings": league.settings(),
        "frozen": league.frozen,
        "is_final": shown.is_final,
        "round": shown.round,
        "result": shown.result,
        "queue": serving.queue(league),
    }


def public(league: League, round: int | None = None) -> dict[str, Any]:
    shown, entries = board(league, round), serving.entries(league).values()
    baselines = shown.round.baselines if shown.round else {}
    ranked = [row.name for row in shown.result.leaderboard if row.rank]
    best = [name for name in ranked if name not in baselines][:CHARTED]
    is_live = not shown.round or (shown.round.current and not shown.is_final)
    return _common(league, shown) | {
        "baselines": baselines,
        "rounds": serving.all_rounds(league),
        "before": serving.ranks_before(league) if is_live else {},
        "still_playing": [
            each.author.entrant
            for each in entries
            if is_live and each.latest and each.latest.slow and not each.author.withdrawn
            if each.author.id not in shown.names
        ],
        "chart": history_chart(serving.history(league, 200), best),
    }


def own(league: League, author: int) -> dict[str, Any]:
    shown, entry = board(league), serving.entry_of(league, author)
    versions = serving.versions(league, author)
    rows = {row.name: row for row in shown.result.leaderboard}
    return _common(league, shown) | {
        "name": entry.author.name,
        "entry": entry,
        "row": rows.get(shown.names.get(author, "")),
        "uploads": serving.uploads_of(league, author)[:RECENT_UPLOADS],
        "versions": versions,
        "sample": versions[0].sample if versions else None,
    }
