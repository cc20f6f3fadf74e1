"""From the arguments of `Trainer` to the config that `rlox-run` would compose."""

import inspect
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from omegaconf import DictConfig, OmegaConf, open_dict
from pydantic import BaseModel

from rlox.agents.catalogue import SETTINGS_MODELS
from rlox.config.compose import CONF, compose, preset_for, resolve
from rlox.config.schema import RunConfig
from rlox.errors import RloxError
from rlox.state import is_plain

# An option of a config group, or its settings with that option as "name".
Choice = str | dict[str, Any] | None


def config_from_arguments(
    algo: str | type,
    env: str | Callable[..., Any],
    algo_settings: dict[str, Any] | BaseModel | None,
    groups: dict[str, Choice],
    settings: dict[str, Any],
    overrides: Sequence[str],
    config_dir: str | Path | None,
) -> RunConfig:
    if isinstance(overrides, str):
        raise RloxError(f"`overrides` should be a list, as in [{overrides!r}].")
    if "steps" in settings:
        raise RloxError("A Trainer's length is the argument of `train`, not the setting `steps`.")
    if isinstance(algo_settings, BaseModel):
        algo_settings = algo_settings.model_dump(exclude_unset=True)
    algo_option = algo if isinstance(algo, str) else _packaged_ancestor(algo)
    env_option, env_settings = _env_choice(env, config_dir)
    options = {"algo": algo_option or "avg", "env": env_option}
    changes = {**settings, "env": env_settings, "algo": dict(algo_settings or {})}
    for group, choice in groups.items():
        if choice is not None:
            changes[group] = {"name": choice} if isinstance(choice, str) else dict(choice)
            if "name" in changes[group]:
                options[group] = changes[group].pop("name")
    choices = [f"{group}='{option}'" for group, option in options.items()]
    # A program may edit its agent, or count on callbacks from step 0, so it shares no trunks unless it asks to.
    config = compose([*choices, "cache_dir=null", *overrides], config_dir)
    with open_dict(config):
        if not isinstance(algo, str):
            if not algo_option:
                config.algo = {}
            config.algo.update(name=algo.__name__, _target_=_target(algo))
        _merge(config, changes)
    return RunConfig.from_values(resolve(config))


def _merge(config: DictConfig, changes: dict[str, Any]) -> None:
    for key, value in changes.items():
        if isinstance(value, dict) and key in config and OmegaConf.is_dict(config[key]):
            _merge(config[key], value)
        else:
            config[key] = plain_setting(value)


def plain_setting(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: plain_setting(item) for key, item in value.items()}
    if isinstance(value, list | tuple | range):
        return [plain_setting(item) for item in value]
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    if inspect.isclass(value):
        return _target(value)
    if isinstance(value, str | Path):
        # Text from Python is text, not an interpolation.
        return str(value).replace("${", r"\${")
    if not is_plain(value):
        raise RloxError(f"A setting holds numbers, text, lists and dicts, and cannot hold {value!r}.")
    return value


def _target(cls: type) -> str:
    if cls.__qualname__ != cls.__name__:
        raise RloxError(
            f"Define {cls.__name__} at the top level of its module, so that a config can name it."
        )
    return f"{cls.__module__}.{cls.__name__}"


def _packaged_ancestor(agent_class: type) -> str | None:
    """A subclass of one of rlox's agents starts from that one's settings."""
    if not inspect.isclass(agent_class):
        raise RloxError(f"`algo` should be a name or an agent class, not {agent_class!r}.")
    ancestors = (cls for cls in agent_class.__mro__ if f"{cls.__module__}.{cls.__name__}" in SETTINGS_MODELS)
    return next((cls.__module__.rpartition(".")[2] for cls in ancestors), None)


def _env_choice(env: str | Callable[..., Any], config_dir: str | Path | None) -> tuple[str, dict[str, Any]]:
    if not isinstance(env, str):
        if not callable(env):
            raise RloxError(
                "`env` should be an id or a function that makes the environment: evaluation needs its own."
            )
        return "gym", {"id": None, "factory": _describe(env)}
    if any(
        env == path.stem
        for folder in (CONF, config_dir)
        if folder
        for path in Path(folder).glob("env/*.yaml")
    ):
        return env, {}
    return preset_for(env), {"id": env}


def _describe(factory: Any) -> str:
    """A factory's name and the plain values that it carries, which tell one run's from another's."""
    carried = [*getattr(factory, "args", ()), *getattr(factory, "keywords", {}).items()]
    function = getattr(factory, "func", factory)
    if inspect.isfunction(function):
        variables = inspect.getclosurevars(function)
        carried += [*(function.__defaults__ or ()), *variables.nonlocals.items(), *variables.globals.items()]
        carried += function.__code__.co_consts if function.__name__ == "<lambda>" else ()
    name = getattr(function, "__qualname__", type(function).__qualname__)
    values = ", ".join(repr(value) for value in carried if value is not None and is_plain(value))
    return f"{function.__module__}.{name}({values})"
