"""Saving and restoring the plain attributes of an object that has no state methods of its own."""

import random
from collections import deque
from collections.abc import Collection
from copy import deepcopy
from typing import Any

import numpy as np

_GENERATORS = (np.random.Generator, np.random.RandomState, random.Random)


class Stateful:
    """State is every attribute that holds numbers, text, arrays, tensors, containers of them or a generator.

    Override both methods where anything else outlives a step.
    """

    def get_state(self) -> dict[str, Any]:
        return get_attributes(self)

    def set_state(self, state: dict[str, Any]) -> None:
        set_attributes(self, state)


def is_plain(value: Any) -> bool:
    if isinstance(value, np.ndarray | np.generic):
        return value.dtype.kind in "biuf"
    if type(value) is dict:
        return is_plain(list(value.items()))
    if type(value) in (list, tuple, deque, set):
        return all(map(is_plain, value))
    # By name, so that environments need no torch.
    return value is None or type(value) in (bool, int, float, str) or type(value).__name__ == "Tensor"


def get_attributes(owner: object, skip: Collection[str] = ()) -> dict[str, Any]:
    attributes = {name: value for name, value in vars(owner).items() if name not in skip}
    return {
        "values": {name: _copy(value) for name, value in attributes.items() if is_plain(value)},
        "generators": {
            name: get_generator(value) for name, value in attributes.items() if isinstance(value, _GENERATORS)
        },
    }


def set_attributes(owner: object, state: dict[str, Any]) -> None:
    for name, value in state["values"].items():
        current = vars(owner).get(name)
        if hasattr(current, "requires_grad") and current.shape == getattr(value, "shape", None):  # type: ignore[union-attr]
            # An optimiser may hold this very tensor.
            current.detach().copy_(value)  # type: ignore[union-attr]
        elif not _is_same_array(current, value):
            vars(owner)[name] = _copy(value)
    for name, value in state["generators"].items():
        set_generator(vars(owner)[name], value)


def opaque_attributes(owner: object) -> dict[str, Any]:
    """The attributes that `get_attributes` leaves out."""
    attributes = vars(owner).items()
    return {
        name: value for name, value in attributes if not (is_plain(value) or isinstance(value, _GENERATORS))
    }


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


def _copy(value: Any) -> Any:
    return value.detach().clone() if hasattr(value, "requires_grad") else deepcopy(value)


def _is_same_array(current: Any, value: Any) -> bool:
    """An array that is already right stays, since it may be a view of a simulator's memory."""
    arrays = isinstance(current, np.ndarray) and isinstance(value, np.ndarray)
    return arrays and current.dtype == value.dtype and np.array_equal(current, value)
