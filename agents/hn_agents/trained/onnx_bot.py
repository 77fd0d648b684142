"""An ONNX file as a bot."""

import os
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from hn_agents.trained.network_bot import NetworkBot, draw
from hn_agents.trained.onnx_graph import Array, OnnxGraph
from hn_agents.trained.policy import MAX_POLICY_BYTES
from hn_env import Coding, InputError, Views
from hn_env.engine.observation import Observations
from hn_env.view import Floats, Ints


class OnnxBot(NetworkBot):
    """It draws from its logits. A seat's memory starts at zero, and moves at each of its turns."""

    def __init__(self, graph: OnnxGraph, name: str) -> None:
        super().__init__(graph.coding, name)
        self.graph = graph
        self._memories: list[Array] = []

    def _own_coding(self) -> Coding:
        return self.graph.coding

    def _recalled(self, rows: Ints) -> list[Array]:
        if not self._memories or len(self._memories[0]) <= rows.max():
            return self.graph.blank_memories(len(rows))
        return [memory[rows] for memory in self._memories]

    def _logits(self, observations: Observations, views: Views) -> Floats:
        return self.graph.run(observations, self._recalled(views.rows))[0].astype(np.float64)

    def bid_batch(self, views: Views) -> Ints:
        if views.deal[0] == views.lot[0] == 0 or not self._memories:
            self._memories = self.graph.blank_memories(views.rows.max() + 1)
        return super().bid_batch(views)

    def act(self, observations: Observations) -> ArrayLike:
        rows = self.asked_rows()
        logits, *memories = self.graph.run(observations, self._recalled(rows))
        for memory, new in zip(self._memories, memories, strict=False):
            memory[rows] = new
        # Minus infinity is how a network rules an action out.
        if not np.isfinite(logits.max(axis=1)).all():
            raise ValueError("The network gave logits that are not finite numbers.")
        return draw(np.ascontiguousarray(logits.T, np.float32), self.rng)


def load_onnx(path: str | os.PathLike[str]) -> OnnxBot:
    file = Path(path)
    try:
        if file.stat().st_size > MAX_POLICY_BYTES:
            raise InputError(f"It is too large: a policy may have {MAX_POLICY_BYTES >> 20} MB.")
        return OnnxBot(OnnxGraph(file.read_bytes()), file.stem)
    except InputError as error:
        raise InputError(f"{file.name}: {error}") from None
