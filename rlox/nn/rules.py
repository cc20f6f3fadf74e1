"""Update rules, each written once, per weight, for both engines.

A rule ascends along `error * g`, where g is the gradient of the network's output. It may keep two values per
weight, a `trace` (a first moment or an eligibility trace) and a `scale` (a second moment or a maximum), and a
few `scalars` for the network. The per-weight functions get SIMD lanes from the fused engine and tensors from
the autograd engine.
"""

import math
from typing import Any, ClassVar

import numpy as np

from rlox.jit import inlined
from rlox.nn.lanes import maximum, over_root

EPS = 1e-8
ADAM_BETA2 = 0.999
ERROR_DECAY = 0.9998
# The scalars of `Intentional`.
_SQUARED_ERRORS, _ERROR_SIZES, _ERROR_WEIGHT, _GRADIENTS, _GRADIENT_WEIGHT = range(5)


class Rule:
    """The stages of a step, as static functions. `settings` is an array in the order of `setting_names`."""

    setting_names: ClassVar[tuple[str, ...]]
    keeps_trace: ClassVar[bool] = True
    keeps_scale: ClassVar[bool] = True
    # With sums, weights move in a second pass, by the factor that `conclude` returns.
    needs_sums: ClassVar[bool] = False
    initial_scalars: ClassVar[tuple[float, ...]] = ()
    # The power of the gradient that `scale` follows.
    scale_power: ClassVar[int] = 2

    @staticmethod
    def prepare(settings: np.ndarray, age: float, error: float) -> tuple[float, float, Any]:
        """For a layer on its `age`-th step: a gain on g, the step size, and the constants `c` below."""
        raise NotImplementedError

    @staticmethod
    def accumulate(g: Any, trace: Any, scale: Any, c: Any) -> tuple[Any, Any]:
        raise NotImplementedError

    @staticmethod
    def direction(trace: Any, scale: Any, c: Any) -> Any:
        raise NotImplementedError

    @staticmethod
    def summands(g: Any, trace: Any, scale: Any, c: Any) -> tuple[Any, Any]:
        raise NotImplementedError

    @staticmethod
    def conclude(settings: np.ndarray, scalars: np.ndarray, error: float, sums: tuple[float, float]) -> float:
        raise NotImplementedError


class Adam(Rule):
    """Kingma and Ba (2015), as `torch.optim.Adam` computes it."""

    setting_names = ("lr", "beta1")

    @staticmethod
    @inlined
    def prepare(settings: np.ndarray, age: float, error: float) -> tuple[float, float, Any]:
        lr, beta1 = settings[0], settings[1]
        # The gain carries the second moment's (1 - beta2), which saves a product per weight.
        gain = math.sqrt(1 - ADAM_BETA2)
        correction = math.sqrt(1 - ADAM_BETA2**age)
        return gain * error, lr * correction / (1 - beta1**age), (EPS * correction, beta1, (1 - beta1) / gain)

    @staticmethod
    @inlined
    def accumulate(g: Any, trace: Any, scale: Any, c: Any) -> tuple[Any, Any]:
        _, beta1, share = c
        return beta1 * trace + share * g, ADAM_BETA2 * scale + g * g

    @staticmethod
    @inlined
    def direction(trace: Any, scale: Any, c: Any) -> Any:
        return over_root(trace, scale, c[0])


_prepare_adam = Adam.prepare


class AdamWithoutMomentum(Adam):
    """Adam at beta1 = 0, where the first moment is the gradient and need not be stored."""

    keeps_trace = False

    @staticmethod
    @inlined
    def prepare(settings: np.ndarray, age: float, error: float) -> tuple[float, float, Any]:
        gain, step_size, c = _prepare_adam(settings, age, error)
        return gain, step_size * c[2], c

    @staticmethod
    @inlined
    def accumulate(g: Any, trace: Any, scale: Any, c: Any) -> tuple[Any, Any]:
        return g, ADAM_BETA2 * scale + g * g


class TraceMax(Rule):
    """Stream-X's 2026 optimiser: an eligibility trace, over the largest recent size of each weight's step."""

    setting_names = ("lr", "trace_decay")
    scale_power = 1

    @staticmethod
    @inlined
    def prepare(settings: np.ndarray, age: float, error: float) -> tuple[float, float, Any]:
        return 1.0, settings[0] * error, (settings[1], error)

    @staticmethod
    @inlined
    def accumulate(g: Any, trace: Any, scale: Any, c: Any) -> tuple[Any, Any]:
        trace_decay, error = c
        trace = trace_decay * trace + g
        return trace, maximum(0.99995 * scale, abs(error * trace))

    @staticmethod
    @inlined
    def direction(trace: Any, scale: Any, c: Any) -> Any:
        return trace / (scale + EPS)


