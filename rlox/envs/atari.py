"""Atari games with the usual preprocessing (Mnih et al., Nature 2015). Needs the `atari` extra."""

import atexit
import gc
from typing import Any

import ale_py
import cv2
import gymnasium as gym
import numpy as np
from gymnasium.spaces import Box

from rlox.envs.task import TASK_REWARD
from rlox.errors import RloxError

SIDE = 84
STACKED_FRAMES = 4
FRAME_SKIP = 4
MAX_NOOPS = 30

ale_py.ALEInterface.setLoggerMode(ale_py.LoggerMode.Error)
# What `lasting_imports` froze is not collected at exit, and ale-py would then print a long list of leaks.
atexit.register(gc.unfreeze)


class AtariGame(gym.Env):
    """A whole game as one episode, seen as the last four 84 x 84 grey frames on the last axis.

    The reward is the sign of the points won, and `info[TASK_REWARD]` the points. After a step,
    `life_lost` says whether it cost a life, which a learner may treat as a termination. A game starts with
    up to 30 idle frames, and FIRE is pressed for the player at the start of each life.

    It drives the emulator of `source` itself, because stepping `source` would draw every skipped frame.
    """

    def __init__(self, source: ale_py.AtariEnv) -> None:
        if not isinstance(source._frameskip, int):
            raise RloxError(
                f"This Atari environment skips a random number of frames, {source._frameskip}. Use an id such "
                "as PongNoFrameskip-v4 or ALE/Pong-v5."
            )
        self.observation_space = Box(0, 255, (SIDE, SIDE, STACKED_FRAMES), np.uint8)
        self.action_space = source.action_space
        self.metadata, self.render_mode = source.metadata, source.render_mode
        self.life_lost = False
        self._source, self._ale = source, source.ale
        self._skip = FRAME_SKIP if source._frameskip == 1 else source._frameskip
        # Sticky actions are drawn here, as the emulator's snapshots leave out the action that sticks.
        self._stickiness = self._ale.getFloat("repeat_action_probability")
        self._ale.setFloat("repeat_action_probability", 0.0)
        self._held = 0
        self._buttons = source._action_set
        meanings = source.get_action_meanings()
        self._fire = meanings.index("FIRE") if "FIRE" in meanings else 0
        self._screens = np.zeros((2, *self._ale.getScreenDims()), np.uint8)
        self._frames: list[np.ndarray] = []

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Any, dict]:
        if seed is None and not self._frames:
            # Only a seeded reset reloads the cartridge, and with it the setting for sticky actions.
            seed = int(self.np_random.integers(2**32))
        super().reset(seed=seed)
        self._source.reset(seed=seed)
        for _ in range(self.np_random.integers(1, MAX_NOOPS + 1)):
            self._ale.act(ale_py.Action.NOOP)
        self._held, self.life_lost = 0, False
        self._play(self._fire)
        self._frames = [self._frame()] * STACKED_FRAMES
        return cv2.merge(self._frames), {}

    def step(self, action: int) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        lives = self._ale.lives()
        points = self._play(action)
        self.life_lost = 0 < self._ale.lives() < lives
        if self.life_lost:
            points += self._play(0) + self._play(self._fire)
        self._frames = [*self._frames[1:], self._frame()]
        ends = self._ale.game_over(with_truncation=False), self._ale.game_truncated()
        return cv2.merge(self._frames), float(np.sign(points)), *ends, {TASK_REWARD: points}

    def _play(self, action: int) -> int:
        """Hold `action` for one step's frames, keeping the last two screens. Returns the points won."""
        points = 0
        for frame in range(self._skip):
            if not self._stickiness or self.np_random.random() >= self._stickiness:
                self._held = int(action)
            points += self._ale.act(self._buttons[self._held])
            if frame >= self._skip - 2:
                self._ale.getScreenGrayscale(self._screens[frame % 2])
        return points

    def _frame(self) -> np.ndarray:
        # Some games draw an object only on every other frame.
        return cv2.resize(np.maximum(*self._screens), (SIDE, SIDE), interpolation=cv2.INTER_AREA)

    def render(self) -> Any:
        return self._source.render()

    def close(self) -> None:
        self._source.close()

    def get_state(self) -> dict[str, Any]:
        emulator = np.frombuffer(self._ale.cloneState(include_rng=True).serialize(), np.uint8).copy()
        return {"emulator": emulator, "frames": np.array(self._frames), "held": self._held}

    def set_state(self, state: dict[str, Any]) -> None:
        self._ale.restoreState(ale_py.ALEState(state["emulator"].tobytes()))
        self._frames, self._held = list(state["frames"].copy()), state["held"]


def preprocess(env: gym.Env) -> gym.Env:
    """One of ale-py's environments as an `AtariGame`, provided that it gives screens and takes buttons."""
    source: Any = env.unwrapped
    if source._obs_type == "ram" or source.continuous or source.sound_obs:
        return env
    limit = env.spec and env.spec.max_episode_steps
    return gym.wrappers.TimeLimit(AtariGame(source), limit) if limit else AtariGame(source)
