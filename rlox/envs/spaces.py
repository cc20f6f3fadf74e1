"""From an environment's own spaces to the few that agents know."""

import math
from typing import Any, Literal

import gymnasium as gym
import numpy as np
from gymnasium.spaces import Box, Discrete

from rlox.errors import DivergedError, RloxError
from rlox.jit import light_kernel

MAX_OBSERVATION_SIZE = 1_000_000
# Entries of a box, or choices.
MAX_ACTION_SIZE = 100_000
# Environments say "no bound" with such numbers too: MuJoCo's 1e10, or the largest float.
_NO_BOUND = 1e10


class Observations:
    """Flattens any observation into a new float64 vector, with discrete entries one-hot. Images can be kept."""

    def __init__(self, space: gym.Space, keep_images: bool = False) -> None:
        if not space.is_np_flattenable:
            raise RloxError(f"Observations of {space} have no fixed size, so no agent can read them.")
        if (size := gym.spaces.flatdim(space)) > MAX_OBSERVATION_SIZE:
            raise RloxError(f"Observations have {size:,} entries. The limit is {MAX_OBSERVATION_SIZE:,}.")
        if not size:
            raise RloxError(f"Observations of {space} have no entries, so no agent can read them.")
        self._source = space
        self._is_box = isinstance(space, Box)
        self.space = Box(-np.inf, np.inf, (size,), np.float64)
        if keep_images and isinstance(space, Box) and space.dtype == np.uint8 and len(space.shape) == 3:
            self.space = space
        self._dtype, self._shape = self.space.dtype, self.space.shape

    def convert(self, obs: Any) -> np.ndarray:
        # Always a copy: some environments write each observation into the same array.
        array = np.array(obs if self._is_box else gym.spaces.flatten(self._source, obs), self._dtype)
        if array.shape == self._shape:
            return array
        if array.size != math.prod(self._shape):
            raise RloxError(f"An observation of shape {array.shape} does not fit its space, {self._source}.")
        return array.reshape(self._shape)


class DiscreteActions:
    """From an index counted from 0 to the environment's own."""

    def __init__(self, space: Discrete) -> None:
        self.space = Discrete(int(space.n))
        self._start = int(space.start)

    def convert(self, action: Any) -> int:
        return int(action) + self._start


class AffineMap:
    """offset + gain * action for each flat entry, clipped to `box`, in the box's shape and type."""

    def __init__(self, box: Box, offset: np.ndarray, gain: np.ndarray) -> None:
        self._table = np.stack([offset, gain, box.low.ravel(), box.high.ravel()], axis=1, dtype=np.float64)
        self._size, self._dtype = len(gain), box.dtype
        self._shape = None if len(box.shape) == 1 else box.shape

    def convert(self, action: Any) -> np.ndarray:
        if type(action) is not np.ndarray:
            action = np.asarray(action, np.float32)
        result = np.empty(self._size, self._dtype)
        if not _map_action(self._table, action, result):
            raise DivergedError("the learner's action is not finite")
        return result if self._shape is None else result.reshape(self._shape)


class ContinuousActions(AffineMap):
    """From a flat vector to the environment's box: stretched from [-1, 1] if `affine`, and always clipped."""

    def __init__(self, space: Box, affine: bool) -> None:
        low, high = space.low.astype(np.float64).ravel(), space.high.astype(np.float64).ravel()
        self.space = Box(-1, 1, low.shape, np.float32)
        if not affine:
            super().__init__(space, np.zeros_like(low), np.ones_like(low))
        elif (np.abs([low, high]) < _NO_BOUND).all():
            super().__init__(space, (high + low) / 2, (high - low) / 2)
        else:
            raise RloxError(
                f"The action space {space} is unbounded, so [-1, 1] cannot be mapped onto it. Give it bounds, "
                "or set env.action_map=clip to pass the agent's actions on as they are."
            )


def make_actions(
    space: gym.Space, action_map: Literal["affine", "clip"]
) -> DiscreteActions | ContinuousActions:
    if isinstance(space, Box | Discrete) and (size := gym.spaces.flatdim(space)) > MAX_ACTION_SIZE:
        raise RloxError(f"The action space has the size {size:,}. The limit is {MAX_ACTION_SIZE:,}.")
    if isinstance(space, Discrete):
        return DiscreteActions(space)
    if isinstance(space, Box) and space.dtype in (np.float32, np.float64) and space.low.size:
        return ContinuousActions(space, action_map == "affine")
    raise RloxError(f"No algorithm handles the action space {space}. Use Discrete, or a Box of floats.")


@light_kernel
def _map_action(table: np.ndarray, action: np.ndarray, out: np.ndarray) -> bool:
    if action.size != len(out):
        raise ValueError("The action's size is not that of the action space.")
    finite = True
    for i, value in enumerate(action.flat):
        finite &= math.isfinite(value)
        out[i] = min(max(table[i, 0] + table[i, 1] * value, table[i, 2]), table[i, 3])
    return finite
