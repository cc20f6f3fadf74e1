"""What all running statistics share: one update, and control over how much the past weighs."""

import math

import numpy as np

from rlox.jit import inlined
from rlox.part import Part


class Statistics(Part):
    """Sample statistics in one float64 array, `state`, whose first entry is their count.

    They survive episodes and shifts. float32 would stop moving after a few million samples.
    """

    def __init__(self, state: np.ndarray) -> None:
        self.state = state
        self.set_half_life(None)

    @property
    def count(self) -> float:
        return float(self.state[0])

    def recount(self, count: float) -> None:
        """Keep the values, but let them weigh no more than `count` samples."""
        self.state[0] = min(self.count, count)

    def set_half_life(self, steps: float | None) -> None:
        """Halve the weight of each sample every `steps`, by capping the count. None lifts the cap."""
        self.half_life = steps
        self._cap = math.inf if steps is None else -1 / math.expm1(-math.log(2) / steps)
        self.freeze(self.frozen)

    def freeze(self, frozen: bool) -> None:
        super().freeze(frozen)
        # What a kernel needs to know, as one float: Numba is slow to dispatch on a bool. 0 means frozen.
        self.max_count = 0.0 if frozen else self._cap

    def get_state(self) -> np.ndarray:
        return self.state.copy()

    def set_state(self, state: np.ndarray) -> None:
        self.state[:] = state


@inlined
def welford(mean: float, variance: float, sample: float, weight: float) -> tuple[float, float]:
    """The mean and population variance after a sample that takes the share `weight`: 1/count."""
    difference = sample - mean
    return mean + weight * difference, (1 - weight) * (variance + weight * difference * difference)
