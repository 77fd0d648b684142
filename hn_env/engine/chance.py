"""Keyed randomness: every draw is a pure function of (seed, block, deal, purpose)."""

import numpy as np
from numpy.typing import NDArray

from hn_env.engine.jit import inlined
from hn_env.rules import DECK, STAKES

FIRST_DEALER, TIE, REVEAL, RESAMPLE = range(4)


@inlined
def branch(key: np.uint64, label: int) -> np.uint64:
    """An independent key below `key`, by the SplitMix64 mixer."""
    mixed = np.uint64(key) + (np.uint64(label) + np.uint64(1)) * np.uint64(0x9E3779B97F4A7C15)
    mixed = (mixed ^ (mixed >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    mixed = (mixed ^ (mixed >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return mixed ^ (mixed >> np.uint64(31))


@inlined
def deal_key(key: np.uint64, deal: int, purpose: int) -> np.uint64:
    return branch(branch(key, deal), purpose)


@inlined
def below(key: np.uint64, bound: int) -> int:
    """A number from 0 to `bound` − 1."""
    return int(np.int64(((key >> np.uint64(8)) * np.uint64(bound)) >> np.uint64(56)))


@inlined
def draw_positions(key: np.uint64, positions: NDArray[np.int8]) -> None:
    """Fill in five distinct positions of the deck."""
    taken = drawn = attempt = 0
    while drawn < STAKES:
        position = below(branch(key, attempt), DECK)
        attempt += 1
        if not taken & (1 << position):
            taken |= 1 << position
            positions[drawn] = position
            drawn += 1
