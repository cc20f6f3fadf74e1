"""Times `rlox-report` on made-up sweeps of 100 and 1,000 runs of 1M steps.

python scripts/bench_report.py [--seeds 10] [--tasks 5] [--episode-steps 1000]
"""

import argparse
import json
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
import yaml

from rlox import run_format

STEPS = 1_000_000
SHIFT = 500_000
DIAGNOSTICS = 20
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


def write_sweep(root: Path, runs: int, seeds: int, tasks: int, logs: list[dict[str, str]]) -> None:
    rng = np.random.default_rng(0)
    record = {
        "format": run_format.FORMAT,
        "status": "finished",
        "steps": STEPS,
        "random_return": {"A": 0, "B": 0},
    }
    for index in range(runs):
        arm, seed = divmod(index, seeds)
        agent, task = divmod(arm, tasks)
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


def time_report(*arguments: str) -> tuple[float, float]:
    """Seconds on the clock and seconds of CPU, start-up included."""
    before, started = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
    subprocess.run([sys.executable, "-c", REPORT, *arguments], check=True, stdout=subprocess.DEVNULL)
    elapsed, after = time.perf_counter() - started, resource.getrusage(resource.RUSAGE_CHILDREN)
    return elapsed, after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--tasks", type=int, default=5)
    parser.add_argument("--episode-steps", type=int, default=1000)
    options = parser.parse_args()
    rng = np.random.default_rng(0)
    logs = [make_logs(rng, options.episode_steps) for _ in range(30)]
    print("--help: {:.2f} s ({:.2f} s of CPU)".format(*time_report("--help")))
    times = []
    for runs in (100, 1000):
        with tempfile.TemporaryDirectory() as folder:
            write_sweep(Path(folder), runs, options.seeds, options.tasks, logs)
            times.append(time_report(folder))
        print("{:,} runs: {:.1f} s ({:.1f} s of CPU)".format(runs, *times[-1]))
    print(f"Ten times the runs take {times[1][0] / times[0][0]:.1f} times as long.")


if __name__ == "__main__":
    main()
