"""The blocks behind a stored leaderboard."""

import os
from contextlib import closing
from pathlib import Path

import numpy as np

from hn_tournaments.analysis.data.columns import Columns, Part
from hn_tournaments.schedule.blocks import MEASURES, Blocks
from hn_tournaments.storage.sqlite import Store
from hn_tournaments.storage.stored_run import StoredRun


def load_blocks(folder: str | os.PathLike[str]) -> Columns:
    """The line-ups and outcomes that the standings in `folder` rest on: a row for each place.

    A block is one line-up in every rotation of the seats, and `place` goes round its table.
    `margin`, `raw_margin`, `win_share` and `raw_win_share` are means over those matches. An
    entrant's figure on the leaderboard is the mean of its rows that are `scored`, which is all but
    the field's in duels. `unit`, `stratum` and `replicate` say which blocks are independent.
    """
    with closing(Store.open(Path(folder).expanduser())) as store:
        run = StoredRun(store)
        rules = run.settings.rules
        names = np.array(run.names, object)
        parts: list[Part] = []
        first = 0
        for unit, blocks in enumerate(list(run.blocks()) or [Blocks.none(rules.players)]):
            block, place = np.divmod(np.arange(blocks.lineups.size), rules.players)
            parts.append(
                {
                    "block": first + block,
                    "place": place,
                    "name": names[blocks.lineups.ravel()],
                    **{name: blocks.outcomes[block, place, at] for at, name in enumerate(MEASURES)},
                    "scored": (place == 0) | (not run.tally.duels),
                    "unit": np.full_like(block, unit),
                    "stratum": blocks.stratum[block],
                    "replicate": blocks.replicate[block],
                }
            )
            first += len(blocks.lineups)
        return Columns(parts, rules, run.standings().seed)
