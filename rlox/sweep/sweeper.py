"""A sweep from start to end: plan it, launch what is left to do, and say how every job ended."""

import shlex
import sys
from collections import Counter
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import cast

from hydra.types import HydraContext
from omegaconf import DictConfig

from rlox import run_format
from rlox.config.compose import ConfigLoader, resolve_key
from rlox.run.folder import RunFolder
from rlox.run.wandb_recorder import check_wandb_login
from rlox.sweep.display import progress_shown
from rlox.sweep.folder import Note, SweepFolder
from rlox.sweep.grid import read_study
from rlox.sweep.job import Job
from rlox.sweep.local import run_locally
from rlox.sweep.plan import Plan, make_plan, take_stock
from rlox.sweep.search import announce_winner
from rlox.sweep.settings import Slurm, read_cluster, read_search
from rlox.sweep.slurm import Queue, check_slurm

_NOT_RUN = Note("failed", "its worker was killed again and again")


def sweep(context: HydraContext, config: DictConfig, arguments: Sequence[str]) -> int:
    """Returns the number of jobs that failed. Nothing is written until every job's config has been checked."""
    loader = cast(ConfigLoader, context.config_loader)
    return run_plan(context, config, make_plan(loader, arguments, read_study(config), read_search(config)))


def run_plan(context: HydraContext, config: DictConfig, plan: Plan) -> int:
    cluster, search = read_cluster(config), read_search(config)
    if isinstance(cluster, Slurm):
        check_slurm()
    if online := next((job for job in plan.jobs if job.config.wandb.mode == "online"), None):
        check_wandb_login(online.config)
    named = resolve_key(config, "hydra.sweep.dir")
    folder = SweepFolder(named or RunFolder.create_under(Path("outputs/sweeps"), plan.jobs[0].config).path)
    again = "the same command" + ("" if named else f" with hydra.sweep.dir={shlex.quote(str(folder.path))}")

    with ExitStack() as claim:
        claim.enter_context(folder.claimed())
        done, launched = _prepare(plan, folder)
        try:
            if launched and isinstance(cluster, Slurm):
                with Queue(cluster, folder) as queue:
                    queue.submit(context, config, launched)
                    # From here on, the queue's record keeps other sweeps from submitting these jobs.
                    claim.close()
                    submitted = len(queue.submitted)
                    _say(f"Submitted: {submitted}. In the queue already: {len(launched) - submitted}.")
                    if cluster.detach:
                        _say(f"To see how they are doing, run {again}.")
                        return 0
                    with progress_shown(folder, launched):
                        queue.wait(launched)
            elif launched and not isinstance(cluster, Slurm):
                folder.clear_notes(launched)
                with progress_shown(folder, launched):
                    run_locally(context, config, cluster, folder, launched)
        except KeyboardInterrupt:
            _say(f"Interrupted. To go on, run {again}.")
            raise
        notes = done | {job: folder.read_note(job) or _NOT_RUN for job in launched}

    failed = _summarise(notes)
    if failed:
        _say(f"To try them again, run {again}.")
    for contest in plan.contests:
        if search and not any(job in failed for jobs in contest.jobs.values() for job in jobs):
            print(announce_winner(contest, search, folder.path))
    return len(failed)


def _prepare(plan: Plan, folder: SweepFolder) -> tuple[dict[Job, Note], list[Job]]:
    if started_anew := folder.place(plan.jobs, plan.name):
        _say(
            f"Not extended, since their schedules end at the old length: {started_anew} runs. The longer ones "
            "start from step 0. Runs that are given algo.schedule_steps can be extended."
        )
    for job in plan.jobs:
        wandb = job.config.wandb
        wandb.group = wandb.group or folder.path.name
        wandb.name = f"{wandb.name} {job.label}" if wandb.name else job.label
    done, launched = take_stock(plan.jobs)
    folder.write_plan(plan.name, plan.jobs, plan.arms)
    trunks = sum(job.is_trunk for job in launched)
    _say(f"Sweep folder: {folder.path}")
    _say(
        f"Jobs: {len(plan.jobs)}, of which {len(done)} done and {len(plan.jobs) - len(done)} to run."
        + (f" Trunks to build first: {trunks}." if trunks else "")
    )
    return done, launched


def _summarise(notes: dict[Job, Note]) -> set[Job]:
    """List what did not finish, and return the jobs that failed. A trunk counts only through its forks."""
    failed = set()
    for job, note in notes.items():
        if note.status == "diverged":
            _say(f"Diverged: {job.label}: {note.cause}")
        elif note.status != "finished":
            details = job.folder / run_format.TRACEBACK
            where = details if details.exists() else job.folder
            _say(f"Failed: {job.label}: {note.cause or _NOT_RUN.cause}" + f" ({where})" * where.exists())
            failed |= set() if job.is_trunk else {job}
    counts = Counter(note.status for job, note in notes.items() if not job.is_trunk)
    print(f"{counts['finished']} finished, {counts['diverged']} diverged, {len(failed)} failed.", flush=True)
    return failed


def _say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)
