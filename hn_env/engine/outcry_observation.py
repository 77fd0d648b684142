"""The values that an open outcry adds to an observation, after all the others.

docs/reference/observations.md describes each value. Stored policies depend on them, so a change
here is a new coding, beside the old ones.
"""

import numpy as np
from numpy.typing import NDArray

from hn_env import outcry, view
from hn_env.engine.jit import compiled
from hn_env.engine.observation import Observations, contrast, price_scale, squash
from hn_env.engine.state import Records
from hn_env.events import NOBODY
from hn_env.rules import MAX_PLAYERS
from hn_env.view import Ints

_OF_SEAT = (
    *("revising", "asked", "price", "price_share", "limit", "limit_share"),
    *("rivals_in", "duel", "dealer_in", "purse_vs_richest_in", "share_to_richest_in"),
    "score_lead_in",
)
_OF_EACH = ("in", "left_at")
OUTCRY_NAMES = (
    *_OF_SEAT,
    *(f"{name}_{offset}" for offset in range(1, MAX_PLAYERS) for name in _OF_EACH),
)
"""The names of the values that `revising=True` appends to an observation, in order."""
OUTCRY_SIZE = len(OUTCRY_NAMES)
_EACH_AT, _EACH = len(_OF_SEAT), len(_OF_EACH)


@compiled
def observe_outcries(
    games: Records, packed: Ints, outcries: Ints, asked: NDArray[np.bool_], out: Observations
) -> None:
    """Fill in the last columns, which are 0 until then, of a row for each packed view."""
    game = games[0]
    players, scale, at = game.players, price_scale(game), out.shape[1] - OUTCRY_SIZE
    score_scale = 2.0 if game.score_stakes else float(game.ante * players)
    for row in range(len(out)):
        me, purse = packed[view.SEAT, row], packed[view.PURSE, row]
        price, limit = outcries[row, outcry.PRICE], outcries[row, outcry.LIMIT]
        scores_at = view.BY_SEAT + 2 * players
        rivals, richest, lead = 0, 0, 0
        for offset in range(1, players):
            rival, each = (me + offset) % players, at + _EACH_AT + _EACH * (offset - 1)
            left_at = outcries[row, outcry.LEFT_AT + rival]
            if left_at != NOBODY:
                out[row, each + 1] = squash(left_at, scale)
                continue
            out[row, each] = 1
            ahead = packed[scores_at + me, row] - packed[scores_at + rival, row]
            lead = min(lead, ahead) if rivals else ahead
            richest = max(richest, packed[view.BY_SEAT + rival, row])
            rivals += 1
        dealer = packed[view.DEALER, row]
        out[row, at] = 1
        out[row, at + 1] = asked[row]
        out[row, at + 2] = squash(price, scale)
        out[row, at + 3] = min(1, price / max(purse, 1))
        out[row, at + 4] = squash(limit, scale)
        out[row, at + 5] = min(1, limit / max(purse, 1))
        out[row, at + 6] = rivals / (players - 1)
        out[row, at + 7] = rivals == 1
        out[row, at + 8] = dealer != me and outcries[row, outcry.LEFT_AT + dealer] == NOBODY
        out[row, at + 9] = contrast(purse, richest)
        out[row, at + 10] = min(1, (richest + 1) / max(purse, 1))
        out[row, at + 11] = squash(lead, score_scale)
