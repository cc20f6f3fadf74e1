"""The names that writers and readers of a run folder share."""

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
