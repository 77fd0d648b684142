"""A bot that answers many tables in one call. Try it: hn duel examples/batch_bot.py half"""

import numpy as np

from hn_env import BatchBot, Views


class Bully(BatchBot):
    """Paces its purse, but goes for the lot whenever no rival could outbid it."""

    def bid_batch(self, views: Views) -> np.ndarray:
        # Each field has a row for each table: purse is (tables,), and purses (tables, players).
        second_richest = np.sort(views.purses, axis=1)[:, -2]
        pace = 3 * views.purse * views.rules.players / views.lots_left
        return np.where(views.purse > second_richest, second_richest + 1, pace)
