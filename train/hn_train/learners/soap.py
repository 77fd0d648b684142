"""SOAP (Vyas and others, 2024): Adam, run along the principal axes of each matrix's gradients.

An observation's values are strongly correlated, which slows Adam down. torch has no such optimiser.
"""

from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor

MOMENTUM = 0.9
# The share that each step keeps of the squared gradients, and of their covariances.
MEMORY = 0.99
# The axes are worked out again at each of this many first steps, and then once in as many.
REFRESH = 20


class Soap(torch.optim.Optimizer):
    def __init__(self, parameters: Iterable[Tensor]) -> None:
        super().__init__(parameters, {"lr": 0.0})

    @torch.no_grad()
    def descend(self, rate: float) -> None:
        """Step against the gradients, and clear them."""
        for weights in self.param_groups[0]["params"]:
            if weights.grad is not None:
                memory = self.state[weights]
                if not memory:
                    memory |= _blank_memory(weights)
                direction = _direction(memory, weights.grad)
                # The first steps are short, since the axes are not known yet.
                weights.sub_(direction, alpha=rate * min(1, int(memory["step"]) / REFRESH))
                weights.grad = None


def _blank_memory(weights: Tensor) -> dict[str, Tensor]:
    memory = {"step": torch.zeros(())}
    memory |= {name: torch.zeros_like(weights) for name in ("mean", "square")}
    if weights.ndim == 2:
        for side, size in zip(("left", "right"), weights.shape, strict=True):
            memory[f"{side}_covariance"] = weights.new_zeros(size, size)
            memory[side] = torch.eye(size, device=weights.device)
    return memory


def _direction(memory: dict[str, Any], gradient: Tensor) -> Tensor:
    step = int(memory["step"].add_(1))
    is_matrix = gradient.ndim == 2
    if is_matrix:
        memory["left_covariance"].addmm_(gradient, gradient.T, beta=MEMORY)
        memory["right_covariance"].addmm_(gradient.T, gradient, beta=MEMORY)
        if step < REFRESH or step % REFRESH == 0:
            _turn_axes(memory)
        gradient = memory["left"].T @ gradient @ memory["right"]
    mean = memory["mean"].lerp_(gradient, 1 - MOMENTUM)
    square = memory["square"].lerp_(gradient.square(), 1 - MEMORY)
    direction: Tensor = mean / square.sqrt().add_(1e-9)
    direction *= (1 - MEMORY**step) ** 0.5 / (1 - MOMENTUM**step)
    return memory["left"] @ direction @ memory["right"].T if is_matrix else direction


def _turn_axes(memory: dict[str, Any]) -> None:
    """One round of power iteration on each side. Adam's averages move to the new axes."""
    turns = []
    for side in ("left", "right"):
        old = memory[side]
        stretched = memory[f"{side}_covariance"] @ old
        order = (old * stretched).sum(dim=0).argsort(descending=True, stable=True)
        memory[side] = torch.linalg.qr(stretched[:, order]).Q.contiguous()
        turns.append(old.T @ memory[side])
    left, right = turns
    memory["mean"] = left.T @ memory["mean"] @ right
    memory["square"] = left.square().T @ memory["square"] @ right.square()
