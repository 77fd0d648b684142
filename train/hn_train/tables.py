"""The tables that a learner trains at: who sits there, and what a step is rewarded with."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hn_env import Pool, Rules
from hn_env.bot import BotSource
from hn_env.engine.observation import Observations
from hn_env.engine.win_estimate import RESAMPLES
from hn_env.envs.episodes import Episodes, Reward
from hn_env.seeds import stream
from hn_env.view import Ints
from hn_train.crowd import Crowd
from hn_train.settings import TOKEN_SCALES, Settings, win_worth

Rewards = NDArray[np.float32]
# From the numbers of some learners, what they see and the price that was called, their actions.
Reviser = Callable[[Ints, Observations, Ints], Ints]

# Brings the returns of a run for wins near to 1, the size of what a new network predicts.
WIN_SCALE = 30.0
# Of the draws that take the luck out of a win. Lookahead's critic averages away what fewer leave.
LOOKAHEAD_RESAMPLES = 16


@dataclass(frozen=True)
class Section:
    """Tables of one size in lockstep, and what a token of margin and a win are worth at them."""

    episodes: Episodes
    per_token: float
    per_win: float
    resamples: int

    @property
    def learners(self) -> int:
        return self.episodes.size * self.episodes.learners

    def step(self, actions: NDArray[Any]) -> Rewards:
        """The learners' rewards. Over a match, they add up to the objective."""
        episodes, tables = self.episodes, self.episodes.tables
        if not self.per_win:
            return self.per_token * episodes.step(actions).astype(np.float32)
        tables._resamples = self.resamples
        in_first_deal, before = tables.deal == 0, tables.margins()
        wins = episodes.step(actions).astype(np.float32)
        if in_first_deal and tables.deal == 1:
            # The first reward holds an even share of the win, which would dwarf what bids add.
            wins -= np.float32(1 / tables.rules.players)
        margins = (tables.margins() - before)[:, : episodes.learners].ravel().astype(np.float32)
        return self.per_token * margins + self.per_win * wins

    def revise(self, reviser: Reviser, first: int) -> Rewards:
        """One round of the open outcry. The section's learners are numbered from `first`."""
        episodes, tables = self.episodes, self.episodes.tables
        assert tables.bidding
        actions, asked = np.zeros(self.learners, np.int64), np.flatnonzero(episodes.asked())
        if len(asked):
            at, seats = np.divmod(asked, episodes.learners)
            seen = tables.observations_at(at * tables.rules.players + seats)
            actions[asked] = reviser(first + asked, seen, tables.bidding.prices[at])
        return self.step(actions)


class Arena:
    """For each table size, a section among opponents and, in self-play, a section with none.

    Arrays have a row for each learner, section by section. A section begins new matches as soon
    as its last ones end, so matches of different lengths run side by side.
    """

    def __init__(self, settings: Settings, bots: Pool, snapshots: Sequence[BotSource] = ()) -> None:
        self.sections: list[Section] = []
        self_share = settings.self_share if settings.self_play else 0
        pool = _joined(bots, [Crowd(settings.crowd, settings.alike)], settings.crowd)
        pool = _joined(pool, snapshots, settings.snapshot_share)
        for rules, times in Counter(settings.games).items():
            learners = settings.learners * times / len(settings.games)
            if self_share > 0:
                tables = max(1, round(learners * self_share / rules.players))
                self.sections.append(_section(settings, rules, tables, None))
            if self_share < 1:
                tables = max(1, round(learners * (1 - self_share)))
                self.sections.append(_section(settings, rules, tables, pool))
        *self._firsts, self.learners = accumulate((s.learners for s in self.sections), initial=0)

    def reset(self, seed: int) -> None:
        for number, section in enumerate(self.sections):
            section.episodes.reset(stream(seed, "part", number) >> 1)

    def observations(self) -> Observations:
        return np.concatenate([section.episodes.observations() for section in self.sections])

    def masks(self) -> NDArray[np.bool_]:
        return np.concatenate([section.episodes.masks() for section in self.sections])

    def step(
        self, actions: NDArray[Any], reviser: Reviser | None = None
    ) -> tuple[Rewards, NDArray[np.bool_]]:
        """Each learner's reward, and whether its match has ended.

        Each round of an open outcry is a step, unless a `reviser` plays them all in this one.
        """
        rewards, ended = [], []
        for section, first in zip(self.sections, self._firsts, strict=True):
            reward = section.step(actions[first : first + section.learners])
            while reviser and section.episodes.tables.bidding:
                reward += section.revise(reviser, first)
            rewards.append(reward)
            ended.append(np.full(section.learners, over := section.episodes.tables.over))
            if over:
                section.episodes.reset()
        return np.concatenate(rewards), np.concatenate(ended)


def _section(settings: Settings, rules: Rules, tables: int, opponents: Pool | None) -> Section:
    per_token: float = TOKEN_SCALES[rules.scoring]
    per_win = per_token * win_worth(settings, rules)
    if settings.objective == "wins":
        per_token, per_win = 0.0, WIN_SCALE
    elif settings.objective == "margin" and opponents is None:
        per_win = 0.0
    reward: Reward = "expected_win" if per_win else "margin"
    episodes = Episodes(
        tables,
        opponents is None,
        rules=rules,
        actions=settings.actions,
        refine=settings.refine,
        history=settings.history,
        revising=settings.revising,
        reward=reward,
        opponents=opponents,
    )
    resamples = LOOKAHEAD_RESAMPLES if settings.algo == "lookahead" else RESAMPLES
    return Section(episodes, per_token, per_win, resamples)


def _joined(bots: Pool, newcomers: Sequence[BotSource], share: float) -> Pool:
    """`bots`, with `share` of the seats given to `newcomers`."""
    if not newcomers or not share:
        return bots
    weights = np.array(bots.weights or [1] * len(bots.bots))
    return Pool(
        [*bots.bots, *newcomers],
        [*(weights / weights.sum() * (1 - share)), *[share / len(newcomers)] * len(newcomers)],
        bots.alike,
    )
