"""What makes two runs the same run: their settings, and the code that trains them."""

import ast
import hashlib
import json
import site
import sys
import sysconfig
from collections.abc import Iterator
from functools import cache
from importlib.machinery import PathFinder
from importlib.util import resolve_name
from pathlib import Path
from typing import Any

from rlox.run_format import NOT_IDENTITY

_PACKAGE = Path(__file__).parent.parent
# All of rlox that can change a run's numbers.
_TRAINING_SOURCE = (
    *(f"{folder}/**/*.py" for folder in ("nn", "stats", "agents", "envs", "regimes", "adapt")),
    *(
        "run/*stream.py",
        "run/experiment.py",
        "run/world.py",
        "run/global_generators.py",
        "seeding.py",
        "part.py",
        "jit.py",
        "state.py",
    ),
)
_LIBRARY_FOLDERS = (sysconfig.get_path("stdlib"), *site.getsitepackages(), site.getusersitepackages())


def identity_settings(values: dict[str, Any]) -> dict[str, Any]:
    """The settings that decide what a run computes, by dotted key."""
    return flatten({key: value for key, value in values.items() if key not in ("steps", *NOT_IDENTITY)})


def flatten(values: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for key, value in values.items():
        flat |= flatten(value, f"{prefix}{key}.") if isinstance(value, dict) else {f"{prefix}{key}": value}
    return flat


def digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]


def named_modules(values: Any) -> Iterator[str]:
    """The modules that a config asks to have imported, through a `_target_` or an `id`."""
    if isinstance(values, dict):
        if isinstance(target := values.get("_target_"), str):
            yield target.rpartition(".")[0]
        if isinstance(env_id := values.get("id"), str) and ":" in env_id:
            yield env_id.partition(":")[0]
        values = list(values.values())
    if isinstance(values, list):
        for value in values:
            yield from named_modules(value)


def code_hash(values: dict[str, Any], *more_modules: str) -> str:
    """A hash of rlox's training source, the modules that the config names, and the user's code they import."""
    seen: dict[str, str] = {}
    for name in (*named_modules(values), *more_modules):
        _hash_module(name, name.partition(".")[0], seen)
    return digest([_own_source(), {name: source for name, source in seen.items() if source}])


@cache
def _own_source() -> list[str]:
    return [_file_hash(path) for pattern in _TRAINING_SOURCE for path in sorted(_PACKAGE.glob(pattern))]


def _file_hash(path: Path) -> str:
    return hashlib.sha256(path.read_bytes().replace(b"\r\n", b"\n")).hexdigest()


def _hash_module(name: str, named_package: str, seen: dict[str, str]) -> None:
    if name in seen or not name or name.partition(".")[0] == "rlox":
        return
    seen[name] = ""
    _hash_module(name.rpartition(".")[0], named_package, seen)
    path = _find_source(name)
    is_library = any(path.is_relative_to(folder) for folder in _LIBRARY_FOLDERS) if path else True
    if path is None or (is_library and name.partition(".")[0] != named_package):
        return
    seen[name] = _file_hash(path)
    for imported in _imports(path, name if path.stem == "__init__" else name.rpartition(".")[0]):
        _hash_module(imported, named_package, seen)


def _find_source(name: str) -> Path | None:
    """A module's file, found without running it or its parents."""
    if name == "__main__":
        file = getattr(sys.modules[name], "__file__", None)
        return Path(file) if file and Path(file).is_file() else None
    top, *rest = name.split(".")
    specs = (finder.find_spec(top, None) for finder in sys.meta_path if hasattr(finder, "find_spec"))
    spec = next(filter(None, specs), None)
    for part in rest:
        folders = spec and spec.submodule_search_locations
        spec = PathFinder.find_spec(part, list(folders)) if folders else None
    return Path(spec.origin) if spec and spec.origin and spec.origin.endswith(".py") else None


def _imports(path: Path, package: str) -> Iterator[str]:
    try:
        tree = ast.parse(path.read_bytes())
    except SyntaxError:
        # Importing it reports that better.
        return
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.level <= (package.count(".") + 1 if package else 0):
            module = resolve_name("." * node.level + (node.module or ""), package)
            yield from (module, *(f"{module}.{alias.name}" for alias in node.names))
        elif isinstance(node, ast.Constant) and isinstance(node.value, str):
            # Gymnasium's entry points: "package.module:Class".
            module, colon, attribute = node.value.partition(":")
            if colon and all(part.isidentifier() for part in (*module.split("."), attribute)):
                yield module
