"""The agents that the shared tests cover, and a toy task for them."""

from functools import cache
from typing import NamedTuple

import gymnasium as gym
import numpy as np
import pytest
import torch
from gymnasium.spaces import Box, Discrete

from rlox.agents.base import Agent
from rlox.config.compose import compose, resolve
from rlox.config.schema import RunConfig
from rlox.targets import find_class

OBS_SIZE = 3


class Case(NamedTuple):
    algo: str
    discrete: bool = False
    overrides: str = ""

    def __str__(self):
        return "-".join(
            [self.algo, *["discrete"] * self.discrete, *self.overrides.replace("algo.", "").split()]
        )

    def arguments(self):
        return ["algo.hidden=[32,32]", "env.action_map=clip", *self.overrides.split()]

    def env(self):
        return DelayedChoice if self.discrete else DelayedReach


CASES = [
    Case("avg"),
    Case("avg", overrides="algo.estimator=likelihood"),
    Case("iac", overrides="algo.beta1=0.9"),
    Case("iac", discrete=True),
    Case("sac1"),
    Case("stream_ac"),
    Case("stream_ac", overrides="algo.optimizer=obgd"),
    Case("stream_ac", overrides="algo.optimizer=intentional"),
    Case("stream_ac", discrete=True),
    Case("stream_rac"),
    Case("stream_q", discrete=True),
    Case("stream_sarsa", discrete=True),
]
every_agent = pytest.mark.parametrize("case", CASES, ids=str)
both_engines = pytest.mark.parametrize("engine", ["fused", "autograd"])


class DelayedReach(gym.Env):
    """A cue of -1 or 1 asks for half of itself. The reward comes a step later, so it takes a value to learn."""

    observation_space = Box(-2, 2, (OBS_SIZE,), np.float64)
    # Wide, since an unsquashed policy that strays past a bound finds the reward flat there.
    action_space = Box(-100, 100, (1,))

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.cue, self.miss = self.np_random.choice([-1.0, 1.0]).item(), None
        return np.array([self.cue, 0, 0]), {}

    def step(self, action):
        if self.miss is None:
            self.miss = self.measure(action)
            return np.array([0, 1, self.miss]), 0.0, False, False, {}
        return np.array([0, -1.0, 0]), -self.miss, True, False, {}

    def measure(self, action):
        return abs(action.item() - self.cue / 2)


class DelayedChoice(DelayedReach):
    """A cue of -1 asks for action 1, and one of 1 for action 2."""

    action_space = Discrete(3)

    def measure(self, action):
        return float(action != 1 + (self.cue > 0))


@cache
def _config(algo, arguments):
    return RunConfig.from_values(resolve(compose([f"algo={algo}", "env=pendulum", *arguments])))


def make_agent(case, seed=0, **changes):
    """With two actuators or three actions."""
    config = _config(case.algo, tuple(case.arguments()))
    settings = config.agent_settings
    if "schedule_steps" in settings:
        settings["schedule_steps"] = 500
    spaces = Box(-np.inf, np.inf, (OBS_SIZE,)), Discrete(3) if case.discrete else Box(-1, 1, (2,))
    return find_class(config.agent_target, Agent)(*spaces, seed, **settings | changes)


def made_up_steps(count, seed=0):
    """Raw observation, reward, next one, terminated and truncated. An episode ends after 7 or 11 steps."""
    rng = np.random.default_rng(seed)
    obs = rng.normal(size=OBS_SIZE)
    for step in range(1, count + 1):
        next_obs, terminated, truncated = rng.normal(size=OBS_SIZE), step % 18 == 7, step % 18 == 0
        yield obs, rng.normal(), next_obs, terminated, truncated
        obs = rng.normal(size=OBS_SIZE) if terminated or truncated else next_obs


def feed(agent, steps):
    """Returns what the agent did and reported on each step."""
    record = []
    for raw_obs, reward, raw_next_obs, terminated, truncated in steps:
        obs = agent.obs_stats.normalise(raw_obs)
        action = agent.act(obs)
        signals = agent.learn(obs, action, reward, agent.observe(raw_next_obs), terminated, truncated)
        record.append([*np.ravel(action), *signals.values()])
    return np.array(record)


def leaves(state, path=""):
    """Each array or plain value in a nested state, by its path."""
    if isinstance(state, list | tuple):
        state = dict(enumerate(state))
    if isinstance(state, dict):
        return {
            key: leaf for name, item in state.items() for key, leaf in leaves(item, f"{path}/{name}").items()
        }
    return {path: state.numpy() if isinstance(state, torch.Tensor) else state}


def differences(state, other):
    state, other = leaves(state), leaves(other)
    return sorted(key for key in state | other if not np.array_equal(state.get(key), other.get(key)))
