"""The MLP of the batch agents: one flat parameter, and one autograd node however deep it is."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any, Literal

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from rlox.agents.batch import mlp_passes
from rlox.agents.batch.matmul import padded
from rlox.errors import RloxError

MAX_WEIGHTS = 50_000_000


class BatchMLP(torch.nn.Module):
    """Linear layers of `sizes`, from inputs to outputs, with `activation` between them. All start at zero.

    On the CPU it runs as Numba kernels, and has first derivatives only; the weights must not change between
    a forward pass and its backward pass. Elsewhere it is plain PyTorch.
    """

    def __init__(self, sizes: Sequence[int], activation: Literal["relu", "tanh"]) -> None:
        super().__init__()
        plan, size = [], 0
        for inputs, outputs in pairwise(sizes):
            plan.append((inputs, outputs, size))
            size += (inputs + 1) * padded(outputs)
        if size > MAX_WEIGHTS:
            raise RloxError(f"Layers of {list(sizes)} make {size:,} weights. The limit is {MAX_WEIGHTS:,}.")
        self.weights = torch.nn.Parameter(torch.zeros(size))
        self.sizes = tuple(sizes)
        self.tanh = activation == "tanh"
        self.plan = np.array(plan)
        self._tape_width, self._widest = sum(map(padded, sizes)), padded(max(sizes))
        self._largest_matrix = max(padded(inputs) * outputs for inputs, outputs in pairwise(sizes))

    def layers(self, weights: Tensor | None = None) -> list[tuple[Tensor, Tensor]]:
        """Each layer's matrix (outputs, inputs) and bias, as views of `weights`: by default, its own."""
        flat = self.weights.detach() if weights is None else weights
        views = ((mlp_passes.layer_of(flat, *row), row[1]) for row in self.plan.tolist())
        return [(matrix[:, :outputs].T, bias[:outputs]) for (matrix, bias), outputs in views]

    def forward(self, x: Tensor, *, frozen: bool = False) -> Tensor:
        """Map (batch, inputs) to (batch, outputs). With `frozen`, gradients reach `x` but not the weights."""
        weights = self.weights.detach() if frozen else self.weights
        if not weights.is_cpu:
            *hidden, head = self.layers(weights)
            for layer in hidden:
                x = (torch.tanh if self.tanh else torch.relu)(functional.linear(x, *layer))
            return functional.linear(x, *head)
        if torch.is_grad_enabled() and (weights.requires_grad or x.requires_grad):
            return _Fused.apply(x, weights, self)
        return torch.from_numpy(self.infer(x.detach().numpy()))

    def infer(self, x: np.ndarray) -> np.ndarray:
        """`forward` between arrays, which spares acting the cost of tensors."""
        weights = self.weights.detach()
        if not weights.is_cpu:
            x_there = torch.tensor(x, dtype=torch.float32, device=weights.device)
            return self(x_there, frozen=True).cpu().numpy()
        y, tape = self._run(weights.numpy(), x)
        _spare_tapes.append(tape)
        return y

    def _run(self, weights: np.ndarray, x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        if x.shape[1:] != self.sizes[:1]:
            raise RloxError(f"The network takes rows of {self.sizes[0]} numbers, not the shape {x.shape}.")
        tape = _take(_spare_tapes, self._tape_width * len(x))
        y = np.empty((len(x), self.sizes[-1]), np.float32)
        mlp_passes.forward(self.plan, self.tanh, weights, np.ascontiguousarray(x, np.float32), tape, y)
        return y, tape


# Shared by all networks, so that the same memory stays in the CPU's cache.
_spare_tapes: list[np.ndarray] = []
_spare_scratch: list[np.ndarray] = []


def _take(spares: list[np.ndarray], size: int) -> np.ndarray:
    """Memory for `size` floats. Fresh memory costs page faults, and only torch's is aligned for vectors."""
    memory = spares.pop() if spares else None
    return memory if memory is not None and len(memory) >= size else torch.empty(size).numpy()


class _Fused(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, weights: Tensor, network: BatchMLP) -> Tensor:
        ctx.network, ctx.weights = network, weights.detach().numpy()
        y, ctx.tape = network._run(ctx.weights, x.detach().numpy())
        return torch.from_numpy(y)

    @staticmethod
    def backward(ctx: Any, y_gradient: Tensor) -> tuple[Tensor | None, Tensor | None, None]:
        network, tape, batch = ctx.network, ctx.tape, len(y_gradient)
        if tape is None or torch.is_grad_enabled():
            raise RuntimeError("On the CPU, BatchMLP supports neither retain_graph nor create_graph.")
        wants_x, wants_weights, _ = ctx.needs_input_grad
        x_gradient = torch.empty(batch if wants_x else 0, network.sizes[0])
        weight_gradient = torch.empty(len(ctx.weights) if wants_weights else 0)
        scratch = _take(_spare_scratch, 2 * network._widest * padded(batch) + network._largest_matrix)
        mlp_passes.backward(
            network.plan,
            network.tanh,
            ctx.weights,
            tape,
            scratch,
            np.ascontiguousarray(y_gradient.numpy()),
            weight_gradient.numpy(),
            x_gradient.numpy(),
        )
        _spare_scratch.append(scratch)
        _spare_tapes.append(tape)
        ctx.tape = None
        return x_gradient if wants_x else None, weight_gradient if wants_weights else None, None
