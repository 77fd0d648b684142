"""What the trainer needs of an algorithm."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Protocol, Self

from hn_agents.trained.policy import Policy, Tensors
from hn_train.settings import Settings
from hn_train.tables import Arena

# With a policy to start from, this share of the steps trains only the critic, which is new.
CRITIC_WARM_UP = 0.05

# Takes figures by name for TensorBoard, and the step that they belong to.
Log = Callable[[Mapping[str, float], int], None]


@dataclass(frozen=True)
class RunLengths:
    """A run's lengths in steps. The last two are whole rollouts."""

    rollout: int
    interval: int
    total: int

    @classmethod
    def of(cls, settings: Settings, arena: Arena) -> Self:
        rollout = arena.learners * settings.rollout
        longest = max(rules.deals * (rules.lots + 1) for rules in settings.games)
        if settings.revising and settings.algo != "lookahead":
            longest = max(section.episodes.steps for section in arena.sections)
        # An interval starts new matches, so it must be long enough to finish them.
        interval = max(settings.interval, longest * arena.learners)
        return cls(
            rollout, *(-(-steps // rollout) * rollout for steps in (interval, settings.steps))
        )


class Learner(Protocol):
    """Networks, their optimiser and their schedules, which follow from `steps` alone."""

    def __init__(self, settings: Settings, arena: Arena, seed: int) -> None: ...

    @property
    def steps(self) -> int:
        """The decisions that it has learned from."""

    def learn(self, arena: Arena, steps: int, log: Log, on_rollout: Callable[[], None]) -> None:
        """Train for `steps` more, which are whole rollouts, in new matches at `arena`.

        Whatever is not in `state` starts afresh from the seed and the step, so that a resumed
        run is the very run that it would have been.
        """

    def policy(self) -> Policy:
        """The network as it is now, to play without torch."""

    def adopt(self, policy: Policy) -> None:
        """Take over a policy of the same shape."""

    def state(self) -> Tensors:
        """Every weight, and the optimiser's memory of each, for `restore`."""

    def restore(self, state: Tensors, steps: int) -> None:
        """Go back to a `state`, which was taken after `steps`."""
