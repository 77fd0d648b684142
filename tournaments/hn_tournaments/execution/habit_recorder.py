"""Summing each entrant's habits while a unit is played."""

import numpy as np

from hn_env import Tables
from hn_env.view import Floats, Ints
from hn_tournaments.stats.habits import CARDS, LUCK_SQUARED, PAID, PURSE, SEEN, no_habits, stages


class HabitRecorder:
    """Watches a batch. `chart` numbers each seat's entrant, from 0, and is −1 where unscored."""

    def __init__(self, tables: Tables, chart: Ints, entrants: int) -> None:
        self._tables = tables
        self._chart = chart
        self._rows = np.arange(tables.size)
        # One more row takes the unscored seats.
        self._sums = no_habits(entrants + 1, tables.rules)
        self._open_deal()

    @property
    def sums(self) -> Floats:
        return self._sums[1:]

    def _add(self, what: int, slots: Ints, amounts: Ints | Floats | None) -> None:
        totals = np.bincount(slots, amounts, minlength=2 * len(self._sums))
        self._sums[:, self._stage, :, what] += totals.reshape(-1, 2)

    def _open_deal(self) -> None:
        tables, rules = self._tables, self._tables.rules
        self._stage = tables.deal * stages(rules) // rules.deals
        dealing = np.arange(rules.players) == tables.dealers[:, None]
        self._slots = 2 * (self._chart + 1) + dealing
        self._add(SEEN, self._slots.ravel(), None)
        self._add(PURSE, self._slots.ravel(), tables.state["purses"][:, : rules.players].ravel())

    def after_step(self) -> None:
        tables = self._tables
        if tables.lot:
            buyers = tables.state["buyer"]
            slots = np.where(buyers < 0, 0, self._slots[self._rows, buyers])
            self._add(CARDS, slots, None)
            if tables.rules.auction_format.losers_pay:
                paid = tables.state["limits"][:, : tables.rules.players].copy()
                paid[self._rows, buyers] = tables.state["last_price"]
                self._add(PAID, self._slots.ravel(), paid.ravel())
            else:
                self._add(PAID, slots, tables.state["last_price"])
        elif tables.over:
            luck = tables.raw_margins() - tables.margins()
            self._add(LUCK_SQUARED, self._slots.ravel(), luck.ravel() ** 2)
        else:
            self._open_deal()
