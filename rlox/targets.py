"""Building the classes that a config names with `_target_`."""

import inspect
from importlib import import_module
from typing import Any, TypeVar

from rlox.errors import RloxError, unknown_choice

T = TypeVar("T")


def find_class(target: str, base: type[T]) -> type[T]:
    """The class `module.Name`. Nothing but a subclass of `base` is ever returned, and so ever called."""
    module, _, name = target.rpartition(".")
    try:
        found = getattr(import_module(module), name)
    except Exception as error:
        raise RloxError(f"Cannot load _target_ '{target}': {type(error).__name__}: {error}") from error
    if not (inspect.isclass(found) and issubclass(found, base)):
        raise RloxError(f"_target_ '{target}' is not a subclass of {base.__module__}.{base.__name__}.")
    return found


def construct(cls: type[T], *args: Any, **settings: Any) -> T:
    """`cls(*args, **settings)`, with a key too many or too few as a message."""
    signature = inspect.signature(cls)
    try:
        signature.bind(*args, **settings)
    except TypeError as error:
        keys = list(signature.parameters)[len(args) :]
        if "unexpected keyword" in str(error) and (extra := sorted(settings.keys() - set(keys))):
            raise unknown_choice(f"{cls.__name__} setting", extra[0], keys) from None
        raise RloxError(f"Cannot build {cls.__name__}: {error}.") from None
    return cls(*args, **settings)
