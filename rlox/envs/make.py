"""Making a Gymnasium environment from its id."""

import warnings
from importlib import import_module
from typing import Any

import gymnasium as gym

from rlox.errors import RloxError

_DM_CONTROL = "dm_control/"


def make_env(env_id: str, kwargs: dict[str, Any]) -> gym.Env:
    """`gym.make`, with its failures as messages. `package:Name-v0` imports the package that registers it."""
    if env_id.startswith(_DM_CONTROL):
        import_extra("dmc", "dm_control.suite", "shimmy")
    try:
        return gym.make(env_id, **{"disable_env_checker": True, **kwargs})
    except Exception as error:
        raise RloxError(f"Cannot make the environment '{env_id}': {error}") from error


def import_extra(extra: str, *modules: str) -> None:
    try:
        with warnings.catch_warnings():
            # dm_control looks for a display as it loads, and training needs none.
            warnings.simplefilter("ignore")
            for module in modules:
                import_module(module)
    except ModuleNotFoundError as error:
        raise RloxError(
            f"{error.name} is missing. Install rlox with its '{extra}' extra: pip install '.[{extra}]' in a clone."
        ) from error
