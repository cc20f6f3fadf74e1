"""Regimes as a Gymnasium wrapper."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from copy import deepcopy
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.spaces import Box

from rlox.envs.task import TASK_REWARD
from rlox.errors import RloxError
from rlox.regimes.edits import DynamicsEdits
from rlox.regimes.schedule import Schedule
from rlox.regimes.shift import Nominal, Shift
from rlox.state import get_generator, set_generator

_HOOKS = ("observation", "action", "task_reward", "reward")


class RegimeWrapper(gym.Wrapper, gym.utils.RecordConstructorArgs):
    """Changes the environment at the schedule's exact steps, in mid-episode too.

    Its `clock` counts steps over all episodes, `stride` for each of its own. `info["regime"]` is the label,
    and `info[TASK_REWARD]` the reward before any scaling. In a ramp, each observation, action, reward and
    physical constant lies on the line between what the two regimes would make of it.
    """

    def __init__(
        self,
        env: gym.Env,
        schedule: Schedule,
        regimes: Mapping[str, Sequence[Shift]],
        nominal: Nominal | None = None,
        stride: int = 1,
    ) -> None:
        gym.utils.RecordConstructorArgs.__init__(self, schedule=schedule, regimes=regimes, stride=stride)
        super().__init__(env)
        self.schedule = schedule
        self._stride = stride
        self._rng = np.random.default_rng([schedule.seed, 1, 1])
        self._regimes = deepcopy(regimes)
        self._edits = DynamicsEdits(env)
        nominal = nominal or Nominal(lambda: _copy_of(env))
        for label, shifts in self._regimes.items():
            with _refusal(label, shifts):
                if self._stages(label, "observation"):
                    self.observation_space = _unbounded(env.observation_space)
                for shift in shifts:
                    shift.rng = self._rng
                    shift.bind(env, nominal)
                self._edits.note(label, shifts)
        space = env.observation_space
        self._vector_dtype = space.dtype if isinstance(space, Box) and len(space.shape) == 1 else None
        self.set_clock(0)

    def set_clock(self, step: int) -> None:
        self.clock = step
        self._blend_until: float = step

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        if seed is not None:
            set_generator(self._rng, get_generator(np.random.default_rng([seed, 1])))
        # A shift waits for the next step, so that all up to its own step is the same as without it.
        if self.clock == 0:
            self._update()
        obs, info = self.env.reset(seed=seed, options=options)
        self._edits.check_still_set()
        return self._observe(obs) if self._observation else obs, info | {"regime": self._label}

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        if self.clock >= self._blend_until:
            self._update()
        self.clock += self._stride
        reward: Any
        obs, reward, terminated, truncated, info = self.env.step(
            self._action(action) if self._action else action
        )
        if type(reward) is np.ndarray:
            reward = reward.item()
        if self._task_reward:
            reward = self._task_reward(reward, info)
            if TASK_REWARD in info:
                info = {**info, TASK_REWARD: self._task_reward(info[TASK_REWARD], info)}
        info = {TASK_REWARD: reward, **info, "regime": self._label}
        if self._reward:
            reward = self._reward(reward)
        return self._observe(obs) if self._observation else obs, reward, terminated, truncated, info

    def get_state(self) -> dict[str, Any]:
        shifts = {label: [shift.get_state() for shift in shifts] for label, shifts in self._regimes.items()}
        return {"clock": self.clock, "rng": get_generator(self._rng), "shifts": shifts}

    def set_state(self, state: dict[str, Any]) -> None:
        for label, shifts in self._regimes.items():
            for shift, saved in zip(shifts, state["shifts"][label], strict=True):
                shift.set_state(saved)
        set_generator(self._rng, state["rng"])
        # As the last step left it, for a reset that comes before the next.
        self.set_clock(max(0, state["clock"] - self._stride))
        self._update()
        self.clock = state["clock"]

    def _update(self) -> None:
        old, self._label, weight, self._blend_until = self.schedule.blend_at(self.clock)
        self._edits.apply(old, self._label, weight)
        self._observation, self._action, self._task_reward, self._reward = (
            _blend(self._stages(old, hook), self._stages(self._label, hook), weight) for hook in _HOOKS
        )

    def _stages(self, label: str, hook: str) -> list[Callable[..., Any]]:
        shifts = self._regimes.get(label, ())
        return [
            getattr(shift, hook) for shift in shifts if getattr(type(shift), hook) is not getattr(Shift, hook)
        ]

    def _observe(self, obs: Any) -> Any:
        if self._vector_dtype is not None:
            return np.asarray(self._observation(np.asarray(obs)), self._vector_dtype)
        space = self.observation_space
        return gym.spaces.unflatten(space, self._observation(gym.spaces.flatten(space, obs)))


def _blend(old: list[Callable[..., Any]], new: list[Callable[..., Any]], weight: float) -> Any:
    """The function that one hook comes to, or None where it changes nothing."""
    if weight == 1 or not (old or new):
        return new[0] if len(new) == 1 else new and (lambda value, *rest: _chain(new, value, rest))

    def ramped(value: Any, *rest: Any) -> Any:
        before, after = _chain(old, value, rest), _chain(new, value, rest)
        if isinstance(after, int | np.integer) and isinstance(value, int | np.integer) and weight < 1:
            # There is nothing between two discrete actions.
            return after if weight >= 0.5 else before
        return before + weight * (after - before)

    return ramped


def _chain(stages: list[Callable[..., Any]], value: Any, rest: tuple[Any, ...]) -> Any:
    for stage in stages:
        value = stage(value, *rest)
    return value


def _copy_of(env: gym.Env) -> gym.Env:
    # A spec can be made again only if every wrapper has recorded its arguments.
    spec = env.spec
    is_complete = spec is not None and all(each.kwargs is not None for each in spec.additional_wrappers)
    return gym.make(spec) if spec and is_complete else deepcopy(env)


def _unbounded(space: gym.Space) -> gym.Space:
    if isinstance(space, gym.spaces.Dict):
        return gym.spaces.Dict([(key, _unbounded(each)) for key, each in space.items()])
    if isinstance(space, gym.spaces.Tuple):
        return gym.spaces.Tuple(map(_unbounded, space))
    if not (isinstance(space, Box) and space.dtype in (np.float32, np.float64)):
        raise RloxError(f"It needs observations made of floats, and this environment has {space}.")
    return Box(-np.inf, np.inf, space.shape, space.dtype.type)


@contextmanager
def _refusal(label: str, shifts: Sequence[Shift]) -> Iterator[None]:
    try:
        yield
    except RloxError as error:
        names = " + ".join(type(shift).__name__ for shift in shifts)
        raise RloxError(f"Regime {label} ({names}) cannot act on this environment. {error}") from None
