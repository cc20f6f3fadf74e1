"""Shifts of what the agent's actions do."""

import gymnasium as gym
import numpy as np
from gymnasium.spaces import Box

from rlox.envs.physics import Physics
from rlox.envs.spaces import AffineMap
from rlox.errors import RloxError
from rlox.regimes.shift import Nominal, SizedShift, pick


class _ActuatorShift(SizedShift):
    """Scales the targeted actuators' commands about a pivot, within the action box."""

    # Whether `size` counts the actuators, from the first, where `targets` does not name them.
    counts = True

    def bind(self, env: gym.Env, nominal: Nominal) -> None:
        space = env.action_space
        if not isinstance(space, Box):
            raise RloxError(f"It needs continuous actions, and this environment has {space}.")
        low, high = space.low.astype(np.float64).ravel(), space.high.astype(np.float64).ravel()
        targeted = np.isin(np.arange(len(low)), self._actuators(env, len(low)))
        factor, pivot = self._scaling(low, high)
        gain = np.where(targeted, factor, 1.0)
        self._map = AffineMap(space, pivot * (1 - gain), gain)

    def action(self, action: np.ndarray) -> np.ndarray:
        return self._map.convert(action)

    def _scaling(self, low: np.ndarray, high: np.ndarray) -> tuple[float, np.ndarray]:
        raise NotImplementedError

    def _actuators(self, env: gym.Env, available: int) -> list[int]:
        if self.targets is not None:
            physics = Physics.find(env)
            named = physics is not None and physics.model.nu == available
            names = [physics.model.actuator(i).name if physics and named else "" for i in range(available)]
            return pick("actuator", self.targets, names)
        if self.counts and self.size not in range(available + 1):
            raise RloxError(
                f"size={self.size:g} counts actuators, and there are {available}. Choices: 0 to {available}."
            )
        return list(range(int(self.size) if self.counts else available))


class ActuatorFlip(_ActuatorShift):
    def _scaling(self, low: np.ndarray, high: np.ndarray) -> tuple[float, np.ndarray]:
        bounded = np.isfinite(low) & np.isfinite(high)
        return -1.0, (np.where(bounded, low, 0) + np.where(bounded, high, 0)) / 2


class ActuatorGain(_ActuatorShift):
    counts = False

    def _scaling(self, low: np.ndarray, high: np.ndarray) -> tuple[float, np.ndarray]:
        return self.size, np.clip(0, low, high)


class ActuatorDead(_ActuatorShift):
    def _scaling(self, low: np.ndarray, high: np.ndarray) -> tuple[float, np.ndarray]:
        return 0.0, np.clip(0, low, high)
