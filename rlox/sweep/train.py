"""Training one job, in a process that has no other."""

import sys
import time
import traceback
from contextlib import AbstractContextManager, suppress
from typing import Any

from rlox import run_format
from rlox.errors import RloxError
from rlox.files import BusyError
from rlox.run.experiment import Experiment
from rlox.run.folder import RunFolder
from rlox.run.launch import launch
from rlox.run.wandb_recorder import check_wandb_login, close_wandb
from rlox.sweep.folder import Note
from rlox.sweep.job import Job

_RETRY_SECONDS = 0.2


def train(job: Job) -> Note:
    """Run `job` to its end, and say how that went. A signal to stop is raised once the run is saved."""
    sys.path += [folder for folder in job.import_path if folder not in sys.path]
    config = job.config.model_copy(deep=True)
    config.log.progress = False
    try:
        check_wandb_login(config)
    except RloxError:
        print(f"{job.label}: no W&B key here, so this run is logged offline.", file=sys.stderr)
        config.wandb.mode = "offline"
    try:
        experiment = Experiment(config)
        if experiment.code != job.code and not config.allow_code_change:
            raise RloxError("The training source has changed since the sweep was started.")
        outcome = launch(experiment, config.steps, _PatientFolder(job.folder))
    except RloxError as error:
        return Note("failed", str(error))
    except Exception as error:
        with suppress(OSError):
            job.folder.mkdir(parents=True, exist_ok=True)
            (job.folder / run_format.TRACEBACK).write_text(traceback.format_exc(), encoding="utf-8")
        return Note("failed", f"{type(error).__name__}: {error}")
    finally:
        close_wandb()
    return Note(outcome.status, outcome.cause)


class _PatientFolder(RunFolder):
    """Waits its turn: the job of a sweep that was killed may still be saving, or another sweep building a trunk."""

    def claimed(self) -> AbstractContextManager[Any]:
        while True:
            with suppress(BusyError):
                return super().claimed()
            time.sleep(_RETRY_SECONDS)
