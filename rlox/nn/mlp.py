"""The multilayer perceptron that both engines run."""

from collections.abc import Sequence
from itertools import pairwise

import torch
from torch.nn import functional

from rlox.errors import RloxError

LEAK = 0.01
LAYER_NORM_EPS = 1e-5
MAX_WEIGHTS = 50_000_000


class MLP(torch.nn.Module):
    """Hidden layers of linear, optional LayerNorm without parameters, and LeakyReLU; then a linear head.

    With `pnorm` the last hidden vector is divided by its L2 norm. All parameters start at zero.
    """

    def __init__(
        self,
        inputs: int,
        hidden: Sequence[int],
        outputs: int,
        *,
        pnorm: bool = False,
        layer_norm: bool = False,
    ) -> None:
        super().__init__()
        shapes = list(pairwise([inputs, *hidden, outputs]))
        if (weights := sum(fan_in * fan_out for fan_in, fan_out in shapes)) > MAX_WEIGHTS:
            raise RloxError(
                f"algo.hidden={list(hidden)} on {inputs} inputs makes {weights:,} weights. "
                f"The limit is {MAX_WEIGHTS:,}."
            )
        self.pnorm = pnorm
        self.layer_norm = layer_norm
        self.layers = torch.nn.ModuleList(_ZeroLinear(*shape) for shape in shapes)

    @property
    def linears(self) -> list[torch.nn.Linear]:
        return list(self.layers)  # type: ignore[arg-type]

    def hidden_activations(self, x: torch.Tensor) -> list[torch.Tensor]:
        """Each hidden layer's output, the last one before `pnorm`."""
        activations = []
        for layer in self.linears[:-1]:
            x = layer(x)
            if self.layer_norm:
                x = functional.layer_norm(x, x.shape[-1:], eps=LAYER_NORM_EPS)
            x = functional.leaky_relu(x, LEAK)
            activations.append(x)
        return activations

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return self.read_out(self.hidden_activations(x)[-1])

    def read_out(self, features: torch.Tensor) -> torch.Tensor:
        if self.pnorm:
            norm = features.norm(dim=-1, keepdim=True)
            # A zero vector passes as it is. An epsilon would send back a gradient large enough to stall Adam.
            features = features / torch.where(norm == 0, 1.0, norm)
        return self.layers[-1](features)

    def weight_blocks(self, heads: int = 1) -> list[torch.Tensor]:
        """The weight matrices, to edit in place, with the last split into `heads` equal blocks of rows."""
        *hidden, head = (layer.weight.detach() for layer in self.linears)
        return [*hidden, *head.chunk(heads)]

    def initialise_orthogonally(self, generator: torch.Generator, heads: int = 1) -> None:
        for block in self.weight_blocks(heads):
            block.copy_(torch.nn.init.orthogonal_(torch.empty(block.shape), generator=generator))


class _ZeroLinear(torch.nn.Linear):
    def reset_parameters(self) -> None:
        """Leave torch's global generator alone."""
        torch.nn.init.zeros_(self.weight)
        torch.nn.init.zeros_(self.bias)
