"""What agents ask of a distribution over actions."""

from typing import Any

import numpy as np


class Policy:
    """One draw from the distribution that a network's output, `heads`, describes, kept for its gradient.

    The arrays that `sample` and the gradients return are overwritten by the next call.
    """

    log_prob = 0.0

    def sample(self, heads: np.ndarray, noise: np.ndarray) -> Any:
        """The action that a row of standard normal `noise` picks. Sets `log_prob`."""
        raise NotImplementedError

    def score_gradient(self, weight: float, entropy_coef: float) -> np.ndarray:
        """The gradient of weight * log_prob + entropy_coef * entropy by the heads, the action held fixed."""
        raise NotImplementedError

    def choose(self, heads: np.ndarray, rng: np.random.Generator | None) -> Any:
        """An action that leaves no record: a sample, or the mode if `rng` is None."""
        raise NotImplementedError

    def distribution(self, heads: np.ndarray) -> tuple[np.ndarray, ...]:
        """`(mean, std)` of the Gaussian before any squashing, or `(probabilities,)`."""
        raise NotImplementedError
