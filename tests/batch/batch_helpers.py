from importlib import import_module

import gymnasium as gym
import numpy as np

from rlox.config.a2c import default_settings

QUIET = {"log": {"progress": False}}


def make_agent(algo, observation_space, action_space, seed=0, **settings):
    agent_class = getattr(import_module(f"rlox.agents.batch.{algo}"), algo.upper())
    return agent_class(observation_space, action_space, seed, **default_settings(algo) | settings)


class Toy(gym.Env):
    """Random observations and rewards, and a termination on one step in five."""

    def __init__(self, observation_space, action_space):
        self.observation_space, self.action_space = observation_space, action_space

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        return self._observe(), {}

    def step(self, action):
        return self._observe(), self.np_random.normal(), self.np_random.random() < 0.2, False, {}

    def _observe(self):
        space = self.observation_space
        if space.dtype == np.uint8:
            return self.np_random.integers(256, size=space.shape, dtype=np.uint8)
        return self.np_random.normal(size=space.shape).astype(space.dtype)


def assert_same(first, second):
    """Two nests of containers, arrays and tensors are equal, bit for bit."""
    if isinstance(first, dict):
        assert first.keys() == second.keys()
        first, second = list(first.values()), [second[key] for key in first]
    if isinstance(first, list | tuple):
        for pair in zip(first, second, strict=True):
            assert_same(*pair)
    else:
        np.testing.assert_array_equal(first, second)
