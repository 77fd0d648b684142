"""From payoffs to who invades whom and who lasts, with the payoffs' sampling error carried in."""

from dataclasses import asdict, dataclass, field
from itertools import permutations
from math import ceil
from typing import Any, Literal

import numpy as np

from hn_env import Rules
from hn_env.seeds import stream
from hn_env.view import Floats, Ints
from hn_tournaments.analysis.evolution.fermi import log_fixation, long_run_shares
from hn_tournaments.analysis.evolution.mixes import Payoffs
from hn_tournaments.results import Interval
from hn_tournaments.stats.intervals import ALPHA, TIE, half_width

RESAMPLES = 400
# Bounds the memory that the resamples take.
_CELLS_AT_ONCE = 2**20


@dataclass(frozen=True)
class Invasion:
    """What becomes of one mutant in a population of residents, with 95% intervals."""

    mutant: str
    resident: str
    margin: float
    """The mutant's, alone at a table of residents."""
    margin_ci: Interval
    fixation: float
    """The chance that it takes over. One that is no better or worse has 1 / population."""
    fixation_ci: Interval
    verdict: Literal["invades", "repelled", "unclear"]
    """Whether that interval lies above 1 / population, below it, or around it."""


@dataclass(frozen=True)
class Evolution:
    """Which strategies survive. Every list is in the order of `names`."""

    names: list[str]
    payoffs: list[list[list[float]]] = field(repr=False)
    """At [i][j][k − 1], the mean margin of i at a table of k copies of i and the rest j."""
    payoffs_ci: list[list[list[Interval]]] = field(repr=False)
    population: int
    selection: float
    shares: list[float]
    """Of the time for which each holds the whole population, in the long run."""
    shares_ci: list[Interval]
    invasions: list[Invasion] = field(repr=False)
    disqualified: dict[str, str]
    """Those who are left out, and why."""
    rules: Rules
    matches: int
    """In all."""
    seed: int

    def shares_at(self, selection: float) -> list[float]:
        """The shares that the same payoffs give at another strength of selection."""
        logs = log_fixation(np.array(self.payoffs), self.population, selection)
        shares: list[float] = long_run_shares(logs).tolist()
        return shares

    def to_dict(self) -> dict[str, Any]:
        """The document that `hn evolve --json` prints."""
        return asdict(self)


def _resample(means: Floats, errors: Floats, rng: np.random.Generator) -> Floats:
    """Payoffs that another run could have measured. What one kind gains, its rival loses."""
    noise = rng.standard_normal(means.shape) * np.tri(len(means), k=-1)[..., None]
    return means + errors * (noise - noise.swapaxes(0, 1)[..., ::-1])


def _ends(estimate: Floats, resampled: Floats) -> Floats:
    """The middle 95% of the resampled values, stretched to hold the estimate. The ends go last."""
    low, high = np.quantile(resampled, [ALPHA / 2, 1 - ALPHA / 2], axis=0)
    return np.stack([np.minimum(low, estimate), np.maximum(high, estimate)], axis=-1)


def figures(
    names: list[str], payoffs: Payoffs, alive: Ints, population: int, selection: float, seed: int
) -> dict[str, Any]:
    """The fields of `Evolution` that follow from the payoffs among those `alive`."""
    among = np.ix_(alive, alive)
    means, errors = payoffs.means[among], payoffs.errors[among]
    half = half_width(errors, np.maximum(payoffs.blocks[among] - 1, 1))
    ends = np.stack([means - half, means + half], axis=-1).tolist()
    payoffs_ci = [[[(low, high) for low, high in mixes] for mixes in row] for row in ends]

    rng = np.random.default_rng(stream(seed, "resampling"))
    others = np.array([_resample(means, errors, rng) for _ in range(RESAMPLES)])
    parts = min(ceil(RESAMPLES * len(names) ** 2 * population / _CELLS_AT_ONCE), RESAMPLES)
    resampled = np.concatenate(
        [log_fixation(part, population, selection) for part in np.array_split(others, parts)]
    )
    logs = log_fixation(means, population, selection)
    shares = long_run_shares(logs)
    fixations_ci = np.exp(_ends(logs, resampled))

    invasions = []
    for resident, mutant in permutations(range(len(names)), 2):
        low, high = fixations_ci[mutant, resident].tolist()
        above, below = low * population > 1 + TIE, high * population < 1 - TIE
        invasions.append(
            Invasion(
                names[mutant],
                names[resident],
                means[mutant, resident, 0].item(),
                payoffs_ci[mutant][resident][0],
                np.exp(logs[mutant, resident]).item(),
                (low, high),
                "invades" if above else "repelled" if below else "unclear",
            )
        )
    return {
        "names": names,
        "payoffs": means.tolist(),
        "payoffs_ci": payoffs_ci,
        "population": population,
        "selection": selection,
        "shares": shares.tolist(),
        "shares_ci": list(map(tuple, _ends(shares, long_run_shares(resampled)).tolist())),
        "invasions": invasions,
    }
