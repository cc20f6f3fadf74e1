"""The numbers that each regime's dynamics shifts change, and setting them."""

from collections.abc import Mapping, Sequence
from copy import copy
from inspect import getmembers_static
from typing import Any

import gymnasium as gym
import numpy as np

from rlox.envs.physics import Physics
from rlox.regimes.shift import Shift

# Keys are ("model", name) or ("attribute", name).
Values = dict[tuple[str, str], Any]


def numeric_attributes(env: gym.Env) -> dict[str, Any]:
    """Those of the class too, where Acrobot keeps its constants."""
    members = getmembers_static(env)
    return {name: copy(value) for name, value in members if _is_numeric(value) and not name.startswith("__")}


class DynamicsEdits:
    """Every regime is noted against the nominal environment, so nothing compounds and A returns exactly."""

    def __init__(self, env: gym.Env) -> None:
        self._env = env.unwrapped
        self._physics = Physics.find(env)
        self._nominal = self._read()
        self._edits: dict[str, Values] = {}

    def note(self, label: str, shifts: Sequence[Shift]) -> None:
        try:
            for shift in shifts:
                shift.dynamics(self._env)
            if self._physics and any(kind == "model" for kind, _ in self._changed()):
                self._physics.recompute_constants()
            self._edits[label] = self._changed()
        finally:
            self._write({key: self._nominal[key] for key in self._changed()})

    def apply(self, old: str, new: str, weight: float) -> None:
        keys = {key for edits in self._edits.values() for key in edits}
        before, after = (
            {key: self._nominal[key] for key in keys} | self._edits.get(label, {}) for label in (old, new)
        )
        if weight == 1:
            self._write(after)
            return
        self._write({key: before[key] + weight * (after[key] - before[key]) for key in keys})
        if self._physics and keys:
            self._physics.recompute_constants()

    def _read(self) -> Values:
        model = self._physics.model_values() if self._physics else {}
        attributes = numeric_attributes(self._env)
        return {("model", name): value for name, value in model.items()} | {
            ("attribute", name): value for name, value in attributes.items()
        }

    def _changed(self) -> Values:
        now = self._read()
        return {
            key: now[key]
            for key, value in self._nominal.items()
            if not np.array_equal(now[key], value, equal_nan=True)
        }

    def _write(self, values: Mapping[tuple[str, str], Any]) -> None:
        if self._physics:
            self._physics.set_model_values(
                {name: value for (kind, name), value in values.items() if kind == "model"}
            )
        for (kind, name), value in values.items():
            if kind == "attribute":
                setattr(self._env, name, copy(value))


def _is_numeric(value: Any) -> bool:
    if isinstance(value, np.ndarray):
        return value.dtype.kind in "if"
    return isinstance(value, int | float | np.number) and not isinstance(value, bool)
