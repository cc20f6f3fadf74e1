"""Times all that a `Trainer` does besides training, for every agent, and for AVG on small and large inputs.

Each figure is the median of three, after a first round that loads the kernels. A fork is a whole short run that
starts from a cached trunk and takes one more step.
"""

import statistics
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from bench import CARTPOLE, HALFCHEETAH, HUMANOID, BareEnvironment, Case
from bench_inputs import DOG, PENDULUM, THREE_STEPS
from bench_tables import asked_for, print_table

from rlox import Trainer, run_format

ROUNDS = 3
PREDICTIONS = 200
COLUMNS = [
    *("Case", "`Trainer()` (ms)", "`train(1)` (ms)", "`save` (ms)", "`from_checkpoint` (ms)", "Fork (ms)"),
    *("`predict` (µs)", "`evaluate` (bare steps)"),
]
# Here `turn_steps` is the length of the trunk, and about that of an evaluation.
CASES = [
    *(Case(algo, HALFCHEETAH, turn_steps=1000) for algo in ("avg", "iac", "sac1", "stream_ac", "stream_rac")),
    *(Case(algo, CARTPOLE, turn_steps=1000) for algo in ("stream_q", "stream_sarsa", "a2c")),
    *(Case(algo, HALFCHEETAH, turn_steps=1000) for algo in ("ppo", "sac", "td3")),
    Case("avg", PENDULUM, "algo.hidden=[32,32]", 1000),
    Case("avg", HALFCHEETAH, "algo.hidden=[1024,1024]", 1000),
    Case("avg", HALFCHEETAH, THREE_STEPS, 1000),
    Case("avg", HUMANOID, turn_steps=500),
    Case("avg", DOG, turn_steps=50),
]


def timed(work: Callable[[], Any]) -> tuple[float, Any]:
    started = time.perf_counter()
    result = work()
    return time.perf_counter() - started, result


def median_seconds(work: Callable[[], Any]) -> float:
    work()
    return statistics.median(timed(work)[0] for _ in range(ROUNDS))


def fork_seconds(case: Case, folder: Path) -> float:
    """The first round trains the trunk."""
    shifted = "regime=reward_scale", f"regime.first={case.turn_steps}", f"cache_dir={folder}"
    runs: list[str] = []

    def run() -> None:
        runs.append(tempfile.mkdtemp(dir=folder))
        case.make_trainer(*shifted, run_dir=runs[-1]).train(case.turn_steps + 1)

    seconds = median_seconds(run)
    if '"trunk"' not in Path(runs[-1], run_format.STATUS).read_text():
        raise SystemExit(f"{case.label} did not fork.")
    return seconds


def evaluation_in_bare_steps(trainer: Trainer, steps: int) -> float:
    """For each step of an evaluation, the making of its environment included."""
    bare = BareEnvironment(trainer, steps)
    episodes = steps // trainer.evaluate(1, max_episode_steps=steps)["lengths"][0]
    ratios = []
    for _ in range(ROUNDS):
        seconds, result = timed(lambda: trainer.evaluate(episodes, max_episode_steps=steps))
        ratios.append(seconds / sum(result["lengths"]) / bare.seconds_per_step())
    return statistics.median(ratios)


def row(case: Case) -> list[str]:
    trainer = case.make_trainer()
    trainer.train(case.turn_steps)
    obs = trainer.env.observation_space.sample()
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "agent.pt")
        seconds = [
            median_seconds(case.make_trainer),
            median_seconds(lambda: trainer.train(1)),
            median_seconds(lambda: trainer.save(path)),
            median_seconds(lambda: Trainer.from_checkpoint(path)),
            fork_seconds(case, Path(folder)),
        ]
    prediction = median_seconds(lambda: [trainer.predict(obs) for _ in range(PREDICTIONS)]) / PREDICTIONS
    evaluation = evaluation_in_bare_steps(trainer, case.turn_steps)
    milliseconds = (f"{each * 1e3:,.{int(each < 0.01)}f}" for each in seconds)
    return [f"`{case.label}`", *milliseconds, f"{prediction * 1e6:.1f}", f"{evaluation:.2f}"]


if __name__ == "__main__":
    print_table(COLUMNS, map(row, asked_for(CASES, __doc__)))
