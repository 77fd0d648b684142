"""Learning from the outcome of every bid at once.

PPO tries one bid, and learns from its noisy return. But once the rivals have named their limits,
the engine can tell what *every* bid would have led to. A critic values those positions, and the
actor follows the exact gradient of its expected value over all the rungs.

The actor sees only its observation. The rivals' limits enter its target, and nothing else. In an
open outcry, it learns to name each limit as if that were its last, given who has left so far.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from hn_agents.trained.policy import Policy, Tensors
from hn_env import HISTORY_NAMES, OBSERVATION_NAMES
from hn_env.engine.jit import compiled
from hn_env.engine.observation import Observations
from hn_env.seeds import stream
from hn_env.view import Floats, Ints
from hn_train.learners import networks
from hn_train.learners.lessons import Lessons
from hn_train.learners.outcomes import Singles, joined, outcomes_of, places_of, values_of
from hn_train.learners.perceptron import Perceptron
from hn_train.learners.protocol import CRITIC_WARM_UP, Log, RunLengths
from hn_train.learners.soap import Soap
from hn_train.settings import Settings
from hn_train.tables import Arena

# A decision that makes no difference is still kept this often, and a batch keeps about this many.
_LEAST_CHANCE, _LEAST_BATCH = 0.1, 128


class Revision(NamedTuple):
    """The learners who were asked in one round of an open outcry."""

    learners: Ints
    observations: Observations
    prices: Ints


class Step(NamedTuple):
    """One lot or till, for every learner. Values are of all the rewards to come, this one's too."""

    value: Singles
    expected: Singles
    """The value of the mixed strategy that the bid was drawn from."""
    rewards: Singles
    ended: NDArray[np.bool_]


