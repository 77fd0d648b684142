"""A bot that thinks ahead. Try it: hn duel examples/rollout_bot.py half --matches 600

For each lot it tries a few limits, plays the rest of the match in its head after each, and names
the one that ended best. Such an imagined ending is called a rollout.
"""

import numpy as np

from hn_agents import Half, Pacer, Tactician
from hn_env import BatchBot, Pool, Views, try_bids

# The limits to try, as shares of the purse.
SHARES = np.array([0, 0.2, 0.4, 0.6, 0.8, 1])
# How many endings to play for each limit. More give a surer choice, and take longer.
COPIES = 12
# Who the rivals might be. The better this guess, the better the bot: a good next step is to
# learn it from `observe_batch`.
RIVALS = Pool([Half, Pacer, Tactician], alike=0.5)


class Rollout(BatchBot):
    def bid_batch(self, views: Views) -> np.ndarray:
        # A row for each table that this bot sits at, and a column for each limit.
        limits = np.ceil(views.purse[:, None] * SHARES)
        forecast = try_bids(
            views,
            limits,
            me=Tactician,  # Who plays my seat after this lot.
            rivals=RIVALS,
            copies=COPIES,
            seed=self.rng,  # So that a tournament can be repeated.
        )
        # To play for wins too, pass track_wins=True and add 12 * forecast.wins.
        best = forecast.margins.argmax(axis=1)
        return limits[np.arange(len(views)), best]
