"""A heuristic that watches who drops out of an open outcry."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from hn_agents.heuristics.simple import within_reason
from hn_agents.heuristics.tactician import Tactician
from hn_env import Outcries, Views
from hn_env.events import BUYER, LIMITS, NOBODY, PRICE
from hn_env.view import Floats, Ints


class Closer(Tactician):
    """Runs up the price on rivals who usually bid high, and backs off once they have dropped out.

    It values a lot as `tactician` does, and remembers what share of its purse each rival bids.
    Staying in until just below that makes the buyer pay more. With sealed limits this is a
    gamble, since the rival may stop early. In an open outcry it sees him go, and falls back to
    its own value. It also gives way when only the dealer is left, whose payments go to his own
    till.
    """

    name = "closer"
    # The share of its purse that a rival is taken to bid, until it has been seen.
    first_guess = 0.8
    # The weight of a rival's newest share in its average.
    recency = 0.4
    # How near to a rival's expected limit it dares to go, and the factor on that when it deals.
    daring = 0.85
    daring_as_dealer = 0.45
    # The factor on its own value when the dealer is its only rival.
    against_dealer = 0.3

    _shares: Floats = np.zeros((0, 0))

    def bid_batch(self, views: Views) -> ArrayLike:
        if self._shares.shape != views.purses.shape:
            self._shares = np.full(views.purses.shape, self.first_guess)
        self._values = np.asarray(super().bid_batch(views), np.float64)
        if views.rules.auction_format.price_rank == 1:
            # A loser's limit does not move the price.
            return self._values
        return self._limits(views, np.arange(len(views)), views.purses > 0)

    def revise_batch(self, views: Views, outcries: Outcries) -> ArrayLike:
        return self._limits(views, views.rows, outcries.left_at == NOBODY)

    def _limits(self, views: Views, rows: Ints, still_in: NDArray[np.bool_]) -> ArrayLike:
        seats = np.arange(views.rules.players)
        rivals = still_in & (seats != views.seat[:, None])
        keenest = (self._shares[rows] * views.purses * rivals).max(axis=1)
        daring = self.daring * np.where(views.seat == views.dealer, self.daring_as_dealer, 1)
        only_dealer = (rivals == (seats == views.dealer[:, None])).all(axis=1)
        value = self._values[rows] * np.where(only_dealer, self.against_dealer, 1)
        limit = np.maximum(np.ceil(value), np.floor(daring * keenest))
        return within_reason(views, np.where(views.lots_left == 1, views.purse, limit))

    @classmethod
    def _overhears(cls) -> bool:
        return True

    def _overhear(self, views: Views, sales: Ints) -> None:
        if self._shares.shape != views.purses.shape:
            return
        limits, shares, purses = sales[:, LIMITS:], self._shares, np.maximum(views.purses, 1)
        # A secret limit is at least the price for the buyer, and at most the price for the others.
        bound = sales[:, [PRICE]] / purses
        bought = np.arange(views.rules.players) == sales[:, [BUYER]]
        secret = np.where(bought, np.maximum(shares, bound), np.minimum(shares, bound))
        seen = shares + self.recency * (limits / purses - shares)
        self._shares = np.where(views.purses > 0, np.where(limits == NOBODY, secret, seen), shares)
