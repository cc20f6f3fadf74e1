"""Putting saved attributes back onto a freshly built object."""

from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from copy import copy
from enum import Enum
from typing import Any

import numpy as np

from rlox.state.values import (
    GENERATORS,
    KIND,
    copy_tree,
    equal,
    is_a,
    is_tensor,
    leaf_spaces,
    set_generator,
)

_lost: ContextVar[list[str]] = ContextVar("lost")


@contextmanager
def noting_losses() -> Iterator[list[str]]:
    """Collects the names of the attributes that `set_attributes` could not restore."""
    lost: list[str] = []
    token = _lost.set(lost)
    try:
        yield lost
    finally:
        _lost.reset(token)


class Restorer:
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
        value = self._rebuild(current, saved[KIND], saved.get("value"))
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
                return content.to(current.device if is_tensor(current) else content.device, copy=True)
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
            case "generator" if isinstance(current, GENERATORS):
                set_generator(current, content)
            case "space" if is_a(current, "Space"):
                for space, state in zip(leaf_spaces(current), content, strict=True):
                    set_generator(space.np_random, state)
            case "state" if hasattr(current, "set_state"):
                current.set_state(content)
            case "state dict" if hasattr(current, "load_state_dict"):
                current.load_state_dict(copy_tree(content))
            case "object" if hasattr(current, "__dict__"):
                self.restore_attributes(current, content)
            case _:
                self._lose()
        return current

    def _lose(self) -> None:
        _lost.get([]).append(self._where)


def _can_share(current: Any, content: np.ndarray, kind: str) -> bool:
    fits = isinstance(current, np.ndarray) and current.shape == content.shape and current.flags.writeable
    return fits and (current.base is None) == (kind == "base")


def _items(container: Any, count: int) -> list[Any]:
    items = list(container) if isinstance(container, list | tuple | deque) else []
    return items[:count] + [None] * (count - len(items))
