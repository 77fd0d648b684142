"""The tables of an evolution: every mix of every two entrants."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import combinations

import numpy as np

from hn_env.view import Floats, Ints
from hn_tournaments.schedule.blocks import MARGIN, Blocks
from hn_tournaments.schedule.designs import MIN_BLOCKS, UNIT_BLOCKS, Schedule
from hn_tournaments.schedule.units import ListedUnit, Unit

# Two entrants, the lower number first, and how many seats that one has.
Mix = tuple[int, int, int]
# A mix is played in laps of this many blocks.
LAP = MIN_BLOCKS


def every_mix(entrants: Iterable[int], players: int) -> list[Mix]:
    return [(*pair, seats) for pair in combinations(entrants, 2) for seats in range(1, players)]


class Mixes(Schedule):
    """Each mix for its own number of laps, with the neighbours shuffled."""

    kind = "every mix of two entrants"
    duels = False

    def __init__(self, laps: Mapping[Mix, int], players: int) -> None:
        mixes = np.array(list(laps), np.int64).reshape(-1, 3)
        tables = np.where(np.arange(players) < mixes[:, 2:], mixes[:, :1], mixes[:, 1:2])
        self._tables = tables.repeat(list(laps.values()), axis=0)

    def units(self, alive: Ints) -> Iterator[Unit]:
        size = UNIT_BLOCKS // LAP
        for first in range(0, len(self._tables), size):
            tables = self._tables[first : first + size]
            if len(tables := tables[np.isin(tables, alive).all(axis=1)]):
                yield ListedUnit(str(first // size), tables, LAP, duels=False)


class Payoffs:
    """At [i, j, k − 1]: what i has scored at tables of k copies of i and the rest j."""

    def __init__(self, played: Iterable[Blocks], entrants: int, players: int) -> None:
        self.blocks, total, squares = np.zeros((3, entrants, entrants, players - 1))
        for part in played:
            ends = part.lineups.min(axis=1), part.lineups.max(axis=1)
            for own, other in (ends, ends[::-1]):
                mine = part.lineups == own[:, None]
                margins = part.outcomes[..., MARGIN].mean(axis=1, where=mine)
                for sums, values in ((self.blocks, 1), (total, margins), (squares, margins**2)):
                    np.add.at(sums, (own, other, mine.sum(axis=1) - 1), values)
        count = np.maximum(self.blocks, 2)
        # Rounded far below any interval, so that a sum that cancels shows as 0.
        self.means: Floats = (total / count).round(12) + 0.0
        self.spreads: Floats = np.sqrt(np.maximum(squares - total**2 / count, 0) / (count - 1))
        """The standard deviation of one block."""
        self.errors: Floats = self.spreads / np.sqrt(count)
