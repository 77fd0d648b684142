"""When a run that looks at its results may stop, without spoiling their intervals."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal

from hn_tournaments.results import Interval, Placing, Undecided
from hn_tournaments.stats import places
from hn_tournaments.stats.intervals import ALPHA, TIE
from hn_tournaments.stats.ranking import Ranking
from hn_tournaments.stats.tally import Tally

Verdict = Literal["better", "worse", "no difference"]
# Whether a ranking answers what the run was asked.
Question = Callable[[Ranking], bool]


@dataclass(frozen=True)
class StoppingRule:
    """The chance of an error is shared equally among the looks, which are planned beforehand.

    Every interval then holds at all the looks together, so the run may stop at any of them, for
    any reason. A run with no looks plays to its end.
    """

    looks: Sequence[int]
    """The numbers of units after which the tables are balanced, and the results are looked at."""
    measure: int

    @property
    def alpha(self) -> float:
        return ALPHA / max(len(self.looks), 1)

    def ranking(self, tally: Tally) -> Ranking:
        return Ranking(tally, self.measure, self.alpha)

    def may_stop(self, tally: Tally, is_answered: Question) -> bool:
        return tally.units in self.looks and is_answered(self.ranking(tally))


def verdict_on(interval: Interval) -> Verdict:
    """Of a difference that lies in `interval`."""
    low, high = interval
    return "better" if low > TIE else "worse" if high < -TIE else "no difference"


def first_two_are_compared(tolerance: float) -> Question:
    """Whether one of them is surely the better, or they surely differ by at most `tolerance`."""

    def is_answered(ranking: Ranking) -> bool:
        _, interval = ranking.difference(0, 1)
        return verdict_on(interval) != "no difference" or max(map(abs, interval)) <= tolerance

    return is_answered


def open_thresholds(
    ranking: Ranking,
    names: Sequence[str],
    placed: Sequence[Placing],
    ranks: Sequence[int],
    beats: Sequence[str],
) -> list[Undecided]:
    """The thresholds on either side of which one of the contenders in `placed` could still lie.

    They are read off the ranking's own tests, so they add nothing to its chance of an error.
    """
    found = [Undecided("rank", top, places.undecided(placed, top)) for top in ranks]
    row_of = {names[number]: row for row, number in enumerate(ranking.entrants.tolist())}
    apart = ranking.leads | ranking.leads.T
    # Nobody can beat one that has no result.
    for rival in filter(row_of.__contains__, beats):
        others = (each.name for each in placed if each.name != rival)
        close = [name for name in others if not apart[row_of[name], row_of[rival]]]
        found.append(Undecided("beats", rival, close))
    return [each for each in found if each.names]
