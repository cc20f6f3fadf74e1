"""Writing the run folder as training goes."""

import os
import platform
import time
import traceback
from contextlib import ExitStack
from typing import Any

from rlox import run_format
from rlox.config.code_hash import library_versions
from rlox.config.identity import digest, identity_settings
from rlox.run.callback import Callback, Outcome, Row
from rlox.run.checkpoint import save_checkpoint
from rlox.run.csv_log import CsvLog
from rlox.run.curve import draw_curve
from rlox.run.evaluation import random_returns
from rlox.run.experiment import Experiment
from rlox.run.folder import RunFolder

_GAP_IN_SAVES = 10
_COLUMNS = {
    run_format.EPISODES: ["step", "return", "length", "regime"],
    run_format.METRICS: ["step", "regime", "reward_per_step", "terminations"],
    run_format.EVENTS: ["step", "event", "detail"],
}


class FileRecorder(Callback):
    """A checkpoint counts the rows that were written before it, so a resumed run loses and doubles none."""

    def __init__(self, folder: RunFolder, experiment: Experiment, record: dict[str, Any] | None) -> None:
        """`record` is from the checkpoint that `experiment` was restored from."""
        self._folder = folder
        self._experiment = experiment
        rows = record["rows"] if record else dict.fromkeys(_COLUMNS, 0)
        for name in _COLUMNS:
            CsvLog.check(folder.path / name, rows[name])
        timing: tuple[int, float] = record["timing"] if record else (0, 0.0)
        self._timed_steps, self._timed_seconds = timing
        self._last_pause: tuple[int, float] | None = None

        earlier = folder.status() or {}
        codes = [*earlier.get("earlier_code", []), earlier.get("code", experiment.code)]
        self.status = {
            **earlier,
            "format": run_format.FORMAT,
            "identity": digest([identity_settings(experiment.config.values()), experiment.code]),
            "code": experiment.code,
            "earlier_code": [code for code in dict.fromkeys(codes) if code != experiment.code],
            "versions": {
                "python": platform.python_version(),
                **library_versions(),
            },
            "wandb_id": earlier.get("wandb_id") or os.urandom(6).hex(),
        }
        # In this order, a kill between any two of them leaves a folder that the next launch accepts.
        self._write_status("running")
        folder.write_config(experiment.config)
        self.logs = {
            name: CsvLog(folder.path / name, columns, rows[name]) for name, columns in _COLUMNS.items()
        }
        (folder.path / run_format.TRACEBACK).unlink(missing_ok=True)
        self._saved_at, self._least_gap_seconds = time.monotonic(), 0.0
        if record is None:
            self.save()

    @property
    def steps_per_second(self) -> float | None:
        return self._timed_steps / self._timed_seconds if self._timed_steps else None

    def on_episode(self, row: Row) -> None:
        self.logs[run_format.EPISODES].append(row)

    def on_window(self, row: Row) -> None:
        # Seven digits are all that float32 networks have to say.
        cells = {name: f"{value:.7g}" if isinstance(value, float) else value for name, value in row.items()}
        self.logs[run_format.METRICS].append(cells)
        for log in self.logs.values():
            log.flush()

    def on_event(self, row: Row) -> None:
        self.logs[run_format.EVENTS].append(row)

    def on_pause(self, step: int) -> None:
        now = time.monotonic()
        # The clock starts after the first step, which loads the kernels.
        if self._last_pause:
            self._timed_steps += step - self._last_pause[0]
            self._timed_seconds += now - self._last_pause[1]
        self._last_pause = step, now
        # A large replay buffer takes seconds to write.
        if now - self._saved_at >= max(
            self._experiment.config.log.checkpoint_seconds, self._least_gap_seconds
        ):
            self.save()

    def record(self) -> dict[str, Any]:
        """Put the rows so far safely on disk, and count them."""
        for log in self.logs.values():
            log.sync()
        rows = {name: log.rows for name, log in self.logs.items()}
        return {"rows": rows, "timing": (self._timed_steps, self._timed_seconds)}

    def save(self) -> None:
        started = time.monotonic()
        save_checkpoint(self._folder.checkpoint, self._experiment, self.record())
        self._write_status("running")
        self._saved_at = time.monotonic()
        self._least_gap_seconds = _GAP_IN_SAVES * (self._saved_at - started)

    def on_end(self, outcome: Outcome) -> None:
        try:
            self._finish(outcome)
        except (OSError, ValueError):
            # A full disk fails here again, or has torn a row. The first error says at which step.
            if not isinstance(outcome.error, OSError):
                raise

    def _finish(self, outcome: Outcome) -> None:
        with ExitStack() as ending:
            if outcome.status in ("interrupted", "failed"):
                # Ahead of the figure: a scheduler's grace period may be short, or the disk nearly full.
                ending.callback(self._write_status, outcome.status, outcome.cause)
            # All of them, whatever fails. One left open would add its last rows to those of a later launch.
            for log in self.logs.values():
                ending.callback(log.close)
        if outcome.status == "failed":
            text = "".join(traceback.format_exception(outcome.error))
            (self._folder.path / run_format.TRACEBACK).write_text(text, encoding="utf-8")
        shifts = self._experiment.config.regime.shifts_at_all
        if outcome.status == "diverged" or (outcome.status == "finished" and shifts):
            # Reports measure recovery from it, and score a diverged run with it.
            self.status["random_return"] = random_returns(
                self._experiment.world, self._experiment.code, self._experiment.fingerprint
            )
        config = self._experiment.config
        draw_curve(self._folder.path, f"{config.algo['name']} on {config.env.id or 'a custom environment'}")
        self._write_status(outcome.status, outcome.cause)

    def _write_status(self, status: str, cause: str | None = None) -> None:
        now = {
            "status": status,
            "cause": cause,
            "steps": self._experiment.step,
            "steps_per_second": self.steps_per_second,
            "inexact_resumes": self._experiment.inexact_resumes,
        }
        self._folder.write_status({**now, **self.status, **now})
