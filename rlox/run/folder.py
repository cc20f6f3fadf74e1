"""A run folder: claiming it, and deciding whether a launch may go on with what is in it."""

import json
import re
from contextlib import AbstractContextManager, suppress
from datetime import datetime
from functools import partial
from itertools import count
from operator import itemgetter
from pathlib import Path
from typing import Any, Self

import yaml

from rlox import run_format
from rlox.config.schema import RunConfig
from rlox.errors import RloxError
from rlox.files import replace_atomically, take_lock

# What a sweep keeps for itself in its own folder.
SWEEP_PRIVATE = ".sweep"
_FILES = (
    run_format.CONFIG,
    run_format.EPISODES,
    run_format.METRICS,
    run_format.EVENTS,
    run_format.CHECKPOINT,
)


class RunFolder:
    def __init__(self, path: str | Path) -> None:
        self.path = Path(path).expanduser().absolute()
        self.checkpoint = self.path / run_format.CHECKPOINT

    @classmethod
    def create_under(cls, parent: Path, config: RunConfig) -> Self:
        """A new folder, also for two launches in one second."""
        label = re.sub(r"[^\w.-]+", "_", f"{config.algo['name']}-{config.env.name}")[:60]
        parent.mkdir(parents=True, exist_ok=True)
        for attempt in count(1):
            path = parent / f"{datetime.now():%Y%m%d-%H%M%S}-{label}{f'-{attempt}' * (attempt > 1)}"
            with suppress(FileExistsError):
                path.mkdir()
                break
        return cls(path)

    def claimed(self) -> AbstractContextManager[Any]:
        return take_lock(self.path / ".lock", self.path, f"Another process is writing to {self.path}.")

    def status(self) -> dict[str, Any] | None:
        """The content of `run.json`, or None if no run has started here."""
        path = self.path / run_format.STATUS
        if path.is_file():
            return self._read(path, json.loads, "status", "steps", "format", "code")
        if (self.path / SWEEP_PRIVATE).exists():
            raise RloxError(f"{self.path} is the folder of a sweep. Choose another run_dir.")
        if taken := [name for name in _FILES if (self.path / name).exists()]:
            raise RloxError(
                f"{self.path} has a {taken[0]} but no {run_format.STATUS}, so it is no run folder."
            )
        return None

    def stored_config(self) -> dict[str, Any]:
        parse = partial(yaml.load, Loader=yaml.CSafeLoader)
        return self._read(self.path / run_format.CONFIG, parse, "algo", "steps")

    def check_may_continue(self, config: RunConfig, code: str) -> None:
        """Refuse a folder whose run has other settings or other code."""
        status = self.status()
        if status is None or (not status["steps"] and not (self.path / run_format.CONFIG).exists()):
            return
        if status["format"] != run_format.FORMAT:
            raise RloxError(f"{self.path} has format {status['format']}, which needs a newer rlox.")
        differences = [
            f"\n  {key}: {theirs} there, {ours} here"
            for key, (theirs, ours) in config.differences(self.stored_config()).items()
        ]
        if differences:
            raise RloxError(
                f"{self.path} holds a run with other settings. Choose another run_dir.{''.join(differences)}"
            )
        if code != status["code"] and not config.allow_code_change:
            raise RloxError(
                f"{self.path} was trained by other code ({status['code']}, now {code}). "
                "Choose another run_dir, or set allow_code_change=true to go on with it."
            )
        if status["steps"] and not self.checkpoint.exists():
            raise RloxError(
                f"{self.path} has lost its checkpoint, so its run cannot go on. Choose another run_dir."
            )

    def write_status(self, status: dict[str, Any]) -> None:
        self._write(run_format.STATUS, json.dumps(status, indent=2) + "\n")

    def write_config(self, config: RunConfig) -> None:
        self._write(run_format.CONFIG, yaml.safe_dump(config.values(), sort_keys=False, allow_unicode=True))

    def _write(self, name: str, text: str) -> None:
        with replace_atomically(self.path / name) as file:
            file.write(text.encode())

    @staticmethod
    def _read(path: Path, parse: Any, *keys: str) -> dict[str, Any]:
        try:
            content = parse(path.read_bytes())
            itemgetter(*keys)(content)
        except (OSError, ValueError, yaml.YAMLError, LookupError, TypeError) as error:
            raise RloxError(
                f"{path} is damaged, or was not written by rlox. It was left as it is."
            ) from error
        return content