class TraceMaxWithoutTrace(TraceMax):
    """`TraceMax` at trace_decay = 0, where the trace is the gradient and need not be stored."""

    keeps_trace = False


class ObGD(Rule):
    """Overshooting-bounded gradient descent (Elsayed, Vasan and Mahmood, arXiv 2410.14606)."""

    setting_names = ("lr", "trace_decay", "kappa")
    keeps_scale = False
    needs_sums = True

    @staticmethod
    @inlined
    def prepare(settings: np.ndarray, age: float, error: float) -> tuple[float, float, Any]:
        return 1.0, error, (settings[1],)

    @staticmethod
    @inlined
    def accumulate(g: Any, trace: Any, scale: Any, c: Any) -> tuple[Any, Any]:
        return c[0] * trace + g, scale

    @staticmethod
    @inlined
    def summands(g: Any, trace: Any, scale: Any, c: Any) -> tuple[Any, Any]:
        return abs(trace), scale

    @staticmethod
    @inlined
    def conclude(settings: np.ndarray, scalars: np.ndarray, error: float, sums: tuple[float, float]) -> float:
        lr, kappa = settings[0], settings[2]
        return lr / max(1.0, lr * kappa * max(abs(error), 1.0) * sums[0])

    @staticmethod
    @inlined
    def direction(trace: Any, scale: Any, c: Any) -> Any:
        return trace


class Intentional(Rule):
    """Intentional updates (arXiv 2604.19033): the step that should change the output by eta times the error.

    The scalars are decayed sums. One over the matching sum of weights is an average with Adam's correction.
    """

    setting_names = ("eta", "trace_decay", "normalise_error")
    needs_sums = True
    # The average of the squared error starts at 1.
    initial_scalars = (1 / (1 - ERROR_DECAY),)

    @staticmethod
    @inlined
    def prepare(settings: np.ndarray, age: float, error: float) -> tuple[float, float, Any]:
        correction = math.sqrt(1 - ADAM_BETA2**age)
        return 1.0, correction, (settings[1], EPS * correction, correction)

    @staticmethod
    @inlined
    def accumulate(g: Any, trace: Any, scale: Any, c: Any) -> tuple[Any, Any]:
        return c[0] * trace + g, ADAM_BETA2 * scale + (1 - ADAM_BETA2) * g * g

    @staticmethod
    @inlined
    def summands(g: Any, trace: Any, scale: Any, c: Any) -> tuple[Any, Any]:
        rho = over_root(c[2], scale, c[1])
        return rho * g * g, rho * trace * trace

    @staticmethod
    @inlined
    def conclude(settings: np.ndarray, scalars: np.ndarray, error: float, sums: tuple[float, float]) -> float:
        eta, trace_decay, normalise_error = settings[0], settings[1], settings[2]
        scalars[_SQUARED_ERRORS] = ERROR_DECAY * scalars[_SQUARED_ERRORS] + error * error
        scalars[_ERROR_WEIGHT] = ERROR_DECAY * scalars[_ERROR_WEIGHT] + 1
        limit = 20 * math.sqrt(scalars[_SQUARED_ERRORS] / scalars[_ERROR_WEIGHT])
        error = min(max(error, -limit), limit)
        scalars[_ERROR_SIZES] = ERROR_DECAY * scalars[_ERROR_SIZES] + abs(error)
        if normalise_error and error != 0:
            error *= scalars[_ERROR_WEIGHT] / scalars[_ERROR_SIZES]
        scalars[_GRADIENTS] = trace_decay * scalars[_GRADIENTS] + sums[0]
        scalars[_GRADIENT_WEIGHT] = trace_decay * scalars[_GRADIENT_WEIGHT] + 1
        return eta * error / max(math.sqrt(scalars[_GRADIENTS] / scalars[_GRADIENT_WEIGHT] * sums[1]), EPS)

    @staticmethod
    @inlined
    def direction(trace: Any, scale: Any, c: Any) -> Any:
        return over_root(trace, scale, c[1])


class NoLearning(Rule):
    """For a target network, which only follows another."""

    setting_names = ()
    keeps_trace = False
    keeps_scale = False
