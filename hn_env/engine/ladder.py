"""The ladder of bids that turns a learner's action into chips.

Stored policies depend on it, so a change here is a new coding, beside the old ones.
"""

import numpy as np
from numpy.typing import NDArray

from hn_env import view
from hn_env.engine.jit import compiled, inlined
from hn_env.engine.pack_views import on_stakes
from hn_env.engine.state import Record, Records
from hn_env.rules import DECK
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


@inlined
def chips_at(game: Record, height: float, lot: int, purse: int, till: int, stakes: int) -> int:
    """The chips at a height from 0 to the top rung, between rungs too."""
    rung = min(int(height), RUNGS - 2)
    beyond = height - rung
    asked = lot == game.lots
    most = till if asked else purse
    if game.score_profit and not asked:
        # Where the proceeds are always added, a card's price adds to the stakes that it may take.
        worth = stakes / (game.players * game.hand_size if game.always_add else DECK)
        amount = worth * (WORTHS[rung] * (1 - beyond) + WORTHS[rung + 1] * beyond)
    else:
        amount = most * (SHARES[rung] * (1 - beyond) + SHARES[rung + 1] * beyond)
    return 0 if height < 0.5 else int(min(most, max(1.0, amount + 0.5)))


@compiled
def climb(games: Records, packed: Ints, heights: NDArray[np.float64], chips: Ints) -> None:
    """Write the chips at a height for each packed view."""
    for at in range(len(heights)):
        lot, purse, till = packed[view.LOT, at], packed[view.PURSE, at], packed[view.TILL, at]
        chips[at] = chips_at(games[0], heights[at], lot, purse, till, packed[view.ON_STAKES, at])


@compiled
def climb_tables(
    games: Records, tables: Records, lot: int, heights: NDArray[np.float64], chips: Ints
) -> None:
    """The same for the first seats of each table, with a row for each table."""
    for index in range(len(tables)):
        table = tables[index]
        for seat in range(heights.shape[1]):
            height, purse, stakes = heights[index, seat], table.purses[seat], on_stakes(table)
            chips[index, seat] = chips_at(games[0], height, lot, purse, table.till, stakes)
