"""Methods rather than runs: the mean over a family's seeds, with the seeds' own spread."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from hn_env.view import Floats
from hn_tournaments.results import FamilyRow
from hn_tournaments.schedule.blocks import MARGIN, MEASURES, WIN_SHARE
from hn_tournaments.stats.intervals import half_width, sure_leads
from hn_tournaments.stats.tally import Tally


def error_over_seeds(means: Floats, errors: Floats) -> Floats:
    """The standard error of the mean of two or more seeds' `means`, along the first axis.

    Their spread holds the chance in the matches too. Seeds that agree by luck don't make the error
    less than that chance alone, which their own `errors` give.
    """
    spread = np.maximum(means.var(axis=0, ddof=1), (errors**2).mean(axis=0))
    error: Floats = np.sqrt(spread / len(means))
    return error


def family_rows(
    tally: Tally,
    names: Sequence[str],
    families: Sequence[str | None],
    measure: int,
    alpha: float,
) -> list[FamilyRow]:
    """Best first. `families` has each entrant's. One that has no result is left out of its own."""
    members: dict[str, list[int]] = {}
    for number, family in enumerate(families):
        if family is not None and tally.seats.count[number]:
            members.setdefault(family, []).append(number)
    if not members:
        return []
    each_mean, each_error = tally.seats.mean, tally.errors()
    means = {family: each_mean[seeds].mean(axis=0) for family, seeds in members.items()}
    best_first = sorted(members, key=lambda family: (-means[family][measure], family))
    errors = {
        family: error_over_seeds(each_mean[seeds], each_error[seeds])
        for family in best_first
        if len(seeds := members[family]) > 1
    }
    beats = _beats(
        list(errors),
        np.array([means[family][measure] for family in errors]),
        np.array([error[measure] for error in errors.values()]),
        np.array([len(members[family]) - 1.0 for family in errors]),
        alpha,
    )
    rows = []
    for family in best_first:
        values: dict[str, Any] = {}
        for shown, (least, most) in ((MARGIN, (-np.inf, np.inf)), (WIN_SHARE, (0.0, 1.0))):
            mean, interval = float(means[family][shown]), None
            if family in errors:
                freedom = np.array(len(members[family]) - 1.0)
                half = float(half_width(errors[family][shown], freedom, alpha))
                interval = (max(mean - half, least), min(mean + half, most))
            values |= {MEASURES[shown]: mean, f"{MEASURES[shown]}_ci": interval}
        own = [names[number] for number in members[family]]
        rows.append(FamilyRow(family, own, **values, beats=beats.get(family, [])))
    return rows


def _beats(
    families: list[str], means: Floats, errors: Floats, freedom: Floats, alpha: float
) -> dict[str, list[str]]:
    """With a few seeds Welch's degrees of freedom are too generous, so a pair has the lesser."""
    leads = sure_leads(means, np.hypot(errors, errors[:, None]), freedom, alpha)
    return {
        family: [families[rival] for rival in np.flatnonzero(row)]
        for family, row in zip(families, leads, strict=True)
    }
