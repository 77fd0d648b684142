"""The step from a policy trained anywhere to a bot."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from hn_env.bot import BatchBot
from hn_env.coding.coding import Actions, Coding
from hn_env.engine.observation import Observations
from hn_env.view import Ints, Views


class CodedBot(BatchBot):
    """A bot that sees observations and answers with actions, just as in the environments.

    Subclass it, write `act`, and set `actions` and `refine` if training changed them.
    """

    actions: Actions = "ladder"
    refine: int = 1

    def act(self, observations: Observations) -> ArrayLike:
        """An action for each row of observations."""
        raise NotImplementedError(f"{type(self).__name__} has no act(self, observations) method.")

    def action_masks(self) -> NDArray[np.bool_]:
        """During `act`, the legal actions for each row."""
        return self._coding.masks(self._views)

    def bid_batch(self, views: Views) -> Ints:
        self._coding, self._views = Coding(self.actions, self.refine), views
        return self._coding.chips(views, self.act(self._coding.observe(views)))

    def add_to_stakes_batch(self, views: Views) -> Any:
        return self.bid_batch(views)
