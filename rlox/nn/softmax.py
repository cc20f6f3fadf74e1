"""A softmax policy over discrete actions."""

import math

import numpy as np

from rlox.jit import light_kernel
from rlox.nn.policy import Policy


class Softmax(Policy):
    """The heads are logits. Only the first entry of a row of noise is used."""

    def __init__(self, size: int) -> None:
        self._action = 0
        self._log_probs = np.zeros(size)
        self._gradient = np.zeros(size, np.float32)

    def sample(self, heads: np.ndarray, noise: np.ndarray) -> int:
        self._action, self.log_prob = _sample(heads, noise, self._log_probs)
        return self._action

    def score_gradient(self, weight: float, entropy_coef: float) -> np.ndarray:
        _score_gradient(self._log_probs, self._action, weight, entropy_coef, self._gradient)
        return self._gradient

    def choose(self, heads: np.ndarray, rng: np.random.Generator | None) -> int:
        if rng is None:
            return int(heads.argmax())
        return _sample(heads, rng.standard_normal(1, np.float32), np.zeros_like(self._log_probs))[0]

    def distribution(self, heads: np.ndarray) -> tuple[np.ndarray, ...]:
        log_probs = np.zeros_like(self._log_probs)
        _sample(heads, np.zeros(1, np.float32), log_probs)
        return (np.exp(log_probs),)


@light_kernel
def _sample(logits: np.ndarray, noise: np.ndarray, log_probs: np.ndarray) -> tuple[int, float]:
    size = len(log_probs)
    if len(logits) != size:
        raise ValueError("A softmax policy needs a logit for each action.")
    mode = 0
    for i in range(size):
        if logits[i] > logits[mode]:
            mode = i
    largest, total = np.float64(logits[mode]), 0.0
    for i in range(size):
        total += math.exp(logits[i] - largest)
    log_total = math.log(total)
    for i in range(size):
        log_probs[i] = logits[i] - largest - log_total
    # The normal distribution function makes the draw uniform.
    left = 0.5 * math.erfc(-noise[0] / math.sqrt(2))
    for action in range(size):
        left -= math.exp(log_probs[action])
        if left < 0:
            return action, log_probs[action]
    # Rounding left a sliver over, which must not go to an action of probability 0.
    return mode, log_probs[mode]


@light_kernel
def _score_gradient(
    log_probs: np.ndarray, action: int, weight: float, entropy_coef: float, out: np.ndarray
) -> None:
    entropy = 0.0
    for log_prob in log_probs:
        entropy -= math.exp(log_prob) * log_prob
    for i, log_prob in enumerate(log_probs):
        prob = math.exp(log_prob)
        out[i] = weight * ((i == action) - prob) - entropy_coef * prob * (log_prob + entropy)
