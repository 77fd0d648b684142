"""Stable-Baselines3's four algorithms behind one face."""

import warnings
from collections.abc import Callable
from typing import Any, Self

import numpy as np
import torch
from numpy.typing import NDArray
from sb3_contrib import MaskablePPO
from stable_baselines3 import A2C, DQN, PPO
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.distributions import CategoricalDistribution
from stable_baselines3.common.logger import KVWriter, Logger, filter_excluded_keys
from stable_baselines3.common.vec_env.base_vec_env import VecEnvStepReturn
from torch.distributions import Categorical

from hn_agents.trained.policy import Policy, Tensors
from hn_env.engine.observation import Observations
from hn_env.sb3 import EpisodesVecEnv
from hn_env.seeds import stream
from hn_train.learners import networks
from hn_train.learners.protocol import CRITIC_WARM_UP, Log, RunLengths
from hn_train.settings import Settings
from hn_train.tables import Arena

# DQN's share of random actions falls between these over the first third of the steps.
EXPLORATION = (1.0, 0.03)
REPLAY_STEPS = 100_000
TARGET_UPDATE_STEPS = 16_384


class Sb3Learner:
    def __init__(self, settings: Settings, arena: Arena, seed: int) -> None:
        self.settings = settings
        self._plan = RunLengths.of(settings, arena)
        self._seed = seed
        self._remaining = 1.0
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "You have specified a mini-batch size")
            self.model = self._build(arena)
        # SB3 would search every step's info for a Monitor's notes, and there are none.
        self.model._update_info_buffer = lambda *_: None
        if settings.algo in ("ppo", "a2c"):
            self.model.policy.action_dist = _QuickCategorical(self.model.action_space.n)

    def _build(self, arena: Arena) -> Any:
        settings, rollout_steps = self.settings, self._plan.rollout
        options: dict[str, Any] = {
            "policy": "MlpPolicy",
            "env": _ArenaVecEnv(arena),
            "gamma": 1.0,
            "learning_rate": lambda _: settings.learning_rate * self._remaining,
            "seed": stream(self._seed, "weights") % 2**32,
            "device": networks.usable_device(settings.device),
            "policy_kwargs": {
                "net_arch": list(settings.hidden),
                "activation_fn": torch.nn.Tanh if settings.activation == "tanh" else torch.nn.ReLU,
            },
        }
        if settings.algo != "a2c":
            options["policy_kwargs"]["optimizer_kwargs"] = {"eps": 1e-5, "fused": True}
        if settings.algo == "dqn":
            return DQN(
                buffer_size=max(REPLAY_STEPS, 2 * rollout_steps),
                learning_starts=0,
                train_freq=settings.rollout,
                batch_size=settings.batch,
                gradient_steps=max(1, settings.epochs * rollout_steps // settings.batch),
                target_update_interval=max(TARGET_UPDATE_STEPS, arena.learners),
                **options,
            )
        options |= {"n_steps": settings.rollout, "gae_lambda": settings.gae_lambda}
        if settings.algo == "a2c":
            return A2C(normalize_advantage=True, **options)
        # Equal minibatches, since a small last one would take as long a stride on less evidence.
        batch = -(-rollout_steps // max(1, round(rollout_steps / settings.batch)))
        algorithm = PPO if settings.algo == "ppo" else MaskablePPO
        return algorithm(batch_size=batch, n_epochs=settings.epochs, **options)

    @property
    def steps(self) -> int:
        return int(self.model.num_timesteps)

    def learn(self, arena: Arena, steps: int, log: Log, on_rollout: Callable[[], None]) -> None:
        model = self.model
        model.set_logger(Logger(None, [_Forwarder(log)]))
        model.set_env(_ArenaVecEnv(arena))
        model.set_random_seed(stream(self._seed, "interval", self.steps) % 2**32)
        if self.settings.algo == "dqn":
            model.replay_buffer.reset()
            model._n_calls = self.steps // arena.learners
        self._follow_schedules()
        callback = _EachRollout(self._follow_schedules, on_rollout)
        # DQN counts its log's interval in matches, and the others in rollouts.
        every = 4 * arena.learners if self.settings.algo == "dqn" else 1
        try:
            model.learn(steps, callback, log_interval=every, reset_num_timesteps=False)
        except (ValueError, RuntimeError):
            networks.refuse_divergence(model.policy)
            raise
        networks.refuse_divergence(model.policy)
        model.logger.dump(self.steps)

    def _follow_schedules(self) -> None:
        done = self.steps / self._plan.total
        self._remaining = 1 - done
        if self.settings.algo == "dqn":
            rate = float(np.interp(done, (0, 1 / 3), EXPLORATION))
            self.model.exploration_rate = rate
            self.model.exploration_schedule = lambda _: rate
            return
        self.model.ent_coef = self.settings.entropy * self._remaining
        if self.settings.start_from is not None:
            for layer in self._layers():
                layer.requires_grad_(done >= CRITIC_WARM_UP)

    def _layers(self) -> list[torch.nn.Linear]:
        """The layers that choose the actions."""
        network = self.model.policy
        if self.settings.algo == "dqn":
            return networks.linear_layers(network.q_net.q_net)
        return networks.linear_layers([*network.mlp_extractor.policy_net, network.action_net])

    def policy(self) -> Policy:
        return networks.to_policy(self._layers(), self.settings)

    def adopt(self, policy: Policy) -> None:
        networks.copy_into(self._layers(), policy)
        if self.settings.algo == "dqn":
            self.model.q_net_target.load_state_dict(self.model.q_net.state_dict())
        else:
            critic = self.model.policy.mlp_extractor.value_net
            networks.copy_into(networks.linear_layers(critic), policy)

    def state(self) -> Tensors:
        return networks.state_of(self.model.policy, self.model.policy.optimizer)

    def restore(self, state: Tensors, steps: int) -> None:
        networks.load_state(self.model.policy, self.model.policy.optimizer, state)
        self.model.num_timesteps = steps


class _ArenaVecEnv(EpisodesVecEnv):
    """One SB3 environment for each learner of an arena."""

    def __init__(self, arena: Arena) -> None:
        super().__init__(arena.sections[0].episodes)
        self.arena, self.num_envs = arena, arena.learners

    def reset(self) -> Observations:
        assert self._next_seed is not None
        self.arena.reset(self._next_seed)
        return self.arena.observations()

    def step_wait(self) -> VecEnvStepReturn:
        rewards, ended = self.arena.step(self._actions)
        # A match ends and is never cut short, so no algorithm needs its last observation.
        return self.arena.observations(), rewards, ended, [{} for _ in range(self.num_envs)]

    def action_masks(self) -> NDArray[np.bool_]:
        return self.arena.masks()


class _Forwarder(KVWriter):
    def __init__(self, log: Log) -> None:
        self._log = log

    def write(self, key_values: dict[str, Any], key_excluded: Any, step: int = 0) -> None:
        self._log(filter_excluded_keys(key_values, key_excluded, "tensorboard"), step)


class _QuickCategorical(CategoricalDistribution):
    """Draws one random number for each learner, where torch draws one for each action."""

    def proba_distribution(self, action_logits: torch.Tensor) -> Self:
        self.distribution = Categorical(logits=action_logits, validate_args=False)
        return self

    def sample(self) -> torch.Tensor:
        odds = self.distribution.probs.cumsum(dim=1)
        total = odds[:, -1:]
        return (odds < total * (1 - torch.rand_like(total))).sum(dim=1)


class _EachRollout(BaseCallback):
    def __init__(self, before: Callable[[], None], after: Callable[[], None]) -> None:
        super().__init__()
        self._before, self._after = before, after

    def _on_rollout_start(self) -> None:
        self._before()

    def _on_step(self) -> bool:
        return True

    def _on_rollout_end(self) -> None:
        self._after()
