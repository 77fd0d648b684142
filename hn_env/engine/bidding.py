"""An open outcry in progress. It turns the first limits into the final ones, which are sold."""

import copy
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from hn_env.engine.arguments import whole_chips
from hn_env.engine.kernels import raise_prices
from hn_env.engine.pack_events import pack_outcries
from hn_env.outcry import LEFT_AT
from hn_env.view import Ints


class Bidding:
    """The open auction of one lot at each table, stopped just after somebody has left it.

    `limits` and `asked` have a row for each table and a column for each seat. A seat is `asked`
    if it may revise now. A table at which nobody is asked has finished, and waits for the others.
    All have finished once `round`, which counts the calls to `revise`, is `players − 2`.
    """

    def __init__(self, purses: Ints, limits: ArrayLike) -> None:
        self._purses = purses
        self.limits: Ints = np.zeros_like(purses)
        self.prices: Ints = np.zeros(len(purses), np.int64)
        self.asked: NDArray[np.bool_] = np.ones(purses.shape, np.bool_)
        self.round = 0
        self._raise_prices(limits)

    def revise(self, limits: ArrayLike) -> None:
        """Take the limits of the seats that are asked, and go on until somebody leaves."""
        self._raise_prices(limits)
        self.round += 1

    def _raise_prices(self, limits: ArrayLike) -> None:
        named = whole_chips("limits", limits, self.limits.shape)
        raise_prices(self._purses, named, self.limits, self.prices, self.asked)

    def outcries(self, places: Ints) -> Ints:
        """The packed outcry at each of `places`, which are table × players + seat."""
        packed = np.empty((len(places), LEFT_AT + self.limits.shape[1]), np.int64)
        pack_outcries(self.limits, self.prices, places, packed)
        return packed

    def take(self, rows: Ints) -> Self:
        """A copy of the bidding at some tables."""
        other = copy.copy(self)
        other._purses, other.limits = self._purses[rows], self.limits[rows]
        other.prices, other.asked = self.prices[rows], self.asked[rows]
        return other
