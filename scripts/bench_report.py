"""Times the whole `rlox-report` command on made-up sweeps of runs of 1M steps, in arms of ten seeds."""

import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
import yaml
from bench_tables import print_table

from rlox import run_format

STEPS = 1_000_000
SHIFT = 500_000
DIAGNOSTICS = 20
SEEDS, TASKS = 10, 5
# The number of runs, and the steps in an episode.
CASES = [(100, 1000), (1000, 1000), (20, 3)]
REPORT = "import sys; from rlox.analysis.cli import main; sys.exit(main())"


def make_logs(rng: np.random.Generator, episode_steps: int) -> dict[str, str]:
    """The three CSV files of a run that learns, drops at the shift and learns again."""
    ends = np.arange(episode_steps, STEPS + 1, episode_steps)
    age = np.where(ends > SHIFT, ends - SHIFT, ends)
    returns = rng.normal(3000, 400) * (1 - np.exp(-age / 1e5)) + rng.normal(0, 200, len(ends))
    regimes = np.where(ends > SHIFT, "B", "A")
    episodes = pd.DataFrame({"step": ends, "return": returns, "length": episode_steps, "regime": regimes})
    windows = np.arange(1000, STEPS + 1, 1000)
    metrics = pd.DataFrame(
        {
            "step": windows,
            "regime": np.where(windows > SHIFT, "B", "A"),
            "reward_per_step": rng.normal(size=len(windows)),
            "terminations": 1000 // episode_steps if episode_steps < 1000 else 0,
        }
        | {f"diagnostic_{index}": rng.normal(size=len(windows)) for index in range(DIAGNOSTICS)}
    )
    return {
        run_format.EPISODES: episodes.to_csv(index=False),
        run_format.METRICS: metrics.to_csv(index=False),
        run_format.EVENTS: f"step,event,detail\n{SHIFT},shift,A->B\n",
    }


def write_sweep(root: Path, runs: int, logs: list[dict[str, str]]) -> None:
    rng = np.random.default_rng(0)
    record = {
        "format": run_format.FORMAT,
        "status": "finished",
        "steps": STEPS,
        "random_return": {"A": 0, "B": 0},
    }
    for index in range(runs):
        arm, seed = divmod(index, SEEDS)
        agent, task = divmod(arm, TASKS)
        # Each task's first agent lives in B all along, as the reference of the others.
        regime = {"name": "mass", "pattern": "AB" if agent else "B", "first": SHIFT, "size": 2 + task}
        config = {
            "seed": seed,
            "steps": STEPS,
            "algo": {"name": "avg", "actor_lr": 1e-4 * max(agent, 1)}
            | {f"key_{key}": 0.5 for key in range(40)},
            "env": {"name": "halfcheetah"},
            "regime": regime | {"regimes": {"B": [{"shift": "mass", "size": 2 + task}]}},
            "adapt": {"name": "none"},
        }
        files = {run_format.CONFIG: yaml.safe_dump(config), run_format.STATUS: json.dumps(record)}
        folder = root / str(index)
        folder.mkdir()
        for name, text in (files | logs[rng.integers(len(logs))]).items():
            (folder / name).write_text(text)


def row(runs: int, episode_steps: int) -> list[str]:
    rng = np.random.default_rng(0)
    # Runs draw from a few logs, which are slow to make up.
    logs = [make_logs(rng, episode_steps) for _ in range(min(30, runs // 5))]
    with tempfile.TemporaryDirectory() as folder:
        write_sweep(Path(folder), runs, logs)
        started = time.perf_counter()
        subprocess.run([sys.executable, "-c", REPORT, folder], check=True, stdout=subprocess.DEVNULL)
        seconds = time.perf_counter() - started
    return [f"{runs:,}, with episodes of {episode_steps:,} steps", f"{seconds:.1f}"]


if __name__ == "__main__":
    print_table(["Runs", "Seconds"], (row(*case) for case in CASES))
