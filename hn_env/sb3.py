"""Stable-Baselines3's `VecEnv`, batched natively. Importing this module loads torch."""

from typing import Any

import gymnasium
import numpy as np
from numpy.typing import NDArray
from stable_baselines3.common.vec_env import VecEnv
from stable_baselines3.common.vec_env.base_vec_env import VecEnvIndices, VecEnvStepReturn

from hn_env.engine.observation import Observations
from hn_env.envs.episodes import Episodes
from hn_env.errors import InputError
from hn_env.events import Payouts, Sales, as_arrays

__all__ = ["EverySeatVecEnv", "LearnerVecEnv"]


class EpisodesVecEnv(VecEnv):
    """One SB3 environment for each learner of an `Episodes`."""

    def __init__(self, episodes: Episodes) -> None:
        self.episodes = episodes
        self.rules = episodes.rules
        self.render_mode = None
        self._next_seed: int | None = None
        coding = episodes.coding
        super().__init__(
            episodes.size * episodes.learners,
            coding.observation_space(),
            coding.action_space(episodes.rules),
        )

    def seed(self, seed: int | None = None) -> list[int | None]:
        self._next_seed = seed
        tables = np.arange(self.num_envs) // self.episodes.learners
        return [None if seed is None else seed + table for table in tables.tolist()]

    def reset(self) -> Observations:
        self.episodes.reset(self._next_seed)
        self._next_seed = None
        return self.episodes.observations()

    def step_async(self, actions: NDArray[Any]) -> None:
        self._actions = actions

    def step_wait(self) -> VecEnvStepReturn:
        rewards = self.episodes.step(self._actions).astype(np.float32)
        observations = self.episodes.observations()
        over = self.episodes.tables.over
        infos: list[dict[str, Any]] = [{} for _ in range(self.num_envs)]
        if over:
            for name, values in self.episodes.results().items():
                for info, value in zip(infos, values.tolist(), strict=True):
                    info[name] = value
            steps, returns = self.episodes.steps, self.episodes.returns().tolist()
            # The array is new and never written again, so its rows serve as copies.
            for info, last, total in zip(infos, observations, returns, strict=True):
                # As `VecMonitor` would add it, so that SB3 logs `ep_rew_mean`.
                info["episode"] = {"r": total, "l": steps}
                info["terminal_observation"] = last
                info["TimeLimit.truncated"] = False
            self.episodes.reset(in_step=True)
            observations = self.episodes.observations()
        return observations, rewards, np.full(self.num_envs, over), infos

    def events(self) -> list[Sales | Payouts]:
        """What happened at each learner's table in the last step, in order."""
        return [as_arrays(self.rules, packed) for packed in self.episodes.events()]

    def action_masks(self) -> NDArray[np.bool_]:
        return self.episodes.masks()

    def close(self) -> None:
        """There is nothing to release."""

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        return [getattr(self, attr_name) for _ in self._get_indices(indices)]

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        if indices is not None:
            raise InputError("These tables are one batch, so an attribute is set on all or none.")
        setattr(self, attr_name, value)

    def env_method(
        self, method_name: str, *args: Any, indices: VecEnvIndices = None, **kwargs: Any
    ) -> list[Any]:
        if method_name != "action_masks":
            raise InputError(f"These tables are one batch, and have no {method_name}() each.")
        masks = self.action_masks()
        return [masks[index] for index in self._get_indices(indices)]

    def env_is_wrapped(
        self,
        wrapper_class: type[gymnasium.Wrapper[Any, Any, Any, Any]],
        indices: VecEnvIndices = None,
    ) -> list[bool]:
        return [False for _ in self._get_indices(indices)]


class LearnerVecEnv(EpisodesVecEnv):
    """`num_envs` tables with one learner among bots. It takes the keywords of `HighHopes-v0`."""

    def __init__(self, num_envs: int, **options: Any) -> None:
        super().__init__(Episodes(num_envs, False, **options))


class EverySeatVecEnv(EpisodesVecEnv):
    """`tables` tables with one policy in every seat. Row `i` is seat `i % players`."""

    def __init__(self, tables: int, **options: Any) -> None:
        super().__init__(Episodes(tables, True, **options))
