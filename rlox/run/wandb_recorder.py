"""Mirroring a run to Weights & Biases. The local files are the record, so no failure here ends a run."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from statistics import fmean
from typing import Any

from hydra.core.utils import env_override

from rlox.config.schema import RunConfig
from rlox.errors import RloxError
from rlox.run.callback import Callback, Outcome, Row
from rlox.run.replay import replay

# `wandb sync` passes over a log that has this mark beside it.
SYNCED = ".wandb.synced"
# How long a run waits for the server, at its start and at its end.
WAIT_SECONDS = 20
# A lone `log` call wakes W&B's threads, and costs eight times as much as one in a burst.
_BURST_SECONDS = 1.0
_FLUSH_SECONDS = 1


def check_wandb_login(config: RunConfig) -> None:
    if config.wandb.mode == "online":
        import wandb

        # WANDB_MODE only gives `wandb.mode` its default.
        with env_override({"WANDB_MODE": "online"}):
            has_key = wandb.login(prompt=False, verify=False)
        if not has_key:
            raise RloxError("wandb.mode=online needs an API key. Run `wandb login`, or set WANDB_API_KEY.")


def close_wandb() -> None:
    """End W&B's helper process. A process that `multiprocessing` started would leave it behind."""
    if wandb := sys.modules.get("wandb"):
        with suppress(Exception):
            wandb.teardown()


class WandbRecorder(Callback):
    """One W&B row per window. Each launch is a segment under the run's one id.

    A kill loses the rows that W&B had not written yet. So the last step that is safe with it is kept in a file,
    and each launch first logs what the folder holds beyond that.
    """

    def __init__(self, config: RunConfig, folder: Path, run_id: str) -> None:
        self._returns: list[float] = []
        self._lengths: list[int] = []
        self._run: Any = None
        self._safe_file = folder / "wandb" / "logged_steps"
        self._skipped_steps = self._logged_step = self._ripening_step = 0
        self._waiting: list[Row] = []
        self._ripening_since = self._sent_at = time.monotonic()
        with self._survived():
            self._run = _start(config, folder, run_id)
            # A logged value, because W&B drops rows in silence when its own step goes back after a resume.
            self._run.define_metric("*", step_metric="step")
            self._catch_up(folder)

    def on_episode(self, row: Row) -> None:
        self._returns.append(row["return"])
        self._lengths.append(row["length"])

    def on_window(self, row: Row) -> None:
        if self._returns:
            row = row | {"episode/return": fmean(self._returns), "episode/length": fmean(self._lengths)}
            self._returns, self._lengths = [], []
        if self._run is not None and row["step"] > self._skipped_steps:
            self._waiting.append(row)
            if time.monotonic() - self._sent_at >= _BURST_SECONDS:
                with self._survived():
                    self._send()

    def on_end(self, outcome: Outcome) -> None:
        if self._run is not None:
            with self._survived():
                self._send()
                settings = self._run.settings
                self._run.summary["status"] = outcome.status
                self._run.finish(exit_code=int(outcome.status == "failed"))
                self._mark_safe(self._logged_step)
                if settings.mode == "online":
                    Path(settings.sync_file).with_suffix(SYNCED).touch()

    def _send(self) -> None:
        for row in self._waiting:
            self._run.log(row)
            self._logged_step = row["step"]
        self._waiting, self._sent_at = [], time.monotonic()
        if self._sent_at - self._ripening_since > 3 * _FLUSH_SECONDS:
            self._mark_safe(self._ripening_step)
            self._ripening_step, self._ripening_since = self._logged_step, self._sent_at

    def _catch_up(self, folder: Path) -> None:
        with suppress(OSError, ValueError):
            self._skipped_steps = int(self._safe_file.read_text())
        replay(folder, [self])
        self._skipped_steps = 0

    def _mark_safe(self, step: int) -> None:
        if step:
            self._safe_file.write_text(str(step))

    @contextmanager
    def _survived(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            self._run = None
            print(f"W&B failed, and the run's own files are not affected: {error}", file=sys.stderr)


def _start(config: RunConfig, folder: Path, run_id: str) -> Any:
    # Here, so that runs without W&B do not wait for it.
    import wandb

    if config.wandb.mode == "online":
        try:
            return _init(config, folder, run_id, "online")
        except Exception as error:
            print(
                f"W&B is out of reach, so this run is logged offline, to be synced later: {error}",
                file=sys.stderr,
            )
            # A start that failed keeps hold of the id.
            wandb.setup().ensure_service().inform_finish(run_id)
    return _init(config, folder, run_id, "offline")


def _init(config: RunConfig, folder: Path, run_id: str, mode: Any) -> Any:
    import wandb

    settings = wandb.Settings(
        silent=True,
        console="off",
        disable_git=True,
        x_disable_stats=True,
        x_disable_meta=True,
        x_transaction_log_flush_interval=_FLUSH_SECONDS,
        init_timeout=WAIT_SECONDS,
        finish_timeout=WAIT_SECONDS,
        finish_timeout_raises=True,
    )
    # Offline means that nothing leaves the machine, W&B's own error reports included.
    with env_override({"WANDB_ERROR_REPORTING": "false"} if mode == "offline" else {}):
        return wandb.init(
            **config.wandb.model_dump(exclude={"name", "mode"}),
            mode=mode,
            name=config.wandb.name or folder.name,
            id=run_id,
            dir=folder,
            config=config.values(),
            # Offline too, or the upload of a second segment would start again at the first row.
            resume="allow",
            reinit="create_new",
            settings=settings,
        )