class LookaheadLearner:
    def __init__(self, settings: Settings, arena: Arena, seed: int) -> None:
        self.settings, self.steps = settings, 0
        self._plan, self._seed = RunLengths.of(settings, arena), seed
        self._device = networks.usable_device(settings.device)
        generator = torch.Generator().manual_seed(stream(seed, "weights"))
        self._rungs = settings.coding.choices(settings.games[0])
        self.actor = Perceptron(settings, self._rungs, generator)
        self.critic = Perceptron(settings, 1, generator)
        self._both = nn.ModuleDict({"actor": self.actor, "critic": self.critic}).to(self._device)
        self._optimiser = Soap(self._both.parameters())
        self._position_width = self._seen_width = _width_in_use(settings)
        if settings.revising:
            self._seen_width = settings.coding.observation_size

    def learn(self, arena: Arena, steps: int, log: Log, on_rollout: Callable[[], None]) -> None:
        seed = stream(self._seed, "interval", self.steps)
        rng = np.random.default_rng(seed)
        arena.reset(seed)
        for_actor = Lessons(self._seen_width, 1 + self._rungs)
        for_critic = Lessons(self._position_width, 1)
        played: list[Step] = []
        for _ in range(steps // self._plan.rollout):
            for _ in range(self.settings.rollout):
                played.append(self._play(arena, for_actor, for_critic, rng))
            # The last step of an unfinished match waits for the one that follows it.
            known = len(played) - (not played[-1].ended.all())
            self._correct(played, known, for_critic.values.reshape(len(played), -1))
            figures = self._study(for_actor, for_critic, known * arena.learners, rng)
            del played[:known]
            networks.refuse_divergence(self._both)
            self.steps += self._plan.rollout
            log(figures, self.steps)
            on_rollout()

    def _play(
        self, arena: Arena, for_actor: Lessons, for_critic: Lessons, rng: np.random.Generator
    ) -> Step:
        """Play a lot. Note the rungs' values at each decision, and the position that it led to."""
        revisions: list[Revision] = []

        def revise(learners: Ints, seen: Observations, prices: Ints) -> Ints:
            revisions.append(Revision(learners, seen, prices))
            return _draw(self._odds(seen), rng.random(len(seen)))

        tables = [section.episodes.tables for section in arena.sections]
        before = [each.take(np.arange(each.size)) for each in tables]
        seen = arena.observations()
        odds = self._odds(seen)
        rewards, ended = arena.step(_draw(odds, rng.random(len(odds))), revise)

        outcomes = joined(list(map(outcomes_of, arena.sections, before, tables)))
        positions = self._tensor(outcomes.positions[:, : self._position_width])
        guesses = self.critic.outputs(positions).cpu().numpy()[:, 0]
        trials, worth = outcomes.trials, (outcomes.gains + guesses).take(outcomes.leads_to)
        values = values_of(outcomes.ladders, trials, worth)
        for_actor.add(*self._sampled(seen, values, rng))
        for asked, seen_later, prices in revisions:
            limits = np.maximum(outcomes.ladders[asked], prices[:, None])
            later_values = values_of(limits, trials[asked], worth[asked])
            for_actor.add(*self._sampled(seen_later, later_values, rng))

        value = values_of(outcomes.named.reshape(-1, 1), trials, worth)[:, 0]
        # A limit that was revised came from no one mixed strategy.
        expected = value if revisions else np.einsum("lr,lr->l", odds, values)
        # A bid between two trials teaches the critic about one of them, the nearer more often.
        places = places_of(outcomes.named, trials) + rng.random(len(odds))
        trial = np.minimum(places.astype(np.int64), trials.shape[1] - 1)
        reached = outcomes.leads_to[np.arange(len(odds)), trial]
        for_critic.add(outcomes.positions.take(reached, axis=0), guesses[reached, None])
        return Step(value, expected, rewards, ended)

    def _sampled(
        self, seen: Observations, values: Singles, rng: np.random.Generator
    ) -> tuple[Observations, Singles]:
        """The decisions that matter, and some of the rest. A row is a weight, and then the values.

        The less a decision matters, the less often it is kept, and the more it then weighs. So the
        mean gradient stays as it was, at about half the cost.
        """
        spreads = _spreads(values)
        least = max(_LEAST_CHANCE, _LEAST_BATCH / min(self.settings.batch, self._plan.rollout))
        chances = np.minimum(1, np.maximum(least, spreads / (spreads.mean() or 1)))
        kept = np.flatnonzero(rng.random(len(seen)) < chances)
        return seen.take(kept, axis=0), np.column_stack([1 / chances[kept], values.take(kept, 0)])

    def _odds(self, observations: Observations) -> Singles:
        seen = self._tensor(observations[:, : self._seen_width])
        return self.actor.outputs(seen).softmax(dim=1).cpu().numpy()

    def _correct(self, played: Sequence[Step], known: int, guesses: Singles) -> None:
        """Turn the critic's guesses at the first `known` steps into its targets, by TD(λ).

        The mixed strategy's value stands in for the luck of its own draws.
        """
        onward: NDArray[np.floating] = played[-1].expected
        for number in reversed(range(known)):
            step = played[number]
            surprise = step.rewards + ~step.ended * onward - step.value
            guesses[number] += surprise
            onward = step.expected + self.settings.gae_lambda * surprise

    def _study(
        self, for_actor: Lessons, for_critic: Lessons, known: int, rng: np.random.Generator
    ) -> dict[str, float]:
        """Improve both networks, and return figures for the log. The critic has `known` targets."""
        settings, done = self.settings, self.steps / self._plan.total
        rate, bonus = settings.learning_rate * (1 - done), settings.entropy * (1 - done)
        actor_waits = settings.start_from is not None and done < CRITIC_WARM_UP
        parts, decisions = max(1, round(self._plan.rollout / settings.batch)), len(for_actor.values)
        batches = zip(
            for_actor.batches(decisions, parts, settings.epochs, rng, self._device),
            for_critic.batches(known, parts, settings.epochs, rng, self._device),
            strict=True,
        )
        for (seen, weighted), (positions, targets) in batches:
            activations = self.critic.activations(positions)
            errors = activations[-1] - targets
            self.critic.backward(activations, errors * (2 / len(errors)))

            activations = self.actor.activations(seen)
            log_odds = activations[-1].log_softmax(dim=1)
            odds, weights = log_odds.exp(), weighted[:, :1] / weighted[:, 0].sum()
            if not actor_waits:
                worth = weighted[:, 1:].sub(log_odds, alpha=bonus)
                shortfalls = (odds * worth).sum(dim=1, keepdim=True) - worth
                self.actor.backward(activations, shortfalls.mul_(odds).mul_(weights))
            self._optimiser.descend(rate)
        for_actor.drop(decisions)
        for_critic.drop(known)
        return {
            "train/learning_rate": rate,
            "train/value_loss": errors.square().mean().item(),
            "train/entropy": -(weights * odds * log_odds).sum().item(),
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


def _width_in_use(settings: Settings) -> int:
    """Between two lots, the values from here on are 0: they are of seats that no table has."""
    last = max(rules.players for rules in settings.games) - 1
    if settings.history:
        return len(OBSERVATION_NAMES) + HISTORY_NAMES.index(f"forecast_{last}") + 1
    return OBSERVATION_NAMES.index(f"score_{last}") + 1


@compiled
def _spreads(values: Singles) -> Singles:
    """Each row's highest value less its lowest."""
    spreads = np.empty(len(values), np.float32)
    for row in range(len(values)):
        low = high = values[row, 0]
        for rung in range(values.shape[1]):
            low, high = min(low, values[row, rung]), max(high, values[row, rung])
        spreads[row] = high - low
    return spreads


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
