"""Writing files so that a crash, a full disk or a second process never leaves half of one."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from filelock import AcquireReturnProxy, FileLock, Timeout

from rlox.errors import RloxError


class BusyError(RloxError):
    """Another process holds the lock."""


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


def take_lock(path: Path, folder: Path, refusal: str) -> AcquireReturnProxy:
    """Become the only writer of `folder`, until the end of a `with`. The system lets go if the process is killed."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        return FileLock(path).acquire(blocking=False)
    except Timeout:
        raise BusyError(refusal) from None
    except OSError as error:
        raise RloxError(f"Cannot write to {folder}: {error.strerror}.") from None
