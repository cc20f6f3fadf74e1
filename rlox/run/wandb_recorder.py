"""Mirroring a run to Weights & Biases. The local files are the record, so no failure here ends a run."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from statistics import fmean
from typing import Any

from rlox.config.schema import RunConfig
from rlox.errors import RloxError
from rlox.run.callback import Callback, Outcome, Row


def check_wandb_login(config: RunConfig) -> None:
    if config.wandb.mode == "online":
        import wandb

        if not wandb.login(prompt=False, verify=False):
            raise RloxError("wandb.mode=online needs an API key. Run `wandb login`, or set WANDB_API_KEY.")


class WandbRecorder(Callback):
    """One W&B row per window. Each launch is a segment under the run's one id."""

    def __init__(self, config: RunConfig, folder: Path, run_id: str) -> None:
        # Here, so that runs without W&B do not wait for it.
        import wandb

        self._returns: list[float] = []
        self._lengths: list[int] = []
        self._run: Any = None
        with self._survived():
            self._run = wandb.init(
                **config.wandb.model_dump(exclude={"name"}),
                name=config.wandb.name or folder.name,
                id=run_id,
                dir=folder,
                config=config.values(),
                resume="allow" if config.wandb.mode == "online" else None,
                reinit="create_new",
                settings=wandb.Settings(
                    silent=True, console="off", disable_git=True, x_disable_stats=True, x_disable_meta=True
                ),
            )
            # A logged value, because W&B drops rows in silence when its own step goes back after a resume.
            self._run.define_metric("*", step_metric="step")

    def on_episode(self, row: Row) -> None:
        self._returns.append(row["return"])
        self._lengths.append(row["length"])

    def on_window(self, row: Row) -> None:
        if self._returns:
            row = row | {"episode/return": fmean(self._returns), "episode/length": fmean(self._lengths)}
            self._returns, self._lengths = [], []
        if self._run is not None:
            with self._survived():
                self._run.log(row)

    def on_end(self, outcome: Outcome) -> None:
        if self._run is not None:
            with self._survived():
                self._run.summary["status"] = outcome.status
                self._run.finish(exit_code=int(outcome.status == "failed"))

    @contextmanager
    def _survived(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            self._run = None
            print(f"W&B failed, and the run goes on without it: {error}", file=sys.stderr)
