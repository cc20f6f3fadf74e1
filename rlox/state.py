"""Saving and restoring the attributes of an object that has no state methods of its own.

Whatever cannot be saved or restored is named, so that a run never claims to be exact when it is not.
"""

import random
from collections import deque
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from copy import copy, deepcopy
from enum import Enum
from inspect import isclass, isroutine
from pathlib import PurePath
from types import SimpleNamespace
from typing import Any

import numpy as np

from rlox.source import is_users_class

# Marks a value that is saved as a description, by its kind.
_AS = "__rlox_saved__"
_SCALARS = (bool, int, float, str, bytes, type(None))
_GENERATORS = (np.random.Generator, np.random.RandomState, random.Random)
# Their objects are settings, drawing, or parts of a simulator that is saved as a whole.
_HANDLED_LIBRARIES = ("rlox", "mujoco", "dm_control", "dm_env", "pygame", "pydantic", "omegaconf", "logging")
_CONSTANT_CLASSES = ("Env", "EnvSpec", "MujocoRenderer", "dtype", "device", "range", "slice", "frozenset")
_MAX_RELATIVES = 32
_lost: ContextVar[list[str]] = ContextVar("lost")


class Stateful:
    """State is the attributes: see `get_attributes`. Override both methods for anything else."""

    def get_state(self) -> dict[str, Any]:
        return get_attributes(self)

    def set_state(self, state: dict[str, Any]) -> None:
        set_attributes(self, state)


def get_attributes(
    owner: object, skip: Collection[str] = (), elsewhere: Iterable[object] = ()
) -> dict[str, Any]:
    """A copy of `owner`'s data, generators, optimisers and helper objects, in containers too.

    The attributes named in `skip` are left out, as are references to the objects that are saved `elsewhere`.
    """
    saver = _Saver([owner, *elsewhere])
    return {name: saver.save(value) for name, value in vars(owner).items() if name not in skip}


def set_attributes(owner: object, state: dict[str, Any]) -> None:
    """Restore onto an object that was built as the saved one was."""
    _Restorer().restore_attributes(owner, state)


@contextmanager
def noting_losses() -> Iterator[list[str]]:
    """Collects the names of the attributes that `set_attributes` could not restore."""
    lost: list[str] = []
    token = _lost.set(lost)
    try:
        yield lost
    finally:
        _lost.reset(token)


class _Saver:
    def __init__(self, elsewhere: list[object]) -> None:
        self._elsewhere = set(map(id, elsewhere))
        # Each mutable value is numbered as it is met, so that two names for it can become one value again.
        self._numbers: dict[int, int] = {}
        self._by_memory: dict[int, list[tuple[np.ndarray, dict[str, Any]]]] = {}

    def save(self, value: Any) -> Any:
        if type(value) in _SCALARS or (isinstance(value, np.generic) and value.dtype.kind in "biuf"):
            return value
        if type(value) is tuple:
            return tuple(map(self.save, value))
        if isinstance(value, Enum):
            return {_AS: "enum", "value": value.name}
        if id(value) in self._elsewhere or _is_constant(value):
            return {_AS: "constant"}
        if id(value) in self._numbers:
            return {_AS: "alias", "value": self._numbers[id(value)]}
        number = self._numbers[id(value)] = len(self._numbers)
        kind, content = self._describe(value)
        saved = {_AS: kind, "value": content, "number": number}
        if kind == "array":
            self._mark_if_shared(value, saved)
        return saved

    def _mark_if_shared(self, array: np.ndarray, saved: dict[str, Any]) -> None:
        """Arrays that overlap must be restored in place, or they would come apart."""
        relatives = self._by_memory.setdefault(id(array if array.base is None else array.base), [])
        for other in relatives[:_MAX_RELATIVES]:
            if np.may_share_memory(array, other[0]):
                for each, description in (other, (array, saved)):
                    description[_AS] = "base" if each.base is None else "view"
        relatives.append((array, saved))

    def _describe(self, value: Any) -> tuple[str, Any]:
        if isinstance(value, np.ndarray) and value.dtype.kind in "biuf":
            return "array", value.copy()
        if _is_tensor(value):
            return "tensor", value.detach().clone()
        if isinstance(value, dict) and all(map(is_plain, value)):
            return "dict", {key: self.save(item) for key, item in value.items()}
        if type(value) is set and all(map(is_plain, value)):
            return "set", set(value)
        if isinstance(value, deque):
            return "deque", deque(map(self.save, value), value.maxlen)
        if isinstance(value, list | tuple):
            return "list" if isinstance(value, list) else "named tuple", list(map(self.save, value))
        if isinstance(value, _GENERATORS):
            return "generator", get_generator(value)
        if _is_a(value, "Space"):
            return "space", [get_generator(space.np_random) for space in _leaves(value)]
        if hasattr(value, "get_state") and hasattr(value, "set_state"):
            return "state", value.get_state()
        if hasattr(value, "state_dict") and hasattr(value, "load_state_dict"):
            return "state dict", _copy_tree(value.state_dict())
        if isinstance(value, SimpleNamespace) or (is_users_class(type(value)) and hasattr(value, "__dict__")):
            return "object", {name: self.save(item) for name, item in vars(value).items()}
        return "opaque", type(value).__name__


