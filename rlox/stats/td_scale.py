"""Return-based scaling of TD errors (Schaul et al., arXiv 2105.05347)."""

import math

import numpy as np

from rlox.jit import light_kernel
from rlox.stats.statistics import Statistics, welford

_COUNT, _REWARD_MEAN, _REWARD_VAR, _DISCOUNT_MEAN, _DISCOUNT_VAR, _RETURN, _RETURNS, _RETURN_SQUARE = range(8)


class TDScale(Statistics):
    """sigma^2 = max(Var[reward] + Var[discount] * E[G^2], 1e-4).

    G sums the pushed rewards, as G <- return_decay * G + reward. Only a termination closes it: a time limit
    leaves it running. Until one has closed, a sigma^2 of 0.01 or less counts as 1.
    """

    def __init__(self) -> None:
        super().__init__(np.zeros(_RETURN_SQUARE + 1))

    def push(self, reward: float, discount: float, terminated: bool, return_decay: float = 1.0) -> float:
        """Count one step in, and return sigma."""
        return _push(self.state, reward, discount, 1 if terminated else 0, return_decay, self.max_count)

    def recount(self, count: float) -> None:
        if count < self.count:
            self.state[_RETURNS] *= count / self.count
        super().recount(count)


class NoScale:
    def push(self, reward: float, discount: float, terminated: bool, return_decay: float = 1.0) -> float:
        return 1.0


@light_kernel
def _push(
    state: np.ndarray,
    reward: float,
    discount: float,
    terminated: int,
    return_decay: float,
    max_count: float,
) -> float:
    if max_count:
        count = min(state[_COUNT] + 1, max_count)
        if count < state[_COUNT] + 1 and state[_RETURNS] > 1e-100:
            # Closed returns fade at the rate of the steps that they came from.
            state[_RETURNS] *= count / (state[_COUNT] + 1)
        state[_COUNT] = count
        for mean, sample in ((_REWARD_MEAN, reward), (_DISCOUNT_MEAN, discount)):
            state[mean], state[mean + 1] = welford(state[mean], state[mean + 1], sample, 1 / count)
        state[_RETURN] = return_decay * state[_RETURN] + reward
        if terminated:
            state[_RETURNS] += 1
            state[_RETURN_SQUARE] += (state[_RETURN] ** 2 - state[_RETURN_SQUARE]) / state[_RETURNS]
            state[_RETURN] = 0
    square = state[_REWARD_VAR] + state[_DISCOUNT_VAR] * state[_RETURN_SQUARE]
    if state[_RETURNS] == 0 and square <= 0.01:
        return 1.0
    return math.sqrt(max(square, 1e-4))
