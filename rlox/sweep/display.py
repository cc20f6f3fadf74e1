"""One progress display for a whole sweep, read from its jobs' folders, on whichever machines they run."""

import os
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress

from rlox import run_format
from rlox.run.progress import Meter
from rlox.sweep.folder import SweepFolder
from rlox.sweep.job import Job

_REFRESH_SECONDS = 0.5
# A row of metrics.csv is far shorter than half of this.
_TAIL_BYTES = 16384


@contextmanager
def progress_shown(folder: SweepFolder, jobs: Sequence[Job]) -> Iterator[None]:
    if not jobs or not any(job.config.log.progress for job in jobs if not job.is_trunk):
        yield
        return
    display, ended = _Display(folder, jobs), threading.Event()

    def keep_showing() -> None:
        pause = _REFRESH_SECONDS
        while not ended.wait(pause):
            started = time.monotonic()
            with suppress(OSError):
                display.refresh()
            # A large sweep on a slow disk is looked at less often.
            pause = max(_REFRESH_SECONDS, 50 * (time.monotonic() - started))

    thread = threading.Thread(target=keep_showing, daemon=True)
    thread.start()
    try:
        yield
    finally:
        ended.set()
        thread.join()
        with suppress(OSError):
            display.refresh()
            display.meter.close()


class _Display:
    def __init__(self, folder: SweepFolder, jobs: Sequence[Job]) -> None:
        self._folder = folder
        self._open = {folder.note_path(job).name: job for job in jobs}
        self._jobs, self._failed, self._ended_steps = len(jobs), 0, 0
        self.meter = Meter(0, sum(_steps_taken(job, job.config.steps) for job in jobs))

    def refresh(self) -> None:
        running, steps = 0, 0
        for name in self._open.keys() & os.listdir(self._folder.notes):  # noqa: PTH208
            job = self._open[name]
            note = self._folder.read_note(job)
            if note and note.status in ("finished", "diverged", "failed"):
                del self._open[name]
                self._ended_steps += _steps_taken(job, job.config.steps)
                self._failed += note.status == "failed"
            elif note:
                running += note.status == "running"
                steps += _steps_taken(job, _last_logged_step(job))
        failed = f", {self._failed} failed" if self._failed else ""
        ended = self._jobs - len(self._open)
        self.meter.show(self._ended_steps + steps, f"{ended}/{self._jobs} jobs, {running} running{failed}")


def _steps_taken(job: Job, step: int) -> int:
    return max(0, min(step, job.config.steps) - job.first_step)


def _last_logged_step(job: Job) -> int:
    try:
        with (job.folder / run_format.METRICS).open("rb") as file:
            file.seek(max(0, file.seek(0, os.SEEK_END) - _TAIL_BYTES))
            return int(file.read().split(b"\n")[-2].partition(b",")[0])
    except (OSError, ValueError, IndexError):
        return 0
