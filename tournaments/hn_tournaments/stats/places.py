"""Places among the contenders, for the terminal, the pages and the grades alike."""

from collections.abc import Collection, Sequence

import numpy as np

from hn_tournaments.results import Placing, Tie
from hn_tournaments.stats.intervals import ranges_of
from hn_tournaments.stats.ranking import Ranking


def placings(ranking: Ranking, names: Sequence[str], contenders: Collection[str]) -> list[Placing]:
    """Best first. Entrants that are no contenders, such as baselines, take nobody's place.

    Each gets the best place of its own range, so chance never costs anybody a place. But none is
    placed above one that scored higher, which would reward an entrant for a wide interval.
    """
    best_first = np.argsort(-ranking.means, kind="stable").tolist()
    rows = [row for row in best_first if names[ranking.entrants[row]] in contenders]
    best, worst = ranges_of(ranking.leads[np.ix_(rows, rows)]).T.tolist()
    places = np.maximum.accumulate(best).tolist()
    return [
        Placing(names[ranking.entrants[row]], *numbers)
        for row, *numbers in zip(rows, places, best, worst, strict=True)
    ]


def ties(placed: Sequence[Placing], first: int) -> list[Tie]:
    """Of the `first` places, the stretches that more than one could hold."""
    stretches: list[tuple[int, int]] = []
    for place in range(1, min(first, len(placed)) + 1):
        could = [each for each in placed if each.best <= place <= each.worst]
        if len(could) < 2:
            continue
        if any(each.best < place for each in could) and stretches:
            stretches[-1] = stretches[-1][0], place
        else:
            stretches.append((place, place))
    return [
        Tie((a, b), [each.name for each in placed if each.best <= b and each.worst >= a])
        for a, b in stretches
    ]


def undecided(placed: Sequence[Placing], top: int) -> list[str]:
    """Those of whom it is not sure whether they hold one of the first `top` places."""
    return [each.name for each in placed if each.best <= top < each.worst]
