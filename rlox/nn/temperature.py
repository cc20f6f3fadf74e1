"""SAC's learned entropy weight."""

import math

import numpy as np

from rlox.nn.rules import ADAM_BETA2, EPS
from rlox.part import Part

_BETA1 = 0.5


class Temperature(Part):
    """`value`, whose logarithm Adam moves. Its state holds Adam's too."""

    def __init__(self, value: float) -> None:
        self.set_state([math.log(value), 0.0, 0.0, 0])

    def learn(self, excess_entropy: float, lr: float) -> None:
        """Descend value * excess_entropy."""
        if self.frozen:
            return
        log_value, mean, square, age = self._state
        gradient, age = self.value * excess_entropy, age + 1
        mean += (1 - _BETA1) * (gradient - mean)
        square += (1 - ADAM_BETA2) * (gradient * gradient - square)
        log_value -= lr * mean / (1 - _BETA1**age) / (math.sqrt(square / (1 - ADAM_BETA2**age)) + EPS)
        self.set_state([log_value, mean, square, age])

    def get_state(self) -> list[float]:
        return list(self._state)

    def set_state(self, state: list[float]) -> None:
        self._state = list(state)
        # math.exp would raise on overflow, where the loop looks for an infinity.
        self.value = float(np.exp(state[0]))
