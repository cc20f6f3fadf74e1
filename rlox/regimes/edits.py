"""The values that each regime's dynamics shifts change, and setting them."""

from collections.abc import Collection, Sequence
from copy import deepcopy
from inspect import getmembers_static
from typing import Any

import gymnasium as gym
import numpy as np

from rlox.envs.physics import Physics
from rlox.errors import RloxError
from rlox.regimes.shift import Shift, SizedShift
from rlox.state import equal, is_plain

# ("model", name) or ("attribute", name).
Key = tuple[str, str]
Values = dict[Key, Any]
_ABSENT = object()


def attributes_of(env: gym.Env) -> dict[str, Any]:
    """Those of the class too, where Acrobot keeps its constants. Data is copied."""
    members = getmembers_static(env)
    return {name: _copy(value) for name, value in members if not name.startswith("__")}


def is_numeric(value: Any) -> bool:
    if isinstance(value, np.ndarray):
        return value.dtype.kind in "if"
    return isinstance(value, int | float | np.number) and not isinstance(value, bool)


class DynamicsEdits:
    """Every regime is noted against the nominal environment, so nothing compounds and A returns exactly."""

    def __init__(self, env: gym.Env) -> None:
        self._env = env.unwrapped
        self._physics = Physics.find(env)
        self._nominal = self._read()
        self._edits: dict[str, Values] = {}
        self._written: Values = {}

    def note(self, label: str, shifts: Sequence[Shift]) -> None:
        try:
            for shift in (shift for shift in shifts if type(shift).dynamics is not Shift.dynamics):
                before = self._changed()
                shift.dynamics(self._env)
                if not isinstance(shift, SizedShift) and equal(before, self._changed()):
                    raise RloxError(
                        "Its `dynamics` changed neither the MuJoCo model nor an attribute. An edit inside "
                        "another object cannot be taken back: replace that attribute with an edited copy."
                    )
            if self._physics and any(kind == "model" for kind, _ in self._changed()):
                self._physics.recompute_constants()
            self._edits[label] = self._changed()
        finally:
            self._write(self._nominal_values(self._changed()))

    def apply(self, old: str, new: str, weight: float) -> None:
        keys = {key for edits in self._edits.values() for key in edits}
        before, after = (self._nominal_values(keys) | self._edits.get(label, {}) for label in (old, new))
        self._write({key: _between(key, before[key], after[key], weight) for key in keys})
        if self._physics and keys and weight < 1:
            self._physics.recompute_constants()
        self._written = self._read(keys)

    def check_still_set(self) -> None:
        """A shift of a value that the environment sets anew in each episode would vanish without a sign."""
        for key, value in self._read(self._written).items():
            if not equal(value, self._written[key]):
                raise RloxError(f"A regime cannot shift {key[1]}, since the environment itself changes it.")

    def _nominal_values(self, keys: Collection[Key]) -> Values:
        return {key: self._nominal.get(key, _ABSENT) for key in keys}

    def _read(self, keys: Collection[Key] | None = None) -> Values:
        if keys is None:
            model, attributes = (
                self._physics.model_values() if self._physics else {},
                attributes_of(self._env),
            )
        else:
            names = [name for kind, name in keys if kind == "model"]
            model = self._physics.model_values(names) if self._physics else {}
            attributes = {
                name: _copy(vars(self._env).get(name)) for kind, name in keys if kind == "attribute"
            }
        return {("model", name): value for name, value in model.items()} | {
            ("attribute", name): value for name, value in attributes.items()
        }

    def _changed(self) -> Values:
        return {
            key: value
            for key, value in self._read().items()
            if not equal(value, self._nominal.get(key, _ABSENT))
        }

    def _write(self, values: Values) -> None:
        if self._physics:
            self._physics.set_model_values(
                {name: value for (kind, name), value in values.items() if kind == "model"}
            )
        for (kind, name), value in values.items():
            if kind == "attribute" and value is _ABSENT:
                vars(self._env).pop(name, None)
            elif kind == "attribute":
                setattr(self._env, name, _copy(value))


def _between(key: Key, before: Any, after: Any, weight: float) -> Any:
    """Real numbers blend. Anything else, such as a flag or a model's whole numbers, switches halfway."""
    blends = is_numeric(before) and is_numeric(after) and np.shape(before) == np.shape(after)
    if (
        blends
        and weight < 1
        and (np.asarray(after).dtype.kind == "f" or np.asarray(before).dtype.kind == "f")
    ):
        return before + weight * (after - before)
    return after if weight >= 0.5 else before


def _copy(value: Any) -> Any:
    return deepcopy(value) if is_plain(value) else value
