"""Duplicate blocks of one line-up, straight on the engine."""

import numpy as np

from hn_env import InputError, Tables
from hn_env.play.seating import rotate, seat_bots
from hn_env.seeds import settle_seed


def play_blocks(lineup, rules, blocks, seed=None, *, track_wins=False):
    """Play one line-up in this process, in every rotation, on `blocks` draws.

    `unrotate(tables.margins())` then has a row for each block and a column for each bot.
    """
    if len(lineup) != rules.players:
        raise InputError(f"The line-up has {len(lineup)} bots for {rules.players} seats.")
    seed = settle_seed(seed)
    numbers = [next(i for i, other in enumerate(lineup) if other is bot) for bot in lineup]
    draws = np.arange(blocks).repeat(rules.players)
    tables = Tables(rules, seed, draws, track_wins=track_wins)
    seating = seat_bots(tables, rotate(np.tile(numbers, (blocks, 1))), lineup, seed)
    while not tables.over:
        seating.step()
    return tables
