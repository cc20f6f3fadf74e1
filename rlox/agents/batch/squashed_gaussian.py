"""SAC's policy head: a Gaussian squashed by tanh, with the log-density of each draw."""

import math
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from rlox.jit import kernel

_MIN_LOG_STD, _MAX_LOG_STD = -20.0, 2.0
_CONSTANT = 0.5 * math.log(2 * math.pi) + 2 * math.log(2)


def squashed_gaussian(outputs: Tensor, noise: Tensor) -> tuple[Tensor, Tensor]:
    """a = tanh(mean + std * noise) and the column log pi(a), from rows of [mean, log std].

    log(1 - tanh(u)^2) is taken as 2 (log 2 - u - softplus(-2u)), which stays exact where the tanh saturates.
    """
    if outputs.is_cpu:
        return _Fused.apply(outputs, noise)
    mean, log_std = outputs.chunk(2, 1)
    log_std = log_std.clamp(_MIN_LOG_STD, _MAX_LOG_STD)
    u = mean + log_std.exp() * noise
    log_density = 2 * (u + functional.softplus(-2 * u)) - noise * noise / 2 - log_std - _CONSTANT
    return u.tanh(), log_density.sum(1, keepdim=True)


@kernel
def draw(outputs: np.ndarray, noise: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """`squashed_gaussian` between arrays. Also returns std * noise."""
    batch, size = noise.shape
    action, offset, log_prob = np.empty_like(noise), np.empty_like(noise), np.empty((batch, 1), np.float32)
    for row in range(batch):
        total = -size * _CONSTANT
        for i in range(size):
            log_std = min(max(outputs[row, size + i], np.float32(_MIN_LOG_STD)), np.float32(_MAX_LOG_STD))
            offset[row, i] = np.exp(log_std) * noise[row, i]
            u = outputs[row, i] + offset[row, i]
            decay = np.exp(np.float32(-2) * abs(u))
            action[row, i] = math.copysign((1 - decay) / (1 + decay), u)
            total += 2 * (abs(u) + np.log(np.float32(1) + decay)) - noise[row, i] ** 2 / 2 - log_std
        log_prob[row, 0] = total
    return action, log_prob, offset


@kernel
def _pull_back(
    outputs: np.ndarray,
    action: np.ndarray,
    offset: np.ndarray,
    by_action: np.ndarray,
    by_log_prob: np.ndarray,
) -> np.ndarray:
    batch, size = action.shape
    gradient = np.empty_like(outputs)
    for row in range(batch):
        for i in range(size):
            by_u = by_action[row, i] * (1 - action[row, i] ** 2) + by_log_prob[row, 0] * 2 * action[row, i]
            unclamped = _MIN_LOG_STD <= outputs[row, size + i] <= _MAX_LOG_STD
            gradient[row, i] = by_u
            gradient[row, size + i] = by_u * offset[row, i] - by_log_prob[row, 0] if unclamped else 0.0
    return gradient


class _Fused(torch.autograd.Function):
    """One autograd node in place of twenty, each of which costs more to dispatch than to compute."""

    @staticmethod
    def forward(ctx: Any, outputs: Tensor, noise: Tensor) -> tuple[Tensor, Tensor]:
        inputs = outputs.detach().numpy()
        action, log_prob, offset = draw(inputs, noise.numpy())
        ctx.arrays = inputs, action, offset
        return torch.from_numpy(action), torch.from_numpy(log_prob)

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor, None]:
        arrays = (np.ascontiguousarray(gradient.numpy()) for gradient in gradients)
        return torch.from_numpy(_pull_back(*ctx.arrays, *arrays)), None
