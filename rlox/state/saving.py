"""Describing an object's attributes as values that a checkpoint can hold."""

from collections import deque
from enum import Enum
from inspect import isclass, isroutine
from pathlib import PurePath
from types import SimpleNamespace
from typing import Any

import numpy as np

from rlox.source import is_users_class
from rlox.state.values import (
    GENERATORS,
    KIND,
    SCALARS,
    copy_tree,
    get_generator,
    is_a,
    is_plain,
    is_tensor,
    leaf_spaces,
)

# Their objects are settings, drawing, or parts of a simulator that is saved as a whole.
_HANDLED_LIBRARIES = ("rlox", "mujoco", "dm_control", "dm_env", "pygame", "pydantic", "omegaconf", "logging")
_CONSTANT_CLASSES = ("Env", "EnvSpec", "MujocoRenderer", "dtype", "device", "range", "slice", "frozenset")
_MAX_RELATIVES = 32


class Saver:
    def __init__(self, elsewhere: list[object]) -> None:
        self._elsewhere = set(map(id, elsewhere))
        # Each mutable value is numbered as it is met, so that two names for it can become one value again.
        self._numbers: dict[int, int] = {}
        self._by_memory: dict[int, list[tuple[np.ndarray, dict[str, Any]]]] = {}

    def save(self, value: Any) -> Any:
        if type(value) in SCALARS or (isinstance(value, np.generic) and value.dtype.kind in "biuf"):
            return value
        if type(value) is tuple:
            return tuple(map(self.save, value))
        if isinstance(value, Enum):
            return {KIND: "enum", "value": value.name}
        if id(value) in self._elsewhere or _is_constant(value):
            return {KIND: "constant"}
        if id(value) in self._numbers:
            return {KIND: "alias", "value": self._numbers[id(value)]}
        number = self._numbers[id(value)] = len(self._numbers)
        kind, content = self._describe(value)
        saved = {KIND: kind, "value": content, "number": number}
        if kind == "array":
            self._mark_if_shared(value, saved)
        return saved

    def _mark_if_shared(self, array: np.ndarray, saved: dict[str, Any]) -> None:
        """Arrays that overlap must be restored in place, or they would come apart."""
        relatives = self._by_memory.setdefault(id(array if array.base is None else array.base), [])
        for other in relatives[:_MAX_RELATIVES]:
            if np.may_share_memory(array, other[0]):
                for each, description in (other, (array, saved)):
                    description[KIND] = "base" if each.base is None else "view"
        relatives.append((array, saved))

    def _describe(self, value: Any) -> tuple[str, Any]:
        if isinstance(value, np.ndarray) and value.dtype.kind in "biuf":
            return "array", value.copy()
        if is_tensor(value):
            return "tensor", value.detach().clone()
        if isinstance(value, dict) and all(map(is_plain, value)):
            return "dict", {key: self.save(item) for key, item in value.items()}
        if type(value) is set and all(map(is_plain, value)):
            return "set", set(value)
        if isinstance(value, deque):
            return "deque", deque(map(self.save, value), value.maxlen)
        if isinstance(value, list | tuple):
            return "list" if isinstance(value, list) else "named tuple", list(map(self.save, value))
        if isinstance(value, GENERATORS):
            return "generator", get_generator(value)
        if is_a(value, "Space"):
            return "space", [get_generator(space.np_random) for space in leaf_spaces(value)]
        if hasattr(value, "get_state") and hasattr(value, "set_state"):
            return "state", value.get_state()
        if hasattr(value, "state_dict") and hasattr(value, "load_state_dict"):
            return "state dict", copy_tree(value.state_dict())
        if isinstance(value, SimpleNamespace) or (is_users_class(type(value)) and hasattr(value, "__dict__")):
            return "object", {name: self.save(item) for name, item in vars(value).items()}
        return "opaque", type(value).__name__


def _is_constant(value: Any) -> bool:
    if isroutine(value) or isclass(value) or isinstance(value, PurePath) or is_a(value, *_CONSTANT_CLASSES):
        return True
    library = type(value).__module__.partition(".")[0]
    return library in _HANDLED_LIBRARIES and not (library == "rlox" and hasattr(value, "get_state"))
