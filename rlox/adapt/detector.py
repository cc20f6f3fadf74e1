"""Telling a change of the world from the agent's own learning."""

from typing import Any

import numpy as np
from gymnasium.spaces import Box, Discrete

from rlox.adapt.detector_settings import DetectorSettings
from rlox.state import Stateful

_WARM_UP_STEPS = 2000


class Detector(Stateful):
    """A CUSUM on the log error of an online linear model of the next observation and the reward."""

    def __init__(
        self, obs_size: int, action_space: Box | Discrete, seed: int, settings: DetectorSettings
    ) -> None:
        self._settings = settings
        # What the last alarm was about, for `events.csv`.
        self.detail = ""
        self._weights = np.zeros((obs_size + 1, obs_size + int(np.prod(action_space.shape or 1)) + 1))
        self._age, self._usual, self._evidence = 0, 0.0, 0.0

    def watch(self, obs: np.ndarray, action: Any, reward: float, next_obs: np.ndarray) -> bool:
        """Learn from one step as the agent met it, in raw units, and return whether to raise an alarm."""
        inputs = np.concatenate([obs, np.ravel(action), [1]])
        errors = np.append(next_obs - obs, reward) - self._weights @ inputs
        self._weights += np.outer(errors, 0.01 * inputs / (inputs @ inputs))
        surprise = float(np.log(errors @ errors + 1e-12))
        self._age += 1
        self._usual += (surprise - self._usual) / min(self._age, _WARM_UP_STEPS)
        if self._age > _WARM_UP_STEPS:
            self._evidence = max(0.0, self._evidence + surprise - self._usual - 0.5)
        if self._evidence < self._settings.threshold:
            return False
        self.detail, self._age, self._evidence = "prediction errors", 0, 0.0
        return True
