"""Running a sweep's jobs on this machine.

Each of the launcher's workers starts a process for each job and watches it. So a job that is killed takes no
other with it, and nothing that one job leaves in memory can change the next.
"""

import multiprocessing
import os
import signal
import sys
import threading
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import BrokenExecutor
from contextlib import contextmanager, suppress
from multiprocessing import resource_tracker
from multiprocessing.connection import Connection, wait
from types import FrameType
from typing import Any

from hydra.core.utils import JobStatus
from hydra.types import HydraContext
from omegaconf import DictConfig

from rlox.errors import RloxError
from rlox.run.folder import RunFolder
from rlox.signals import PATIENCE_SECONDS, Interrupted, handled_by, stop_signals
from rlox.sweep.folder import Note, SweepFolder
from rlox.sweep.job import Job
from rlox.sweep.launcher import make_launcher
from rlox.sweep.settings import Local, Serial

_POLL_SECONDS = 0.1
# How long a job may take to save before it is killed.
_GRACE_SECONDS = 60
# Launches in a row that may lose a worker and end no job.
_ATTEMPTS = 3


def run_locally(
    context: HydraContext,
    config: DictConfig,
    cluster: Local | Serial,
    folder: SweepFolder,
    jobs: Sequence[Job],
) -> None:
    """Run `jobs`, each of which leaves a note. A signal to stop is raised once all that run have saved."""
    launcher = make_launcher(context, config, folder, _supervise)
    if hasattr(launcher, "joblib"):
        from joblib import cpu_count

        cores = getattr(cluster, "jobs", None) or max(
            1, cpu_count() // max(job.config.threads for job in jobs)
        )
        if launcher.joblib["n_jobs"] == -1:
            launcher.joblib["n_jobs"] = min(cores, len(jobs))
        launcher.joblib.update(batch_size=1, initializer=_start_worker, initargs=(os.getpid(),))
    # Otherwise a file in the working folder would hide a library from the processes that are started.
    os.environ["PYTHONSAFEPATH"] = "1"
    launched = set(jobs)
    with _stop_requests(folder), _ctrl_c_kept_from_children():
        _launch(launcher, folder, [job for job in jobs if job.trunk not in launched])
        _launch(launcher, folder, [job for job in jobs if job.trunk in launched])


def _launch(launcher: Any, folder: SweepFolder, jobs: list[Job]) -> None:
    attempts = 0
    while jobs and attempts < _ATTEMPTS and not folder.stop_request.exists():
        # When a worker is killed, joblib ends the others. Their jobs go on from their checkpoints.
        with suppress(BrokenExecutor):
            for result in launcher.launch(_UntilStopped(jobs, folder), initial_job_idx=0):
                if result.status == JobStatus.FAILED:
                    raise result._return_value
        left = [job for job in jobs if (folder.read_note(job) or Note("running")).status == "running"]
        attempts, jobs = attempts + 1 if left == jobs else 0, left


class _UntilStopped:
    """The launchers take jobs one by one, so a sweep that stops offers them no more."""

    def __init__(self, jobs: list[Job], folder: SweepFolder) -> None:
        self._jobs, self._folder = jobs, folder

    def __len__(self) -> int:
        return len(self._jobs)

    def __iter__(self) -> Iterator[list[str]]:
        return ([job.encode()] for job in self._jobs if not self._folder.stop_request.exists())


@contextmanager
def _stop_requests(folder: SweepFolder) -> Iterator[None]:
    received: list[tuple[int, float]] = []

    def request(number: int, _: FrameType | None) -> None:
        received.append((number, time.monotonic()))
        is_impatient = number == signal.SIGINT and time.monotonic() - received[0][1] > PATIENCE_SECONDS
        (folder.kill_request if is_impatient else folder.stop_request).touch()

    with handled_by(request, stop_signals()):
        yield
    if received:
        raise Interrupted(received[0][0])


@contextmanager
def _ctrl_c_kept_from_children() -> Iterator[None]:
    """Ctrl-C reaches every process of the terminal, and a Python that is still starting prints a traceback.

    A child inherits this thread's mask, and lifts it when it is ready. Meanwhile another thread takes the signal.
    """
    ended = threading.Event()
    threading.Thread(target=ended.wait, daemon=True).start()
    # Starting it lifts the mask, so it goes first.
    resource_tracker.ensure_running()
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)
        ended.set()


def _start_worker(sweep_pid: int) -> None:
    """A worker leaves signals to the sweep, and ends with it."""

    def end_with_the_sweep() -> None:
        while os.getppid() == sweep_pid:
            time.sleep(_POLL_SECONDS)
        os._exit(1)

    _ignore_stops()
    threading.Thread(target=end_with_the_sweep, daemon=True).start()


def _supervise(folder: SweepFolder, job: Job) -> None:
    if folder.stop_request.exists():
        return
    # macOS's libraries do not survive a fork.
    processes: Any = multiprocessing.get_context("forkserver" if sys.platform == "linux" else "spawn")
    processes.set_forkserver_preload(["rlox.sweep.preload"])
    reader, writer = processes.Pipe(duplex=False)
    process = processes.Process(target=_train_and_tell, args=(job, writer))
    folder.write_note(job, Note("running"))
    try:
        process.start()
    except (EOFError, BrokenPipeError):
        # The process that forks the jobs was killed. The next launch starts another.
        return
    writer.close()
    deadline = None
    while not wait([reader], _POLL_SECONDS):
        if folder.stop_request.exists():
            deadline = deadline or time.monotonic() + _GRACE_SECONDS
            # Again and again, since a process that has only just started does not hear it.
            process.terminate()
            if folder.kill_request.exists() or time.monotonic() > deadline:
                process.kill()
        if not process.is_alive() and not reader.poll():
            break
    note = None
    with reader, suppress(EOFError):
        note = reader.recv() if reader.poll() else None
    process.join()
    folder.write_note(job, note or _record_death(folder, job, process.exitcode))


def _record_death(folder: SweepFolder, job: Job, exit_code: int) -> Note:
    cause = (
        f"killed by {signal.Signals(-exit_code).name}" if exit_code < 0 else f"exited with code {exit_code}"
    )
    note = Note("interrupted" if folder.stop_request.exists() else "failed", cause)
    run = RunFolder(job.folder)
    with suppress(RloxError), run.claimed():
        if (status := run.status()) and status["status"] == "running":
            run.write_status(status | vars(note))
    return note


def _train_and_tell(job: Job, writer: Connection) -> None:
    """In the job's own process."""

    def interrupt(number: int, _: FrameType | None) -> None:
        # Ctrl-C comes twice: from the terminal, and from the sweep.
        _ignore_stops()
        raise Interrupted(number)

    def stop_with_the_worker() -> None:
        multiprocessing.parent_process().join()  # type: ignore[union-attr]
        os.kill(os.getpid(), signal.SIGTERM)
        time.sleep(_GRACE_SECONDS)
        os._exit(1)

    os.environ.pop("PYTHONSAFEPATH", None)
    try:
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, interrupt)
        signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGINT])
        threading.Thread(target=stop_with_the_worker, daemon=True).start()
        from rlox.sweep.train import train

        note = train(job)
        _ignore_stops()
    except KeyboardInterrupt as error:
        note = Note("interrupted", f"stopped by {error}")
    with suppress(BrokenPipeError):
        writer.send(note)


def _ignore_stops() -> None:
    for number in stop_signals():
        signal.signal(number, signal.SIG_IGN)
