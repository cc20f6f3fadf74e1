"""Running a sweep's jobs on a SLURM cluster, through Hydra's submitit launcher."""

import getpass
import re
import shutil
import signal
import subprocess
import sys
import time
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, Self

from hydra.core.singleton import Singleton
from hydra.types import HydraContext
from omegaconf import DictConfig

from rlox.errors import RloxError
from rlox.signals import Interrupted
from rlox.sweep.folder import Note, SweepFolder, read_json, write_json
from rlox.sweep.job import Job
from rlox.sweep.launcher import make_launcher
from rlox.sweep.settings import Slurm

_ENDED = {
    "BOOT_FAIL",
    "CANCELLED",
    "COMPLETED",
    "DEADLINE",
    "FAILED",
    "NODE_FAIL",
    "OUT_OF_MEMORY",
    "PREEMPTED",
    "TIMEOUT",
}
# After SIGTERM, SLURM asks a job to requeue, or kills it, within this long.
_WARNING_SECONDS = 60
# How long Ctrl-C lets the jobs save before they are cancelled.
_SAVE_SECONDS = 5


class Queue:
    """A sweep's jobs in SLURM. Their ids are kept in its folder, so that a later command does not submit them twice."""

    def __init__(self, cluster: Slurm, folder: SweepFolder) -> None:
        self._cluster, self._folder = cluster, folder
        self._record = folder.private / "slurm.json"
        self._ids: dict[str, str] = {}
        # Those that this command submitted.
        self.submitted: list[str] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, _: object, error: BaseException | None, __: object) -> None:
        """Ctrl-C and SIGTERM take back what this command submitted. A lost terminal does not."""
        if isinstance(error, KeyboardInterrupt):
            self._cancel()

    def submit(self, context: HydraContext, config: DictConfig, jobs: Sequence[Job]) -> None:
        """Submit the jobs that are not in the queue yet. Forks start when their trunks have ended, in any way."""
        if "%" in str(self._folder.path):
            raise RloxError(
                f"SLURM reads the % in {self._folder.path} as a pattern. Choose another hydra.sweep.dir."
            )
        states = _states()
        earlier = read_json(self._record) if self._record.exists() else {}
        self._ids = {
            key: each for key, each in earlier.items() if states.get(each, "COMPLETED") not in _ENDED
        }
        new = [job for job in jobs if _key(job) not in self._ids]
        self._folder.clear_notes(new)
        launcher = make_launcher(context, config, self._folder, _train_on_node)
        launcher.params["cpus_per_task"] = launcher.params["cpus_per_task"] or max(
            job.config.threads for job in jobs
        )
        size = self._cluster.array_size or _array_limit()
        trunks = {job for job in jobs if job.is_trunk}
        for kind in (
            [job for job in new if job.is_trunk],
            [job for job in new if not job.is_trunk and job.trunk not in trunks],
            [job for job in new if job.trunk in trunks],
        ):
            for start in range(0, len(kind), size):
                array = kind[start : start + size]
                after = {
                    self._ids[_key(job.trunk)].partition("_")[0]
                    for job in array
                    if job.trunk and job.trunk in trunks
                }
                self._submit_array(launcher, array, sorted(after))

    def wait(self, jobs: Sequence[Job]) -> None:
        """Wait until none of `jobs` is in the queue. One that could not leave a note gets SLURM's word for it."""
        left = list(jobs)
        while left:
            time.sleep(self._cluster.poll_seconds)
            # A controller that is busy or restarting answers later.
            with suppress(RloxError):
                states = _states()
                ended = {job for job in left if states.get(self._ids[_key(job)], "COMPLETED") in _ENDED}
                left = [job for job in left if job not in ended]
                for job in ended:
                    self._note_end(job, states)

    def _cancel(self) -> None:
        if arrays := sorted({each.partition("_")[0] for each in self.submitted}):
            # They linger in the queue for a while, and the next command must not take them for alive.
            kept = {key: each for key, each in self._ids.items() if each.partition("_")[0] not in arrays}
            write_json(self._record, kept)
            # The waiting jobs first, or they would start as the others end.
            subprocess.run(["scancel", "--quiet", "--state=PENDING", *arrays], check=False)
            subprocess.run(["scancel", "--quiet", "--state=RUNNING", "--signal=TERM", *arrays], check=False)
            try:
                time.sleep(_SAVE_SECONDS)
            finally:
                subprocess.run(["scancel", "--quiet", *arrays], check=False)

    def _submit_array(self, launcher: Any, jobs: list[Job], after: list[str]) -> None:
        # The launcher's own `launch` cannot return before the jobs end, so it is handed to submitit here.
        import submitit

        settings = dict(launcher.params)
        executor = submitit.SlurmExecutor(settings.pop("submitit_folder"), settings.pop("max_num_timeout"))
        settings["dependency"] = f"afterany:{':'.join(after)}" if after else None
        names: Any = executor._equivalence_dict()
        settings["mem_gb"] = settings["mem_gb"] and f"{settings['mem_gb']}G"
        executor.update_parameters(**{names.get(key, key): value for key, value in settings.items()})
        state = Singleton.get_state()
        try:
            with executor.batch():
                queued = [
                    executor.submit(launcher, [job.encode()], "hydra.sweep.dir", number, "", state)
                    for number, job in enumerate(jobs)
                ]
        except submitit.core.utils.FailedJobError as error:
            rest = " The same command submits the rest." if self.submitted else ""
            raise RloxError(
                f"SLURM took {len(self.submitted)} jobs and refused more.{rest}\n{error}"
            ) from None
        self.submitted += [each.job_id for each in queued]
        self._ids |= {_key(job): each.job_id for job, each in zip(jobs, queued, strict=True)}
        write_json(self._record, self._ids)

    def _note_end(self, job: Job, states: dict[str, str]) -> None:
        note = self._folder.read_note(job)
        if note is None or note.status in ("running", "interrupted"):
            slurm_id = self._ids[_key(job)]
            log = self._folder.path / ".submitit" / slurm_id
            cause = f"SLURM job {slurm_id} ended as {states.get(slurm_id, 'cancelled or lost')} (its log is in {log})"
            self._folder.write_note(job, Note("failed", cause))


