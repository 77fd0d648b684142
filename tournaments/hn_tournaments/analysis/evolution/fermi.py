"""The Fermi process in a finite population with rare mutation.

`payoffs[..., i, j, k - 1]` is the mean margin of i at a table of k copies of i and the rest j. Any
leading axes are carried through. All chances are kept as logarithms, since strong selection makes
them far too small for a float.
"""

import numpy as np
from scipy import special

from hn_env.view import Floats


def _log_choose(count: Floats | int, chosen: Floats | int) -> Floats:
    """Minus infinity where there is no way to choose."""
    ways = special.gammaln(count + 1) - special.gammaln(chosen + 1)
    return np.asarray(ways - special.gammaln(count - chosen + 1))


def _own_kind(population: int, players: int) -> Floats:
    """By how many there are of a kind, from 1: the chance that one sits at a table of k, from 1.

    A table of equals pays nothing, and has no column.
    """
    kin, mates = np.arange(population - 1.0)[:, None], np.arange(players - 1.0)
    ways = _log_choose(kin, mates) + _log_choose(population - 1 - kin, players - 1 - mates)
    return np.exp(ways - _log_choose(population - 1, players - 1))


def log_fixation(payoffs: Floats, population: int, selection: float) -> Floats:
    """At [i, j], of the chance that one mutant i takes over a population of j."""
    chances = _own_kind(population, payoffs.shape[-1] + 1)
    # Summed over 1 to k mutants. With m of them, there are `population` − m residents.
    mutants, residents = chances.cumsum(axis=0), chances[::-1].cumsum(axis=0)
    leads = payoffs @ mutants.T - payoffs.swapaxes(-2, -3) @ residents.T
    logs: Floats = -np.logaddexp(0, special.logsumexp(-selection * leads, axis=-1))
    return logs


def long_run_shares(log_fixations: Floats) -> Floats:
    """The share of the time for which each kind holds the whole population.

    This is the elimination of Grassmann, Taksar and Heyman. It never subtracts, so it is exact
    however seldom a kind is displaced.
    """
    moves = log_fixations.swapaxes(-1, -2).copy()
    kinds = moves.shape[-1]
    for last in range(kinds - 1, 0, -1):
        leaving = moves[..., last, None, :last]
        moves[..., :last, last] -= np.logaddexp.reduce(leaving, axis=-1)
        through = moves[..., :last, last, None] + leaving
        moves[..., :last, :last] = np.logaddexp(moves[..., :last, :last], through)
    logs = np.zeros(moves.shape[:-1])
    for kind in range(1, kinds):
        logs[..., kind] = np.logaddexp.reduce(logs[..., :kind] + moves[..., :kind, kind], axis=-1)
    shares: Floats = special.softmax(logs, axis=-1)
    return shares
