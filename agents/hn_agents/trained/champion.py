"""The trained bot that comes with the package."""

from functools import cache, cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from numpy.typing import ArrayLike

from hn_env import BatchBot, Rules, Views

if TYPE_CHECKING:
    from hn_agents.trained.policy import Policy, PolicyBot

WEIGHTS = Path(__file__).with_name("champion.safetensors")


@cache
def champion_policy() -> "Policy":
    # On first use, because every bot's process imports this package, and a policy loads Numba.
    from hn_agents.trained.policy import load_policy

    return load_policy(WEIGHTS).policy


class Champion(BatchBot):
    """A network trained by self-play, for the default rules at every table size.

    It plays a mixed strategy. Under other rules it still plays, and warns that it wasn't trained
    for them.
    """

    name = "champion"

    @cached_property
    def _player(self) -> "PolicyBot":
        from hn_agents.trained.policy import PolicyBot

        return PolicyBot(champion_policy(), Champion.name)

    def check_rules(self, rules: Rules) -> None:
        """Warn if these are not rules that it was trained for."""
        self._player.check_rules(rules)

    def bid_batch(self, views: Views) -> ArrayLike:
        self._player.rng = self.rng
        return self._player.bid_batch(views)
