"""Standardising observations by their running mean and variance."""

from typing import Any

import numpy as np

from rlox.jit import inlined, light_kernel
from rlox.stats.statistics import Statistics, welford


class ObservationNorm(Statistics):
    """(x - mean) / sqrt(variance + 1e-8), unclipped.

    By default the numbers of Gymnasium's `NormalizeObservation`: a population variance, from a prior of
    count 1e-4, mean 0 and variance 1. With `sample_variance` there is no prior, and the variance is 1 until
    the second sample.
    """

    def __init__(self, size: int, *, sample_variance: bool = False) -> None:
        super().__init__(np.concatenate([[0 if sample_variance else 1e-4], np.zeros(size), np.ones(size)]))
        self.size = size
        self._correction = int(sample_variance)

    @property
    def mean(self) -> np.ndarray:
        return self.state[1 : 1 + self.size].copy()

    @property
    def spread(self) -> np.ndarray:
        """The divisor in use."""
        return _spread(self.state[1 + self.size :], self.count, self._correction)

    def push(self, raw_obs: np.ndarray) -> np.ndarray:
        """Count `raw_obs` in, and then standardise it."""
        obs = np.empty(self.size, np.float32)
        _standardise(self.state, raw_obs, obs, self.max_count, self._correction)
        return obs

    def normalise(self, raw_obs: np.ndarray) -> np.ndarray:
        obs = np.empty(self.size, np.float32)
        _standardise(self.state, raw_obs, obs, 0.0, self._correction)
        return obs


class NoNorm:
    """Observations as they come, in float32."""

    def push(self, raw_obs: np.ndarray) -> np.ndarray:
        return raw_obs.astype(np.float32)

    normalise = push


@inlined
def _spread(variance: Any, count: float, correction: int) -> Any:
    if correction:
        variance = variance * count / (count - 1) if count >= 2 else 0 * variance + 1
    return np.sqrt(variance + 1e-8)


@light_kernel
def _standardise(
    state: np.ndarray, raw: np.ndarray, out: np.ndarray, max_count: float, correction: int
) -> None:
    size = len(out)
    if len(raw) != size:
        raise ValueError("The observation's size is not that of the observation space.")
    mean, variance = state[1 : 1 + size], state[1 + size :]
    if max_count:
        state[0] = min(state[0] + 1, max_count)
        weight = 1 / state[0]
        for i in range(size):
            mean[i], variance[i] = welford(mean[i], variance[i], raw[i], weight)
    count = state[0]
    for i in range(size):
        out[i] = (raw[i] - mean[i]) / _spread(variance[i], count, correction)
