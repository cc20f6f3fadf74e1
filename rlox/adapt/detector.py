"""Telling a change of the world from the agent's own learning. `docs/detector.md` gives the method."""

import math
from typing import Any

import numpy as np
from gymnasium.spaces import Box, Discrete

from rlox.adapt.detector_evidence import (
    BLOCK_STEPS,
    BrokenLaws,
    ChangedStrength,
    Jump,
    MovedStarts,
    ReversedEffects,
)
from rlox.adapt.detector_model import Block, StepModel
from rlox.adapt.detector_settings import DetectorSettings
from rlox.state import Stateful

_LEAST_REFIT_STEPS = 200
_REFIT_STEPS_PER_INPUT = 4
_WARM_UP_REFITS = 10
_NAMED_CHANNELS = 4


class Detector(Stateful):
    """Tests a small model of each step for errors that no change of the policy would explain.

    An alarm makes it forget everything, so that it learns the new regime and can catch the way back.
    """

    def __init__(
        self, obs_size: int, action_space: Box | Discrete, seed: int, settings: DetectorSettings
    ) -> None:
        self._settings = settings
        # What the last alarm was about, for `events.csv`.
        self.detail = ""
        rng = np.random.default_rng(seed)
        self._entries = sample_entries(obs_size, settings.max_entries, rng)
        self._one_hot: np.ndarray | None = None
        if isinstance(action_space, Discrete):
            chosen = sample_entries(int(action_space.n), settings.max_entries, rng)
            self._one_hot = np.equal.outer(np.arange(action_space.n), chosen)
            self._actuators = np.arange(len(chosen))
        else:
            self._actuators = sample_entries(math.prod(action_space.shape), settings.max_entries, rng)
        self._start_afresh()
        self._refit_steps = max(_LEAST_REFIT_STEPS, _REFIT_STEPS_PER_INPUT * self._model.inputs)
        self.warm_up_steps = max(settings.warm_up_steps, _WARM_UP_REFITS * self._refit_steps)

    def watch(self, obs: np.ndarray, action: Any, reward: float, next_obs: np.ndarray) -> bool:
        """Learn from one step as the agent met it, in raw units, and return whether to raise an alarm."""
        if self._one_hot is not None:
            action = self._one_hot[int(action)].astype(np.float32)
        elif type(action) is not np.ndarray:
            action = np.asarray(action, np.float32)
        if not self._age:
            self._model.centre_on(obs)
        self._model.add(obs, action, reward, next_obs)
        self._age += 1
        return self._age % BLOCK_STEPS == 0 and self._end_block()

    def get_state(self) -> dict[str, Any]:
        parts = {name: part.get_state() for name, part in self._parts().items()}
        return {"detail": self.detail, "age": self._age, "refitted_at": self._refitted_at, **parts}

    def set_state(self, state: dict[str, Any]) -> None:
        self.detail, self._age, self._refitted_at = state["detail"], state["age"], state["refitted_at"]
        for name, part in self._parts().items():
            part.set_state(state[name])

    def _start_afresh(self) -> None:
        settings = self._settings
        self._age = self._refitted_at = 0
        self._model = StepModel(self._entries, self._actuators, settings.memory_steps)
        self._laws = BrokenLaws(self._model.channels, settings)
        self._strength = ChangedStrength(settings)
        self._reversals = ReversedEffects(self._model.channels, settings)
        self._jump = Jump()
        self._starts = MovedStarts(len(self._entries))

    def _parts(self) -> dict[str, Stateful]:
        return {name: part for name, part in vars(self).items() if isinstance(part, Stateful)}

    # Squares overflow from about 1e150. What has been learned is then lost, but that is no alarm.
    @np.errstate(all="ignore")
    def _end_block(self) -> bool:
        block = self._model.take_block(BLOCK_STEPS)
        detail = self._judge(block)
        if detail or not (math.isfinite(block.square.sum()) and self._learn()):
            self._start_afresh()
        self.detail = detail or self.detail
        return bool(detail)

    def _learn(self) -> bool:
        """Refit the model if that is due, and return whether it is still sound."""
        steps = self._age - self._refitted_at
        # Least squares would explain a sensor's offset away in one refit, so it waits while a law is in doubt.
        if steps < self._refit_steps or self._laws.evidence.any():
            return True
        self._refitted_at = self._age
        return self._model.refit(steps)

    def _judge(self, block: Block) -> str | None:
        """Weigh a block, and describe the alarm if there is one."""
        model = self._model
        is_armed = self._age > self.warm_up_steps
        broken, moved = self._laws.weigh(block, model, self._age, is_armed), self._starts.weigh(block)
        if not is_armed:
            return None
        weaker, stronger = self._strength.weigh(block, model)
        reversed_ = self._reversals.weigh(block, model)
        if reversed_.max() >= 1:
            return f"reversed effect of actions on {self._name(reversed_)}"
        if max(weaker, stronger) >= 1:
            return f"{'weaker' if weaker > stronger else 'stronger'} effect of actions"
        if broken.max() >= 1:
            return f"large errors in {self._name(broken)}"
        if self._jump.weigh(block, model) >= 1:
            return "observations jumped and stayed"
        return None if moved is None else f"episodes start elsewhere in {self._name(moved)}"

    def _name(self, progress: np.ndarray) -> str:
        """The channels that are at least half way to an alarm, the furthest first."""
        names = [*(f"obs[{entry}]" for entry in self._entries), "reward"]
        suspects = [names[i] for i in np.argsort(-progress, kind="stable") if progress[i] >= 0.5]
        rest = len(suspects) - _NAMED_CHANNELS
        return " ".join(suspects[:_NAMED_CHANNELS]) + (f" and {rest} more" if rest > 0 else "")


def sample_entries(size: int, most: int, rng: np.random.Generator) -> np.ndarray:
    """At most `most` indices. Half are the leading ones, where simulators put positions and velocities."""
    if size <= most:
        return np.arange(size)
    leading = most // 2
    drawn = leading + rng.choice(size - leading, most - leading, replace=False)
    return np.concatenate([np.arange(leading), np.sort(drawn)])
