"""Finding an entrant whose bids are another's in a thin disguise, such as one chip more.

A disguise changes how much a bot bids, but not where it bids more than usual and where less. So
two entrants are compared by the correlation of their bids, beyond what the purse alone explains.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from hn_env.view import Floats, Ints
from hn_tournaments.stats.same_play import Probe

# Agents that were trained apart reach the lower correlation too. So between the two, a pair must
# also come within this distance under one of the `_DISGUISES`, in units of the pattern's size.
_SURE, _SUSPECT, _CLOSE = 0.992, 0.97, 0.035
# A bot that merely follows its purse has no pattern to copy. This is of its mean bid.
_LEAST_PATTERN = 0.15
# The share of a bot's variance that is pattern and not chance, for the steadier of a pair and
# for the other. Agents that are half trained bid much at random, and then all look alike.
_STEADY, _STEADY_ENOUGH = 0.8, 0.4
# A raised bid often meets the top of the purse, which bends the pattern. So the original is also
# tried under these factors and numbers of chips.
_RAISES = ((1, 0), (1, 2), (1, 4), (1.2, 0), (1.5, 0))
_DISGUISES = (*((1, chips) for chips in range(-4, 5)), *((n / 20, 0) for n in range(14, 31)))


class _Patterns:
    """Of each entrant, how its bids depart from what is usual for it at that purse."""

    def __init__(self, bids: Floats, purses: Ints) -> None:
        shares = bids / purses
        size = np.log(purses) - np.log(purses).mean()
        usual = np.column_stack([*np.vander(size, 4).T, purses.min() / purses])
        departures = shares - shares @ np.linalg.pinv(usual).T @ usual.T
        # Chance is independent between an entrant's two turns, so their product leaves it out.
        pattern = (departures[:, 0] * departures[:, 1]).mean(axis=-1).clip(1e-12)
        self.steadiness = pattern / (departures**2).mean(axis=(1, 2)).clip(1e-12)
        self.size = np.sqrt(pattern)
        self.telling = self.size >= (_LEAST_PATTERN * shares.mean(axis=(1, 2))).clip(1e-5)
        self.scaled = departures.mean(axis=1) / np.sqrt(pattern * len(purses))[:, None]


class Likenesses:
    """The probes of a field, whose entrants are known by their rows."""

    def __init__(self, bids: Floats, purses: Ints) -> None:
        self._bids, self._purses = bids, purses
        self._patterns = plain = _Patterns(bids, purses)
        best = np.zeros((len(bids), len(bids)))
        for change in _RAISES:
            raised = _Patterns(self._changed(bids, *change), purses)
            best = np.maximum(best, raised.scaled @ plain.scaled.T * raised.telling[:, None])
        usable = plain.telling & (plain.steadiness >= _STEADY_ENOUGH)
        steady = plain.steadiness >= _STEADY
        told = np.outer(usable, usable) & (steady | steady[:, None])
        # By pair, as if neither played at random. It is 0 where it would tell nothing.
        self.correlations: Floats = np.maximum(best, best.T).clip(max=1) * told

    def is_near_copy(self, one: int, other: int) -> bool:
        if not _SUSPECT <= self.correlations[one, other] < _SURE:
            return bool(self.correlations[one, other] >= _SURE)
        distance = min(self._distance(one, other), self._distance(other, one))
        return bool(distance <= _CLOSE * self._patterns.size[[one, other]].max())

    def _changed(self, bids: Floats, factor: float, chips: int) -> Floats:
        return np.floor(bids * factor + chips).clip(0, self._purses)

    def _distance(self, original: int, copy: int) -> float:
        """The least energy distance under a disguise. It is 0 for bids from the same odds."""
        tried = np.array([self._changed(self._bids[original], *each) for each in _DISGUISES])
        (a, b), (c, d) = tried.swapaxes(0, 1), self._bids[copy]
        across = (abs(a - c) + abs(a - d) + abs(b - c) + abs(b - d)) / 2
        return float(((across - abs(a - b) - abs(c - d)) / self._purses).mean(axis=1).min())


def near_copies(
    probes: Sequence[Probe | None],
    baseline: Sequence[bool],
    purses: Ints,
    same_play: Sequence[Mapping[str, Any]],
) -> list[dict[str, Any]]:
    """Each original with its near copies, as JSON. A baseline is never the copy.

    `purses` are those of the positions, and `same_play` the sets that are flagged already.
    """
    order = sorted((n for n, p in enumerate(probes) if p is not None), key=lambda n: -baseline[n])
    if all(baseline[number] for number in order) or not len(purses):
        return []
    bids = np.array([probes[number] for number in order], float)
    likenesses = Likenesses(bids, purses)
    alike = likenesses.correlations
    sets = {number: at for at, each in enumerate(same_play) for number in each["entrants"]}
    originals: list[int] = []
    copies: dict[int, list[int]] = {}
    for row, number in enumerate(order):
        original = originals[alike[row, originals].argmax()] if originals else row
        if original == row or baseline[number] or not likenesses.is_near_copy(original, row):
            originals.append(row)
        elif number not in sets or sets[number] != sets.get(order[original]):
            copies.setdefault(original, []).append(row)
    return [
        {
            "entrants": [order[row] for row in (original, *rows)],
            "of_a_baseline": baseline[order[original]],
            "correlation": round(float(alike[original, rows].min()), 4),
            "chips_more": [round(float((bids[row] - bids[original]).mean()), 2) for row in rows],
            "positions": len(purses),
        }
        for original, rows in copies.items()
    ]
