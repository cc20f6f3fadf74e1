"""Composing `conf/` and a user's own files with Hydra."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

import yaml
from hydra import version
from hydra._internal.config_loader_impl import ConfigLoaderImpl
from hydra._internal.core_plugins.file_config_source import FileConfigSource
from hydra._internal.sources_registry import SourcesRegistry
from hydra._internal.utils import create_config_search_path
from hydra.core.config_search_path import SearchPathQuery
from hydra.core.object_type import ObjectType
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Quote, QuotedString
from hydra.core.singleton import Singleton
from hydra.core.utils import JobRuntime
from hydra.errors import HydraException, MissingConfigException, OverrideParseException
from hydra.plugins.config_source import ConfigResult
from hydra.types import RunMode
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import MissingMandatoryValue, OmegaConfBaseException

from rlox.errors import RloxError, unknown_choice

CONF = Path(__file__).parent.parent / "conf"
# Not "config": a user's folder comes first in the search, and may well hold a config.yaml of its own.
PRIMARY = "rlox"
# They say which runs to make and where, and are no part of any one run's config.
SWEEP_KEYS = ("hydra", "cluster", "search", "study")
_FOLDER_KEYS = ("run_dir", "cache_dir", "hydra.run.dir", "hydra.sweep.dir")


class ConfigLoader(ConfigLoaderImpl):
    """Hydra's loader, with a user's folder ahead of the packaged files, and presets found by `env.id`."""

    def __init__(self, config_dir: str | Path | None = None) -> None:
        search_path = create_config_search_path(f"{_TextSource.scheme()}://{CONF}")
        SourcesRegistry.instance().register(_TextSource)
        if config_dir is not None:
            if not Path(config_dir).is_dir():
                raise RloxError(f"The config folder {config_dir} does not exist.")
            folder = f"{_TextSource.scheme()}://{Path(config_dir).absolute()}"
            search_path.prepend("command-line", folder, SearchPathQuery(provider="main"))
        self._config_dir = config_dir
        super().__init__(search_path)

    def unasked_files(self) -> dict[str, str]:
        """By name, the text of the user's files that can change a number with no override to say so."""
        folder = Path(self._config_dir or CONF)
        names = (path.relative_to(folder) for path in sorted(folder.rglob("*.yaml")) if folder != CONF)
        unasked = (
            name
            for name in names
            if name.parts[0] == "tuned" or (name.parts[0] != "cluster" and (CONF / name).exists())
        )
        return {name.as_posix(): (folder / name).read_text("utf-8-sig", "replace") for name in unasked}

    def load_configuration(
        self, config_name: str | None, overrides: list[str], *args: Any, **kwargs: Any
    ) -> DictConfig:
        with _as_messages():
            try:
                # Hydra's own name for the run's folder.
                overrides = [
                    re.sub(r"^hydra\.run\.dir=", "run_dir=", each) for each in _with_preset(overrides)
                ]
                config = super().load_configuration(config_name, overrides, *args, **kwargs)
                self._inherit_tuned(config, overrides)
                return config
            except MissingConfigException as error:
                group, _, name = (error.missing_cfg_file or "").rpartition("/")
                if options := self.get_group_options(group, ObjectType.CONFIG) if group else None:
                    raise unknown_choice(group, name, options) from None
                raise
            except HydraException as error:
                if not (match := re.match(r"Could not override '(.+)'\.\n", str(error))):
                    raise
                others = [each for each in overrides if each.partition("=")[0] != match[1]]
                config = self.load_configuration(config_name, others, *args, **kwargs)
                raise _unknown_key(match[1], config) from None

    def _inherit_tuned(self, config: DictConfig, overrides: list[str]) -> None:
        """A user's file that builds on a packaged algorithm or task gets that pair's published settings."""
        choices = config.hydra.runtime.choices
        (algo, own_keys), (env, _) = (
            self._packaged_origin(group, choices.get(group)) for group in ("algo", "env")
        )
        has_its_own = self.repository.config_exists(
            f"tuned/{choices.get('algo')}/{choices.get('env')}"
        ) or any(each.lstrip("+~").partition("=")[0] == "tuned" for each in overrides)
        if has_its_own or not self.repository.config_exists(f"tuned/{algo}/{env}"):
            return
        # Composed in their usual place, so that later files and the command line override them.
        tuned: Any = (
            super().load_configuration(PRIMARY, [f"tuned={algo}/{env}", *overrides], RunMode.RUN).algo
        )
        for key, value in tuned.items_ex(resolve=False):
            if key not in own_keys:
                config.algo[key] = value

    def _packaged_origin(self, group: str, option: str | None) -> tuple[str | None, set[Any]]:
        """The packaged option that a chain of a user's files starts from, and the keys that those files set."""
        keys: set[Any] = set()
        while option and not (CONF / group / f"{option}.yaml").exists():
            loaded: Any = self.repository.load_config(f"{group}/{option}")
            keys |= loaded.config.keys()
            paths = (getattr(entry, "path", None) for entry in loaded.defaults_list)
            parents = (
                path.rpartition("/")[2].partition("@")[0] for path in paths if path and path != "_self_"
            )
            option = next(
                (name for name in parents if self.repository.config_exists(f"{group}/{name}")), None
            )
        return option, keys


