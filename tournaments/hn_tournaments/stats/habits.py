"""How each entrant bids and what luck did to it, as sums."""

import numpy as np

from hn_env import Rules
from hn_env.view import Floats

# A longer match is summed in this many stretches of deals.
MAX_STAGES = 12
# Sums by entrant, stage, and whether it was dealing. Money is in chips, and luck in tokens.
SEEN, CARDS, PAID, PURSE, LUCK_SQUARED = range(5)


def stages(rules: Rules) -> int:
    return min(rules.deals, MAX_STAGES)


def no_habits(entrants: int, rules: Rules) -> Floats:
    return np.zeros((entrants, stages(rules), 2, LUCK_SQUARED + 1))
