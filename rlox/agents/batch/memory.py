"""Stored transitions: the ring that is both a rollout and a replay buffer, and GAE over a rollout."""

from typing import Any

import numpy as np
from gymnasium.spaces import Box, Discrete

from rlox.agents.batch.base import Transitions
from rlox.errors import RloxError
from rlox.jit import kernel

MAX_BYTES = 8 * 2**30


class Memory:
    """The last `capacity` transitions, oldest overwritten first. `setting` names the size in errors."""

    def __init__(
        self, observation_space: Box, action_space: Box | Discrete, capacity: int, setting: str
    ) -> None:
        images = observation_space.dtype == np.uint8
        obs = np.dtype((np.uint8 if images else np.float32, observation_space.shape))
        action = np.dtype((np.float32, action_space.shape) if isinstance(action_space, Box) else np.int64)
        kinds = (obs, action, np.dtype(np.float32), obs, np.dtype(bool), np.dtype(bool))
        if (size := capacity * sum(kind.itemsize for kind in kinds)) > MAX_BYTES:
            raise RloxError(
                f"{setting} is {capacity:,} transitions, which take {size / 2**30:,.1f} GiB on this "
                f"environment. The limit is {MAX_BYTES // 2**30} GiB."
            )
        self.capacity = capacity
        self.columns = Transitions(*(np.zeros(capacity, kind) for kind in kinds))
        self.added = 0

    def __len__(self) -> int:
        return min(self.added, self.capacity)

    def add(self, step: Transitions) -> None:
        start, count = self.added % self.capacity, len(step.reward)
        wraps = start + count > self.capacity
        rows = np.arange(start, start + count) % self.capacity if wraps else slice(start, start + count)
        for column, values in zip(self.columns, step, strict=True):
            column[rows] = values
        self.added += count

    def sample(self, count: int, rng: np.random.Generator) -> Transitions:
        """`count` transitions, drawn uniformly with replacement."""
        rows = rng.integers(len(self), size=count)
        return Transitions(*(column.take(rows, axis=0) for column in self.columns))

    def get_state(self) -> dict[str, Any]:
        return {"added": self.added, "columns": [column[: len(self)].copy() for column in self.columns]}

    def set_state(self, state: dict[str, Any]) -> None:
        self.added = state["added"]
        for column, saved in zip(self.columns, state["columns"], strict=True):
            column[: len(self)] = saved


@kernel
def gae(
    reward: np.ndarray,
    value: np.ndarray,
    next_value: np.ndarray,
    terminated: np.ndarray,
    truncated: np.ndarray,
    n_envs: int,
    gamma: float,
    gae_lambda: float,
) -> np.ndarray:
    """Generalised advantage estimates (Schulman et al., arXiv 1506.02438), by row `t * n_envs + env`.

    A[t] = delta[t] + gamma * lambda * A[t + 1], where delta[t] = r[t] + gamma * V(s[t + 1]) - V(s[t]).
    The end of an episode cuts the sum, but only a termination zeroes V(s[t + 1]).
    """
    advantage = np.empty(len(reward), np.float32)
    for row in range(len(reward) - 1, -1, -1):
        total = reward[row] + (0.0 if terminated[row] else gamma * next_value[row]) - value[row]
        if row + n_envs < len(reward) and not (terminated[row] or truncated[row]):
            total += gamma * gae_lambda * advantage[row + n_envs]
        advantage[row] = total
    return advantage
