"""SOAP (Vyas and others, 2024): Adam, run along the principal axes of each matrix's gradients.

An observation's values are strongly correlated, which slows Adam down. torch has no such optimiser.
"""

from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor

from hn_env import InputError

MOMENTUM = 0.9
# The share that each step keeps of the squared gradients, and of their covariances.
MEMORY = 0.99
# The axes are worked out again at each of this many first steps, and then once in twice as many.
WARM_UP = 20

Memory = dict[str, Tensor]


class Soap:
    """Not a `torch.optim.Optimizer`, which takes a second to import torch's compiler."""

    def __init__(self, parameters: Iterable[Tensor]) -> None:
        self._parameters = list(parameters)
        self._memories: dict[int, Memory] = {}
        _require_qr(self._parameters[0].device)

    @torch.no_grad()
    def descend(self, rate: float) -> None:
        """Step against the gradients, and clear them."""
        for index, weights in enumerate(self._parameters):
            if weights.grad is not None:
                if index not in self._memories:
                    self._memories[index] = _blank_memory(weights)
                memory = self._memories[index]
                step = int(memory["step"].add_(1))
                # The first steps are short, since the axes are not known yet.
                stride = rate * min(1, step / WARM_UP)
                stride *= (1 - MEMORY**step) ** 0.5 / (1 - MOMENTUM**step)
                weights.sub_(_direction(memory, weights.grad, step), alpha=stride)
                weights.grad = None

    def state_dict(self) -> dict[str, Any]:
        return {"state": self._memories}

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        device = self._parameters[0].device
        self._memories = {
            index: {name: v if name == "step" else v.to(device) for name, v in memory.items()}
            for index, memory in state_dict["state"].items()
        }


def _require_qr(device: torch.device) -> None:
    try:
        torch.linalg.qr(torch.eye(2, device=device))
    except RuntimeError:
        raise InputError(
            f"lookahead needs torch.linalg.qr, which torch {torch.__version__} lacks on the device "
            f"{str(device)!r}. Use --device cpu, which suits networks this small, or a newer torch."
        ) from None


def _blank_memory(weights: Tensor) -> Memory:
    memory = {"step": torch.zeros(())}
    memory |= {name: torch.zeros_like(weights) for name in ("mean", "square")}
    if weights.ndim == 2:
        for side, size in zip(("left", "right"), weights.shape, strict=True):
            memory[f"{side}_covariance"] = weights.new_zeros(size, size)
            memory[side] = torch.eye(size, device=weights.device)
    return memory


def _direction(memory: Memory, gradient: Tensor, step: int) -> Tensor:
    is_matrix = gradient.ndim == 2
    if is_matrix:
        memory["left_covariance"].addmm_(gradient, gradient.T, beta=MEMORY)
        memory["right_covariance"].addmm_(gradient.T, gradient, beta=MEMORY)
        if step <= WARM_UP or step % (2 * WARM_UP) == 0:
            _turn_axes(memory)
        gradient = memory["left"].T @ gradient @ memory["right"]
    mean = memory["mean"].lerp_(gradient, 1 - MOMENTUM)
    square = memory["square"].lerp_(gradient.square(), 1 - MEMORY)
    direction = mean / square.sqrt().add_(1e-9)
    return memory["left"] @ direction @ memory["right"].T if is_matrix else direction


def _turn_axes(memory: Memory) -> None:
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
