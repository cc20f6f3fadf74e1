"""Trains the batch agents with their packaged settings, and writes outputs/tables/batch-returns.

Runs that are finished are not trained again. All of them take about 30 minutes of one core.
"""

import argparse
from pathlib import Path
from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd
import stable_baselines3
from sb3_equivalents import make_model
from seed_curves import plot, window_means

from rlox import Trainer, run_format
from rlox.envs.make import make_env
from rlox.run.machine import training_mode

CURVE_POINTS = 20
EVALUATION_EPISODES = 100


class Case(NamedTuple):
    env: str
    label: str
    algo: str
    steps: int
    seeds: int = 5
    # The final return is the mean of this many last episodes of training.
    last_episodes: int = 100
    settings: dict[str, Any] | None = None
    sb3: Literal["shared", "own"] | None = None


def with_and_without_scaling(env: str) -> list[Case]:
    unscaled = Case(env, "a2c, scale_value_head=false", "a2c", 100_000, settings={"scale_value_head": False})
    return [Case(env, "a2c", "a2c", 100_000), unscaled]


CASES = [
    *with_and_without_scaling("cartpole"),
    Case("cartpole", "SB3's A2C, shared trunk", "a2c", 100_000, sb3="shared"),
    Case("cartpole", "SB3's A2C, its own network", "a2c", 100_000, sb3="own"),
    Case("cartpole", "ppo", "ppo", 100_000),
    Case("pendulum", "sac", "sac", 20_000, last_episodes=25),
    Case("pendulum", "td3", "td3", 20_000, last_episodes=25),
    Case("halfcheetah", "ppo", "ppo", 1_000_000, seeds=1),
    Case("breakout", "a2c", "a2c", 700_000, seeds=1),
    # The start of the usual run of 10 million steps.
    Case("breakout", "ppo", "ppo", 250_000, seeds=1, settings={"schedule_steps": 10_000_000}),
    *(case for env in ("Reacher-v5", "acrobot") for case in with_and_without_scaling(env)),
]


def train(case: Case, seed: int, folder: Path) -> tuple[pd.DataFrame, float]:
    """The episodes of training, and on Pendulum the return of the final policy without its noise."""
    quiet = ["wandb.mode=disabled", "log.progress=false"]
    trainer = Trainer(case.algo, case.env, seed, case.settings, run_dir=folder, overrides=quiet)
    trainer.train(case.steps)
    frozen = trainer.evaluate(EVALUATION_EPISODES)["mean_reward"] if case.env == "pendulum" else np.nan
    return pd.read_csv(folder / run_format.EPISODES).query("step <= @case.steps"), frozen


def train_sb3(case: Case, seed: int, folder: Path) -> tuple[pd.DataFrame, float]:
    path = folder / run_format.EPISODES
    if not path.exists():
        with training_mode(threads=1):
            config = Trainer(case.algo, case.env, seed).config
            model = make_model(stable_baselines3, config, shared_trunk=case.sb3 == "shared").learn(case.steps)
        logs = zip(*map(model.env.get_attr, ("episode_lengths", "episode_returns")), strict=True)
        episodes = pd.concat(
            pd.DataFrame({"step": np.cumsum(lengths) * model.n_envs, "return": returns})
            for lengths, returns in logs
        )
        folder.mkdir(parents=True, exist_ok=True)
        episodes.sort_values("step").to_csv(path, index=False)
    return pd.read_csv(path), np.nan


def random_breakout() -> list[float]:
    env, rng, scores = make_env("BreakoutNoFrameskip-v4", {}), np.random.default_rng(0), []
    for game in range(EVALUATION_EPISODES):
        env.reset(seed=None if game else 0)
        score, over = 0.0, False
        while not over:
            _, _, over, _, info = env.step(rng.integers(4))
            score += info["rlox/task_reward"]
        scores.append(score)
    return scores


def summary(returns: list[float]) -> str:
    seeds = f" ({'; '.join(f'{value:,.0f}' for value in returns)})" if len(returns) > 1 else ""
    return f"**{np.median(returns):,.1f}**{seeds}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=Path, default=Path("outputs/runs/batch-returns"))
    parser.add_argument("--out", type=Path, default=Path("outputs/tables/batch-returns"))
    arguments = parser.parse_args()
    lines = [
        "Each figure is the median of the seeds' mean returns, followed by those means, from seed 0 on.\n",
        f"| Task | Agent | Steps | Last episodes | Their return | Without noise, {EVALUATION_EPISODES} episodes |",
        "|---|---|--:|--:|---|---|",
    ]
    curves = []
    for number, case in enumerate(CASES):
        finals, frozen, window = [], [], case.steps // CURVE_POINTS
        for seed in range(case.seeds):
            folder = arguments.runs / f"{number}-{case.algo}-{case.env}-{seed}"
            episodes, evaluated = (train_sb3 if case.sb3 else train)(case, seed, folder)
            finals.append(episodes["return"].tail(case.last_episodes).mean())
            frozen.append(evaluated)
            curves.append(window_means(episodes, window).assign(env=case.env, agent=case.label, seed=seed))
        lines.append(
            f"| {case.env} | {case.label} | {case.steps:,} | {case.last_episodes} | {summary(finals)} "
            f"| {'' if np.isnan(frozen[0]) else summary(frozen)} |"
        )
        print(lines[-1], flush=True)
    scores = random_breakout()
    lines.append(
        f"\nA random policy scores {np.mean(scores):.1f} on Breakout over {len(scores)} games, "
        f"and at most {max(scores):.0f}."
    )

    arguments.out.mkdir(parents=True, exist_ok=True)
    (arguments.out / "table.md").write_text("\n".join(lines) + "\n")
    all_curves = pd.concat(curves)[["env", "agent", "seed", "step", "return"]]
    all_curves.to_csv(arguments.out / "curves.csv", index=False)
    plot(all_curves, "agent").savefig(arguments.out / "curves.png", dpi=100)


if __name__ == "__main__":
    main()
