"""Between torch's networks and the project's files, for every learner."""

from collections.abc import Iterable, Sequence
from typing import Any

import torch
from torch import nn

from hn_agents.trained.policy import Policy, Tensors
from hn_env import InputError
from hn_train.learners.soap import Soap
from hn_train.settings import Settings

Optimiser = torch.optim.Optimizer | Soap


def usable_device(name: str) -> torch.device:
    """`name`, provided that torch can use it. SB3 would fall back to the CPU without a word."""
    if name == "auto":
        name = "cuda" if torch.cuda.is_available() else "cpu"
    try:
        torch.zeros(1, device=name).item()
    except Exception as error:
        reason = str(error).partition("\n")[0].partition(". ")[0]
        raise InputError(f"torch can't use the device {name!r}: {reason}") from None
    return torch.device(name)


def linear_layers(modules: Iterable[nn.Module]) -> list[nn.Linear]:
    return [module for module in modules if isinstance(module, nn.Linear)]


def to_policy(layers: Sequence[nn.Linear], settings: Settings) -> Policy:
    weights = tuple((_array(layer.weight), _array(layer.bias)) for layer in layers)
    games = tuple(dict.fromkeys(settings.games))
    return Policy(weights, settings.activation, settings.coding, games, settings.algo == "dqn")


def copy_into(layers: Sequence[nn.Linear], policy: Policy) -> None:
    """Give `layers` the weights of as many of the policy's first layers."""
    for layer, (weight, bias) in zip(layers, policy.layers, strict=False):
        layer.load_state_dict({"weight": torch.tensor(weight), "bias": torch.tensor(bias)})


def refuse_divergence(network: nn.Module) -> None:
    if not all(weights.isfinite().all() for weights in network.parameters()):
        raise InputError("The weights have overflowed. Train with a lower learning_rate.")


def state_of(network: nn.Module, optimiser: Optimiser) -> Tensors:
    tensors = {f"network/{name}": value for name, value in network.state_dict().items()}
    for index, memory in optimiser.state_dict()["state"].items():
        tensors |= {f"optimiser/{index}/{name}": value for name, value in memory.items()}
    return {name: _array(value) for name, value in tensors.items()}


def load_state(network: nn.Module, optimiser: Optimiser, state: Tensors) -> None:
    weights = {}
    memories: dict[int, dict[str, torch.Tensor]] = {}
    for key, array in state.items():
        match key.split("/"):
            case ["network", name]:
                weights[name] = torch.tensor(array)
            case ["optimiser", index, name]:
                memories.setdefault(int(index), {})[name] = torch.tensor(array)
    network.load_state_dict(weights)
    optimiser.load_state_dict(optimiser.state_dict() | {"state": memories})


def _array(tensor: torch.Tensor) -> Any:
    return tensor.detach().cpu().numpy().copy()
