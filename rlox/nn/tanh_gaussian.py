"""A Gaussian policy squashed by tanh, and the two estimators of the gradient of its value."""

import math

import numpy as np

from rlox.jit import light_kernel
from rlox.nn.gaussian import MEAN, NOISE, SLOPE, STD, Gaussian, check_sizes, draw_entry


class TanhGaussian(Gaussian):
    """a = tanh(mean + std * noise). The entropy in `score_gradient` is that of the Gaussian before the tanh."""

    def sample(self, heads: np.ndarray, noise: np.ndarray) -> np.ndarray:
        self.log_prob = _sample(heads, noise, self._softplus, self._draw, self._action)
        return self._action

    def reparameterised_gradient(self, input_gradient: np.ndarray, entropy_coef: float) -> np.ndarray:
        """The gradient of Q(s, a) - entropy_coef * log_prob with respect to the heads, the noise held fixed.

        `input_gradient` is the critic's, and so ends with dQ/da.
        """
        _reparameterised_gradient(self._draw, self._action, input_gradient, entropy_coef, self._gradient)
        return self._gradient

    def likelihood_gradient(self, advantage: float, entropy_coef: float) -> np.ndarray:
        """The same in expectation, from Q(s, a) less a baseline. Only the entropy term is reparameterised."""
        score = self.score_gradient(advantage, 0.0).copy()
        return score + self.reparameterised_gradient(np.zeros(len(self._action), np.float32), entropy_coef)

    def mode(self) -> np.ndarray:
        """tanh(mean) of the last draw's distribution."""
        return np.tanh(self._draw[MEAN], dtype=np.float32)


@light_kernel
def _sample(
    heads: np.ndarray, noise: np.ndarray, softplus: int, draw: np.ndarray, action: np.ndarray
) -> float:
    check_sizes(heads, noise, action)
    size = len(action)
    log_prob, product = 0.0, 1.0
    for i in range(size):
        u, log_density = draw_entry(heads, noise, softplus, draw, i)
        # With e = exp(-2|u|): tanh|u| = (1 - e) / (1 + e), and log(1 - tanh^2) = -2|u| - 2 log((1 + e) / 2).
        e = math.exp(-2 * abs(u))
        action[i] = math.copysign((1 - e) / (1 + e), u)
        log_prob += log_density + 2 * abs(u)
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
        out[size + i] = draw[SLOPE, i] * (by_u * draw[STD, i] * draw[NOISE, i] + entropy_coef)
