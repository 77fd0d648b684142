"""The records that the compiled code works on. All money is in chips."""

from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hn_env.rules import DECK, MAX_PLAYERS, STAKES, Rules

# Numba reads a record's fields as attributes, which no type can express.
Record = Any
Records = NDArray[Any]

GAME = np.dtype(
    [
        *((name, "i8") for name in ("players", "deals", "lots", "hand_size")),
        *((name, "i8") for name in ("purse", "ante", "chips_per_token")),
        ("stake_row", "i8", STAKES),
        *((name, "i8") for name in ("price_rank", "increment")),
        *((name, "?") for name in ("losers_pay", "losers_shown", "buyer_shown")),
        *((name, "?") for name in ("always_add", "add_if_ahead", "ask_dealer")),
        *((name, "?") for name in ("score_stakes", "score_profit")),
    ],
    align=True,
)

_OPEN = [
    ("dealer", "i8"),
    ("till", "i8"),
    ("last_price", "i8"),
    ("stakes", "i8", STAKES),
    ("purses", "i8", MAX_PLAYERS),
    ("scores", "i8", MAX_PLAYERS),
    ("cards", "i1", MAX_PLAYERS),
]
# The start of a table, which is all that a view is made from.
OPEN = np.dtype(_OPEN, align=True)

TABLE = np.dtype(
    [
        *_OPEN,
        ("lot_owners", "i1", DECK),
        # The last lot.
        ("buyer", "i8"),
        ("limits", "i8", MAX_PLAYERS),
        # The last deal's reveal.
        ("added", "i8"),
        ("revealed_stakes", "i8", STAKES),
        ("positions", "i1", STAKES),
        ("takers", "i1", STAKES),
        # Actual less expected takes so far, times 52, which keeps it whole.
        ("luck", "i8", MAX_PLAYERS),
        # Decides every draw. Never shown.
        ("key", "u8"),
    ],
    align=True,
)


@lru_cache(maxsize=256)
def game_of(rules: Rules) -> Records:
    """The rules as an array of one record, which is the cheapest thing to hand to Numba."""
    chips, auction = rules.chips_per_token, rules.auction_format
    record = (
        *(rules.players, rules.deals, rules.lots, rules.hand_size),
        *(rules.purse * chips, rules.ante * chips, chips),
        rules.stake_row,
        *(auction.price_rank, auction.increment, auction.losers_pay),
        *(auction.losers_shown, auction.buyer_shown),
        rules.add_proceeds == "always",
        rules.add_proceeds == "if_ahead",
        rules.add_proceeds == "ask",
        rules.scoring == "stakes",
        rules.scoring == "profit",
    )
    return np.array([record], GAME)