class _TextSource(FileConfigSource):
    """Files as people save them. Hydra's own reader misses a `# @package` line behind a BOM or a `---`."""

    @staticmethod
    def scheme() -> str:
        return "text"

    def load_config(self, config_path: str) -> ConfigResult:
        path = Path(self.path, self._normalize_file_name(config_path))
        try:
            text = path.read_text(encoding="utf-8-sig")
            config = OmegaConf.create(text) if text.strip() else OmegaConf.create()
        except (OSError, UnicodeError, yaml.YAMLError, AssertionError) as error:
            raise RloxError(f"Cannot read {path} as UTF-8 YAML: {error}") from None
        header = self._get_header_dict(re.sub(r"(?m)^---", "", text, count=1))
        return ConfigResult(self.provider, self.full_path(), config, header)


def compose(overrides: Sequence[str] = (), config_dir: str | Path | None = None) -> DictConfig:
    """The config that `rlox-run` would build from these arguments, not yet resolved."""
    with own_hydra_globals():
        return ConfigLoader(config_dir).load_configuration(PRIMARY, quote_paths(overrides), RunMode.RUN)


def quote_paths(overrides: Sequence[str]) -> list[str]:
    """Paths as people type them. Hydra refuses `=` and `é` outside quotes, and reads the folder `007` as 7."""
    return [_quoted_if_path(override) for override in overrides]


def _quoted_if_path(override: str) -> str:
    key, _, value = override.partition("=")
    if key.lstrip("+") in _FOLDER_KEYS:
        is_path = value != "null" and not re.search(r"""^$|^['"]|\$\{|\\""", value)
    else:
        # Anywhere else, only what can be no list, sweep or mapping.
        is_path = ("=" in value or not value.isascii()) and not re.search(r"""[][{}(),'"\\]""", value)
    return f"{key}={QuotedString(value, Quote.single).with_quotes()}" if is_path else override


def resolve(config: DictConfig) -> dict[str, Any]:
    """A composed config as the plain values of one run."""
    return {str(key): resolve_key(config, str(key)) for key in config if key not in SWEEP_KEYS}


def resolve_key(config: DictConfig, key: str) -> Any:
    with _as_messages():
        value = OmegaConf.select(config, key, throw_on_missing=True)
        is_node = OmegaConf.is_config(value)
        return OmegaConf.to_container(value, resolve=True, throw_on_missing=True) if is_node else value


@contextmanager
def own_hydra_globals() -> Iterator[None]:
    """Set what Hydra's loader reads from the process, and put back what a host program had there."""
    hosts = {kind: Singleton._instances.pop(kind, None) for kind in (version.VersionBase, JobRuntime)}
    version.setbase("1.3")
    JobRuntime().set("name", "rlox-run")
    try:
        yield
    finally:
        for kind, host in hosts.items():
            del Singleton._instances[kind]
            if host is not None:
                Singleton._instances[kind] = host


def preset_for(env_id: str) -> str:
    """The `env` option for a Gymnasium id, in any of its versions."""
    return _presets().get(_unversioned(env_id), "gym")


@cache
def _presets() -> dict[str, str]:
    return {
        _unversioned(yaml.safe_load(path.read_bytes())["id"]): path.stem for path in CONF.glob("env/*.yaml")
    }


def _unversioned(env_id: str) -> str:
    return re.sub(r"-v\d+$", "", env_id)


def _with_preset(overrides: list[str]) -> list[str]:
    """An `env.id` brings its own preset, so that it gets its published settings and no other task's."""
    given = {key.lstrip("+"): each for each in overrides for key in [each.partition("=")[0]]}
    if "env.id" not in given:
        return overrides
    chosen, env_id = (
        OverridesParser.create().parse_override(given.get(key, "env=gym")) for key in ("env", "env.id")
    )
    if env_id.is_sweep_override() or chosen.value() != "gym":
        return overrides
    return [
        f"env={preset_for(str(env_id.value()))}",
        *(each for each in overrides if each != given.get("env")),
    ]


def _unknown_key(key: str, config: DictConfig) -> RloxError:
    group = key.rpartition(".")[0]
    while group and not isinstance(OmegaConf.select(config, group), DictConfig):
        group = group.rpartition(".")[0]
    siblings = [f"{group}.{name}".lstrip(".") for name in OmegaConf.select(config, group) if name != "hydra"]
    return RloxError(f"{unknown_choice('setting', key, siblings)} To add a new key, write +{key}=VALUE.")


@contextmanager
def _as_messages() -> Iterator[None]:
    try:
        yield
    except MissingMandatoryValue as error:
        raise RloxError(f"{error.full_key} is not set. Give it as {error.full_key}=VALUE.") from None
    except OverrideParseException as error:
        reason = str(error).splitlines()[0]
        raise RloxError(
            f"Cannot read the argument {error.override} ({reason}). Write key=value, and quote a value that has "
            "signs such as , = or a bracket, or is in a list: \"key='value'\"."
        ) from None
    except (HydraException, OmegaConfBaseException) as error:
        raise RloxError(str(error) or str(error.__cause__)) from None
