"""AVG's policy: a Gaussian whose heads give the mean and the log variance, squashed by tanh."""

import math

import numpy as np

from rlox.jit import light_kernel

MIN_LOG_VARIANCE, MAX_LOG_VARIANCE = -20.0, 2.0
_HALF_LOG_2PI = 0.5 * math.log(2 * math.pi)
_NOISE, _STD, _UNCLAMPED = range(3)


class TanhGaussian:
    """One draw from the policy, kept for its gradient. `heads` is the actor's output: means, then spreads.

    The arrays that it returns are overwritten by the next draw.
    """

    def __init__(self, size: int) -> None:
        self.log_prob = 0.0
        self._action = np.zeros(size, np.float32)
        self._draw = np.zeros((3, size))
        self._gradient = np.zeros(2 * size, np.float32)

    def sample(self, heads: np.ndarray, noise: np.ndarray) -> np.ndarray:
        """a = tanh(mean + std * noise). Sets `log_prob`."""
        self.log_prob = _sample(heads, noise, self._draw, self._action)
        return self._action

    def reparameterised_gradient(self, input_gradient: np.ndarray, entropy_coef: float) -> np.ndarray:
        """The gradient of Q(s, a) - entropy_coef * log_prob with respect to the heads, the noise held fixed.

        `input_gradient` is the critic's, and so ends with dQ/da.
        """
        _reparameterised_gradient(self._draw, self._action, input_gradient, entropy_coef, self._gradient)
        return self._gradient

    @staticmethod
    def gaussian(heads: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The mean and standard deviation before the tanh."""
        mean, log_variance = heads.astype(np.float64).reshape(2, -1)
        return mean, np.exp(log_variance.clip(MIN_LOG_VARIANCE, MAX_LOG_VARIANCE) / 2)

    @classmethod
    def choose(cls, heads: np.ndarray, rng: np.random.Generator | None) -> np.ndarray:
        """An action that leaves no record: a sample, or tanh(mean) if `rng` is None."""
        size = len(heads) // 2
        return cls(size).sample(
            heads, np.zeros(size, np.float32) if rng is None else rng.standard_normal(size, np.float32)
        )


@light_kernel
def _sample(heads: np.ndarray, noise: np.ndarray, draw: np.ndarray, action: np.ndarray) -> float:
    size = len(action)
    log_prob, product = 0.0, 1.0
    for i in range(size):
        log_variance = np.float64(heads[size + i])
        draw[_UNCLAMPED, i] = MIN_LOG_VARIANCE <= log_variance <= MAX_LOG_VARIANCE
        log_variance = np.minimum(np.maximum(log_variance, MIN_LOG_VARIANCE), MAX_LOG_VARIANCE)
        std = math.exp(log_variance / 2)
        draw[_NOISE, i], draw[_STD, i] = noise[i], std
        u = heads[i] + std * noise[i]
        # With e = exp(-2|u|): tanh|u| = (1 - e) / (1 + e), and log(1 - tanh^2) = -2|u| - 2 log((1 + e) / 2).
        e = math.exp(-2 * abs(u))
        action[i] = math.copysign((1 - e) / (1 + e), u)
        log_prob += 2 * abs(u) - 0.5 * noise[i] ** 2 - log_variance / 2 - _HALF_LOG_2PI
        product *= (1 + e) / 2
        if product < 1e-100 or i == size - 1:
            log_prob, product = log_prob + 2 * math.log(product), 1.0
    return log_prob


@light_kernel
def _reparameterised_gradient(
    draw: np.ndarray, action: np.ndarray, input_gradient: np.ndarray, entropy_coef: float, out: np.ndarray
) -> None:
    size = len(action)
    for i in range(size):
        a = action[i]
        by_u = input_gradient[i - size] * (1 - a * a) - 2 * entropy_coef * a
        out[i] = by_u
        out[size + i] = draw[_UNCLAMPED, i] * (by_u * draw[_STD, i] * draw[_NOISE, i] + entropy_coef) / 2
