"""Measuring a bot in this process, on duplicate blocks."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit

from hn_env import Rules, Tables
from hn_env.errors import whole_number
from hn_env.play.opponents import Opponent, OpponentDraw, Opponents, resolve_one
from hn_env.play.seating import rotate, seat_bots, unrotate
from hn_env.rules import rules_or_default
from hn_env.seeds import settle_seed, stream
from hn_env.view import Floats

MAX_MATCHES = 10**8
_BLOCKS_AT_ONCE = 1_000


class Estimate(NamedTuple):
    """A mean, and half the width of its 95% interval."""

    mean: float
    error: float

    @property
    def low(self) -> float:
        return self.mean - self.error

    @property
    def high(self) -> float:
        return self.mean + self.error

    @classmethod
    def of(cls, samples: Floats) -> "Estimate":
        count = len(samples)
        error = stdtrit(count - 1, 0.975) * samples.std(ddof=1) / np.sqrt(count)
        return cls(float(samples.mean()), float(error))

    @classmethod
    def average(cls, estimates: Sequence["Estimate"]) -> "Estimate":
        """The mean of independent estimates."""
        means, errors = np.array(estimates).T
        return cls(float(means.mean()), float(np.linalg.norm(errors) / len(errors)))


@dataclass(frozen=True)
class Score:
    """A margin in tokens and a share of the wins, both with the luck taken out."""

    margin: Estimate
    win_share: Estimate
    matches: int


def evaluate(
    hero: Opponent,
    opponents: Opponents,
    rules: Rules | None = None,
    matches: int = 12_000,
    seed: int | None = None,
) -> Score:
    """How `hero` does alone among `opponents`, over at least `matches` matches.

    A list with exactly one bot for each other seat, such as five at six players, sits in that
    order at every table. Any other list is drawn from for each match, and so is `Pool(bots)`.
    """
    rules = rules_or_default(rules)
    margins, win_shares = play_blocks(hero, opponents, rules, matches, settle_seed(seed))
    return Score(Estimate.of(margins), Estimate.of(win_shares), len(margins) * rules.players)


def play_blocks(
    hero: Opponent, opponents: Opponents, rules: Rules, matches: int, seed: int
) -> tuple[Floats, Floats]:
    """The hero's margin and win share in each block."""
    field = OpponentDraw(opponents, rules.players - 1)
    bots = [*field.bots, resolve_one(hero)]
    blocks = max(2, -(-whole_number("matches", matches, 1, MAX_MATCHES) // rules.players))
    rng = np.random.default_rng(stream(seed, "lineups"))
    margins, wins = [], []
    for first in range(0, blocks, _BLOCKS_AT_ONCE):
        draws = np.arange(first, min(first + _BLOCKS_AT_ONCE, blocks))
        lineups = np.insert(field.draw(len(draws), rng), 0, len(field.bots), axis=1)
        tables = Tables(rules, seed, draws.repeat(rules.players), track_wins=True)
        seating = seat_bots(tables, rotate(lineups), bots, stream(seed, "bots", first))
        while not tables.over:
            seating.step()
        margins.append(unrotate(tables.margins())[:, 0])
        wins.append(unrotate(tables.expected_wins())[:, 0])
    return np.concatenate(margins), np.concatenate(wins)


def in_words(margin: Estimate, win_share: Estimate) -> str:
    return (
        f"margin {margin.mean:+.2f} ± {margin.error:.2f}, "
        f"win share {win_share.mean:.1%} ± {100 * win_share.error:.1f}"
    )
