"""What every network does as a bot, whatever its file: it plays a mixed strategy."""

from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from hn_env import CodedBot, Coding, Outcries, View, Views
from hn_env.engine.observation import Observations
from hn_env.view import Floats, Ints


def draw(logits: NDArray[np.float32], rng: np.random.Generator) -> Ints:
    """An action for each column of logits."""
    odds = np.exp(logits - logits.max(axis=0))
    # A running sum, several times as fast as cumsum is along this axis.
    for before, row in pairwise(odds):
        row += before
    actions: Ints = (odds < (1 - rng.random(odds.shape[1])) * odds[-1]).sum(axis=0)
    return actions


class NetworkBot(CodedBot):
    """Its coding comes from its file, and so belongs to the instance and not to the class."""

    def __init__(self, coding: Coding, name: str) -> None:
        self.name = name
        self.actions, self.refine = coding.actions, coding.refine
        if coding.history:
            self.history = True
        if coding.revising:
            self.revising = True

    @classmethod
    def _overhears(cls) -> bool:
        return True

    def _logits(self, observations: Observations, views: Views) -> Floats:
        """A row for each observation. It changes nothing in the bot."""
        raise NotImplementedError

    def probabilities(self, views: View | Views, outcries: Outcries | None = None) -> Floats:
        """The chance of each action: a row for each of `Views`, or one row for a `View`.

        It uses the notes that this bot has taken so far, and changes neither them nor its `rng`.
        With `outcries`, the actions are revisions.
        """
        if isinstance(views, View):
            row: Floats = self.probabilities(Views.of(views), outcries)[0]
            return row
        logits = self._logits(self._would_observe(views, outcries), views)
        odds = np.exp(logits - logits.max(axis=1, keepdims=True))
        chances: Floats = odds / odds.sum(axis=1, keepdims=True)
        return chances
