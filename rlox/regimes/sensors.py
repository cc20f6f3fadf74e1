"""Shifts of what the agent sees."""

import gymnasium as gym
import numpy as np

from rlox.errors import RloxError
from rlox.regimes.shift import Nominal, SizedShift, pick


class _SensorShift(SizedShift):
    def _targeted(self, env: gym.Env) -> np.ndarray:
        entries = np.arange(gym.spaces.flatdim(env.observation_space))
        if self.targets is None:
            return np.ones_like(entries, bool)
        return np.isin(entries, pick("observation entry", self.targets, [""] * len(entries)))

    def _in_spreads(self, env: gym.Env, nominal: Nominal) -> np.ndarray:
        spread = self._targeted(env) * nominal.observation_spread
        if not spread.any():
            moving = ", ".join(map(str, np.flatnonzero(nominal.observation_spread))) or "none"
            raise RloxError(f"Those entries never vary under a random policy. Entries that do: {moving}.")
        return self.size * spread


class SensorOffset(_SensorShift):
    def bind(self, env: gym.Env, nominal: Nominal) -> None:
        self._offset = self._in_spreads(env, nominal)

    def observation(self, obs: np.ndarray) -> np.ndarray:
        return obs + self._offset


class SensorGain(_SensorShift):
    def bind(self, env: gym.Env, nominal: Nominal) -> None:
        self._gain = np.where(self._targeted(env), self.size, 1.0)

    def observation(self, obs: np.ndarray) -> np.ndarray:
        return obs * self._gain


class SensorNoise(_SensorShift):
    def bind(self, env: gym.Env, nominal: Nominal) -> None:
        self._spread = self._in_spreads(env, nominal)

    def observation(self, obs: np.ndarray) -> np.ndarray:
        return obs + self._spread * self.rng.standard_normal(len(obs))
