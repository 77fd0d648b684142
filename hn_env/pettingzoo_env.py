"""Every seat an agent, in PettingZoo's Parallel and AEC forms. Agent `player_i` sits in seat `i`.

Keywords, actions, observations and rewards are those of `HighHopesEnv`, without `opponents`.
Under `actions="exact"` an observation is a dict of `observation` and `action_mask`.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
from gymnasium import spaces
from pettingzoo import AECEnv, ParallelEnv

from hn_env.engine.observation import Observations
from hn_env.envs.base import RENDER_MODES, Adapter, agent_names
from hn_env.errors import InputError

__all__ = ["HighHopesAECEnv", "HighHopesParallelEnv", "aec_env", "parallel_env"]

ByAgent = dict[str, Any]


class _EverySeat(Adapter):
    metadata = {  # noqa: RUF012
        "name": "HighHopes-v0",
        "render_modes": list(RENDER_MODES),
        "is_parallelizable": True,
    }

    def __init__(self, render_mode: str | None = None, **options: Any) -> None:
        super().__init__(1, True, render_mode, options)
        self.possible_agents = agent_names(self.rules.players)
        self.agents: list[str] = []
        coding, agents = self.episodes.coding, self.possible_agents
        self.observation_spaces = {agent: self._observation_space() for agent in agents}
        self.action_spaces = {agent: coding.action_space(self.rules) for agent in agents}
        self.state_space = coding.observation_space()

    def _observation_space(self) -> spaces.Space[Any]:
        coding = self.episodes.coding
        if not self._masked:
            return coding.observation_space()
        mask = spaces.Box(0, 1, (coding.choices(self.rules),), np.int8)
        return spaces.Dict(observation=coding.observation_space(), action_mask=mask)

    def observation_space(self, agent: str) -> spaces.Space[Any]:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> spaces.Space[Any]:
        return self.action_spaces[agent]

    def state(self) -> Observations:
        """For a central critic: seat 0's observation, which shows all that is public."""
        first: Observations = self.episodes.observations()[0]
        return first

    def render(self) -> Any:
        return self._render_one()

    def close(self) -> None:
        """There is nothing to release."""

    def _by_agent(self, values: Any) -> ByAgent:
        return dict(zip(self.possible_agents, values, strict=True))

    def _for_all(self, value: Any) -> ByAgent:
        return dict.fromkeys(self.possible_agents, value)

    def _observations(self) -> ByAgent:
        rows = self.episodes.observations()
        if not self._masked:
            return self._by_agent(rows)
        pairs = zip(rows, self.episodes.masks().view(np.int8), strict=True)
        return self._by_agent({"observation": row, "action_mask": mask} for row, mask in pairs)

    def _infos(self) -> ByAgent:
        infos: ByAgent = {agent: {} for agent in self.possible_agents}
        if self.episodes.tables.over:
            for name, values in self.episodes.results().items():
                for info, value in zip(infos.values(), values.tolist(), strict=True):
                    info[name] = value
        return infos


class HighHopesParallelEnv(_EverySeat, ParallelEnv):  # type: ignore[misc]
    """All the agents name their limits in one step. At the till, only the dealer's counts."""

    def reset(self, seed: int | None = None, options: Any = None) -> tuple[ByAgent, ByAgent]:
        self._begin(seed)
        self.agents = self.possible_agents.copy()
        return self._observations(), self._infos()

    def step(self, actions: Mapping[str, Any]) -> tuple[ByAgent, ...]:
        self.episodes.require_match()
        if not isinstance(actions, Mapping) or actions.keys() != self.action_spaces.keys():
            given = list(actions) if isinstance(actions, Mapping) else type(actions).__name__
            raise InputError(f"step() takes an action for each of {self.agents}, and got {given}.")
        rewards = self.episodes.step([actions[agent] for agent in self.possible_agents])
        self._show()
        if over := self.episodes.tables.over:
            self.agents = []
        return (
            self._observations(),
            self._by_agent(rewards.tolist()),
            self._for_all(over),
            self._for_all(False),
            self._infos(),
        )


class HighHopesAECEnv(_EverySeat, AECEnv):  # type: ignore[misc]
    """The agents name their limits in turn, unseen by the others.

    Only those who have a say take a turn: the dealer at the till, and in an open outcry those who
    are still in.
    """

    def __init__(self, render_mode: str | None = None, **options: Any) -> None:
        super().__init__(render_mode, **options)
        # PettingZoo's conversion needs every agent to move in every cycle.
        all_move = self.episodes.steps == self.rules.deals * self.rules.lots
        self.metadata = {**self.metadata, "is_parallelizable": all_move}

    def reset(self, seed: int | None = None, options: Any = None) -> None:
        self._begin(seed)
        self.agents = self.possible_agents.copy()
        self.rewards, self._cumulative_rewards = self._for_all(0.0), self._for_all(0.0)
        self.truncations = self._for_all(False)
        self._skip_agent_selection = None
        self._open_round()

    def _open_round(self) -> None:
        self.terminations, self.infos = self._for_all(self.episodes.tables.over), self._infos()
        self._named: list[Any] = []
        self._select_next()

    def _select_next(self) -> None:
        waiting = np.flatnonzero(self.episodes.asked())[len(self._named) :]
        self.agent_selection = self.possible_agents[waiting[0] if len(waiting) else 0]

    def observe(self, agent: str) -> Any:
        return self._observations()[agent]

    def step(self, action: Any) -> None:
        if self.agents and self.terminations[self.agent_selection]:
            self._was_dead_step(action)
            self.episodes.forget_events()
            return
        episodes = self.episodes
        episodes.require_match()
        self._named.append(episodes.coding.checked(self.rules, action, 1).item())
        self._cumulative_rewards[self.agent_selection] = 0.0
        asked = episodes.asked()
        if len(self._named) < asked.sum():
            episodes.forget_events()
            self.rewards = self._for_all(0.0)
            self._select_next()
            return
        # The actions of the agents who had no turn count for nothing.
        actions = np.zeros(len(asked), np.asarray(self._named).dtype)
        actions[asked] = self._named
        rewards = episodes.step(actions)
        while episodes.tables.bidding and not episodes.asked().any():
            rewards += episodes.step(actions)
        self.rewards = self._by_agent(rewards.tolist())
        self._accumulate_rewards()
        self._open_round()
        self._show()


# PettingZoo's usual names. The environments check their own input, so they need no wrappers.
parallel_env = HighHopesParallelEnv
"""Makes the environment in which all the agents name their limits in one step."""
aec_env = HighHopesAECEnv
"""Makes the environment in which the agents name their limits in turn."""
