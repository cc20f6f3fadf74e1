"""When a response fires."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from rlox.adapt.settings import RuleSettings
from rlox.regimes.schedule import Schedule
from rlox.state import Stateful
from rlox.targets import construct, find_class


class Trigger(Stateful):
    """Override `next_step` for steps that are known beforehand, or `watch` to decide as the run goes."""

    # `watch` sees the steps after this one. Up to it, the run can share a trunk with others.
    watch_from: int = 0

    def next_step(self, step: int) -> int | None:
        """The first step, from `step` on, after which it fires. It must depend on `step` alone."""
        return None

    def watch(self, obs: np.ndarray, action: Any, reward: float, next_obs: np.ndarray, signals: Any) -> bool:
        """Whether to fire now. It gets the raw observations, and what the agent's `learn` returned."""
        return False

    @property
    def watches(self) -> bool:
        return type(self).watch is not Trigger.watch


class Never(Trigger):
    """It has no state, so a trunk passes none from the trigger of the run that made it to those of its forks."""

    def get_state(self) -> Any:
        return None

    def set_state(self, state: dict[str, Any]) -> None:
        pass


class OnAlarm(Trigger):
    """Fires when the run's change detector does."""


class Oracle(Trigger):
    def __init__(self, schedule: Schedule, delay: int) -> None:
        self._schedule = schedule
        self._delay = delay

    def next_step(self, step: int) -> int | None:
        change = self._schedule.next_change(step - self._delay)
        return change and change.step + self._delay


class At(Trigger):
    def __init__(self, steps: Sequence[int]) -> None:
        self._steps = sorted(steps)

    def next_step(self, step: int) -> int | None:
        return next((each for each in self._steps if each >= step), None)


class Periodic(Trigger):
    def __init__(self, every: int) -> None:
        self._every = every

    def next_step(self, step: int) -> int:
        return max(1, -(-step // self._every)) * self._every


class Random(Trigger):
    """Fires after each step with the chance 1 / `every`."""

    def __init__(self, every: int, seed: int) -> None:
        self._every = every
        self._seed = seed

    def next_step(self, step: int) -> int:
        # Each block of steps has a stream of its own, so that no answer depends on earlier questions.
        block = max(0, step - 1) // self._every
        while True:
            rng, at = np.random.default_rng([self._seed, block]), block * self._every
            block += 1
            while (at := at + int(rng.geometric(1 / self._every))) <= block * self._every:
                if at >= step:
                    return at


def make_trigger(rule: RuleSettings, schedule: Schedule, seed: int) -> Trigger:
    match rule.trigger:
        case "oracle":
            return Oracle(schedule, rule.delay)
        case "none":
            return Never()
        case "detector":
            return OnAlarm()
        case "at" | "start":
            return At(rule.at or [0])
        case "periodic" if rule.every:
            return Periodic(rule.every)
        case "random" if rule.every:
            return Random(rule.every, seed)
    settings: Any = dict(rule.trigger)  # type: ignore[arg-type]
    return construct(find_class(settings.pop("_target_"), Trigger), **settings)
