"""The report as one page that needs nothing else."""

from typing import Any

from hn_tournaments.report import figures, wording
from hn_tournaments.report.rendering import Pages
from hn_tournaments.results import RankedRow, Result

# The letters that a name has beside the head-to-head map.
_LABEL = 22


def _field(result: Result, ranked: list[RankedRow]) -> dict[str, Any]:
    """What `heat_map.js` and `report.js` draw from."""
    names = [row.name for row in ranked]
    duels, by_wins = result.format == "duels", result.rank_by == "wins"
    return {
        "names": names,
        "short": wording.short_names(names[: figures.BEST], _LABEL),
        "ranks": [row.rank for row in ranked],
        "duels": duels,
        "even": 100 / result.rules.players if duels and by_wins else 0,
        "unit": "%" * by_wins,
        "meetings": figures.meetings(result, names),
    }


def render_page(result: Result) -> str:
    ranked = [row for row in result.leaderboard if row.rank]
    return Pages().render(
        "report.html",
        result=result,
        ranked=ranked,
        out=[row for row in result.leaderboard if row.reason],
        luck={each.name: each for each in result.luck},
        troubled={name: number for number, name in enumerate(result.first_faults)},
        field=_field(result, ranked),
    )
