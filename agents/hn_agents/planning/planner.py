"""The built-in that works out its rivals and simulates."""

from collections.abc import Iterator, Sequence
from typing import get_args

import numpy as np
from numpy.typing import ArrayLike, NDArray

from hn_agents.objectives import WINS_PER_LOT, Objective
from hn_agents.planning.beliefs import (
    Chances,
    Chips,
    first_beliefs,
    repertoire,
    updated,
    with_own_style,
)
from hn_env import BatchBot, Event, InputError, Sale, Views

MAX_EFFORT = 1_000
# The work for one decision, in about the time that a seat takes to bid in a rollout. It is a
# count and not a time, so that a match repeats exactly.
_WORK = 70_000
# A rollout plays at least this many lots and deals, and estimates what comes after them.
_LOTS_AHEAD, _DEALS_AHEAD = 12, 3
# The rows that are worked on together, which keeps their arrays in the processor's cache.
_ROWS_AT_ONCE = 32
# It tries limits this many spreads from the highest that it expects of a rival.
_SPREADS = np.array([-1, 0, 0.6, 1.3, 2.2], np.float32)
# Where every chip counts, the chance that it misjudges its rivals and has to pay its whole limit.
_DOUBT = 0.04


class Planner(BatchBot):
    """Works out its rivals from their bids, and simulates the match to choose each limit.

    It is trained on nothing, and plays under any rules. `objective` is "margin", "wins" or "both".
    `effort` multiplies the rollouts for a bid, and its time with them. A bot that holds this one
    inside it must pass on what its `observe` or `observe_batch` is told.
    """

    name = "planner"
    objective: Objective = "margin"
    effort = 1.0

    _beliefs: Chances | None = None
    _unsold: tuple[Views, Chips] | None = None
    _lots_left = 0

    def __init__(
        self,
        objective: Objective | None = None,
        *,
        effort: float | None = None,
        name: str | None = None,
    ) -> None:
        given = {"objective": objective, "effort": effort, "name": name}
        vars(self).update({key: value for key, value in given.items() if value is not None})
        if self.objective not in get_args(Objective):
            choices = ", ".join(map(repr, get_args(Objective)))
            raise InputError(f"objective must be one of {choices}, not {self.objective!r}.")
        if not isinstance(self.effort, int | float) or not 0 < self.effort <= MAX_EFFORT:
            raise InputError(
                f"effort must be above 0 and at most {MAX_EFFORT:,}, not {self.effort!r}."
            )

    def bid_batch(self, views: Views) -> ArrayLike:
        limits = np.zeros(len(views), np.int64)
        for rows, some, chances in self._in_parts(views, views.purse > 0):
            limits[rows] = self._best(some, _worth_trying(some, chances), chances)
        self._unsold = views, limits.copy()
        return limits

    def add_to_stakes_batch(self, views: Views) -> ArrayLike:
        if type(self).add_to_stakes is not BatchBot.add_to_stakes:
            return super().add_to_stakes_batch(views)
        amounts = np.zeros(len(views), np.int64)
        for rows, some, chances in self._in_parts(views, views.till > 0):
            amounts[rows] = self._best(some, np.outer(some.till, np.arange(3)) // 2, chances)
        return amounts

    def observe(self, event: Event) -> None:
        if self._unsold and len(self._unsold[0]) == 1:
            self._learn([event])

    def observe_batch(self, events: Sequence[Event]) -> None:
        self._learn(events)
        super().observe_batch(events)

    def _learn(self, events: Sequence[Event]) -> None:
        if self._unsold and isinstance(events[0], Sale):
            (views, mine), self._unsold = self._unsold, None
            beliefs, rows = self._beliefs_for(views), views.rows
            # Whoever holds this bot may have asked it about only some of its rows.
            heard = events if len(events) == len(views) else [events[row] for row in rows]
            sales = [sale for sale in heard if isinstance(sale, Sale)]
            for first in range(0, len(views), _ROWS_AT_ONCE):
                part = slice(first, first + _ROWS_AT_ONCE)
                some = views.take(np.arange(len(views))[part])
                beliefs[rows[part]] = updated(beliefs[rows[part]], some, sales[part], mine[part])

    def _beliefs_for(self, views: Views) -> Chances:
        """By `views.rows`. They start afresh with each match."""
        rows, left, known = int(views.rows.max()) + 1, views.lots_left.item(0), self._beliefs
        if known is None or left > self._lots_left or known.shape[1] != views.rules.players:
            known = first_beliefs(rows, views.rules)
        elif rows > len(known):
            known = np.concatenate([known, first_beliefs(rows - len(known), views.rules)])
        self._beliefs, self._lots_left = known, left
        return known

    def _in_parts(
        self, views: Views, has_choice: NDArray[np.bool_]
    ) -> Iterator[tuple[NDArray[np.intp], Views, Chances]]:
        beliefs, chosen = self._beliefs_for(views), np.flatnonzero(has_choice)
        for first in range(0, len(chosen), _ROWS_AT_ONCE):
            rows = chosen[first : first + _ROWS_AT_ONCE]
            some = views.take(rows)
            yield rows, some, with_own_style(beliefs[some.rows], some)

    def _best(self, views: Views, limits: Chips, chances: Chances) -> Chips:
        """For each view, the one of its `limits` that ends best. Of equals, the first."""
        rules, deal, lot = views.rules, views.deal.item(0), views.lot.item(0)
        deals = min(rules.deals - deal, max(_DEALS_AHEAD, -(-_LOTS_AHEAD // rules.lots)))
        if rules.scoring == "profit":
            # Money is in the score already, so later deals would add only noise.
            deals = 1
        # Settling a deal costs about as much as a lot, and so do a rollout's start and its end.
        steps = deals * (rules.lots + 1) - lot + 2
        rollouts = max(1, int(self.effort * _WORK / (steps * (rules.players + 2))))
        order = limits.argsort(axis=1, kind="stable")
        margins, wins = repertoire(rules.scoring).formulas.try_bids(
            views,
            np.take_along_axis(limits, order, axis=1),
            chances,
            copies=max(1, min(rollouts // 2, int(self.effort * 256))),
            seed=self.rng,
            deals=deals,
            rollouts=rollouts,
            shade=rules.auction_format.price_rank == 1,
        )
        if rules.scoring == "profit" and lot < rules.lots:
            at_risk = np.maximum(np.sort(limits) - limits[:, :1], 0)
            margins = margins - _DOUBT * at_risk / rules.chips_per_token
        win_worth = WINS_PER_LOT[rules.scoring] * rules.deals * rules.lots
        values = {"margin": margins, "wins": wins, "both": margins + win_worth * wins}
        as_given = np.take_along_axis(values[self.objective], order.argsort(axis=1), axis=1)
        best: Chips = limits[np.arange(len(views)), as_given.argmax(axis=1)]
        return best


def _worth_trying(views: Views, chances: Chances) -> Chips:
    """Its own style's limit, both extremes, and some around the highest limit that it expects."""
    formulas, _, noise = repertoire(views.rules.scoring)
    rows, purses = np.arange(len(views)), views.purses.astype(np.float32)[:, :, None]
    limits = np.minimum(formulas.limits(views), purses)
    means = (chances * limits).sum(axis=2, keepdims=True)
    squares = (limits - means) ** 2 + (limits * noise) ** 2
    spreads = np.sqrt((chances * squares).sum(axis=2, keepdims=True))
    own = means[rows, views.seat]
    guesses = np.minimum(means + spreads * _SPREADS, purses)
    guesses[rows, views.seat] = 0
    tops = np.rint(guesses.max(axis=1))
    low, usual = tops[:, :1], tops[:, 1:2]
    tried = np.hstack([own, tops + 1, usual, usual - 1, low - 1, low // 2 + 1]).astype(np.int64)
    most = views.purse
    if views.rules.scoring == "profit":
        # Where every chip counts, it does not gamble on a limit that it has not seen paid.
        most = np.minimum(most, np.maximum(tried[:, 0], views.last_price + 1))
    return np.column_stack([np.clip(tried, 0, most[:, None]), np.zeros_like(most), most])