class _Restorer:
    def __init__(self) -> None:
        self._by_number: dict[int, Any] = {}
        self._where = ""

    def restore_attributes(self, owner: object, state: dict[str, Any]) -> None:
        for name, saved in state.items():
            self._where = f"{type(owner).__name__}.{name}"
            value = self.restore(vars(owner).get(name), saved)
            if value is not None or saved is None:
                vars(owner)[name] = value

    def restore(self, current: Any, saved: Any) -> Any:
        """The value to keep, which is `current` itself wherever others may hold on to it."""
        if type(saved) is tuple:
            return tuple(map(self.restore, _items(current, len(saved)), saved))
        if not isinstance(saved, dict):
            return saved
        if "number" in saved:
            # Already here, for a helper object that refers back to its holder.
            self._by_number[saved["number"]] = current
        value = self._rebuild(current, saved[_AS], saved.get("value"))
        if "number" in saved:
            self._by_number[saved["number"]] = value
        return value

    def _rebuild(self, current: Any, kind: str, content: Any) -> Any:
        match kind:
            case "constant":
                return current
            case "alias" if content in self._by_number:
                return self._by_number[content]
            case "array" | "tensor" if equal(current, content):
                # It may be a view of a simulator's memory or of a network's weights.
                return current
            case "tensor" if getattr(current, "requires_grad", False) and current.shape == content.shape:
                # An optimiser may hold this very tensor.
                current.detach().copy_(content)
            case "array" | "set":
                return content.copy()
            case "tensor":
                return content.to(current.device if _is_tensor(current) else content.device, copy=True)
            case "base" | "view" if _can_share(current, content, kind):
                current[...] = content
            case "dict":
                # A copy keeps the kind, and a defaultdict's factory.
                mapping = copy(current) if isinstance(current, dict) else {}
                has_default = getattr(mapping, "default_factory", None) is not None
                items = {
                    key: self.restore(mapping[key] if has_default else mapping.get(key), item)
                    for key, item in content.items()
                }
                mapping.clear()
                for key, item in items.items():
                    mapping[key] = item
                return mapping
            case "list" | "deque":
                restored = map(self.restore, _items(current, len(content)), content)
                return list(restored) if kind == "list" else deque(restored, content.maxlen)
            case "named tuple" if hasattr(current, "_make"):
                return current._make(map(self.restore, current, content))
            case "enum" if isinstance(current, Enum):
                return type(current)[content]
            case "generator" if isinstance(current, _GENERATORS):
                set_generator(current, content)
            case "space" if _is_a(current, "Space"):
                for space, state in zip(_leaves(current), content, strict=True):
                    set_generator(space.np_random, state)
            case "state" if hasattr(current, "set_state"):
                current.set_state(content)
            case "state dict" if hasattr(current, "load_state_dict"):
                current.load_state_dict(_copy_tree(content))
            case "object" if hasattr(current, "__dict__"):
                self.restore_attributes(current, content)
            case _:
                self._lose()
        return current

    def _lose(self) -> None:
        _lost.get([]).append(self._where)


def is_plain(value: Any) -> bool:
    """Whether it is made of numbers, text and arrays alone."""
    if isinstance(value, np.ndarray | np.generic):
        return value.dtype.kind in "biuf"
    if type(value) is dict:
        return is_plain(list(value.items()))
    if type(value) in (list, tuple, deque, set):
        return all(map(is_plain, value))
    return type(value) in _SCALARS


def equal(a: Any, b: Any) -> bool:
    """Whether two states are the same, element by element."""
    if isinstance(a, dict) and isinstance(b, dict):
        return a.keys() == b.keys() and all(equal(a[key], b[key]) for key in a)
    if isinstance(a, list | tuple | deque) and isinstance(b, list | tuple | deque):
        return len(a) == len(b) and all(map(equal, a, b))
    if _is_tensor(a) or _is_tensor(b):
        return _is_tensor(a) and _is_tensor(b) and a.dtype == b.dtype and a.cpu().equal(b.cpu())
    if isinstance(a, np.ndarray) or isinstance(b, np.ndarray):
        return type(a) is type(b) and a.dtype == b.dtype and a.shape == b.shape and a.tobytes() == b.tobytes()
    return a is b or (is_plain(a) and is_plain(b) and bool(a == b))


def get_generator(generator: Any) -> Any:
    if isinstance(generator, np.random.Generator):
        return generator.bit_generator.state
    return generator.getstate() if hasattr(generator, "getstate") else generator.get_state(legacy=False)


def set_generator(generator: Any, state: Any) -> None:
    if isinstance(generator, np.random.Generator):
        generator.bit_generator.state = state
    elif hasattr(generator, "setstate"):
        generator.setstate(state)
    else:
        generator.set_state(state)


def _is_a(value: Any, *class_names: str) -> bool:
    """By name, so that this module needs neither torch nor Gymnasium."""
    return any(cls.__name__ in class_names and not is_users_class(cls) for cls in type(value).__mro__)


def _is_tensor(value: Any) -> bool:
    return _is_a(value, "Tensor")


def _is_constant(value: Any) -> bool:
    if isroutine(value) or isclass(value) or isinstance(value, PurePath) or _is_a(value, *_CONSTANT_CLASSES):
        return True
    library = type(value).__module__.partition(".")[0]
    return library in _HANDLED_LIBRARIES and not (library == "rlox" and hasattr(value, "get_state"))


def _can_share(current: Any, content: np.ndarray, kind: str) -> bool:
    fits = isinstance(current, np.ndarray) and current.shape == content.shape and current.flags.writeable
    return fits and (current.base is None) == (kind == "base")


def _leaves(space: Any) -> list[Any]:
    inner = getattr(space, "spaces", ())
    return [
        leaf for each in (inner.values() if isinstance(inner, dict) else inner) for leaf in _leaves(each)
    ] or [space]


def _items(container: Any, count: int) -> list[Any]:
    items = list(container) if isinstance(container, list | tuple | deque) else []
    return items[:count] + [None] * (count - len(items))


def _copy_tree(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _copy_tree(item) for key, item in value.items()}
    return value.detach().clone() if _is_tensor(value) else deepcopy(value)
