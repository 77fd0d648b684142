"""The numbers behind a page's pictures, in the form that its templates and scripts draw from."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

from hn_tournaments.report.wording import MEASURES, half
from hn_tournaments.results import MAX_HEAD_TO_HEAD, Habit, Interval, Result

# Meetings grow with the square of the field. The best meet each other, and the rest only a few.
BEST = MAX_HEAD_TO_HEAD
FEW = 25


def scale(intervals: Iterable[Interval], even: float) -> Callable[[float], str]:
    """From a value to its place along the interval bars, which take in an even result too."""
    ends = [even, *(end for interval in intervals for end in interval)]
    low, span = min(ends), max(ends) - min(ends)
    return lambda value: f"{3 + 94 * (value - low) / span if span else 50:.2f}%"


def meetings(result: Result, names: Sequence[str]) -> list[list[list[float] | None]]:
    """By entrant and rival: the value, the half-width of its interval or 0, and the matches."""
    places = {name: place for place, name in enumerate(names)}
    grid: list[list[list[float] | None]] = [
        [None] * min(len(names), BEST if place < BEST else FEW) for place in range(len(names))
    ]
    measure, factor = MEASURES[result.rank_by], 100 if result.rank_by == "wins" else 1
    for meeting in result.head_to_head:
        row, column = places.get(meeting.name), places.get(meeting.rival, len(names))
        if row is not None and column < len(grid[row]):
            error = half(getattr(meeting, f"{measure}_ci") or (0, 0))
            cell = [factor * getattr(meeting, measure), factor * error, meeting.matches]
            grid[row][column] = [round(x, 3) for x in cell]
    return grid


def bidding(result: Result, names: Sequence[str]) -> dict[str, Any]:
    """For `bidding.js`: the habits of these entrants, and the whole field's mean."""
    rules = result.rules
    starts = sorted({habit.deal for habit in result.habits})
    stages = {deal: stage for stage, deal in enumerate(starts)}
    habits: dict[str, list[list[float | None]]] = {name: [] for name in names}
    by_stage: list[list[Habit]] = [[] for _ in starts]
    for habit in result.habits:
        by_stage[stages[habit.deal]].append(habit)
        values = (stages[habit.deal], habit.dealing, habit.price, habit.cards, habit.purse)
        habits.get(habit.name, []).append([x and round(x, 3) for x in values])
    return {
        "names": list(names),
        "stages": [
            str(end) if end == start + 1 else f"{start + 1}–{end}"
            for start, end in zip(starts, [*starts[1:], rules.deals], strict=False)
        ],
        "habits": list(habits.values()),
        "field": [_field_means(each, rules.players) for each in by_stage],
    }


def _field_means(habits: Sequence[Habit], players: int) -> list[float | None]:
    # One seat deals for every few that don't. A price is a mean over cards, not over deals.
    seats = [(1 if habit.dealing else players - 1, habit) for habit in habits]
    total = sum(weight for weight, _ in seats)
    cards = sum(weight * habit.cards for weight, habit in seats)
    paid = sum(weight * habit.cards * (habit.price or 0) for weight, habit in seats)
    purse = sum(weight * habit.purse for weight, habit in seats)
    return [paid / cards if cards else None, cards / total, purse / total]
