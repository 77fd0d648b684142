"""The standings over time, as lines of ranks."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from hn_tournaments.league.serving import Update

_MOST_TICKS = 8


@dataclass(frozen=True)
class Line:
    name: str
    ranks: list[int]
    points: list[tuple[float, float]]
    """In percent of the chart's width and height."""


@dataclass(frozen=True)
class Chart:
    lines: list[Line]
    ticks: dict[int, float]
    """From a rank to its height."""
    first: datetime
    last: datetime


def history_chart(updates: Sequence[Update], names: Sequence[str]) -> Chart | None:
    """The updates are evenly spaced, since most of them come just before a deadline."""
    held: dict[str, list[tuple[int, int]]] = {name: [] for name in names}
    for turn, each in enumerate(updates):
        for place in each.rows:
            held.get(place.name, []).append((turn, place.rank))
    if len(updates) < 2 or not any(held.values()):
        return None
    lowest = max(2, *(rank for places in held.values() for _, rank in places))

    def height(rank: int) -> float:
        return round(5 + 90 * (rank - 1) / (lowest - 1), 1)

    lines = [
        Line(
            name,
            [rank for _, rank in places],
            [(round(100 * turn / (len(updates) - 1), 1), height(rank)) for turn, rank in places],
        )
        for name, places in held.items()
        if places
    ]
    ticks = {rank: height(rank) for rank in range(1, lowest + 1, -(-lowest // _MOST_TICKS))}
    return Chart(lines, ticks, updates[0].at, updates[-1].at)
