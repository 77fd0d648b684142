"""From a tally to rows."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from hn_env.view import Floats
from hn_tournaments.faults import Fault
from hn_tournaments.results import Habit, Interval, Luck, Meeting, RankedRow
from hn_tournaments.schedule.blocks import MARGIN, MEASURES, RAW_MARGIN, RAW_WIN_SHARE, WIN_SHARE
from hn_tournaments.stats import habits
from hn_tournaments.stats.intervals import ALPHA, half_width, ranges_of, ranks
from hn_tournaments.stats.ranking import Ranking
from hn_tournaments.stats.tally import Sums, Tally

RANKED_BY = {"margin": MARGIN, "wins": WIN_SHARE}


def _estimates(sums: Sums, error: Floats, alpha: float) -> Floats:
    """By cell and measure: the mean, and the two ends of its interval."""
    mean, half = sums.mean, half_width(error, sums.freedom, alpha)
    # Rounded far below any interval, so that a sum that cancels shows as 0.
    table: Floats = np.stack([mean, mean - half, mean + half], axis=-1).round(12) + 0.0
    table[..., WIN_SHARE, :] = table[..., WIN_SHARE, :].clip(0, 1)
    return table


def _split(estimate: Floats) -> tuple[float, Interval]:
    mean, low, high = estimate.tolist()
    return mean, (low, high)


def leaderboard(
    tally: Tally,
    names: Sequence[str],
    out: Mapping[int, tuple[Fault, int]],
    rank_by: str,
    alpha: float = ALPHA,
) -> list[RankedRow]:
    """Best first. `out` holds each disqualified entrant's reason and number of faults."""
    measure = RANKED_BY[rank_by]
    ranking = Ranking(tally, measure, alpha)
    ranges = ranges_of(ranking.leads).tolist()
    estimates = _estimates(tally.seats, tally.errors(), alpha)
    duels = _estimates(tally.pairs, tally.pairs.error(), alpha) if tally.duels else None
    rows = []
    for number, rank, (best, worst) in zip(
        ranking.entrants.tolist(), ranks(ranking.means).tolist(), ranges, strict=True
    ):
        values: dict[str, Any] = {}
        for shown in (MARGIN, RAW_MARGIN, WIN_SHARE):
            name = MEASURES[shown]
            values[name], values[f"{name}_ci"] = _split(estimates[number, shown])
        matches, faults = int(tally.matches[number]), tally.counts[number].faults
        row = RankedRow(
            names[number], matches, **values, faults=faults, rank=rank, rank_range=(best, worst)
        )
        if duels is not None:
            results = np.where(tally.pairs.count[number], duels[number, :, measure, 0], np.inf)
            row = replace(row, worst_case=_duel(tally, names, duels, number, int(results.argmin())))
        rows.append(row)
    rows.sort(key=lambda row: (row.rank, row.name))
    waiting = [n for n in range(len(names)) if not tally.seats.count[n] and n not in out]
    rows += [RankedRow(names[number]) for number in waiting]
    return rows + [
        RankedRow(names[number], faults=faults, status="disqualified", reason=fault.summary)
        for number, (fault, faults) in sorted(out.items())
        if fault.kind != "withdrawn"
    ]


def _duel(tally: Tally, names: Sequence[str], estimates: Floats, one: int, other: int) -> Meeting:
    matches = int(tally.pairs.count[one, other]) * tally.rules.players
    cell = estimates[one, other]
    return Meeting(
        names[one], names[other], matches, *_split(cell[MARGIN]), *_split(cell[WIN_SHARE])
    )


def head_to_head(tally: Tally, names: Sequence[str], alpha: float = ALPHA) -> list[Meeting]:
    met = [(one, other) for one, other in np.argwhere(tally.pairs.count).tolist() if one != other]
    if tally.duels:
        estimates = _estimates(tally.pairs, tally.pairs.error(), alpha)
        return [_duel(tally, names, estimates, *pair) for pair in met]
    leads = tally.pairs.mean.round(12) + 0.0
    margins, wins = leads[..., MARGIN].tolist(), leads[..., WIN_SHARE].tolist()
    # Where tables are filled with copies, a pair shares every match, several times over.
    shared = np.minimum(tally.pairs.count * tally.rules.players, tally.matches).astype(int).tolist()
    return [
        Meeting(names[a], names[b], shared[a][b], margins[a][b], None, wins[a][b], None)
        for a, b in met
    ]


def habit_rows(tally: Tally, names: Sequence[str]) -> list[Habit]:
    rules = tally.rules
    rows = []
    for number, stage, dealing in np.argwhere(tally.habits[..., habits.SEEN]).tolist():
        seen, cards, paid, purse, _ = tally.habits[number, stage, dealing].tolist()
        deal = -(-stage * rules.deals // habits.stages(rules))
        price = paid / cards / rules.chips_per_token if cards else None
        purse /= seen * rules.chips_per_token
        rows.append(Habit(names[number], deal, bool(dealing), cards / seen, price, purse))
    return rows


def luck_rows(tally: Tally, names: Sequence[str]) -> list[Luck]:
    sums = tally.habits.sum(axis=(1, 2))
    seats = np.maximum(sums[:, habits.SEEN] / tally.rules.deals, 1)
    swings = np.sqrt(sums[:, habits.LUCK_SQUARED] / seats).tolist()
    means = tally.seats.mean.tolist()
    return [
        Luck(name, mean[RAW_MARGIN] - mean[MARGIN], mean[RAW_WIN_SHARE] - mean[WIN_SHARE], swing)
        for name, mean, swing, seats in zip(names, means, swings, tally.seats.count, strict=True)
        if seats
    ]
