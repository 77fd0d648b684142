"""Stable-Baselines3's four algorithms behind one face."""

import warnings
from collections.abc import Callable
from typing import Any, Self

import numpy as np
import torch
from sb3_contrib import MaskablePPO
from stable_baselines3 import A2C, DQN, PPO
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.distributions import CategoricalDistribution
from stable_baselines3.common.logger import Logger
from torch.distributions import Categorical

from hn_agents.trained.policy import Policy, Tensors
from hn_env import InputError
from hn_env.seeds import stream
from hn_train.settings import Settings
from hn_train.tables import Arena

# With a policy to start from, this share of the steps trains only the critic, which is new.
CRITIC_WARM_UP = 0.05
# DQN's share of random actions falls between these over the first third of the steps.
EXPLORATION = (1.0, 0.03)
REPLAY_STEPS = 100_000
TARGET_UPDATE_STEPS = 16_384


class Learner:
    """A network, its optimiser and its schedules, which follow from `steps` alone."""

    def __init__(self, settings: Settings, arena: Arena, seed: int) -> None:
        self.settings = settings
        self.rollout_steps = arena.num_envs * settings.rollout
        self.total_steps = self._whole_rollouts(settings.steps)
        longest = max(rules.deals * (rules.lots + 1) for rules in settings.games)
        # An interval starts new matches, so it must be long enough to finish them.
        self.interval_steps = self._whole_rollouts(max(settings.interval, longest * arena.num_envs))
        self._seed = seed
        self._remaining = 1.0
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "You have specified a mini-batch size")
            self.model = self._build(arena)
        # SB3 would search every step's info for a Monitor's notes, and there are none.
        self.model._update_info_buffer = lambda *_: None
        if settings.algo in ("ppo", "a2c"):
            self.model.policy.action_dist = _QuickCategorical(self.model.action_space.n)

    def _whole_rollouts(self, steps: int) -> int:
        return -(-steps // self.rollout_steps) * self.rollout_steps

    def _build(self, arena: Arena) -> Any:
        settings = self.settings
        options: dict[str, Any] = {
            "policy": "MlpPolicy",
            "env": arena,
            "gamma": 1.0,
            "learning_rate": lambda _: settings.learning_rate * self._remaining,
            "seed": stream(self._seed, "weights") % 2**32,
            "device": _device(settings.device),
            "policy_kwargs": {
                "net_arch": list(settings.hidden),
                "activation_fn": torch.nn.Tanh if settings.activation == "tanh" else torch.nn.ReLU,
            },
        }
        if settings.algo != "a2c":
            options["policy_kwargs"]["optimizer_kwargs"] = {"eps": 1e-5, "fused": True}
        if settings.algo == "dqn":
            return DQN(
                buffer_size=max(REPLAY_STEPS, 2 * self.rollout_steps),
                learning_starts=0,
                train_freq=settings.rollout,
                batch_size=settings.batch,
                gradient_steps=max(1, settings.epochs * self.rollout_steps // settings.batch),
                target_update_interval=max(TARGET_UPDATE_STEPS, arena.num_envs),
                **options,
            )
        options |= {"n_steps": settings.rollout, "gae_lambda": settings.gae_lambda}
        if settings.algo == "a2c":
            return A2C(normalize_advantage=True, **options)
        # Equal minibatches, since a small last one would take as long a stride on less evidence.
        batch = -(-self.rollout_steps // max(1, round(self.rollout_steps / settings.batch)))
        algorithm = PPO if settings.algo == "ppo" else MaskablePPO
        return algorithm(batch_size=batch, n_epochs=settings.epochs, **options)

    @property
    def steps(self) -> int:
        return int(self.model.num_timesteps)

    def learn_interval(self, arena: Arena, log: Logger, on_rollout: Callable[[], None]) -> None:
        """Train up to the next checkpoint.

        Matches, generators and DQN's replay memory all start afresh from the seed and the step,
        so a resumed run is the very run that it would have been.
        """
        model = self.model
        model.set_logger(log)
        model.set_env(arena)
        model.set_random_seed(stream(self._seed, "interval", self.steps) % 2**32)
        if self.settings.algo == "dqn":
            model.replay_buffer.reset()
            model._n_calls = self.steps // arena.num_envs
        steps = min(self.interval_steps, self.total_steps - self.steps)
        self._follow_schedules()
        callback = _EachRollout(self._follow_schedules, on_rollout)
        # DQN counts its log's interval in matches, and the others in rollouts.
        every = 4 * arena.num_envs if self.settings.algo == "dqn" else 1
        try:
            model.learn(steps, callback, log_interval=every, reset_num_timesteps=False)
        except (ValueError, RuntimeError):
            self._refuse_divergence()
            raise
        self._refuse_divergence()

    def _follow_schedules(self) -> None:
        done = self.steps / self.total_steps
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

    def _refuse_divergence(self) -> None:
        if not all(weights.isfinite().all() for weights in self.model.policy.parameters()):
            raise InputError("The weights have overflowed. Train with a lower learning_rate.")

    def _layers(self) -> list[torch.nn.Linear]:
        """The layers that choose the actions."""
        network = self.model.policy
        if self.settings.algo == "dqn":
            modules = list(network.q_net.q_net)
        else:
            modules = [*network.mlp_extractor.policy_net, network.action_net]
        return [module for module in modules if isinstance(module, torch.nn.Linear)]

    def policy(self) -> Policy:
        """The network as it is now, to play without torch."""
        settings = self.settings
        layers = tuple((_array(layer.weight), _array(layer.bias)) for layer in self._layers())
        games = tuple(dict.fromkeys(settings.games))
        return Policy(layers, settings.activation, settings.coding, games, settings.algo == "dqn")

    def adopt(self, policy: Policy) -> None:
        """Take over a policy of the same shape. The critic gets its hidden layers too."""
        takers = [self._layers()]
        if self.settings.algo != "dqn":
            critic = self.model.policy.mlp_extractor.value_net
            takers.append([module for module in critic if isinstance(module, torch.nn.Linear)])
        for layers in takers:
            for layer, (weight, bias) in zip(layers, policy.layers, strict=False):
                layer.load_state_dict({"weight": torch.tensor(weight), "bias": torch.tensor(bias)})
        if self.settings.algo == "dqn":
            self.model.q_net_target.load_state_dict(self.model.q_net.state_dict())

    def state(self) -> Tensors:
        """Every weight, and the optimiser's memory of each, for `restore`."""
        network = self.model.policy
        tensors = {f"network/{name}": value for name, value in network.state_dict().items()}
        for index, memory in network.optimizer.state_dict()["state"].items():
            tensors |= {f"optimiser/{index}/{name}": value for name, value in memory.items()}
        return {name: _array(value) for name, value in tensors.items()}

    def restore(self, state: Tensors, steps: int) -> None:
        network = self.model.policy
        weights = {}
        memories: dict[int, dict[str, torch.Tensor]] = {}
        for key, array in state.items():
            match key.split("/"):
                case ["network", name]:
                    weights[name] = torch.tensor(array)
                case ["optimiser", index, name]:
                    memories.setdefault(int(index), {})[name] = torch.tensor(array)
        network.load_state_dict(weights)
        network.optimizer.load_state_dict(network.optimizer.state_dict() | {"state": memories})
        self.model.num_timesteps = steps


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


def _array(tensor: torch.Tensor) -> Any:
    return tensor.detach().cpu().numpy().copy()


def _device(name: str) -> str:
    """`name`, provided that torch can use it. SB3 would fall back to the CPU without a word."""
    try:
        if name != "auto":
            torch.zeros(1, device=name).item()
    except Exception as error:
        reason = str(error).partition("\n")[0].partition(". ")[0]
        raise InputError(f"torch can't use the device {name!r}: {reason}") from None
    return name
