"""The settings that make two runs the same run."""

import hashlib
import json
from typing import Any

from rlox.run_format import NOT_IDENTITY, flatten


def identity_settings(values: dict[str, Any]) -> dict[str, Any]:
    """The settings that decide what a run computes, by dotted key."""
    return flatten({key: value for key, value in values.items() if key not in ("steps", *NOT_IDENTITY)})


def digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]
