"""A small network that works out its own gradients, since autograd costs more than they do."""

from itertools import pairwise

import torch
from torch import Tensor, nn

from hn_train.learners.networks import linear_layers
from hn_train.settings import Settings

# oneDNN's product, where torch is built with it. On AMD's processors it is twice as fast as the
# MKL behind `torch.mm`.
_ONEDNN_LINEAR = getattr(torch.ops.mkldnn, "_linear_pointwise", None)
# oneDNN compiles a kernel for each shape that it meets, so rows are padded to a multiple of this.
ROWS = 64
# Up to this width, calling it costs more than it saves.
_NARROW = 16


class Perceptron(nn.Sequential):
    """A new one gives outputs near 0. Checkpoints name its layers as `nn.Sequential` does.

    Its inputs may lack any number of their last columns, which then count as 0.
    """

    def __init__(self, settings: Settings, outputs: int, generator: torch.Generator) -> None:
        super().__init__()
        self._activation = settings.activation
        widths = (settings.coding.observation_size, *settings.hidden, outputs)
        for depth, (inputs, width) in enumerate(pairwise(widths)):
            is_last = depth == len(settings.hidden)
            layer = nn.Linear(inputs, width)
            nn.init.orthogonal_(layer.weight, 0.01 if is_last else 2**0.5, generator)
            nn.init.zeros_(layer.bias)
            self.append(layer)
            if not is_last:
                self.append(nn.ReLU() if settings.activation == "relu" else nn.Tanh())
        self.requires_grad_(False)
        self._layers = linear_layers(self)

    def outputs(self, inputs: Tensor) -> Tensor:
        """For a number of rows that may differ at each call."""
        rows = len(inputs)
        if padding := -rows % ROWS:
            inputs = torch.cat([inputs, inputs.new_zeros(padding, inputs.shape[1])])
        return self.activations(inputs)[-1][:rows]

    def activations(self, inputs: Tensor) -> list[Tensor]:
        """The inputs, and what each layer makes of them."""
        values = [inputs]
        for layer in self._layers:
            activation = "none" if layer is self._layers[-1] else self._activation
            # A weight with gaps between its rows would send oneDNN down a far slower path.
            weight = layer.weight[:, : values[-1].shape[1]].contiguous()
            values.append(_linear(values[-1], weight, layer.bias, activation))
        return values

    def backward(self, activations: list[Tensor], slopes: Tensor) -> None:
        """Set each weight's `grad`, from the `slopes` of the loss against the outputs."""
        for depth in reversed(range(len(self._layers))):
            layer, inputs = self._layers[depth], activations[depth]
            lacking = layer.in_features - inputs.shape[1]
            layer.weight.grad = nn.functional.pad(_linear(slopes.T, inputs.T), (0, lacking))
            layer.bias.grad = slopes.sum(dim=0)
            if depth and self._activation == "relu":
                slopes = _linear(slopes, layer.weight.T)
                slopes = torch.ops.aten.threshold_backward(slopes, inputs, 0)
            elif depth:
                slopes = _linear(slopes, layer.weight.T).mul_(1 - inputs.square())


def _linear(
    inputs: Tensor, weight: Tensor, bias: Tensor | None = None, activation: str = "none"
) -> Tensor:
    if _ONEDNN_LINEAR and inputs.is_cpu and min(weight.shape[0], *inputs.shape) > _NARROW:
        fused: Tensor = _ONEDNN_LINEAR.default(inputs, weight, bias, activation, [], "")
        return fused
    outputs = nn.functional.linear(inputs, weight, bias)
    if activation == "relu":
        return outputs.relu_()
    return outputs.tanh_() if activation == "tanh" else outputs
