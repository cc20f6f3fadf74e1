"""Adam and RMSprop with gradient clipping, as one Numba pass per parameter on the CPU.

Each rule is written once, per weight: the CPU's kernel gives it numbers, and another device tensors.
"""

import math
from collections.abc import Callable, Iterable, Sequence
from typing import Any, ClassVar

import numpy as np
import torch
from torch import Tensor

from rlox.errors import DivergedError
from rlox.jit import inlined, kernel

_HALF = np.float32(0.5)


@inlined
def _adam(gradient: Any, mean: Any, square: Any, constants: Any) -> tuple[Any, Any, Any]:
    step_size, eps, mean_rate, square_rate = constants
    mean = mean + (gradient - mean) * mean_rate
    square = square + (gradient * gradient - square) * square_rate
    return mean / (square**_HALF + eps) * step_size, mean, square


@inlined
def _rmsprop(gradient: Any, mean: Any, square: Any, constants: Any) -> tuple[Any, Any, Any]:
    step_size, eps_inside, eps_outside, square_rate = constants
    square = square + (gradient * gradient - square) * square_rate
    return gradient / ((square + eps_inside) ** _HALF + eps_outside) * step_size, mean, square


def _make_kernel(rule: Callable[..., Any], keeps_mean: bool) -> Any:
    def descend(weights: np.ndarray, gradient: np.ndarray, moments: np.ndarray, gain: float, c: Any) -> None:
        means, squares, gain32 = moments[0], moments[-1], np.float32(gain)
        constants = np.float32(c[0]), np.float32(c[1]), np.float32(c[2]), np.float32(c[3])
        for i in range(len(weights)):
            step, mean, squares[i] = rule(gradient[i] * gain32, means[i], squares[i], constants)
            weights[i] -= step
            if keeps_mean:
                means[i] = mean

    return kernel(descend)


class Optimizer:
    """Minimises losses over `parameters`, which must already be on their device.

    A gradient is first scaled down to `max_grad_norm`, as `torch.nn.utils.clip_grad_norm_` does it.
    """

    rule: ClassVar[Any]
    fused_rule: ClassVar[Any]
    moment_count: ClassVar[int]

    def __init__(self, parameters: Iterable[Tensor], lr: float, max_grad_norm: float | None = None) -> None:
        self.targets = list(parameters)
        self.lr = lr
        self.max_grad_norm = max_grad_norm
        self.steps = 0
        self.moments = [weights.new_zeros(self.moment_count, weights.numel()) for weights in self.targets]

    def minimise(self, loss: Tensor) -> None:
        self.step(torch.autograd.grad(loss, self.targets))

    def step(self, gradients: Sequence[Tensor]) -> None:
        gradients = [gradient.contiguous().view(-1) for gradient in gradients]
        gain = 1.0
        if self.max_grad_norm is not None:
            norm = math.sqrt(sum(gradient.dot(gradient).item() for gradient in gradients))
            if not math.isfinite(norm):
                raise DivergedError("the learner's gradient is not finite")
            gain = min(1.0, self.max_grad_norm / (norm + 1e-6))
        self.steps += 1
        constants = self._constants()
        for target, gradient, moments in zip(self.targets, gradients, self.moments, strict=True):
            weights = target.detach().view(-1)
            if weights.is_cpu:
                self.fused_rule(weights.numpy(), gradient.numpy(), moments.numpy(), gain, constants)
            else:
                step, moments[0], moments[-1] = self.rule(gradient * gain, moments[0], moments[-1], constants)
                weights -= step

    def _constants(self) -> tuple[float, float, float, float]:
        raise NotImplementedError

    def get_state(self) -> dict[str, Any]:
        return {"steps": self.steps, "moments": [moments.to("cpu", copy=True) for moments in self.moments]}

    def set_state(self, state: dict[str, Any]) -> None:
        self.steps = state["steps"]
        for moments, saved in zip(self.moments, state["moments"], strict=True):
            moments.copy_(saved)


class Adam(Optimizer):
    """Kingma and Ba (2015), with betas of 0.9 and 0.999."""

    rule = staticmethod(_adam)
    fused_rule = staticmethod(_make_kernel(_adam, keeps_mean=True))
    moment_count = 2

    def __init__(
        self, parameters: Iterable[Tensor], lr: float, max_grad_norm: float | None = None, eps: float = 1e-8
    ) -> None:
        super().__init__(parameters, lr, max_grad_norm)
        self.eps = eps

    def _constants(self) -> tuple[float, float, float, float]:
        correction = math.sqrt(1 - 0.999**self.steps)
        return self.lr * correction / (1 - 0.9**self.steps), self.eps * correction, 1 - 0.9, 1 - 0.999


class RMSprop(Optimizer):
    """RMSprop with a decay of 0.99 and an eps of 1e-5.

    `tf_like` is TensorFlow's form, which A2C was tuned with on Atari: eps goes inside the root, and the
    average starts at 1, so that the first steps are small.
    """

    rule = staticmethod(_rmsprop)
    fused_rule = staticmethod(_make_kernel(_rmsprop, keeps_mean=False))
    moment_count = 1

    def __init__(self, parameters: Iterable[Tensor], lr: float, max_grad_norm: float, tf_like: bool) -> None:
        super().__init__(parameters, lr, max_grad_norm)
        self.eps_inside, self.eps_outside = (1e-5, 0.0) if tf_like else (0.0, 1e-5)
        for moments in self.moments:
            moments.fill_(float(tf_like))

    def _constants(self) -> tuple[float, float, float, float]:
        return self.lr, self.eps_inside, self.eps_outside, 1 - 0.99
