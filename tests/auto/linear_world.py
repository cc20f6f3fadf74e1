"""A world whose laws really are linear, so that the true answer to each diagnosis is known."""

import gymnasium as gym
import numpy as np
from gymnasium.spaces import Box, Discrete

from rlox.adapt.auto.evidence import Layout, Recorder

ENTRIES, ACTUATORS = 5, 3


class Springs(gym.Env):
    """Damped springs that the actions push. `mass` and `heading` are for shifts to change."""

    observation_space = Box(-np.inf, np.inf, (ENTRIES,), np.float64)

    def __init__(self, discrete=False, episode_steps=100):
        self.action_space = Discrete(ACTUATORS) if discrete else Box(-1, 1, (ACTUATORS,))
        self.mass, self.heading, self.episode_steps = 1.0, 1.0, episode_steps
        rng = np.random.default_rng(0)
        self.pull = 0.6 * np.linalg.qr(rng.standard_normal((ENTRIES, ENTRIES)))[0]
        self.push = rng.standard_normal((ENTRIES, ACTUATORS))

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.state, self.steps = 1 + 0.3 * self.np_random.standard_normal(ENTRIES), 0
        return self.state.copy(), {}

    def step(self, action):
        force = self.push[:, action] if isinstance(self.action_space, Discrete) else self.push @ action
        self.state = (
            self.pull @ self.state + force / self.mass + 0.05 * self.np_random.standard_normal(ENTRIES)
        )
        self.steps += 1
        return self.state.copy(), self.heading * self.state[0], False, self.steps == self.episode_steps, {}


gym.register("Springs-v0", Springs)
LAYOUT = Layout(ENTRIES, Springs().action_space, np.random.default_rng(0))


def steps_of(count, seed, gain=1.0, offset=0.0, signs=1.0, scale=1.0, noise=0.0, pull=0.0, **attributes):
    """Transitions under random actions, less `pull` times the state, as sensors and actuators so changed show them."""
    env, rng = Springs(), np.random.default_rng(seed)
    vars(env).update(attributes)

    def sensed(state):
        return gain * state + offset + noise * rng.standard_normal(ENTRIES)

    obs = sensed(env.reset(seed=seed)[0])
    for _ in range(count):
        action = np.clip(rng.uniform(-1, 1, ACTUATORS) - pull * env.state[:ACTUATORS], -1, 1).astype(
            np.float32
        )
        state, reward, _, ended, _ = env.step(signs * action)
        yield obs, action, scale * reward, (next_obs := sensed(state))
        obs = sensed(env.reset()[0]) if ended else next_obs


def evidence_of(steps):
    recorder = Recorder(LAYOUT)
    for step in steps:
        recorder.add(*step)
    return recorder.take()
