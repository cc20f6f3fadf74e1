"""A job: one run of a sweep, with its settings fixed when the sweep was planned."""

import json
import re
import sys
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

from rlox.config.schema import RunConfig


@dataclass(eq=False)
class Job:
    config: RunConfig
    # What tells it from the sweep's other jobs.
    label: str
    # The hash of the training source.
    code: str
    # The step that it goes on from, and the job that has to get there first.
    first_step: int = 0
    trunk: "Job | None" = None
    is_trunk: bool = False
    # Where a user's own modules are found. A cluster's node does not start with them.
    import_path: list[str] = field(default_factory=lambda: sys.path)

    @property
    def folder(self) -> Path:
        return Path(self.config.run_dir or "").expanduser().absolute()

    def encode(self) -> str:
        sent = {"label": self.label, "code": self.code, "import_path": self.import_path}
        return json.dumps({"config": self.config.values(), **sent})

    @classmethod
    def decode(cls, text: str | bytes) -> Self:
        values: dict[str, Any] = json.loads(text)
        return cls(RunConfig.from_values(values.pop("config")), **values)


def slug(text: str) -> str:
    """`text` as part of a file's name that can be pasted into an override."""
    return re.sub(r"[^A-Za-z0-9_.-]+", "_", text).strip("._-")[:80]
