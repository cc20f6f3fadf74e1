"""What writers and readers of a run folder share: its names, and ways to read its config."""

from collections.abc import Iterator
from typing import Any

FORMAT = 1

CONFIG = "config.yaml"
STATUS = "run.json"
EPISODES = "episodes.csv"
METRICS = "metrics.csv"
EVENTS = "events.csv"
CHECKPOINT = "checkpoint.pt"
CURVE = "curve.png"
TRACEBACK = "error.txt"

# Top-level settings that cannot change what a run computes. Nor does `steps`, which only says where it ends.
NOT_IDENTITY = ("run_dir", "cache_dir", "allow_code_change", "log", "wandb", "cluster", "search", "study")


def flatten(values: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    """A config's settings by their dotted keys."""
    flat: dict[str, Any] = {}
    for key, value in values.items():
        flat |= flatten(value, f"{prefix}{key}.") if isinstance(value, dict) else {f"{prefix}{key}": value}
    return flat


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
