"""Trains each streaming agent with its defaults on five seeds, and writes outputs/tables/streaming-returns.

Runs that are finished are not trained again. All of them take about 17 minutes of one core.
"""

import argparse
from pathlib import Path
from typing import NamedTuple

import pandas as pd
from seed_curves import plot, window_means

from rlox import Trainer, run_format

SEEDS = range(5)
WINDOW_STEPS = 50_000


class Case(NamedTuple):
    algo: str
    env: str
    steps: int


CASES = [
    Case("stream_q", "cartpole", 500_000),
    Case("stream_sarsa", "cartpole", 500_000),
    Case("stream_ac", "cartpole", 500_000),
    Case("stream_ac", "halfcheetah", 1_000_000),
    Case("stream_rac", "halfcheetah", 1_000_000),
    Case("avg", "halfcheetah", 300_000),
    Case("iac", "cartpole", 200_000),
    Case("iac", "hopper", 200_000),
    Case("sac1", "halfcheetah", 200_000),
]


def window_returns(case: Case, seed: int, runs: Path) -> pd.DataFrame:
    """The mean return of the episodes that ended in each window of training."""
    folder = runs / f"{case.algo}-{case.env}-{seed}"
    trainer = Trainer(case.algo, case.env, seed, run_dir=folder, overrides=["wandb.mode=disabled"])
    trainer.train(case.steps)
    episodes = pd.read_csv(folder / run_format.EPISODES).query("step <= @case.steps")
    returns = window_means(episodes, WINDOW_STEPS)
    return returns.assign(env=case.env, algo=case.algo, seed=seed)[["env", "algo", "seed", "step", "return"]]


def table(windows: pd.DataFrame) -> str:
    lines = [
        f"Mean return of the episodes that ended in the last {WINDOW_STEPS:,} steps of training.\n",
        f"| Task | Agent | Steps | Median | Seeds {SEEDS[0]} to {SEEDS[-1]} |",
        "|---|---|--:|--:|---|",
    ]
    for (env, algo), rows in windows.groupby(["env", "algo"]):
        steps = rows["step"].max()
        final = rows.loc[rows["step"] == steps, "return"]
        seeds = "; ".join(f"{value:,.0f}" for value in final)
        lines.append(f"| {env} | `{algo}` | {steps:,} | {final.median():,.0f} | {seeds} |")
    return "\n".join(lines) + "\n"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=Path, default=Path("outputs/runs/streaming-returns"))
    parser.add_argument("--out", type=Path, default=Path("outputs/tables/streaming-returns"))
    arguments = parser.parse_args()
    windows = pd.concat(window_returns(case, seed, arguments.runs) for case in CASES for seed in SEEDS)
    arguments.out.mkdir(parents=True, exist_ok=True)
    windows.to_csv(arguments.out / "windows.csv", index=False)
    (arguments.out / "table.md").write_text(table(windows))
    plot(windows, "algo").savefig(arguments.out / "curves.png", dpi=110)
    print(table(windows))


if __name__ == "__main__":
    main()
