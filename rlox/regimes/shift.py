"""What a shift is, and what it may know of the environment that it changes."""

from collections.abc import Callable, Sequence
from contextlib import closing, nullcontext
from functools import cached_property
from typing import Any

import gymnasium as gym
import numpy as np

from rlox.errors import RloxError, unknown_choice
from rlox.state import Stateful

_SPREAD_STEPS = 5000


class Nominal:
    """Facts about the unshifted environment, measured on a copy so that the real one stays untouched."""

    def __init__(self, make_copy: Callable[[], gym.Env], isolated: Callable[[], Any] = nullcontext) -> None:
        """`isolated` gives a context in which draws from the global generators are fixed, and affect no run."""
        self._make_copy = make_copy
        self._isolated = isolated

    @cached_property
    def observation_spread(self) -> np.ndarray:
        """Each flattened entry's standard deviation under a random policy, with a fixed seed."""
        with self._isolated(), closing(self._make_copy()) as env:
            env.action_space.seed(0)
            # Some environments draw their observations from it.
            env.unwrapped.observation_space.seed(1)
            env.reset(seed=0)
            mean, variance = np.zeros((2, gym.spaces.flatdim(env.observation_space)))
            for steps in range(1, _SPREAD_STEPS + 1):
                obs, _, terminated, truncated, _ = env.step(env.action_space.sample())
                difference = np.asarray(gym.spaces.flatten(env.observation_space, obs)) - mean
                mean += difference / steps
                variance = (1 - 1 / steps) * (variance + difference**2 / steps)
                if terminated or truncated:
                    env.reset()
        return np.sqrt(variance)


class Shift(Stateful):
    """One change to the nominal environment. Override the methods for what it changes.

    Each states the full change: ramps, combinations and the way back to A are not a shift's concern.
    """

    # The regime's own random stream, set before `bind`.
    rng: np.random.Generator

    def bind(self, env: gym.Env, nominal: Nominal) -> None:
        """Prepare for `env`, or raise an `RloxError` if the shift cannot act on it."""

    def observation(self, obs: np.ndarray) -> np.ndarray:
        """What the agent sees of a flattened observation, as a new array."""
        return obs

    def action(self, action: Any) -> Any:
        """What the environment gets of the agent's action, as a new value."""
        return action

    def task_reward(self, reward: float, info: dict[str, Any]) -> float:
        """A change of the task, which the logged returns follow."""
        return reward

    def reward(self, reward: float) -> float:
        """A change of what the agent is told, which the logged returns leave out."""
        return reward

    def dynamics(self, env: gym.Env) -> None:
        """Edit the unwrapped environment's MuJoCo model, or its attributes.

        Called once, before the first step. The edits are noted and taken back, to be made when they are due.
        """


def pick(kind: str, targets: Sequence[int | str], names: Sequence[str]) -> list[int]:
    """The indices of `targets`, each an index into `names` or one of them."""
    for target in targets:
        if isinstance(target, int) and not 0 <= target < len(names):
            choices = (f"{index} ({name})" if name else index for index, name in enumerate(names))
            listed = ", ".join(map(str, choices)) if any(names) else f"0 to {len(names) - 1}"
            raise RloxError(f"There is no {kind} {target}. Choices: {listed}.")
        if isinstance(target, str) and target not in names:
            raise unknown_choice(kind, target, [name or index for index, name in enumerate(names)])
    return sorted({target if isinstance(target, int) else names.index(target) for target in targets})


class SizedShift(Shift):
    """The shifts that come with rlox: `size` says how much, and `targets` where."""

    def __init__(self, size: float, targets: Sequence[int | str] | None = None) -> None:
        self.size = size
        self.targets = targets

    def get_state(self) -> dict[str, Any]:
        return {}

    def set_state(self, state: dict[str, Any]) -> None:
        pass
