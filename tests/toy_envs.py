"""Environments as users write them."""

import gymnasium as gym
import numpy as np
from gymnasium.spaces import Box


class Counting(gym.Env):
    """Observes its step count in an array that it reuses, and can be made to fail at a step."""

    observation_space = Box(-np.inf, np.inf, (2,), np.float64)
    action_space = Box(2, 6, (2, 3), np.float64)

    def __init__(self, length=3, fault=None, fault_step=0):
        self.length, self.fault, self.fault_step = length, fault, fault_step
        self.total, self.obs, self.last_action = 0, np.array([0.0, 1e6]), None

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.obs[0] = 0
        return self.obs, {}

    def step(self, action):
        assert self.action_space.contains(action)
        self.total, self.last_action = self.total + 1, action
        self.obs[0] += 1
        fault = self.fault if self.total == self.fault_step else None
        if fault == "raise":
            raise RuntimeError("the motor burnt out")
        if fault == "obs":
            self.obs[1] = np.nan
        return self.obs, np.array(np.inf if fault == "reward" else 1.0), self.obs[0] == self.length, False, {}


class Sampled(gym.Env):
    """Draws observations of any space, and never ends an episode."""

    def __init__(self, observation_space, action_space):
        self.observation_space, self.action_space = observation_space, action_space

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.observation_space.seed(seed)
        return self.observation_space.sample(), {}

    def step(self, action):
        assert self.action_space.contains(action)
        return self.observation_space.sample(), 1, False, False, {}


class Opaque(Counting):
    def __init__(self):
        super().__init__(length=50)
        self.connection = object()


class GloballyNoisy(Counting):
    def step(self, action):
        obs, _, *rest = super().step(action)
        return obs, np.random.normal(), *rest


gym.register("Counting-v0", Counting)
