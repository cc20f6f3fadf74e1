"""Replacing a file so that a reader, a crash or a full disk never meets half of it."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO


@contextmanager
def replace_atomically(path: Path, *, shared: bool = False) -> Iterator[BinaryIO]:
    """Write beside `path`, and take its place on success.

    A lone writer reuses one scratch name, so what a kill leaves is cleared by the next write. Pass `shared`
    where several processes may write at once.
    """
    scratch = path.with_name(f".{path.name}.{os.urandom(6).hex() if shared else 'new'}")
    try:
        with scratch.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)
