"""Making a Gymnasium environment from its id."""

import re
import warnings
from importlib import import_module
from typing import Any

import gymnasium as gym

from rlox.errors import RloxError

_DM_CONTROL = "dm_control/"
_ATARI = re.compile(r"^(ALE/|ale_py:)|NoFrameskip-v\d$")


def make_env(env_id: str, kwargs: dict[str, Any]) -> gym.Env:
    """`gym.make`, with its failures as messages. `package:Name-v0` imports the package that registers it."""
    if env_id.startswith(_DM_CONTROL):
        import_extra("dmc", "dm_control.suite", "shimmy")
    if _ATARI.search(env_id):
        import_extra("atari", "rlox.envs.atari")
    if isinstance(limit := kwargs.get("max_episode_steps"), float) and limit.is_integer():
        # YAML and Hydra read 1e3 as a float.
        kwargs = kwargs | {"max_episode_steps": int(limit)}
    try:
        env = gym.make(env_id, **{"disable_env_checker": True, **kwargs})
    except Exception as error:
        raise RloxError(f"Cannot make the environment '{env_id}': {error}") from error
    is_atari = type(env.unwrapped).__module__ == "ale_py.env"
    return import_module("rlox.envs.atari").preprocess(env) if is_atari else env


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
