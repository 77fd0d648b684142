"""A heuristic that reads the whole table."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from hn_agents.heuristics.heuristic import Heuristic
from hn_agents.heuristics.simple import within_reason
from hn_env import Views


class Tactician(Heuristic):
    """Prices a lot from the rivals' purses, from who deals, and from where the till will go.

    The table's money over the lots left is the price that the market can bear. It bids more when
    it is richer than its rivals, when the till is likely to swell this deal's stakes, and when
    its own turn to deal will refill its purse. As the dealer it has a limit of its own, since a
    card that puts it ahead gives the till away. It never offers more than beats the richest rival.
    """

    name = "tactician"
    eagerness = 1.01
    # The share of the future antes that it expects the table to take back in time to spend.
    income = 0.26
    # Exponents: of its wealth against the rivals', and of these stakes against the usual ones.
    wealth = 0.44
    appetite = 1.19
    # How likely a dealer who is not ahead yet is to get there by a purchase.
    dealer_buys = 0.09
    # Factors on the limit.
    dealing_behind = 0.27
    dealing_ahead = 1.49
    deals_later = 1.34

    def bid_batch(self, views: Views) -> ArrayLike:
        rules = views.rules
        players, rows = rules.players, np.arange(len(views))
        pot = rules.ante * players * rules.chips_per_token
        deals_to_come = rules.deals - 1 - views.deal
        takings = self.income * pot * deals_to_come
        table_money = views.purses.sum(axis=1) + takings + 1
        market = table_money / views.lots_left
        wealth = (views.purse * players + takings) / table_money

        dealing = views.seat == views.dealer
        lots_after = rules.lots - 1 - views.lot
        # Ahead for good, if every lot still to come is sold to someone else.
        held = views.cards.sum(axis=1) + lots_after + 1
        ahead = views.cards[rows, views.dealer] * players > held
        proceeds = views.till + market * (lots_after + 1)
        stakes = views.stakes + self._chance_added(views, ahead | dealing, lots_after) * proceeds
        swell = 1 if rules.scoring == "stakes" else stakes / (pot + market * rules.lots / 2)

        limit = self.eagerness * market * wealth**self.wealth * swell**self.appetite
        limit *= np.where(dealing, np.where(ahead, self.dealing_ahead, self.dealing_behind), 1)
        wait = (views.seat - views.dealer - 1) % players + 1
        limit *= np.where(wait <= deals_to_come, self.deals_later, 1)
        limit = np.where(views.lots_left == 1, views.purse, np.ceil(limit))

        rivals = np.where(np.arange(players)[:, None] == views.seat, 0, views.purses.T)
        return within_reason(views, np.minimum(limit, rivals.max(axis=0) + 1))

    def _chance_added(
        self, views: Views, ahead: NDArray[np.bool_], lots_after: NDArray[np.int64]
    ) -> NDArray[np.float64] | float:
        """The chance that the till goes on the stakes, if I buy this lot."""
        if views.rules.add_proceeds in ("always", "never"):
            return float(views.rules.add_proceeds == "always")
        return np.where(ahead, 1, 1 - (1 - self.dealer_buys) ** lots_after)
