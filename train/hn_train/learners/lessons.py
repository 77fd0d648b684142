"""What a network is to learn from a rollout."""

from collections.abc import Iterator

import numpy as np
import torch
from torch import Tensor

from hn_env.engine.observation import Observations
from hn_train.learners.outcomes import Singles
from hn_train.learners.perceptron import ROWS


class Lessons:
    """The first `width` columns of some observations, and a row of `values` for each.

    It keeps its memory from one rollout to the next, since fresh pages are slow.
    """

    def __init__(self, width: int, values: int) -> None:
        self._observations = np.empty((0, width), np.float32)
        self._values = np.empty((0, values), np.float32)
        self._size = 0

    @property
    def values(self) -> Singles:
        return self._values[: self._size]

    def add(self, observations: Observations, values: Singles) -> None:
        start, self._size = self._size, self._size + len(values)
        if self._size > len(self._values):
            self._observations = _longer(self._observations[:start], 2 * self._size)
            self._values = _longer(self._values[:start], 2 * self._size)
        self._observations[start : self._size] = observations[:, : self._observations.shape[1]]
        self._values[start : self._size] = values

    def drop(self, count: int) -> None:
        """Forget the first `count`."""
        rest = slice(count, self._size)
        self._size = 0
        self.add(self._observations[rest], self._values[rest])

    def batches(
        self, count: int, parts: int, epochs: int, rng: np.random.Generator, device: torch.device
    ) -> Iterator[tuple[Tensor, Tensor]]:
        """The first `count`, shuffled and cut into `parts`, and again for each epoch."""
        observations = torch.from_numpy(self._observations[:count]).to(device)
        values = torch.from_numpy(self._values[:count]).to(device)
        # Large batches leave out a few rows, to come in the few sizes that `Perceptron` likes.
        used = count - count % (parts * ROWS) if count > 8 * parts * ROWS else count
        for _ in range(epochs):
            order = torch.from_numpy(rng.permutation(count)[:used]).to(device)
            for rows in order.tensor_split(parts):
                yield observations.index_select(0, rows), values.index_select(0, rows)


def _longer(array: Singles, rows: int) -> Singles:
    longer = np.empty((rows, array.shape[1]), np.float32)
    longer[: len(array)] = array
    return longer
