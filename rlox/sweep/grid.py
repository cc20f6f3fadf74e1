"""From a command line and a study's arms to the overrides of each job."""

import math
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any

from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Override
from hydra.errors import HydraException
from omegaconf import DictConfig, OmegaConf

from rlox.config.compose import SWEEP_KEYS, ConfigLoader, resolve_key
from rlox.errors import RloxError
from rlox.sweep.settings import MAX_JOBS, Study

# The overrides that each key takes in turn, such as {"seed": ["seed=0", "seed=1"]}.
Axes = dict[str, list[str]]


@dataclass(frozen=True)
class Point:
    """The overrides of one job. `swept` are those that tell it from the others of its arm."""

    arm: str
    overrides: tuple[str, ...]
    swept: tuple[str, ...]


def key_of(override: str) -> str:
    return override.partition("=")[0].lstrip("+~")


def keys_set_by(override: str) -> list[str]:
    """Its key, or for a mapping such as `algo={gamma:1}` the key of each entry."""
    if not _is_mapping(override):
        return [key_of(override)]
    entries: Any = OverridesParser.create().parse_override(override).value()
    return [f"{key_of(override)}.{key}" for key in entries]


def _is_mapping(override: str) -> bool:
    return override.partition("=")[2].lstrip().startswith("{")


def is_about_the_sweep(override: str) -> bool:
    return re.split(r"[./@]", key_of(override))[0] in SWEEP_KEYS


def parse(overrides: Sequence[str], loader: ConfigLoader) -> list[Override]:
    try:
        return OverridesParser.create(config_loader=loader).parse_overrides(list(overrides))
    except HydraException as error:
        raise RloxError(f"Cannot read the override {getattr(error, 'override', '')}: {error}") from None


def make_axes(overrides: Sequence[str], loader: ConfigLoader) -> Axes:
    axes: Axes = {}
    for text, override in zip(overrides, parse(overrides, loader), strict=True):
        key = override.get_key_element()
        if not override.is_sweep_override():
            choices = [text]
        elif is_about_the_sweep(text):
            raise RloxError(f"{text}: a sweep has one {key}. Run a sweep for each.")
        elif not override.is_discrete_sweep():
            raise RloxError(f"{text}: a sweep takes a list or a range. For random draws, use search=paper.")
        else:
            choices = [f"{key}={value}" for value in _swept_values(override)]
        if not choices:
            raise RloxError(f"{text} gives no values.")
        # A mapping adds to what its key holds, and any other value replaces it.
        axes = overlaid(axes, {text if all(map(_is_mapping, choices)) else key: choices})
    return axes


def _swept_values(override: Override) -> Iterable[str]:
    sweep: Any = override.value()
    if override.is_range_sweep():
        if not sweep.step:
            return []
        # Before any value is made, since Hydra makes all those of a shuffled range at once.
        _check_jobs((sweep.stop - sweep.start) / sweep.step)
    return override.sweep_string_iterator()


def overlaid(below: Axes, above: Axes) -> Axes:
    return {key: choices for key, choices in below.items() if key not in above} | above


def read_study(config: DictConfig) -> Study:
    """The study, with `${study.…}` filled in. Any other interpolation is left for each job to resolve."""

    def filled(overrides: list[str]) -> list[str]:
        return [re.sub(r"\$\{(study\.[\w.]+)\}", setting, override) for override in overrides]

    def setting(match: re.Match[str]) -> str:
        value = resolve_key(config, match[1])
        if value is None:
            raise RloxError(f"The study uses {match[0]}, which is not set.")
        return str(value)

    values = OmegaConf.to_container(config.study) if OmegaConf.is_dict(config.study) else {}
    study = Study.checked({"name": config.hydra.runtime.choices.get("study"), **values}, "study")  # type: ignore[dict-item]
    study.overrides = filled(study.overrides)
    study.arms = {name: filled(overrides) for name, overrides in study.arms.items()}
    for override in (*study.overrides, *(each for arm in study.arms.values() for each in arm)):
        if is_about_the_sweep(override):
            raise RloxError(f"A study's overrides hold the settings of runs, and {override} is not one.")
    return study


def arm_axes(study: Study, command: Axes, seeds: Axes, loader: ConfigLoader) -> dict[str, Axes]:
    """Each arm's axes: the study's common ones, then the command line's, then the arm's own.

    An arm has the last word because its name stands for its settings. Seeds are no such setting, so there the
    command line wins, and after it a search's `seeds`.
    """
    common = overlaid(make_axes(study.overrides, loader), command)
    seeds = seeds | _seeds_in(command)
    arms = {name: overlaid(common, make_axes(own, loader)) for name, own in (study.arms or {"": []}).items()}
    return {name: overlaid(axes, seeds or _seeds_in(axes)) for name, axes in arms.items()}


def _seeds_in(axes: Axes) -> Axes:
    return {key: choices for key, choices in axes.items() if key_of(key) == "seed"}


def check_size(arms: dict[str, Axes], draws: int) -> None:
    _check_jobs(draws * sum(math.prod(map(len, axes.values())) for axes in arms.values()))


def _check_jobs(count: float) -> None:
    if count > MAX_JOBS:
        raise RloxError(f"This sweep has more than {MAX_JOBS:,} jobs, which is the limit. Split it.")


def points(arms: dict[str, Axes]) -> Iterator[Point]:
    for arm, axes in arms.items():
        is_swept = [len(choices) > 1 for choices in axes.values()]
        for overrides in product(*axes.values()):
            swept = (override for override, swept in zip(overrides, is_swept, strict=True) if swept)
            yield Point(arm, overrides, tuple(swept))
