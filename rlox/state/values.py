"""The kinds of value that a state is made of."""

import random
from collections import deque
from copy import deepcopy
from typing import Any

import numpy as np

from rlox.source import is_users_class

# Marks a value that is saved as a description, by its kind.
KIND = "__rlox_saved__"
SCALARS = (bool, int, float, str, bytes, type(None))
GENERATORS = (np.random.Generator, np.random.RandomState, random.Random)


def is_plain(value: Any) -> bool:
    """Whether it is made of numbers, text and arrays alone."""
    if isinstance(value, np.ndarray | np.generic):
        return value.dtype.kind in "biuf"
    if type(value) is dict:
        return is_plain(list(value.items()))
    if type(value) in (list, tuple, deque, set):
        return all(map(is_plain, value))
    return type(value) in SCALARS


def equal(a: Any, b: Any) -> bool:
    """Whether two states are the same, element by element."""
    if isinstance(a, dict) and isinstance(b, dict):
        return a.keys() == b.keys() and all(equal(a[key], b[key]) for key in a)
    if isinstance(a, list | tuple | deque) and isinstance(b, list | tuple | deque):
        return len(a) == len(b) and all(map(equal, a, b))
    if is_tensor(a) or is_tensor(b):
        return is_tensor(a) and is_tensor(b) and a.dtype == b.dtype and a.cpu().equal(b.cpu())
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


def is_a(value: Any, *class_names: str) -> bool:
    """By name, so that this module needs neither torch nor Gymnasium."""
    return any(cls.__name__ in class_names and not is_users_class(cls) for cls in type(value).__mro__)


def is_tensor(value: Any) -> bool:
    return is_a(value, "Tensor")


def leaf_spaces(space: Any) -> list[Any]:
    inner = getattr(space, "spaces", ())
    return [
        leaf for each in (inner.values() if isinstance(inner, dict) else inner) for leaf in leaf_spaces(each)
    ] or [space]


def copy_tree(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: copy_tree(item) for key, item in value.items()}
    return value.detach().clone() if is_tensor(value) else deepcopy(value)
