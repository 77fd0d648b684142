"""Learning from the outcome of every bid at once.

PPO tries one bid, and learns from its noisy return. But once the rivals have named their limits,
the engine can tell what *every* bid would have led to. A critic values those positions, and the
actor follows the exact gradient of its expected value over all the rungs.

The actor sees only its observation. The rivals' limits enter its target, and nothing else.
"""

from collections.abc import Callable
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from hn_agents.trained.policy import Policy, Tensors
from hn_env.engine.jit import compiled
from hn_env.seeds import stream
from hn_env.view import Floats, Ints
from hn_train.learners import networks
from hn_train.learners.outcomes import Singles, foresee, value_rungs
from hn_train.learners.protocol import CRITIC_WARM_UP, Log, RunLengths
from hn_train.learners.soap import Soap
from hn_train.settings import Settings
from hn_train.tables import Arena


class Lessons(NamedTuple):
    """What a rollout teaches, with a row for each step and a column for each learner."""

    observations: Singles
    advantages: Singles
    """For each rung, its value less that of the actor's mixed strategy."""
    positions: Singles
    """The trial that stands for the rung that was drawn."""
    targets: Singles
    """What the critic should say of that position."""


class Decision(NamedTuple):
    """A rung for every learner. Values are of all the rewards to come, this step's too."""

    rungs: Ints
    value: Singles
    expected: Singles
    """The value of the mixed strategy that the rung was drawn from."""


