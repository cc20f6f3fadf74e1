"""A small task that can be told to go wrong. Sweeps import it as a user's own module."""

import os
import signal
import time
from pathlib import Path

import gymnasium as gym
import numpy as np


class Drift(gym.Env):
    observation_space = gym.spaces.Box(-np.inf, np.inf, (2,))
    action_space = gym.spaces.Box(-1, 1, (1,))
    # A job must not see what an earlier one left in memory.
    steps_in_this_process = 0

    def __init__(self, fault="none", leak=False):
        if fault == "unmakeable":
            raise ValueError("no such level")
        self.fault, self.leak, self.steps, self.position = fault, leak, 0, 0.0

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.position = float(self.np_random.normal())
        return self._obs(), {}

    def step(self, action):
        self.steps += 1
        Drift.steps_in_this_process += 1
        self.position += 0.2 * float(action[0])
        reward = -abs(self.position) + self.leak * Drift.steps_in_this_process
        if self.steps % 100 == 0:
            self._misbehave()
        if self.fault == "diverge" and self.steps == 250:
            reward = np.nan
        return self._obs(), reward, False, False, {}

    def _misbehave(self):
        # Files in the working folder steer it, so that a test changes its fate and not its config.
        if Path("slow").exists():
            Path(f"pid-{os.getpid()}").touch()
            time.sleep(0.1)
        if self.steps == 300 and not Path("mended").exists():
            if self.fault == "raise":
                raise RuntimeError("the motor burnt out")
            if self.fault == "kill":
                os.kill(os.getpid(), signal.SIGKILL)

    def _obs(self):
        return np.array([self.position, self.np_random.normal()], np.float32)


gym.register("Drift-v0", Drift, max_episode_steps=70)
