"""Heuristics with one plain idea each."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from hn_agents.heuristics.heuristic import Heuristic
from hn_env import Views
from hn_env.rules import DECK


def fair_price(views: Views) -> NDArray[np.float64]:
    """The price, in chips, at which one more card is expected to take back what it cost."""
    rules = views.rules
    if rules.add_proceeds == "always":
        # If every lot goes at this price, the proceeds swell the stakes to 52 times as much.
        return views.stakes / (DECK - rules.lots)
    return views.stakes / DECK


def within_reason(views: Views, limits: ArrayLike) -> ArrayLike:
    """A budget is there to be spent, except under profit scoring, where a card has a price.

    Where losers pay too, a limit is paid on every lot and buys about one in `players`, so it is
    divided by that. At the last lot there is nothing left to save a budget for.
    """
    rules = views.rules
    if rules.scoring == "profit":
        limits = np.minimum(limits, fair_price(views))
    if not rules.auction_format.losers_pay:
        return limits
    affordable = np.minimum(limits, views.purse)
    if rules.scoring == "profit":
        return affordable / rules.players
    return np.where(views.lots_left == 1, affordable, np.ceil(affordable / rules.players))


class Pass(Heuristic):
    """Never bids."""

    name = "pass"

    def bid_batch(self, views: Views) -> ArrayLike:
        return np.zeros(len(views), np.int64)


class Random(Heuristic):
    """Bids any amount from nothing to its whole purse, each as likely as the next."""

    name = "random"

    def bid_batch(self, views: Views) -> ArrayLike:
        return self.rng.random(len(views)) * (views.purse + 1)


class AllIn(Heuristic):
    """Bids its whole purse on every lot."""

    name = "all-in"

    def bid_batch(self, views: Views) -> ArrayLike:
        return views.purse


class Half(Heuristic):
    """Bids half of its purse on every lot."""

    name = "half"

    def bid_batch(self, views: Views) -> ArrayLike:
        return views.purse // 2


class Fixed(Heuristic):
    """Bids the same limit on every lot: a set multiple of the purse that it started with."""

    name = "fixed"
    multiple = 1.7

    def bid_batch(self, views: Views) -> ArrayLike:
        rules = views.rules
        return np.full(len(views), max(1, self.multiple * rules.purse * rules.chips_per_token))


class Fair(Heuristic):
    """Pays what a card is expected to take, and no more.

    Where unspent tokens count for nothing, it rounds that up to a whole chip.
    """

    name = "fair"

    def bid_batch(self, views: Views) -> ArrayLike:
        price = fair_price(views)
        return within_reason(views, np.ceil(price))


class Pacer(Heuristic):
    """Spreads its purse over its share of the lots that are left."""

    name = "pacer"
    # Above 1, because takings refill the purse and the price is usually below the limit.
    eagerness = 3.08

    def bid_batch(self, views: Views) -> ArrayLike:
        pace = self.eagerness * views.rules.players / views.lots_left
        return within_reason(views, np.ceil(views.purse * pace))


class Hoarder(Heuristic):
    """Takes only gifts until the last deal, then spends its hoard on that deal's lots."""

    name = "hoarder"
    eagerness = 2.04

    def bid_batch(self, views: Views) -> ArrayLike:
        spree = views.purse * self.eagerness / views.lots_left
        return np.where(views.lots_left <= views.rules.lots, spree, 1)
