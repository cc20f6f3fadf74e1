"""When each regime holds."""

import math
from collections.abc import Iterator
from typing import Annotated, NamedTuple, Self

import numpy as np
from pydantic import Field, model_validator

from rlox.pattern import changes
from rlox.settings import Count, Settings, Whole

# A ramp climbs in at most this many stairs, since each one of them rebuilds the simulator's constants.
RAMP_LEVELS = 1000


class Timing(Settings):
    pattern: Annotated[str, Field(pattern=r"^[A-Z]+$", max_length=10_000)]
    cycle: bool
    first: Count
    every: Count
    ramp: Whole
    jitter: Whole

    @model_validator(mode="after")
    def _shifts_stay_in_order(self) -> Self:
        if self.jitter >= self.first:
            raise ValueError(f"jitter ({self.jitter}) should be less than first ({self.first})")
        if (self.cycle or len(self.pattern) > 2) and 2 * self.jitter + max(self.ramp, 1) > self.every:
            raise ValueError(
                f"a ramp and twice the jitter should fit into every ({self.every}), or shifts overlap"
            )
        return self


class Change(NamedTuple):
    """A shift at `step`: that many steps are taken in `old`, and the next one in `new`."""

    step: int
    old: str
    new: str


class Blend(NamedTuple):
    """The world from some step on: `new` has the share `weight` and `old` the rest, until the step `until`."""

    old: str
    new: str
    weight: float
    until: float


class Schedule:
    """A pure function of the step, and so without state."""

    def __init__(self, timing: Timing, seed: int) -> None:
        self.timing = timing
        self.seed = seed

    def next_change(self, step: int) -> Change | None:
        """The first shift at or after `step`."""
        return next((change for change in self._changes_from(step) if change.step >= step), None)

    def label_at(self, step: int) -> str:
        """The regime of the step that follows `step` steps. A ramp counts as the regime that it leads to."""
        return self.blend_at(step).new

    def blend_at(self, step: int) -> Blend:
        ramp = self.timing.ramp
        change = self.next_change(step + 1 - ramp)
        if change is None:
            return Blend(self.timing.pattern[-1], self.timing.pattern[-1], 1.0, math.inf)
        if change.step > step:
            return Blend(change.old, change.old, 1.0, change.step)
        stair = -(-ramp // RAMP_LEVELS)
        done = min(ramp, (step - change.step) // stair * stair + stair)
        return Blend(change.old, change.new, done / ramp, change.step + done)

    def _changes_from(self, step: int) -> Iterator[Change]:
        timing = self.timing
        start = max(0, (step - timing.jitter - timing.first) // timing.every)
        for index, old, new in changes(timing.pattern, timing.cycle, start):
            yield Change(timing.first + index * timing.every + self._jitter(index), old, new)

    def _jitter(self, index: int) -> int:
        limit = self.timing.jitter
        return limit and int(np.random.default_rng([self.seed, index]).integers(-limit, limit + 1))
