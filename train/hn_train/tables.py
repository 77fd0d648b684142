"""The tables that a learner trains at, joined into one SB3 environment."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from stable_baselines3.common.vec_env.base_vec_env import VecEnvStepReturn

from hn_env import Pool
from hn_env.bot import BotSource
from hn_env.engine.observation import Observations
from hn_env.sb3 import EpisodesVecEnv, EverySeatVecEnv, LearnerVecEnv
from hn_env.seeds import stream
from hn_train.settings import Settings


class Arena(EpisodesVecEnv):
    """For each table size, a batch among opponents and, in self-play, a batch with none.

    Each batch moves in its own lockstep, so matches of different lengths run side by side.
    """

    def __init__(self, settings: Settings, bots: Pool, snapshots: Sequence[BotSource] = ()) -> None:
        self.parts: list[EpisodesVecEnv] = []
        self_share = settings.self_share if settings.self_play else 0
        pool = _with_snapshots(bots, snapshots, settings.snapshot_share)
        alone = "margin" if settings.objective == "margin" else "expected_win"
        among = "expected_win" if settings.win_bonus else alone
        for rules, times in Counter(settings.games).items():
            learners = settings.learners * times / len(settings.games)
            options = {
                "rules": rules,
                "actions": settings.actions,
                "refine": settings.refine,
            }
            if self_share > 0:
                tables = max(1, round(learners * self_share / rules.players))
                self.parts.append(EverySeatVecEnv(tables, reward=alone, **options))
            if self_share < 1:
                tables = max(1, round(learners * (1 - self_share)))
                self.parts.append(LearnerVecEnv(tables, opponents=pool, reward=among, **options))
        super().__init__(self.parts[0].episodes)
        ends = np.cumsum([part.num_envs for part in self.parts])
        self.num_envs, self._splits = int(ends[-1]), ends[:-1]
        # These bring returns near to 1, the size of what a new network predicts.
        if settings.objective == "wins":
            self._per_token, self._per_win = 0.0, 30.0
        else:
            self._per_token = {"winnings": 1, "stakes": 5, "profit": 10}[self.rules.scoring]
            self._per_win = self._per_token * settings.win_bonus

    def seed(self, seed: int | None = None) -> list[int | None]:
        return [
            each
            for number, part in enumerate(self.parts)
            for each in part.seed(None if seed is None else stream(seed, "part", number) >> 1)
        ]

    def reset(self) -> Observations:
        return np.concatenate([part.reset() for part in self.parts])

    def step_wait(self) -> VecEnvStepReturn:
        shares = zip(self.parts, np.split(self._actions, self._splits), strict=True)
        results = [self._step(part, actions) for part, actions in shares]
        observations, rewards, dones, infos = zip(*results, strict=True)
        return (
            np.concatenate(observations),
            np.concatenate(rewards),
            np.concatenate(dones),
            [info for part in infos for info in part],
        )

    def _step(self, part: EpisodesVecEnv, actions: NDArray[Any]) -> tuple[Any, ...]:
        tables, learners = part.episodes.tables, part.episodes.learners
        if part.episodes.reward == "margin":
            observations, margins, dones, infos = part.step(actions)
            return observations, self._per_token * margins, dones, infos
        in_first_deal, before = tables.deal == 0, tables.margins()
        observations, wins, dones, infos = part.step(actions)
        if in_first_deal and tables.deal == 1:
            # The first reward holds an even share of the win, which would dwarf what bids add.
            wins = wins - np.float32(1 / part.rules.players)
        margins = (tables.margins() - before)[:, :learners].ravel().astype(np.float32)
        return observations, self._per_token * margins + self._per_win * wins, dones, infos

    def action_masks(self) -> NDArray[np.bool_]:
        return np.concatenate([part.action_masks() for part in self.parts])


def _with_snapshots(bots: Pool, snapshots: Sequence[BotSource], share: float) -> Pool:
    if not snapshots:
        return bots
    weights = np.array(bots.weights or [1] * len(bots.bots))
    return Pool(
        [*bots.bots, *snapshots],
        [*(weights / weights.sum() * (1 - share)), *[share / len(snapshots)] * len(snapshots)],
        bots.alike,
    )
