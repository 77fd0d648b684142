"""The ladder of bids that turns a learner's action into chips.

Stored policies depend on it, so a change here is a new `coding.CODING_VERSION`.
"""

import numpy as np
from numpy.typing import NDArray

from hn_env import view
from hn_env.compiled import compiled
from hn_env.rules import DECK
from hn_env.state import Records
from hn_env.view import Ints

# Where tokens are only a budget, a rung is a share of the purse. It is a share of the till
# when the dealer is asked about that.
SHARES = np.array([0, 0.025, 0.05, 0.075, 0.1, 0.125, 0.15, *np.arange(4, 21) / 20])
# Under profit scoring every chip counts, and a rung is a multiple of a card's worth.
WORTHS = np.array(
    [
        *(0, 0.25, 0.5, 0.6, 0.7, 0.8, 0.84, 0.88, 0.92, 0.96, 0.98, 1),
        *(1.02, 1.04, 1.08, 1.12, 1.2, 1.35, 1.5, 2, 3, 5, 10, 1e9),
    ]
)
RUNGS = len(SHARES)


@compiled
def climb(games: Records, packed: Ints, heights: NDArray[np.float64], chips: Ints) -> None:
    """Write the chips at each height, from 0 to the top rung, between rungs too."""
    game = games[0]
    # Where the proceeds are always added, a card's price adds to the stakes that it may take.
    sharers = game.players * game.hand_size if game.always_add else DECK
    for column in range(len(heights)):
        height = heights[column]
        rung = min(int(height), RUNGS - 2)
        beyond = height - rung
        asked = packed[view.LOT, column] == game.lots
        most = packed[view.TILL if asked else view.PURSE, column]
        if game.score_profit and not asked:
            worth = packed[view.ON_STAKES, column] / sharers
            amount = worth * (WORTHS[rung] * (1 - beyond) + WORTHS[rung + 1] * beyond)
        else:
            amount = most * (SHARES[rung] * (1 - beyond) + SHARES[rung + 1] * beyond)
        chips[column] = 0 if height < 0.5 else min(most, max(1, int(amount + 0.5)))
