"""Intervals, and the ranks that each entrant could hold."""

import numpy as np
from scipy import special

from hn_env.view import Floats, Ints

ALPHA = 0.05
# Results closer than this differ by rounding alone.
TIE = 1e-9


def half_width(error: Floats, freedom: Floats, alpha: float = ALPHA) -> Floats:
    """Of Student's interval. (scipy.stats takes a second to import, and calls this function.)"""
    return error * special.stdtrit(freedom, 1 - alpha / 2)


def ranks(means: Floats) -> Ints:
    """From 1. Equal results share the better rank."""
    ahead: Ints = (means > means[:, None] + TIE).sum(axis=1)
    return 1 + ahead


def rank_ranges(means: Floats, errors: Floats, freedom: Floats) -> Ints:
    """The best and worst rank that each entrant could hold, all at once with 95% confidence.

    Every pair is tested, with Holm's correction. `errors` are those of the pairs' differences.
    """
    count = len(means)
    one, other = np.triu_indices(count, 1)
    lead = means[one] - means[other]
    statistic = np.where(abs(lead) > TIE, abs(lead), 0) / np.maximum(errors[one, other], TIE / 1e3)
    chances = 2 * special.stdtr(np.minimum(freedom[one], freedom[other]), -statistic)
    order = chances.argsort(kind="stable")
    passed = chances[order] * np.arange(len(order), 0, -1) <= ALPHA
    sure = order[np.logical_and.accumulate(passed)]
    winners = np.where(lead > 0, one, other)[sure]
    losers = np.where(lead > 0, other, one)[sure]
    best = 1 + np.bincount(losers, minlength=count)
    return np.column_stack([best, count - np.bincount(winners, minlength=count)])