def check_slurm() -> None:
    if not shutil.which("sbatch"):
        raise RloxError("cluster=slurm needs sbatch, and this machine has none. Run it on a login node.")


def _key(job: Job) -> str:
    return f"{job.folder.name} {job.config.steps}"


def _states() -> dict[str, str]:
    table = _ask(
        "squeue", "--noheader", "--array", "--states=all", "--format=%i %T", f"--user={getpass.getuser()}"
    )
    return dict(line.split()[:2] for line in table.splitlines())


def _array_limit() -> int:
    limits = re.findall(r"(?:MaxArraySize\s*|max_array_tasks)=\s*(\d+)", _ask("scontrol", "show", "config"))
    return max(1, min(map(int, limits), default=1000))


def _ask(*command: str) -> str:
    answer = subprocess.run(command, capture_output=True, text=True, check=False)
    if answer.returncode:
        raise RloxError(f"{command[0]} failed: {answer.stderr.strip()}")
    return answer.stdout


def _train_on_node(folder: SweepFolder, job: Job) -> None:
    """On SIGUSR2 the run saves and submitit requeues it. SIGTERM, which submitit ignores, only makes it save."""
    from rlox.sweep.train import train

    while True:
        folder.write_note(job, Note("running"))
        try:
            note = train(job)
            break
        except Interrupted as error:
            if error.signal_number != signal.SIGTERM:
                raise
            folder.write_note(job, Note("interrupted", "stopped by SIGTERM"))
            time.sleep(_WARNING_SECONDS)
    folder.write_note(job, note)
    if note.status == "failed":
        sys.exit(f"{job.label} failed: {note.cause}")