class LookaheadLearner:
    def __init__(self, settings: Settings, arena: Arena, seed: int) -> None:
        self.settings, self.steps = settings, 0
        self._plan, self._seed = RunLengths.of(settings, arena), seed
        self._device = networks.usable_device(settings.device)
        generator = torch.Generator().manual_seed(stream(seed, "weights"))
        self.actor = _perceptron(settings, settings.coding.choices(settings.games[0]), generator)
        self.critic = _perceptron(settings, 1, generator)
        self._both = nn.ModuleDict({"actor": self.actor, "critic": self.critic}).to(self._device)
        self._optimiser = Soap(self._both.parameters())
        seen, rungs = settings.coding.observation_size, self.actor[-1].out_features
        # One row more, for the decision that follows the rollout.
        shape = (settings.rollout + 1, arena.learners)
        self._lessons = Lessons(
            *(np.empty((*shape, *each), np.float32) for each in ([seen], [rungs], [seen], []))
        )

    def learn(self, arena: Arena, steps: int, log: Log, on_rollout: Callable[[], None]) -> None:
        seed = stream(self._seed, "interval", self.steps)
        rng = np.random.default_rng(seed)
        arena.reset(seed)
        for _ in range(steps // self._plan.rollout):
            self._play(arena, rng)
            figures = self._study(rng)
            networks.refuse_divergence(self._both)
            self.steps += self._plan.rollout
            log(figures, self.steps)
            on_rollout()

    @torch.no_grad()
    def _play(self, arena: Arena, rng: np.random.Generator) -> None:
        """Play a rollout, and write down its lessons."""
        played = []
        for step in range(self.settings.rollout):
            decision = self._decide(arena, step, rng)
            rewards, ended = arena.step(decision.rungs)
            played.append((step, decision, rewards, ended))

        # TD(λ), backwards. The mixed strategy's value stands in for the luck of its own draws.
        onward: NDArray[np.floating] = (
            self._decide(arena, len(played), rng).expected
            if not ended.all()
            else np.zeros(1, np.float32)
        )
        for step, decision, rewards, ended in reversed(played):
            surprise = rewards + ~ended * onward - decision.value
            self._lessons.targets[step] += surprise
            onward = decision.expected + self.settings.gae_lambda * surprise

    def _decide(self, arena: Arena, step: int, rng: np.random.Generator) -> Decision:
        """Draw each learner's rung, and value all the rungs that it could have drawn."""
        observations, values, positions, targets = (column[step] for column in self._lessons)
        observations[:] = arena.observations()
        odds = self.actor(self._tensor(observations)).softmax(dim=1).cpu().numpy()
        learners, rungs = np.arange(len(odds)), _draw(odds, rng.random(len(odds)))

        outcomes = foresee(arena, rungs)
        guesses = self.critic(self._tensor(outcomes.positions)).cpu().numpy()[:, 0]
        value_rungs((outcomes.gains + guesses)[outcomes.trials], outcomes.places, values)
        value, expected = values[learners, rungs], np.einsum("lr,lr->l", odds, values)
        values -= expected[:, None]

        # A rung between two trials teaches the critic about one of them, the nearer more often.
        trial = (outcomes.places[learners, rungs] + rng.random(len(odds))).astype(np.int64)
        reached = outcomes.trials[learners, trial]
        positions[:], targets[:] = outcomes.positions[reached], guesses[reached]
        return Decision(rungs, value, expected)

    def _study(self, rng: np.random.Generator) -> dict[str, float]:
        """Improve the actor and the critic, and return figures for the log."""
        settings, done = self.settings, self.steps / self._plan.total
        rate, bonus = settings.learning_rate * (1 - done), settings.entropy * (1 - done)
        actor_waits = settings.start_from is not None and done < CRITIC_WARM_UP
        batches = max(1, round(self._plan.rollout / settings.batch))
        lessons = [self._tensor(column).flatten(0, 1) for column in self._lessons]
        for _ in range(settings.epochs):
            for rows in self._tensor(rng.permutation(self._plan.rollout)).tensor_split(batches):
                observations, advantages, positions, targets = (
                    column.index_select(0, rows) for column in lessons
                )
                error = nn.functional.mse_loss(self.critic(positions)[:, 0], targets)
                torch.autograd.backward(error)
                log_odds = self.actor(observations).log_softmax(dim=1)
                odds = log_odds.exp()
                if not actor_waits:
                    worth = odds * (advantages - bonus * log_odds.detach())
                    (-worth.sum() / len(rows)).backward()
                self._optimiser.descend(rate)
        entropy = -(odds * log_odds).sum(dim=1).mean()
        return {
            "train/learning_rate": rate,
            "train/value_loss": error.item(),
            "train/entropy": entropy.item(),
        }

    def _tensor(self, array: np.ndarray) -> Tensor:
        return torch.from_numpy(array).to(self._device)

    def policy(self) -> Policy:
        return networks.to_policy(networks.linear_layers(self.actor), self.settings)

    def adopt(self, policy: Policy) -> None:
        networks.copy_into(networks.linear_layers(self.actor), policy)

    def state(self) -> Tensors:
        return networks.state_of(self._both, self._optimiser)

    def restore(self, state: Tensors, steps: int) -> None:
        networks.load_state(self._both, self._optimiser, state)
        self.steps = steps


def _perceptron(settings: Settings, outputs: int, generator: torch.Generator) -> nn.Sequential:
    """A new network, whose outputs are all near 0."""
    modules: list[nn.Module] = []
    widths = (settings.coding.observation_size, *settings.hidden, outputs)
    for depth, (inputs, width) in enumerate(pairwise(widths)):
        is_last = depth == len(settings.hidden)
        layer = nn.Linear(inputs, width)
        nn.init.orthogonal_(layer.weight, 0.01 if is_last else 2**0.5, generator)
        nn.init.zeros_(layer.bias)
        modules.append(layer)
        if not is_last:
            modules.append(nn.ReLU(inplace=True) if settings.activation == "relu" else nn.Tanh())
    return nn.Sequential(*modules)


@compiled
def _draw(odds: Singles, luck: Floats) -> Ints:
    """A rung for each row of chances, by its number from 0 to 1."""
    rungs = np.zeros(len(odds), np.int64)
    for row in range(len(odds)):
        below = 0.0
        for rung in range(odds.shape[1] - 1):
            below += odds[row, rung]
            rungs[row] += below <= luck[row]
    return rungs
