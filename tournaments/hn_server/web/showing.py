"""What the pages show, gathered from the league."""

from collections.abc import Mapping
from typing import Any

from hn_agents import ALL_BUILT_INS
from hn_env import Rules
from hn_server.web.history_chart import history_chart
from hn_tournaments.league import serving
from hn_tournaments.league.serving import League
from hn_tournaments.results import Final, Meeting, Placing, RankedRow, Result, Tie

# The lines of the chart, and the uploads on a participant's page.
CHARTED = 8
RECENT_UPLOADS = 20


def _row(values: Mapping[str, Any]) -> RankedRow:
    worst = values.get("worst_case")
    return RankedRow(**{**values, "worst_case": worst and Meeting(**worst)})


def _result(document: Mapping[str, Any], rank_by: str) -> Result:
    """Made from the public document alone, so that a page can show nothing that it doesn't."""
    final = document.get("final")
    return Result(
        Rules(**document["rules"]),
        None,
        document["bids"],
        list(map(_row, document["leaderboard"])),
        "duels" if "duels" in document else "tables",
        rank_by,
        schedule="",
        progress=1.0,
        finished=True,
        final=final and Final(**{**final, "tied": [Tie(**tie) for tie in final["tied"]]}),
        placings=[Placing(**each) for each in document.get("placings", ())],
    )


def _common(league: League) -> dict[str, Any]:
    settings = league.settings()
    rank_by, final = settings.tournament.rank_by, serving.public_final(league)
    return {
        "title": league.title,
        "settings": settings,
        "frozen": league.frozen,
        "is_final": final is not None,
        "result": _result(final or serving.public_leaderboard(league), rank_by),
        "queue": serving.queue(league),
    }


def public(league: League) -> dict[str, Any]:
    shown = _common(league)
    ranked = [row.name for row in shown["result"].leaderboard if row.rank]
    best = [name for name in ranked if name not in ALL_BUILT_INS][:CHARTED]
    return shown | {
        "built_ins": ALL_BUILT_INS,
        "before": {} if shown["is_final"] else serving.ranks_before(league),
        "chart": history_chart(serving.history(league), best),
    }


def own(league: League, name: str) -> dict[str, Any]:
    shown, versions = _common(league), serving.versions(league, name)
    sample = versions[0].sample if versions else None
    rows = {row.name: row for row in shown["result"].leaderboard}
    return shown | {
        "name": name,
        "row": rows.get(serving.board_name(name)),
        "uploads": serving.uploads_of(league, name)[:RECENT_UPLOADS],
        "versions": versions,
        "sample": sample,
    }
