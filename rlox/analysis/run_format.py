"""The names in a run folder."""

FORMAT = 1
CONFIG = "config.yaml"
RECORD = "run.json"
EPISODES = "episodes.csv"
METRICS = "metrics.csv"
EVENTS = "events.csv"
NOT_IDENTITY = ("run_dir", "cache_dir", "allow_code_change", "log", "wandb", "cluster", "search", "study")
