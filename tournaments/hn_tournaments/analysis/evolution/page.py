"""An evolution's page: the shares, the invasion graph, and the shares against selection."""

import json
import math
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from hn_env.support.files import write_whole
from hn_tournaments.analysis.evolution.outcome import Evolution
from hn_tournaments.report import wording
from hn_tournaments.report.rendering import Pages
from hn_tournaments.stats.intervals import TIE

PAGE, DOCUMENT = "evolution.html", "evolution.json"
# More would be a tangle. The tables hold them all.
MAX_NODES, MAX_LINES = 16, 6
# The powers of ten that the chart spans, at the least.
WEAKEST, STRONGEST = -3, 2
_LEAST_CHANCE = 1e-7


class Strategy(NamedTuple):
    name: str
    share: float
    interval: tuple[float, float]
    invades: list[str]
    invaded_by: list[str]
    unclear: int
    """How many more could invade it, as far as the matches show."""

    @property
    def invaders(self) -> str:
        if not self.unclear:
            return wording.listed(self.invaded_by) or "none"
        return f"{wording.listed(self.invaded_by) or 'none for sure'}, and {self.unclear} unclear"


def standings(evolution: Evolution) -> list[Strategy]:
    """The greatest share first, and among shares too small to tell apart, the greatest invader."""
    sure = [each for each in evolution.invasions if each.verdict == "invades"]
    sure.sort(key=lambda each: -each.fixation)
    rows = [
        Strategy(
            name,
            share,
            interval,
            [each.resident for each in sure if each.mutant == name],
            [each.mutant for each in sure if each.resident == name],
            sum(e.resident == name and e.verdict == "unclear" for e in evolution.invasions),
        )
        for name, share, interval in zip(
            evolution.names, evolution.shares, evolution.shares_ci, strict=True
        )
    ]
    return sorted(rows, key=lambda row: (-round(row.share, 3), -len(row.invades), row.name))


def chance(share: float) -> str:
    """In percent, with two digits that tell even where it is small."""
    if share >= 0.01:
        return f"{share:.1%}"
    if share < _LEAST_CHANCE:
        return f"under {_LEAST_CHANCE:.5%}"
    return f"{share:.{-1 - math.floor(math.log10(share))}%}"


def _graph(rows: list[Strategy]) -> dict[str, Any]:
    """Nodes round a circle of radius 150, and arrows to their rims. Points are complex numbers."""
    rows = rows[:MAX_NODES]
    outwards = -1j * np.exp(2j * np.pi * np.arange(len(rows)) / len(rows))
    places = {row.name: 150 * way for row, way in zip(rows, outwards, strict=True)}
    radii = {row.name: 5 + 20 * row.share**0.5 for row in rows}
    nodes, arrows = [], []
    for row, label in zip(rows, wording.short_names(list(places), 14), strict=True):
        at, radius = places[row.name], radii[row.name]
        beside = at * (1 + (radius + 10) / 150)
        nodes.append({"row": row, "label": label, "at": at, "radius": radius, "beside": beside})
        for invader in (name for name in row.invaded_by if name in places):
            way = (places[invader] - at) / abs(places[invader] - at)
            ends = at + way * radius, places[invader] - way * (radii[invader] + 3)
            arrows.append({"ends": ends, "likeliest": invader == row.invaded_by[0]})
    return {"nodes": nodes, "arrows": arrows}


def _curves(evolution: Evolution) -> dict[str, Any]:
    """Shares by strength of selection, whose logarithm runs along x from 0 to 1."""
    chosen = np.log10(evolution.selection) if evolution.selection else None
    low = WEAKEST if chosen is None else int(np.clip(np.floor(chosen), -9, WEAKEST))
    high = STRONGEST if chosen is None else int(max(np.ceil(chosen), STRONGEST))
    powers = np.linspace(low, high, 10 * (high - low) + 1)
    shares = np.array([evolution.shares_at(10**power) for power in powers]).T
    along = (powers - low) / (high - low)
    shown = (-shares.max(axis=1)).argsort(kind="stable")[:MAX_LINES]
    return {
        "ticks": [
            (x, f"{10**power:g}") for x, power in zip(along[::10], powers[::10], strict=True)
        ],
        "chosen": None if chosen is None or chosen < low else (chosen - low) / (high - low),
        "lines": [(evolution.names[n], np.column_stack([along, shares[n]])) for n in shown],
    }


def write_files(evolution: Evolution, folder: Path) -> None:
    rows = standings(evolution)
    drawn = {"graph": _graph(rows), "curves": _curves(evolution), "chance": chance}
    leaders = [row.name for row in rows if row.interval[1] >= rows[0].interval[0] - TIE]
    html = Pages(__package__).render(PAGE, evolution=evolution, rows=rows, leaders=leaders, **drawn)
    write_whole(folder / DOCUMENT, json.dumps(evolution.to_dict(), indent=2, allow_nan=False))
    write_whole(folder / PAGE, html)
