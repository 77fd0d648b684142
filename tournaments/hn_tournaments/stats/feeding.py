"""Finding a bot that gives its margin to another, from the results alone.

Each entrant gets one strength, and is expected to score that less the mean of its table's. Where
two sit together, what they score beyond that is the pair's doing. docs/reference/flags.md has the
reasons for the bars, and benchmarks/calibration_flags.py measures them.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy import special

from hn_env import Rules
from hn_env.rules import DECK, STAKES
from hn_env.view import Floats, Ints

# The least loss and the least gain, as parts of what a fair share of the lots is worth.
LEAST_LOSS, LEAST_GAIN = 1 / 3, 1 / 10
# How many times as much as its other table-mates move it the giver must lose.
UNUSUAL = 4.0
# The chance that noise alone makes any pair's loss, and a given pair's gain, look real.
LOSS_ALPHA, GAIN_ALPHA = 0.01, 0.025
# A pair is judged on no fewer blocks than this, together and apart.
MIN_BLOCKS = 8
MAX_GIFTS = 10
# A bot that loses much beside more than this many is just weak against their kind of play.
MAX_FRIENDS = 3


@dataclass(frozen=True)
class Gift:
    """What two entrants score together, less what their other tables predict."""

    giver: int
    taker: int
    blocks: int
    changes: tuple[float, float]
    """The giver's and the taker's."""
    errors: tuple[float, float]
    usual: float
    """How much a table-mate usually moves the giver's margin."""


def gifts(lineups: Ints, margins: Floats, rules: Rules) -> Iterator[Gift]:
    """The pairs that pass every bar, the greatest loss first. No line-up holds a bot twice."""
    for _ in range(MAX_GIFTS):
        if not (gift := _greatest_gift(lineups, margins, rules)):
            return
        yield gift
        # A gift bends everyone's strength, so the next is sought at the other tables.
        together = (lineups == gift.giver).any(axis=1) & (lineups == gift.taker).any(axis=1)
        lineups, margins = lineups[~together], margins[~together]


def fair_share(rules: Rules) -> float:
    """What an even share of a match's lots is expected to take from the antes."""
    on_offer = STAKES if rules.scoring == "stakes" else sum(rules.stake_row)
    return rules.deals * rules.lots / rules.players * on_offer / DECK


def _by_pair(lineups: Ints, count: int, values: Floats | None = None) -> Floats:
    """For each row and column, the sum of the row's `values` at the tables that they share."""
    sums = np.zeros((count, count))
    weights = None if values is None else values.ravel()
    for mates in lineups.T:
        cells = (lineups * count + mates[:, None]).ravel()
        sums += np.bincount(cells, weights, count**2).reshape(count, count)
    return sums


def _surprises(lineups: Ints, margins: Floats, met: Floats) -> Floats:
    """Each margin less what the strengths at its table predict, fitted by least squares."""
    # Only differences of strength matter, and the slight ridge settles their level.
    normal = np.diag(met.diagonal() + 1e-6) - met / lineups.shape[1]
    strengths = np.linalg.solve(normal, np.bincount(lineups.ravel(), margins.ravel(), len(met)))
    seated = strengths[lineups]
    surprises: Floats = margins - (seated - seated.mean(axis=1, keepdims=True))
    return surprises


class Changes:
    """What each row scores beyond the prediction beside each column, less the same elsewhere."""

    def __init__(self, lineups: Ints, margins: Floats) -> None:
        count = int(lineups.max()) + 1
        self.met = met = _by_pair(lineups, count)
        played = np.maximum(met.diagonal()[:, None], 1)
        known = (met >= MIN_BLOCKS) & (played - met >= MIN_BLOCKS)
        self.known = known & known.T
        surprises = _surprises(lineups, margins, met)
        # An entrant's surprises sum to 0, so this turns their sum into together less apart.
        weight = np.where(self.known, met * (1 - met / played), np.inf)
        self.means = _by_pair(lineups, count, surprises) / weight
        squares = np.bincount(lineups.ravel(), surprises.ravel() ** 2, count)[:, None]
        self.errors = np.sqrt(squares / played / weight)


def _own_spread(changes: Floats, suspects: int) -> float:
    """Of one entrant's changes, less the few greatest, which may be gifts."""
    away = np.sort(abs(changes - np.median(changes)))
    rest = away[: -max(min(suspects, MAX_FRIENDS), len(away) // 12)]
    return float(np.sqrt(np.mean(rest**2))) if len(rest) > 1 else np.inf


def _greatest_gift(lineups: Ints, margins: Floats, rules: Rules) -> Gift | None:
    if not len(lineups) or not (pairs := Changes(lineups, margins)).known.any():
        return None
    changes, errors, known = pairs.means, pairs.errors, pairs.known
    # The median size of a normal draw is 0.6745 of its standard deviation.
    spread = float(np.median(abs(changes[known]))) / 0.6745
    share = fair_share(rules)
    sure_loss, sure_gain = -special.ndtri([LOSS_ALPHA / known.sum(), GAIN_ALPHA])
    loses = -changes >= np.maximum(max(LEAST_LOSS * share, UNUSUAL * spread), sure_loss * errors)
    gains = changes >= np.maximum(max(LEAST_GAIN * share, spread), sure_gain * errors)
    suspect = loses & gains.T
    for giver, taker in sorted(np.argwhere(suspect).tolist(), key=lambda pair: changes[*pair]):
        usual = max(spread, _own_spread(changes[giver, known[giver]], suspect[giver].sum()))
        if -changes[giver, taker] >= UNUSUAL * usual:
            both = [giver, taker], [taker, giver]
            loss, gain = changes[both].tolist()
            loss_error, gain_error = errors[both].tolist()
            shared = int(pairs.met[giver, taker])
            return Gift(giver, taker, shared, (loss, gain), (loss_error, gain_error), usual)
    return None
