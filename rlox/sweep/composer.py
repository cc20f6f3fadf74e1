"""Composing many configs quickly.

Hydra reads and merges its files anew for each config. Here that happens once for each choice of files, and the
other overrides are applied to a copy.
"""

import copy
import re
from collections.abc import Sequence
from contextlib import suppress
from functools import cache, lru_cache
from typing import Any

from hydra.core.override_parser.types import Override
from hydra.errors import HydraException
from hydra.types import RunMode
from omegaconf import DictConfig, OmegaConf, open_dict

from rlox.config.compose import PRIMARY, ConfigLoader, resolve
from rlox.config.schema import RunConfig
from rlox.errors import RloxError
from rlox.sweep.grid import is_about_the_sweep, key_of, make_axes, parse


class Composer:
    def __init__(self, loader: ConfigLoader) -> None:
        self._loader = loader
        self._parsed = cache(self._parse)
        self._chooses_files = cache(self._is_choice_of_files)
        self._files = cache(self._compose_files)
        self._values = lru_cache(4096)(self._resolve)

    def sweep_config(self, arguments: Sequence[str]) -> DictConfig:
        """The config in which `hydra`, `cluster`, `search` and `study` are read, at the first of each sweep."""
        firsts = [choices[0] for choices in make_axes(arguments, self._loader).values()]
        needed = [each for each in firsts if is_about_the_sweep(each) or self._chooses_files(each)]
        config = self._load(needed)
        for override in firsts:
            if override not in needed:
                # It may be a setting of a file that only the arms choose. Each job's config is checked later.
                with suppress(HydraException):
                    self._apply([override], config)
        return config

    def run_config(self, overrides: Sequence[str]) -> RunConfig:
        """What `rlox-run` makes of these overrides alone."""
        try:
            return RunConfig.from_values(self._quick_values(overrides))
        except (RloxError, HydraException):
            # The long way gives the better message.
            return RunConfig.from_values(resolve(self._load(overrides)))

    def _quick_values(self, overrides: Sequence[str]) -> dict[str, Any]:
        files = tuple(filter(self._chooses_files, overrides))
        settings = tuple(each for each in overrides if each not in files)
        others = tuple(each for each in settings if key_of(each) != "seed")
        seeds = [each for each in settings if key_of(each) == "seed"]
        is_plain = len(seeds) == 1 and re.fullmatch(r"seed=(0|[1-9][0-9]*)", seeds[0])
        if is_plain and not self._files(files)[1] and not _may_read_seed(others):
            return copy.deepcopy(self._values(files, others)) | {"seed": int(seeds[0].partition("=")[2])}
        return self._resolve(files, settings)

    def _resolve(self, files: tuple[str, ...], settings: tuple[str, ...]) -> dict[str, Any]:
        config = copy.deepcopy(self._files(files)[0])
        self._apply(settings, config)
        return resolve(config)

    def _compose_files(self, files: tuple[str, ...]) -> tuple[DictConfig, bool]:
        """The merged files, less what is slow to copy, and whether an interpolation there may read the seed."""
        config = self._load(files)
        with open_dict(config):
            del config["hydra"]
            config.study.pop("arms", None)
        return config, _may_read_seed(OmegaConf.to_container(config))

    def _is_choice_of_files(self, text: str) -> bool:
        key = key_of(text).partition("@")[0]
        if key == "env.id" or is_about_the_sweep(text):
            return True
        is_group = "." not in key and key != "seed" and self._loader.repository.group_exists(key)
        return is_group and not isinstance(self._parsed(text).value(), dict)

    def _parse(self, text: str) -> Override:
        return parse([text], self._loader)[0]

    def _apply(self, overrides: Sequence[str], config: DictConfig) -> None:
        self._loader._apply_overrides_to_config(list(map(self._parsed, overrides)), config)

    def _load(self, overrides: Sequence[str]) -> DictConfig:
        return self._loader.load_configuration(PRIMARY, list(overrides), RunMode.RUN)


def _may_read_seed(value: Any) -> bool:
    if isinstance(value, dict | list | tuple):
        return any(map(_may_read_seed, value.values() if isinstance(value, dict) else value))
    return isinstance(value, str) and "${" in value and "seed" in value.partition("${")[2]
