"""The report as one page that needs nothing else."""

from collections import Counter
from collections.abc import Callable
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from hn_env.replay.match import Replay
from hn_env.support.text import printable
from hn_tournaments.results import RankedRow, Result

# A heat map grows with the square of the field, so only this many of the best are drawn.
MAX_HEAT_MAP = 200


def _signed(number: float, digits: int = 3) -> str:
    return f"{round(number, digits) + 0.0:+.{digits}f}".replace("-", "−")


def _scale(rows: list[RankedRow], measure: str, even: float) -> Callable[[float], str]:
    """From a value to its place along the interval bars, which take in an even result too."""
    ends = [even, *(end for row in rows for end in getattr(row, f"{measure}_ci"))]
    low, span = min(ends), max(ends) - min(ends)
    return lambda value: f"{3 + 94 * (value - low) / span if span else 50:.2f}%"


def _heat_map(result: Result, names: list[str]) -> list[list[list[float] | None]]:
    """By row and column: the value, the half-width of its interval or 0, and the matches."""
    places = {name: place for place, name in enumerate(names[:MAX_HEAT_MAP])}
    grid: list[list[list[float] | None]] = [[None] * len(places) for _ in places]
    measure, factor = ("margin", 1) if result.rank_by == "margin" else ("win_share", 100)
    for meeting in result.head_to_head:
        if meeting.name in places and meeting.rival in places:
            low, high = getattr(meeting, f"{measure}_ci") or (0, 0)
            cell = [factor * getattr(meeting, measure), factor * (high - low) / 2, meeting.matches]
            grid[places[meeting.name]][places[meeting.rival]] = [round(x, 3) for x in cell]
    return grid


def _sample(replay: Replay | None) -> dict[str, Any] | None:
    if replay is None:
        return None
    document = replay.to_dict()
    # The page shows no calls, and the seed of a unit is nobody's business during a run.
    deals = [{**deal, "calls": None} for deal in document["deals"]]
    return {"names": replay.names, "deals": deals, "wins": replay.wins}


def _data(result: Result, names: list[str]) -> dict[str, Any]:
    """What the page's script draws from."""
    habits: dict[str, list[list[float | None]]] = {name: [] for name in names}
    for habit in result.habits:
        values = (habit.deal, habit.dealing, habit.price, habit.cards, habit.purse)
        habits.get(habit.name, []).append([x and round(x, 3) for x in values])
    rules = result.rules
    return {
        "names": names,
        "duels": result.format == "duels",
        "byWins": result.rank_by == "wins",
        "rules": {**rules.to_dict(), "ante": rules.ante, "score_unit": rules.score_unit},
        "heat": _heat_map(result, names),
        "habits": list(habits.values()),
        "sample": _sample(result.sample),
    }


def render_page(result: Result) -> str:
    environment = Environment(
        loader=PackageLoader(__package__, "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"signed": _signed, "printable": printable}
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    ranked = [row for row in result.leaderboard if row.rank]
    by_margin = result.rank_by == "margin"
    measure, even = ("margin", 0) if by_margin else ("win_share", 1 / result.rules.players)
    return environment.get_template("page.html").render(
        result=result,
        ranked=ranked,
        sharing=Counter(row.rank for row in ranked),
        measure=measure,
        even=even,
        place=_scale(ranked, measure, even),
        unit="stakes" if result.rules.scoring == "stakes" else "tokens",
        luck={each.name: each for each in result.luck},
        troubled=[row for row in result.leaderboard if row.name in result.first_faults],
        max_heat_map=MAX_HEAT_MAP,
        data=_data(result, [row.name for row in ranked]),
    )
