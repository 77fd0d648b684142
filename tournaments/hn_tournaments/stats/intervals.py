"""Intervals, and the ranks that each entrant could hold."""

import numpy as np
from numpy.typing import NDArray
from scipy import special

from hn_env.view import Floats, Ints

ALPHA = 0.05
# Results closer than this differ by rounding alone.
TIE = 1e-9

Leads = NDArray[np.bool_]


def half_width(error: Floats, freedom: Floats, alpha: float = ALPHA) -> Floats:
    """Of Student's interval. (scipy.stats takes a second to import, and calls this function.)"""
    return error * special.stdtrit(freedom, 1 - alpha / 2)


def ranks(means: Floats) -> Ints:
    """From 1. Equal results share the better rank."""
    ahead: Ints = (means > means[:, None] + TIE).sum(axis=1)
    return 1 + ahead


def sure_leads(means: Floats, errors: Floats, freedom: Floats, alpha: float = ALPHA) -> Leads:
    """Whether each row is surely above each column. All are right together, but for `alpha`.

    Every pair is tested, with Holm's correction. `errors` are those of the pairs' differences.
    `freedom` is by entrant, and a pair has the lesser.
    """
    one, other = np.nonzero(means[:, None] > means + TIE)
    pairs = len(means) * (len(means) - 1) // 2
    statistic = (means[one] - means[other]) / np.maximum(errors[one, other], TIE / 1e3)
    # In a large field most pairs are far apart, and their exact chances would take seconds.
    bar = -special.stdtrit(freedom, alpha / max(pairs, 1) / 2)
    close = np.flatnonzero(statistic <= np.maximum(bar[one], bar[other]))
    least = np.minimum(freedom[one[close]], freedom[other[close]])
    chances = 2 * special.stdtr(least, -statistic[close])
    order = chances.argsort(kind="stable")
    left = pairs - (len(one) - len(close)) - np.arange(len(close))
    leads = np.zeros(errors.shape, np.bool_)
    leads[one, other] = True
    unsure = close[order[~np.logical_and.accumulate(chances[order] * left <= alpha)]]
    leads[one[unsure], other[unsure]] = False
    return leads


def ranges_of(leads: Leads) -> Ints:
    """The best and worst rank that each entrant could hold."""
    return np.column_stack([1 + leads.sum(axis=0), len(leads) - leads.sum(axis=1)])


def rank_ranges(means: Floats, errors: Floats, freedom: Floats) -> Ints:
    return ranges_of(sure_leads(means, errors, freedom))
