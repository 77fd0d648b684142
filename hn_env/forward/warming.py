"""Getting the forward model's kernels ready, so that no bid has to wait for one."""

import numpy as np

from hn_env.bot import BatchBot
from hn_env.engine.tables import Tables
from hn_env.events import unpack_events
from hn_env.forward.formulas import Formulas
from hn_env.forward.playing_out import play_out
from hn_env.rules import Rules
from hn_env.view import Ints, Views


class _AllIn(BatchBot):
    def bid_batch(self, views: Views) -> Ints:
        return views.purse


def warm_up() -> None:
    """Load or compile every kernel that `Tables` and the forward model use."""
    rules = Rules(players=3, deals=2, auction="open_outcry")
    real = Tables(rules, 0)
    real.sell([[1, 2, 3]])
    events = unpack_events(rules, real.events())
    real.settle()
    events += unpack_events(rules, real.events())
    # Enough copies for their views to be packed field by field.
    options = {"track_wins": True, "history": True, "revising": True}
    tables = Tables.from_views(real.views(), 200, 0, events=events, **options)
    tables.open_bidding(tables.climb(np.ones((tables.size, 3))))
    tables.observations()
    play_out(tables, _AllIn, seed=0).margins()
    formulas = Formulas([{"purse": 1}])
    formulas.limits(real.views())
    formulas.try_bids(real.views(), [0, 1], [1], copies=1, seed=0)
