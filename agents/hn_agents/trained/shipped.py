"""What the trained built-ins share: a policy's file that comes with the package."""

from functools import cache, cached_property
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar

from numpy.typing import ArrayLike

from hn_env import BatchBot, Rules, View, Views
from hn_env.view import Floats

if TYPE_CHECKING:
    from hn_agents.trained.policy import Policy, PolicyBot


@cache
def shipped_policy(weights: Path) -> "Policy":
    # On first use, because every bot's process imports this package, and a policy loads Numba.
    from hn_agents.trained.policy import load_policy

    return load_policy(weights).policy


class ShippedBot(BatchBot):
    """Plays the policy in the file `_weights`."""

    _weights: ClassVar[Path]

    @cached_property
    def _player(self) -> "PolicyBot":
        from hn_agents.trained.policy import PolicyBot

        return PolicyBot(shipped_policy(self._weights), self._weights.stem)

    def check_rules(self, rules: Rules) -> None:
        """Warn if these are not rules that it was trained for."""
        self._player.check_rules(rules)

    def probabilities(self, views: View | Views) -> Floats:
        """The chance of each rung of the ladder, as `PolicyBot.probabilities` gives it."""
        return self._player.probabilities(views)

    def bid_batch(self, views: Views) -> ArrayLike:
        self._player.rng = self.rng
        return self._player.bid_batch(views)
