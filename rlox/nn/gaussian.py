"""A Gaussian policy with independent entries."""

import math

import numpy as np

from rlox.jit import inlined, light_kernel
from rlox.nn.policy import Policy

MIN_LOG_VARIANCE, MAX_LOG_VARIANCE = -20.0, 2.0
_HALF_LOG_2PI = 0.5 * math.log(2 * math.pi)
# The rows of a draw. SLOPE is the derivative of log std by its head.
NOISE, MEAN, STD, SLOPE = range(4)


class Gaussian(Policy):
    """a = mean + std * noise. The heads are the means and then the spreads.

    A spread is the log of the variance, clamped to [-20, 2]. With `softplus`, std = softplus(spread).
    """

    def __init__(self, size: int, *, softplus: bool = False) -> None:
        # Numba is slow to dispatch on a bool.
        self._softplus = int(softplus)
        self._action = np.zeros(size, np.float32)
        self._draw = np.zeros((SLOPE + 1, size))
        self._gradient = np.zeros(2 * size, np.float32)

    def sample(self, heads: np.ndarray, noise: np.ndarray) -> np.ndarray:
        self.log_prob = _sample(heads, noise, self._softplus, self._draw, self._action)
        return self._action

    def score_gradient(self, weight: float, entropy_coef: float) -> np.ndarray:
        _score_gradient(self._draw, weight, entropy_coef, self._gradient)
        return self._gradient

    def choose(self, heads: np.ndarray, rng: np.random.Generator | None) -> np.ndarray:
        size = len(self._action)
        noise = np.zeros(size, np.float32) if rng is None else rng.standard_normal(size, np.float32)
        return type(self)(size, softplus=bool(self._softplus)).sample(heads, noise)

    def distribution(self, heads: np.ndarray) -> tuple[np.ndarray, ...]:
        size = len(self._action)
        draw = np.zeros_like(self._draw)
        _sample(heads, np.zeros(size, np.float32), self._softplus, draw, np.zeros(size, np.float32))
        return draw[MEAN], draw[STD]


@inlined
def draw_entry(
    heads: np.ndarray, noise: np.ndarray, softplus: int, draw: np.ndarray, i: int
) -> tuple[float, float]:
    """Fill column `i` of `draw`. Returns that entry of the sample, and its log density."""
    spread = np.float64(heads[len(noise) + i])
    if softplus:
        small = math.exp(-abs(spread))
        std = np.maximum(spread, 0.0) + math.log1p(small)
        log_std, slope = math.log(std), (1.0 if spread > 0 else small) / ((1 + small) * std)
    else:
        log_std = np.minimum(np.maximum(spread, MIN_LOG_VARIANCE), MAX_LOG_VARIANCE) / 2
        std, slope = math.exp(log_std), 0.5 if MIN_LOG_VARIANCE <= spread <= MAX_LOG_VARIANCE else 0.0
    draw[NOISE, i], draw[MEAN, i], draw[STD, i], draw[SLOPE, i] = noise[i], heads[i], std, slope
    return heads[i] + std * noise[i], -0.5 * noise[i] ** 2 - log_std - _HALF_LOG_2PI


@light_kernel
def _sample(
    heads: np.ndarray, noise: np.ndarray, softplus: int, draw: np.ndarray, action: np.ndarray
) -> float:
    check_sizes(heads, noise, action)
    log_prob = 0.0
    for i in range(len(action)):
        action[i], log_density = draw_entry(heads, noise, softplus, draw, i)
        log_prob += log_density
    return log_prob


@inlined
def check_sizes(heads: np.ndarray, noise: np.ndarray, action: np.ndarray) -> None:
    if len(heads) != 2 * len(action) or len(noise) != len(action):
        raise ValueError("A Gaussian policy needs a mean, a spread and a draw for each entry of the action.")


@light_kernel
def _score_gradient(draw: np.ndarray, weight: float, entropy_coef: float, out: np.ndarray) -> None:
    size = draw.shape[1]
    for i in range(size):
        noise = draw[NOISE, i]
        out[i] = weight * noise / draw[STD, i]
        out[size + i] = draw[SLOPE, i] * (weight * (noise * noise - 1) + entropy_coef)
