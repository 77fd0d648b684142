"""The trained built-in that reads its rivals."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from hn_agents.trained.shipped import ShippedBot
from hn_env import Views
from hn_env.events import Event
from hn_env.view import Ints


class Master(ShippedBot):
    """A network that reads its rivals' past bids, and plays for both margin and wins.

    It is trained for the default rules at every table size, and plays a mixed strategy. Under
    other rules it still plays, and warns that it wasn't trained for them. A bot that holds this
    one inside it must pass on what its `observe` or `observe_batch` is told.
    """

    name = "master"
    _weights = Path(__file__).with_name("master.safetensors")

    def observe(self, event: Event) -> None:
        self._player.observe(event)

    def observe_batch(self, events: Sequence[Event]) -> None:
        self._player.observe_batch(events)
        super().observe_batch(events)

    @classmethod
    def _overhears(cls) -> bool:
        return True

    def _adopt_notes(self, views: Views, notes: Any) -> None:
        self._player._adopt_notes(views, notes)

    def _overhear(self, views: Views, sales: Ints) -> None:
        self._player._overhear(views, sales)

    _passive = (*ShippedBot._passive, observe, observe_batch)
