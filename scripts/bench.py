"""Times a whole training step of the streaming agents, in bare Gymnasium steps.

A training step is that of a real run on one thread: run folder, diagnostics and offline W&B included. A bare
step is `gym.make(id).step` on random actions drawn beforehand, resets included. The two take turns, so that
both meet the same machine, and the ratio is the median over those turns. A turn is long enough to hold its
share of the logging.
"""

import statistics
import tempfile
import time
from typing import Any, NamedTuple

import gymnasium as gym
import mujoco
import numpy as np
from bench_tables import asked_for, print_table

from rlox.envs.physics import mujoco_warnings_to_stderr
from rlox.run.callback import Callback
from rlox.trainer import Trainer

HALFCHEETAH, HUMANOID, CARTPOLE = "HalfCheetah-v5", "Humanoid-v5", "CartPole-v1"
BARE_TURN_STEPS = 3000
STEP_COLUMNS = ["Case", "Training step (µs)", "Bare step (µs)", "In bare steps", "In `env.step`"]
TURNS = 7
WARM_UP_TURNS = 1
AUTOGRAD_TURN_STEPS = 300


class Case(NamedTuple):
    algo: str
    env_id: str
    overrides: str = ""
    turn_steps: int = 20_000

    @property
    def label(self) -> str:
        return f"{self.algo} {self.env_id} {self.overrides}".strip()

    def make_trainer(self, *overrides: str, run_dir: str | None = None) -> Trainer:
        overrides = (*self.overrides.split(), "log.progress=false", "wandb.mode=offline", *overrides)
        return Trainer(self.algo, self.env_id, run_dir=run_dir, overrides=overrides)


CASES = [
    Case("avg", HALFCHEETAH),
    Case("avg", HUMANOID, turn_steps=5000),
    Case("avg", HALFCHEETAH, "algo.hidden=[64,64]"),
    Case("avg", HALFCHEETAH, "algo.hidden=[1024,1024]", 2000),
    Case("avg", HALFCHEETAH, "algo.estimator=likelihood", 10_000),
    Case("iac", HALFCHEETAH, turn_steps=10_000),
    Case("sac1", HALFCHEETAH, turn_steps=5000),
    Case("stream_ac", HALFCHEETAH, turn_steps=10_000),
    Case("stream_ac", HALFCHEETAH, "algo.optimizer=obgd", 10_000),
    Case("stream_ac", HALFCHEETAH, "algo.optimizer=intentional", 10_000),
    Case("stream_rac", HALFCHEETAH, turn_steps=10_000),
    Case("stream_q", CARTPOLE),
    Case("stream_sarsa", CARTPOLE),
]


class BareEnvironment:
    def __init__(self, trainer: Trainer, steps: int) -> None:
        settings = trainer.config["env"]
        with mujoco_warnings_to_stderr():
            self._env = gym.make(settings["id"], **settings["kwargs"])
        self._env.reset(seed=0)
        self._env.action_space.seed(0)
        self._actions = [self._env.action_space.sample() for _ in range(steps)]

    def seconds_per_step(self) -> float:
        # Training has switched MuJoCo's profiler off. The yardstick is Gymnasium as it comes.
        clock = mujoco.get_mjcb_time()
        mujoco.set_mjcb_time(None)
        env, started = self._env, time.perf_counter()
        for action in self._actions:
            _, _, terminated, truncated, _ = env.step(action)
            if terminated or truncated:
                env.reset()
        seconds = time.perf_counter() - started
        mujoco.set_mjcb_time(clock)
        return seconds / len(self._actions)


class TimedSteps:
    """Adds up the time that training spends in the environment's own `step`, which depends on the policy."""

    def __init__(self, env: gym.Env) -> None:
        self.seconds = 0.0
        self._step, env.step = env.step, self.step  # type: ignore[method-assign]

    def step(self, action: Any) -> Any:
        started = time.perf_counter()
        result = self._step(action)
        self.seconds += time.perf_counter() - started
        return result


class TakingTurns(Callback):
    """Stops the training's clock every `turn_steps` to time the bare environment."""

    def __init__(self, trainer: Trainer, turn_steps: int, bare_steps: int) -> None:
        self.turns: list[tuple[float, float, float]] = []
        self._inside = TimedSteps(trainer.env)
        self._turn_steps = turn_steps
        self._bare = BareEnvironment(trainer, bare_steps)
        self._step, self._started = 0, time.perf_counter()

    def on_pause(self, step: int) -> bool:
        if step - self._step >= self._turn_steps:
            steps, seconds = step - self._step, time.perf_counter() - self._started
            self.turns.append((seconds / steps, self._inside.seconds / steps, self._bare.seconds_per_step()))
            self._step, self._inside.seconds, self._started = step, 0.0, time.perf_counter()
        return len(self.turns) < WARM_UP_TURNS + TURNS


def measure(case: Case, bare_steps: int = BARE_TURN_STEPS) -> list[float]:
    """Microseconds of a training step and a bare step; then the first, and its `env.step`, in bare steps."""
    with tempfile.TemporaryDirectory() as folder:
        trainer = case.make_trainer(run_dir=folder)
        clock = TakingTurns(trainer, case.turn_steps, bare_steps)
        trainer.callbacks.append(clock)
        trainer.train(10**6)
    training, inside, bare = np.array(clock.turns[WARM_UP_TURNS:]).T * 1e6
    # Of parallel environments, only the first was timed.
    inside *= trainer.config["algo"].get("n_envs", 1)
    return [statistics.median(column) for column in (training, bare, training / bare, inside / bare)]


def step_cells(case: Case, figures: list[float]) -> list[str]:
    training, bare, ratio, inside = figures
    return [f"`{case.label}`", f"{training:,.1f}", f"{bare:,.1f}", f"{ratio:.2f}", f"{inside:.2f}"]


def row(case: Case) -> list[str]:
    figures = measure(case)
    on_autograd = Case(case.algo, case.env_id, f"{case.overrides} algo.engine=autograd", AUTOGRAD_TURN_STEPS)
    return [*step_cells(case, figures), f"{measure(on_autograd)[2] / figures[2]:.0f}"]


if __name__ == "__main__":
    print_table([*STEP_COLUMNS, "Gain over autograd"], map(row, asked_for(CASES, __doc__)))
