"""Telling when the code that trains a run has changed."""

import ast
import hashlib
import inspect
import os
import sys
from collections.abc import Iterator
from functools import cache
from importlib.machinery import PathFinder
from importlib.metadata import version
from importlib.util import resolve_name
from pathlib import Path
from typing import Any

from rlox.config.identity import digest
from rlox.run_format import flatten, named_modules
from rlox.source import is_library_file

_PACKAGE = Path(__file__).parent.parent
# All of rlox that can change a run's numbers.
_TRAINING_SOURCE = (
    *(f"{folder}/**/*.py" for folder in ("nn", "stats", "agents", "envs", "regimes", "adapt")),
    *(
        "run/*stream.py",
        "run/experiment.py",
        "run/world.py",
        "run/diagnostics.py",
        "run/probes.py",
        "run/tally.py",
        "run/global_generators.py",
        "seeding.py",
        "part.py",
        "pattern.py",
        "jit.py",
        "state/*.py",
    ),
)


def code_hash(values: dict[str, Any], *more_modules: str) -> str:
    """A hash of rlox's training source, the modules and files that a config names, and the user's code in them."""
    seen: dict[str, str] = {}
    for name in (*named_modules(values), *more_modules):
        _hash_module(name, name.partition(".")[0], seen)
    env = values.get("env") or {}
    # An id that the calling program has registered names no module.
    spec = getattr(sys.modules.get("gymnasium"), "registry", {}).get(env.get("id"))
    if entry := spec and spec.entry_point:
        _hash_module(
            entry.partition(":")[0] if isinstance(entry, str) else getattr(entry, "__module__", ""), "", seen
        )
    texts = (value for value in flatten(env.get("kwargs") or {}).values() if isinstance(value, str))
    # Unlike Path.is_file, this takes any text.
    data = [_file_hash(Path(text)) for text in map(os.path.expanduser, texts) if os.path.isfile(text)]  # noqa: PTH113
    return digest([_own_source(), {name: source for name, source in seen.items() if source}, data])


@cache
def library_versions() -> dict[str, str]:
    return {
        name: version(name)
        for name in ("rlox", "torch", "numba", "numpy", "gymnasium", "mujoco", "hydra-core")
    }


@cache
def _own_source() -> list[str]:
    return [_file_hash(path) for pattern in _TRAINING_SOURCE for path in sorted(_PACKAGE.glob(pattern))]


def _file_hash(path: Path) -> str:
    if path.suffix == ".py":
        return hashlib.sha256(path.read_bytes().replace(b"\r\n", b"\n")).hexdigest()
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _hash_module(name: str, named_package: str, seen: dict[str, str]) -> None:
    if name in seen or not name or name.partition(".")[0] == "rlox" != named_package:
        return
    seen[name] = ""
    if (path := _find_source(name)) is None:
        seen[name] = _typed_in_code() if name == "__main__" else ""
    elif name.partition(".")[0] == named_package or not is_library_file(path):
        seen[name] = _loaded_source(name, path)
        if named_package != "rlox":
            package = name if path.stem == "__init__" else name.rpartition(".")[0]
            for imported in (name.rpartition(".")[0], *_imports(path, package)):
                _hash_module(imported, named_package, seen)


def _loaded_source(name: str, path: Path) -> str:
    """The hash of a module as it runs, which after an edit in a live process is not that of its file."""
    module: Any = sys.modules.get(name)
    if module is None:
        return _file_hash(path)
    # A reload makes a new spec, and so drops the note.
    holder = module.__spec__ or module
    if not hasattr(holder, "_rlox_hash"):
        holder._rlox_hash = _file_hash(path) + " edited since its import" * _is_newer_than_bytecode(
            module, path
        )
    return holder._rlox_hash


def _is_newer_than_bytecode(module: Any, path: Path) -> bool:
    """An import brings the bytecode up to date wherever it can write it."""
    bytecode = Path(getattr(module, "__cached__", None) or path)
    is_kept = not sys.dont_write_bytecode and os.access(bytecode.parent, os.W_OK) and bytecode.exists()
    return is_kept and not is_library_file(path) and path.stat().st_mtime > bytecode.stat().st_mtime


def _typed_in_code() -> str:
    """The hash of the classes and functions of a notebook or a prompt, which have no file."""
    own = [
        each
        for each in vars(sys.modules["__main__"]).values()
        if getattr(each, "__module__", "") == "__main__"
    ]
    members = [
        member for each in own for member in (vars(each).values() if inspect.isclass(each) else [each])
    ]
    return digest(sorted({_describe(member.__code__) for member in members if inspect.isfunction(member)}))


def _describe(value: Any) -> str:
    if isinstance(value, frozenset):
        return repr(sorted(map(repr, value)))
    if not inspect.iscode(value):
        return repr(value)
    return repr([value.co_qualname, value.co_code, value.co_names, *map(_describe, value.co_consts)])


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
