"""The Python interface to all that `rlox-run` does."""

import math
import sys
import time
import warnings
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean
from typing import Any, Self

import gymnasium as gym
import numpy as np
from pydantic import BaseModel

from rlox import run_format
from rlox.agents.base import Agent
from rlox.config.arguments import Choice, config_from_arguments
from rlox.config.schema import RunConfig
from rlox.errors import RloxError
from rlox.run.callback import Callback
from rlox.run.checkpoint import load_checkpoint, save_checkpoint
from rlox.run.evaluation import Rehearsal
from rlox.run.experiment import Experiment
from rlox.run.folder import RunFolder
from rlox.run.launch import launch, resume
from rlox.run.world import EnvFactory
from rlox.run_format import named_modules
from rlox.seeding import stream_seed
from rlox.settings import Count, Settings, Whole


class _Training(Settings):
    total_timesteps: Count


class _Evaluation(Settings):
    n_episodes: Count
    max_episode_steps: Count


class _Seed(Settings):
    seed: Whole


class Trainer:
    """Trains one agent. It writes no files without a `run_dir`, and leaves the process as it found it.

    `algo` is an option of the `algo` group or an agent class, and `config` holds that algorithm's settings.
    `env` is a preset, a Gymnasium id or a function that makes the environment. Any other keyword is a
    top-level setting, such as `log={"progress": False}`; `overrides` are arguments of `rlox-run`.
    """

    def __init__(
        self,
        algo: str | type[Agent],
        env: str | EnvFactory,
        seed: int | None = None,
        config: dict[str, Any] | BaseModel | None = None,
        *,
        regime: Choice = None,
        adapt: Choice = None,
        run_dir: str | Path | None = None,
        callbacks: Sequence[Callback] = (),
        overrides: Sequence[str] = (),
        config_dir: str | Path | None = None,
        **settings: Any,
    ) -> None:
        settings |= {} if seed is None else {"seed": seed}
        settings |= {} if run_dir is None else {"run_dir": str(run_dir)}
        groups = {"regime": regime, "adapt": adapt}
        run_config = config_from_arguments(algo, env, config, groups, settings, overrides, config_dir)
        self._start(Experiment(run_config, None if isinstance(env, str) else env), callbacks)
        if self._folder:
            resume(self._experiment, self._folder)

    @classmethod
    def from_checkpoint(
        cls,
        path: str | Path,
        env: EnvFactory | None = None,
        *,
        trust: bool = False,
        device: str | None = None,
        callbacks: Sequence[Callback] = (),
    ) -> Self:
        """Load a checkpoint file or a run folder, which is only read.

        A module that its config names is imported only with `trust`, unless you have imported it already.
        """
        if not (env is None or callable(env)):
            raise RloxError(
                "`env` should be the function that makes the environment. An id is in the checkpoint."
            )
        path = Path(path).expanduser()
        checkpoint = load_checkpoint(path / run_format.CHECKPOINT if path.is_dir() else path)
        values = checkpoint["config"] | {"run_dir": None}
        for group in (values, values["algo"]):
            if device and "device" in group:
                group["device"] = device
        config = RunConfig.from_values(values)
        if not trust and (unknown := ", ".join(_modules_to_trust(config))):
            raise RloxError(f"{path} would import {unknown}. Import that yourself first, or pass trust=True.")
        experiment = Experiment(config, env)
        try:
            experiment.set_state(checkpoint["state"])
        except (RuntimeError, ValueError, LookupError, TypeError) as error:
            raise RloxError(f"{path} does not fit this environment or agent: {error}") from error
        trainer = cls.__new__(cls)
        trainer._start(experiment, callbacks)
        return trainer

    def _start(self, experiment: Experiment, callbacks: Sequence[Callback]) -> None:
        if not all(isinstance(callback, Callback) for callback in callbacks):
            raise RloxError("Each callback should be an instance of a subclass of rlox.Callback.")
        self._experiment = experiment
        self.callbacks = list(callbacks)
        self._folder = RunFolder(experiment.config.run_dir) if experiment.config.run_dir else None
        self._asked_steps = experiment.step
        self._rng = np.random.default_rng(stream_seed(experiment.config.seed, "predict"))

    @property
    def agent(self) -> Agent:
        return self._experiment.agent

    @property
    def env(self) -> gym.Env:
        """The environment in training, or the first of several."""
        return self._experiment.task.env

    @property
    def step(self) -> int:
        return self._experiment.step

    @property
    def config(self) -> dict[str, Any]:
        """The resolved config, as in `config.yaml`."""
        return self._experiment.config.values()

    def train(self, total_timesteps: int | float) -> dict[str, float]:
        """Train for that many more steps. `mean_reward` is the mean return of the last 100 episodes.

        Steps that `run_dir` already holds count as taken, so a script that is run again resumes.
        """
        experiment = self._experiment
        until = self._asked_steps + _Training.checked({"total_timesteps": total_timesteps}).total_timesteps
        if not experiment.is_whole and self._folder is None:
            raise RloxError(
                "An error stopped this trainer in mid-step, and it has no checkpoint to go back to."
            )
        if self._folder and until < self.step:
            warnings.warn(
                f"{self.step} steps are in run_dir already, so the agent is past step {until}.", stacklevel=2
            )
        first_step, started = self.step, time.perf_counter()
        try:
            outcome = launch(experiment, until, self._folder, self.callbacks)
        finally:
            self._asked_steps = min(until, self.step)
        if outcome.error is not None:
            raise outcome.error
        return {
            "mean_reward": fmean(experiment.recent_returns or [math.nan]),
            "episodes": experiment.episodes,
            "steps": self.step,
            "steps_per_second": (self.step - first_step) / (time.perf_counter() - started),
        }

    def evaluate(
        self,
        n_episodes: int = 10,
        *,
        deterministic: bool = True,
        seed: int | None = None,
        regime: str | None = None,
        max_episode_steps: int = 100_000,
    ) -> dict[str, Any]:
        """Run the policy with its statistics frozen, in an environment of its own. Training is not affected.

        `regime` is a label, by default that of the last step. Returns `mean_reward`, `std_reward`, `returns`,
        `lengths`, and how many episodes were `cut_short`.
        """
        counts = _Evaluation.checked({"n_episodes": n_episodes, "max_episode_steps": max_episode_steps})
        return self._rehearsal(deterministic, seed, regime).evaluate(
            counts.n_episodes, counts.max_episode_steps
        )

    def predict(self, obs: Any, deterministic: bool = True) -> Any:
        """The action for one of the environment's own observations, ready for its `step`."""
        task = self._experiment.task
        action = self._experiment.adaptation.acting_agent.predict(
            task.observations.convert(obs), None if deterministic else self._rng
        )
        return task.actions.convert(action)

    def record_video(
        self,
        path: str | Path,
        *,
        deterministic: bool = True,
        seed: int | None = None,
        regime: str | None = None,
        max_steps: int = 2000,
    ) -> float:
        """Write one episode of the frozen policy to an .mp4 or .gif, and return its return."""
        return self._rehearsal(deterministic, seed, regime).record_video(Path(path).expanduser(), max_steps)

    def save(self, path: str | Path) -> None:
        """Write the whole state to one file, for `from_checkpoint`."""
        path = Path(path).expanduser()
        if path.is_dir():
            raise RloxError(f"{path} is a folder. Give a file name, such as {path / 'agent.pt'}.")
        if path.name == run_format.CHECKPOINT and path.with_name(run_format.STATUS).exists():
            raise RloxError(f"{path} is a run folder's own checkpoint. Save under another name.")
        path.parent.mkdir(parents=True, exist_ok=True)
        save_checkpoint(path, self._experiment)

    def _rehearsal(self, deterministic: bool, seed: int | None, regime: str | None) -> Rehearsal:
        experiment = self._experiment
        seed = experiment.config.seed if seed is None else _Seed.checked({"seed": seed}).seed
        return Rehearsal(
            experiment.world,
            experiment.adaptation.acting_agent.predict,
            regime or experiment.regime,
            seed,
            deterministic,
        )


def _modules_to_trust(config: RunConfig) -> list[str]:
    """Those that building `config` would import, other than rlox's own agents, shifts, triggers and responses.

    It takes the checked config, since checking turns other types into text, and so may bring a name to light.
    """
    # Gymnasium's adapters for the old Gym take a second id.
    named = named_modules([config.values(), {"id": config.env.kwargs.get("env_id")}])
    own = ("rlox.agents.", "rlox.regimes.", "rlox.adapt.")
    return sorted({name for name in named if name not in sys.modules and not name.startswith(own)})
