"""The names that writers and readers of a run folder share."""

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
