"""Running sums over units, from which every estimate and interval follows.

A unit adds its totals, and an unbiased estimate of their covariance from the spread between its
replicates. Its size depends on the number of entrants alone.
"""

import numpy as np

from hn_env import Rules
from hn_env.view import Floats, Ints
from hn_tournaments.faults import FaultCount
from hn_tournaments.schedule.blocks import MEASURES, Blocks, Played
from hn_tournaments.stats.habits import no_habits


class Sums:
    """Totals of each measure for some cells, and how uncertain they are."""

    def __init__(self, *shape: int) -> None:
        self.count = np.zeros(shape)
        self.total = np.zeros((*shape, len(MEASURES)))
        self.variance = np.zeros_like(self.total)
        self._fourth = np.zeros_like(self.total)
        self._freedom = np.zeros(shape)

    def add_variance(self, cells: tuple[Ints, ...], variance: Floats, freedom: int) -> None:
        """Count in one stratum's estimate for each of `cells`, which may repeat."""
        np.add.at(self.variance, cells, variance)
        np.add.at(self._fourth, cells, variance**2 / (freedom + 2))
        np.add.at(self._freedom, cells, freedom)

    @property
    def mean(self) -> Floats:
        return self.total / np.maximum(self.count, 1)[..., None]

    def error(self, added_variance: Floats | float = 0.0) -> Floats:
        """The standard error of `mean`."""
        return np.sqrt(self.variance + added_variance) / np.maximum(self.count, 1)[..., None]

    @property
    def freedom(self) -> Floats:
        """Welch and Satterthwaite's degrees of freedom, corrected for small strata."""
        effective = self.variance**2 / np.maximum(self._fourth, 1e-300) - 2
        return np.clip(effective, 1, np.maximum(self._freedom, 1)[..., None])


class Tally:
    def __init__(self, entrants: int, rules: Rules, duels: bool) -> None:
        self.rules, self.duels = rules, duels
        self.seats = Sums(entrants)
        self.covariance = np.zeros((entrants, entrants, len(MEASURES)))
        self.pairs = Sums(entrants, entrants)
        """In duels, the row's results among the column. Otherwise its lead at a shared table."""
        self.matches = np.zeros(entrants, np.int64)
        self.habits = no_habits(entrants, rules)
        self.counts = [FaultCount() for _ in range(entrants)]
        self.units = 0
        self._squares = np.zeros_like(self.seats.total)
        self._largest_unit = 0

    @property
    def bids(self) -> int:
        return sum(count.decisions for count in self.counts)

    def add_habits_and_faults(self, played: Played) -> None:
        self.habits[played.members] += played.habits
        for number, count in zip(played.members.tolist(), played.counts, strict=True):
            self.counts[number].add(count)

    def add(self, played: Played) -> None:
        self.units += 1
        self.add_habits_and_faults(played)
        blocks = played.blocks
        scored = 1 if self.duels else self.rules.players
        who, outcomes = blocks.lineups[:, :scored], blocks.outcomes[:, :scored]
        np.add.at(self.seats.count, who, 1)
        np.add.at(self.seats.total, who, outcomes)
        np.add.at(self._squares, who, outcomes**2)
        self._largest_unit = max(self._largest_unit, len(played.members))
        in_order = np.sort(who, axis=1)
        np.add.at(self.matches, in_order[np.diff(in_order, prepend=-1) != 0], self.rules.players)
        self._add_spread(blocks, who, outcomes)
        rivals = blocks.lineups[:, 1:2] if self.duels else who
        self._add_pairs(who, rivals, outcomes)

    def _add_pairs(self, who: Ints, rivals: Ints, outcomes: Floats) -> None:
        members = np.union1d(who, rivals)
        size = len(members)
        rows, columns = members.searchsorted(who), members.searchsorted(rivals)
        cells = (rows[:, :, None] * size + columns[:, None, :]).ravel()
        beside = [
            np.bincount(cells, values.repeat(rivals.shape[1]), size**2)
            for values in outcomes.reshape(-1, len(MEASURES)).T
        ]
        totals = np.stack(beside, axis=-1).reshape(size, size, -1)
        among = np.ix_(members, members)
        self.pairs.count[among] += np.bincount(cells, minlength=size**2).reshape(size, size)
        self.pairs.total[among] += totals if self.duels else totals - totals.swapaxes(0, 1)

    def _add_spread(self, blocks: Blocks, who: Ints, outcomes: Floats) -> None:
        members = np.unique(who)
        # Replicates are numbered stratum by stratum, and each stratum has as many as the next.
        _, first, replicate = np.unique(blocks.replicate, return_index=True, return_inverse=True)
        strata = len(np.unique(blocks.stratum))
        repeats = len(first) // strata
        totals = np.zeros((len(first), len(members), len(MEASURES)))
        np.add.at(totals, (replicate[:, None], members.searchsorted(who)), outcomes)
        present = np.zeros((strata, len(members)), np.bool_)
        present[replicate[:, None] // repeats, members.searchsorted(who)] = True

        by_stratum = totals.reshape(strata, repeats, *totals.shape[1:])
        spread = (by_stratum - by_stratum.mean(axis=1, keepdims=True)) * np.sqrt(
            repeats / (repeats - 1)
        )
        flat = spread.reshape(totals.shape).transpose(2, 0, 1)
        self.covariance[np.ix_(members, members)] += (flat.mT @ flat).transpose(1, 2, 0)
        stratum, member = np.nonzero(present)
        variance = (spread**2).sum(axis=1)[stratum, member]
        self.seats.add_variance((members[member],), variance, repeats - 1)
        if self.duels:
            field = blocks.lineups[first[stratum * repeats], 1]
            self.pairs.add_variance((members[member], field), variance, repeats - 1)

    def _unevenness(self) -> Floats:
        """The variance that comes of playing in groups, which no unit can see in itself.

        Rivals met more often than others tilt a result. Tables drawn independently would add the
        variance that the rounds' balance took away, so that is scaled by how uneven the meetings
        really were against how uneven those tables' would be.
        """
        playing = self.seats.count > 0
        if self.duels or playing.sum() <= self._largest_unit:
            return np.zeros_like(self._squares)
        rivals = playing & ~np.eye(len(playing), dtype=np.bool_)
        met = self.pairs.count
        uneven = met.var(axis=1, where=rivals) / np.maximum(met.mean(axis=1, where=rivals), 1e-9)
        independent = self._squares - self.seats.total * self.seats.mean
        added: Floats = uneven[:, None] * np.maximum(independent - self.seats.variance, 0)
        return added

    def errors(self) -> Floats:
        """By entrant and measure, the standard error of the mean."""
        return self.seats.error(self._unevenness())

    def difference_errors(self, measure: int) -> Floats:
        """For each pair of entrants, the standard error of the difference of their means."""
        seats = np.maximum(self.seats.count, 1)
        covariance = self.covariance[..., measure] + np.diag(self._unevenness()[:, measure])
        covariance /= np.outer(seats, seats)
        own = np.diag(covariance)
        errors: Floats = np.sqrt(np.maximum(own[:, None] + own - 2 * covariance, 0))
        return errors
