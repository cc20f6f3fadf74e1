"""An environment as an agent meets it."""

import math
from copy import deepcopy
from typing import Any, Literal

import gymnasium as gym
import numpy as np

from rlox.envs.physics import dm_control_env
from rlox.envs.snapshot import Snapshots
from rlox.envs.spaces import Observations, make_actions
from rlox.errors import DivergedError
from rlox.jit import light_kernel
from rlox.state import noting_losses

# The key of `info` under which a wrapper that clips or scales the reward keeps the task's own.
TASK_REWARD = "rlox/task_reward"


class Task:
    """One environment behind plain spaces, with the totals of its current episode.

    Raises `DivergedError` on a number that is not finite, from either side.
    """

    def __init__(
        self,
        env: gym.Env,
        seed: int,
        action_map: Literal["affine", "clip"] = "affine",
        keep_images: bool = False,
    ) -> None:
        self.env = env
        self.observations = Observations(env.observation_space, keep_images)
        self.actions = make_actions(env.action_space, action_map)
        self.observation_space = self.observations.space
        self.action_space = self.actions.space
        self.episode_return = 0.0
        self.episode_length = 0
        self._seed: int | None = seed
        _seed_spaces(env.unwrapped, seed)
        self._snapshots = Snapshots(env)
        physics = self.physics = self._snapshots.physics
        self._blow_ups = physics.blow_ups() if physics else np.zeros(0, np.int32)

    @property
    def frames_per_second(self) -> float:
        inner = dm_control_env(self.env)
        return self.env.metadata.get("render_fps", 30) if inner is None else 1 / inner.control_timestep()

    def reset(self) -> np.ndarray:
        """Start an episode. Only the first is seeded: the rest follow from it."""
        raw_obs, _ = self.env.reset(seed=self._seed)
        self._seed, self.episode_return, self.episode_length = None, 0.0, 0
        obs = self.observations.convert(raw_obs)
        if not _is_sound(obs, 0.0, self._blow_ups):
            raise self._diverged(obs)
        return obs

    def step(self, action: Any) -> tuple[np.ndarray, float, float, bool, bool]:
        """Returns the observation, the reward to learn from, the task's own reward, terminated and truncated."""
        raw_obs, raw_reward, terminated, truncated, info = self.env.step(self.actions.convert(action))
        obs = self.observations.convert(raw_obs)
        reward = raw_reward.item() if type(raw_reward) is np.ndarray else raw_reward
        reward = float(reward)
        if not _is_sound(obs, reward, self._blow_ups):
            raise self._diverged(obs)
        task_reward = float(info[TASK_REWARD]) if TASK_REWARD in info else reward
        self.episode_return += task_reward
        self.episode_length += 1
        return obs, reward, task_reward, bool(terminated), bool(truncated)

    def get_state(self) -> dict[str, Any]:
        return {"env": self._snapshots.get_state(), "episode": (self.episode_return, self.episode_length)}

    def set_state(self, state: dict[str, Any]) -> bool:
        """Returns whether that was exact. If not, the caller must `reset` before it steps."""
        if self._seed is not None:
            # Environments make their generators and buffers in the first reset.
            self.reset()
        with noting_losses() as lost:
            self._snapshots.set_state(state["env"])
        self.episode_return, self.episode_length = state["episode"]
        return not lost

    def _diverged(self, obs: np.ndarray) -> DivergedError:
        if self._blow_ups.any():
            return DivergedError("the environment's MuJoCo simulation blew up")
        if len(entries := np.flatnonzero(~np.isfinite(obs))):
            return DivergedError(
                f"entry {entries[0]} of the environment's observation is {obs.flat[entries[0]]}"
            )
        return DivergedError("the environment's reward is not finite")


def _seed_spaces(env: gym.Env, seed: int) -> None:
    """For environments that sample from their own spaces. One that belongs to the class is first made their own."""
    for index, name in enumerate(("action_space", "observation_space")):
        if name not in vars(env) and isinstance(getattr(type(env), name, None), gym.Space):
            setattr(env, name, deepcopy(getattr(env, name)))
        getattr(env, name).seed(seed + index)


@light_kernel
def _is_sound(obs: np.ndarray, reward: float, blow_ups: np.ndarray) -> bool:
    sound = math.isfinite(reward)
    for value in obs.flat:
        sound &= abs(value) < math.inf
    for count in blow_ups:
        sound &= count == 0
    return sound
