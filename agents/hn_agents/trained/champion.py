"""The trained built-in that sees only the table."""

from pathlib import Path
from typing import TYPE_CHECKING

from hn_agents.trained.shipped import ShippedBot, shipped_policy

if TYPE_CHECKING:
    from hn_agents.trained.policy import Policy

WEIGHTS = Path(__file__).with_name("champion.safetensors")


def champion_policy() -> "Policy":
    return shipped_policy(WEIGHTS)


class Champion(ShippedBot):
    """A network trained by self-play, for the default rules at every table size.

    It plays a mixed strategy. Under other rules it still plays, and warns that it wasn't trained
    for them.
    """

    name = "champion"
    _weights = WEIGHTS
