"""Stream-X's scaling of rewards (Elsayed, Vasan and Mahmood, arXiv 2410.14606)."""

import math

import numpy as np

from rlox.jit import light_kernel
from rlox.stats.statistics import Statistics, welford

_COUNT, _MEAN, _VARIANCE, _TRACE = range(4)


class RewardScale(Statistics):
    """sqrt(variance + 1e-8) of the trace R <- gamma * R + reward, which is cleared after each episode.

    The variance is that of a sample, and 1 before the second.
    """

    def __init__(self) -> None:
        super().__init__(np.zeros(_TRACE + 1))

    def push(self, reward: float, gamma: float, ended: bool) -> float:
        """Count one step in, and return the divisor for its reward."""
        return _push(self.state, reward, gamma, 1 if ended else 0, self.max_count)

    def clear_trace(self) -> None:
        if not self.frozen:
            self.state[_TRACE] = 0


@light_kernel
def _push(state: np.ndarray, reward: float, gamma: float, ended: int, max_count: float) -> float:
    if max_count:
        trace = gamma * state[_TRACE] + reward
        state[_COUNT] = min(state[_COUNT] + 1, max_count)
        state[_MEAN], state[_VARIANCE] = welford(state[_MEAN], state[_VARIANCE], trace, 1 / state[_COUNT])
        state[_TRACE] = 0 if ended else trace
    count = state[_COUNT]
    return math.sqrt((state[_VARIANCE] * count / (count - 1) if count >= 2 else 1) + 1e-8)
