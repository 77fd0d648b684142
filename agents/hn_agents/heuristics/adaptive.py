"""Pacing that learns the going price, as bidders in ad auctions do."""

import numpy as np
from numpy.typing import ArrayLike

from hn_agents.heuristics.heuristic import Heuristic
from hn_agents.heuristics.simple import within_reason
from hn_env import Views


class Adaptive(Heuristic):
    """Follows the prices paid, and bids above or below them as its budget runs ahead or behind.

    It keeps a moving average of the prices. Its budget is its purse plus the takings that it
    expects. If that would buy more than its share of the lots left at the going price, it bids
    over that price, and otherwise under.
    """

    name = "adaptive"
    # The weight of the newest price in the average.
    learning_rate = 0.38
    # The takings that it counts on in each deal to come, in antes.
    income = 1.31
    # How far the limit moves from the going price (0) towards what the budget allows (1).
    gain = 0.12
    eagerness = 1.02

    def __init__(self, *, name: str | None = None, **constants: float) -> None:
        super().__init__(name=name, **constants)
        self.going_price = np.zeros(0)

    def bid_batch(self, views: Views) -> ArrayLike:
        rules = views.rules
        deals_to_come = rules.deals - 1 - views.deal
        budget = views.purse + self.income * rules.ante * rules.chips_per_token * deals_to_come
        affordable = budget * rules.players / views.lots_left
        if len(self.going_price) != len(views):
            self.going_price = affordable
        else:
            self.going_price += self.learning_rate * (views.last_price - self.going_price)
        going_price = np.maximum(self.going_price, 1)
        limit = self.eagerness * going_price * (affordable / going_price) ** self.gain
        return within_reason(views, np.where(views.lots_left == 1, views.purse, np.ceil(limit)))
