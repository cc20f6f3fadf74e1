"""Compiling Numba kernels, with a disk cache that can be trusted.

Numba's own cache misses edits to a function inlined from another file, crashes on a damaged entry, and lets
jobs that start together overwrite each other's entries. This one keeps a checksummed file per compiled
function, named by a hash of all that went into it, in the user's cache folder.
"""

import hashlib
import inspect
import os
import pickle
import sys
import zlib
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import numba
import platformdirs
from numba.core import serialize
from numba.core.caching import NullCache
from numba.core.compiler import CompileResult
from numba.extending import register_jitable

from rlox.files import replace_atomically

# No `nnan` or `ninf`: divergence must stay visible.
_OPTIONS: dict[str, Any] = {"error_model": "numpy", "fastmath": {"contract", "reassoc", "nsz", "arcp"}}


def kernel(function: Callable[..., Any], variant: type | None = None, **options: Any) -> Any:
    """Compile `function` on its first call.

    Numba bakes a closure's values in. Name the class that they come from as `variant`.
    """
    dispatcher = numba.njit(**_OPTIONS, **options)(function)
    dispatcher._cache = _KernelCache(function, variant)
    return dispatcher


def light_kernel(function: Callable[..., Any], variant: type | None = None) -> Any:
    """A kernel that makes no arrays. It needs no reference counts, which halves the cost of a call."""
    return kernel(function, variant, _nrt=False)


def inlined(function: Callable[..., Any]) -> Any:
    """Let kernels call `function`, which stays plain Python for everyone else."""
    return register_jitable(forceinline=True, **_OPTIONS)(function)


class _KernelCache(NullCache):
    def __init__(self, function: Callable[..., Any], variant: type | None) -> None:
        self._function = function
        self._variant = variant

    def load_overload(self, sig: Any, target_context: Any) -> CompileResult | None:
        target_context.refresh()
        try:
            payload = zlib.decompress(self._path(sig, target_context.codegen()).read_bytes())
        except (OSError, zlib.error):
            _say_once("Compiling kernels for this CPU. It takes under a minute, and is done once.")
            return None
        return CompileResult._rebuild(target_context, *pickle.loads(payload))

    def save_overload(self, sig: Any, cres: CompileResult) -> None:
        path = self._path(sig, cres.codegen)
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            with replace_atomically(path, shared=True) as file:
                file.write(zlib.compress(serialize.dumps(cres._reduce()), 1))
        except OSError as error:
            _say_once(
                f"Cannot keep kernels in {path.parent} ({error.strerror}), so each run compiles them anew. "
                "Set NUMBA_CACHE_DIR to a folder that you can write to."
            )

    def _path(self, signature: Any, codegen: Any) -> Path:
        cells = [cell.cell_contents for cell in self._function.__closure__ or ()]
        parts = [self._function, *cells, *(self._variant.__mro__[:-1] if self._variant else ())]
        key = (
            [_describe(part) for part in parts],
            str(signature),
            codegen.magic_tuple(),
            numba.__version__,
            sys.version,
            kernel_sources(),
        )
        folder = os.environ.get("NUMBA_CACHE_DIR") or platformdirs.user_cache_dir("rlox")
        return Path(folder, "kernels", f"{self._function.__name__}-{_digest(repr(key).encode())}")


def _describe(part: Any) -> str:
    if not hasattr(part, "__qualname__"):
        return repr(part)
    return f"{part.__qualname__}:{module_source(part.__module__)}"


@cache
def module_source(name: str) -> str:
    return _digest(inspect.getsource(sys.modules[name]).encode())


@cache
def kernel_sources() -> str:
    sources = (path.read_bytes() for path in sorted(Path(__file__).parent.rglob("*.py")))
    return _digest(b"".join(source for source in sources if b"numba" in source or b"rlox.jit" in source))


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:24]


@cache
def _say_once(message: str) -> None:
    print(message, file=sys.stderr)
