"""Who is surely above whom, and what follows from that."""

from collections.abc import Collection, Sequence

import numpy as np

from hn_tournaments.results import Interval
from hn_tournaments.settings import MAX_MATCHES
from hn_tournaments.stats.intervals import TIE, half_width, sure_leads
from hn_tournaments.stats.tally import Tally


class Ranking:
    """The entrants that have played, on one measure. Its arrays follow `entrants`."""

    def __init__(self, tally: Tally, measure: int, alpha: float) -> None:
        self.entrants = entrants = np.flatnonzero(tally.seats.count)
        self.means = tally.seats.mean[entrants, measure]
        self.errors = tally.difference_errors(measure)[np.ix_(entrants, entrants)]
        self._freedom = tally.seats.freedom[entrants, measure]
        self._matches = tally.matches[entrants]
        self._alpha = alpha
        self.leads = sure_leads(self.means, self.errors, self._freedom, alpha)

    def difference(self, one: int, other: int) -> tuple[float, Interval]:
        """Of two rows' means, with an interval that holds for this pair alone."""
        difference = round(self.means[one].item() - self.means[other].item(), 12) + 0.0
        freedom = self._freedom[[one, other]].min()
        half = float(half_width(self.errors[one, other], freedom, self._alpha))
        return difference, (difference - half, difference + half)

    def beaten(self, names: Sequence[str], rivals: Collection[int]) -> dict[str, list[str]]:
        """By name, those of `rivals` that are surely below it, best first."""
        best_first = np.argsort(-self.means, kind="stable")
        columns = best_first[np.isin(self.entrants[best_first], list(rivals))]
        return {
            names[number]: [names[rival] for rival in self.entrants[columns[leads[columns]]]]
            for number, leads in zip(self.entrants.tolist(), self.leads, strict=True)
        }

    def matches_to_settle(self) -> int | None:
        """How many more each would make the leader sure, if its lead stayed as it is now."""
        if not len(self.means):
            return None
        leader = self.means.argmax()
        close = ~self.leads[leader] & (np.arange(len(self.means)) != leader)
        if not close.any():
            return 0
        gaps = self.means[leader] - self.means[close]
        if gaps.min() <= TIE:
            return None
        # Holm's bar depends on the pairs that are still open.
        still_open = np.triu(~(self.leads | self.leads.T), 1).sum()
        freedom = np.minimum(self._freedom[leader], self._freedom[close])
        needed = half_width(self.errors[leader, close], freedom, self._alpha / still_open)
        more = self._matches[leader] * (((needed / gaps) ** 2).max() - 1)
        # It is a rough guess, so it has two digits.
        return int(float(f"{max(more, 1):.2g}")) if more <= MAX_MATCHES else None
