"""A sweep's folder: where each job goes, what each study has planned there, and how its jobs ended."""

import json
import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Any

from rlox import run_format
from rlox.config.identity import digest, identity_settings
from rlox.config.schema import RunConfig
from rlox.errors import RloxError
from rlox.files import replace_atomically, take_lock
from rlox.run.folder import SWEEP_PRIVATE, RunFolder
from rlox.sweep.job import Job, slug

PLANS = "plans"


@dataclass(frozen=True)
class Note:
    """A job's word to its sweep. The status is one of `run.json`'s, but a job may fail before it has that file."""

    status: str
    cause: str | None = None


class SweepFolder:
    def __init__(self, path: str | Path) -> None:
        self.path = Path(path).expanduser().absolute()
        self.private = self.path / SWEEP_PRIVATE
        self.notes = self.private / "notes"
        # While they exist, the jobs on this machine are to save and stop, or to stop at once.
        self.stop_request = self.private / "stop"
        self.kill_request = self.private / "kill"

    @contextmanager
    def claimed(self) -> Iterator[None]:
        """Be the only sweep that starts jobs here. The system lets go of the lock if the process is killed."""
        if (self.path / run_format.STATUS).exists():
            raise RloxError(f"{self.path} is the folder of one run. Choose another hydra.sweep.dir.")
        refusal = f"Another sweep is running in {self.path}. Let it end first."
        with take_lock(self.private / "lock", self.path, refusal):
            self.notes.mkdir(exist_ok=True)
            self.stop_request.unlink(missing_ok=True)
            self.kill_request.unlink(missing_ok=True)
            yield

    def place(self, jobs: Sequence[Job], plan_name: str) -> int:
        """Give each job its `run_dir`: a folder with the same run, else a shorter one to extend, else a new one.

        A run that this plan or another study needs at its present length is never extended. Nor is one whose
        schedule is as long as its first launch: it would differ from the seeds and arms that are added now.
        Returns how many runs start anew for that reason.
        """
        plans = {path.stem: read_json(path)["jobs"] for path in self.path.glob(f"{PLANS}/*.json")}
        planned = {name: job["steps"] for plan in plans.values() for name, job in plan.items()}
        kept = {name for other, plan in plans.items() if other != slug(plan_name) for name in plan}
        known = planned.keys() | {path.name for path in self.path.iterdir()}
        # By a run's name, the folders that hold it: NAME, and for other lengths NAME+2, NAME+3 and so on.
        folders = defaultdict(list)
        for name in sorted(known):
            folders[name.partition("+")[0]].append(name)
        started_anew = 0
        for stem, twins in _by_run(jobs).items():
            lengths = {name: planned.get(name) or self._length(name) for name in folders[stem]}
            wanted = {job.config.steps for job in twins}
            spare = {
                name: steps for name, steps in lengths.items() if name not in kept and steps not in wanted
            }
            if twins[0].config.algo.get("schedule_steps", 0) is None:
                started_anew += min(spare.values(), default=math.inf) < max(
                    wanted - set(lengths.values()), default=0
                )
                spare = {}
            unused = (name for number in count(1) if (name := _numbered(stem, number)) not in known)
            for job in sorted(twins, key=lambda job: job.config.steps):
                same = [name for name, steps in lengths.items() if steps == job.config.steps]
                shorter = sorted((-steps, name) for name, steps in spare.items() if steps < job.config.steps)
                name = same[0] if same else shorter[0][1] if shorter else next(unused)
                spare.pop(name, None)
                job.config.run_dir = str(self.path / name)
        return started_anew

    def write_plan(self, name: str, jobs: Sequence[Job], arms: dict[str, list[Job]]) -> None:
        plan = {
            "format": run_format.FORMAT,
            "arms": {arm: [job.folder.name for job in members] for arm, members in arms.items()},
            "jobs": {job.folder.name: {"label": job.label, "steps": job.config.steps} for job in jobs},
        }
        write_json(self.path / PLANS / f"{slug(name)}.json", plan)

    def note_path(self, job: Job) -> Path:
        return self.notes / job.folder.name

    def clear_notes(self, jobs: Sequence[Job]) -> None:
        for job in jobs:
            self.note_path(job).unlink(missing_ok=True)

    def write_note(self, job: Job, note: Note) -> None:
        write_json(self.note_path(job), vars(note))

    def read_note(self, job: Job) -> Note | None:
        path = self.note_path(job)
        return Note(**read_json(path)) if path.exists() else None

    def _length(self, name: str) -> int:
        try:
            return int(RunFolder(self.path / name).stored_config()["steps"])
        except (ValueError, TypeError):
            # Its job says what is wrong with it.
            return 0


def run_name(config: RunConfig) -> str:
    """Names a run by its settings and seed. Length and code are left out, so that a change of either is seen.

    What is logged counts too, or a study that asks for a probe could be handed a run without it.
    """
    logged = config.log.model_dump(exclude={"progress", "checkpoint_seconds"})
    settings = [identity_settings(config.values() | {"seed": None}), logged]
    label = slug(f"{config.algo['name']}-{config.env.name}")
    return f"{label}-{digest(settings)[:12]}-seed{config.seed}"


def read_json(path: Path) -> Any:
    try:
        return json.loads(path.read_bytes())
    except ValueError:
        raise RloxError(f"{path} is damaged. Delete it, and the sweep writes it again.") from None


def write_json(path: Path, content: Any) -> None:
    path.parent.mkdir(exist_ok=True)
    with replace_atomically(path) as file:
        file.write(json.dumps(content, indent=1).encode() + b"\n")


def _by_run(jobs: Sequence[Job]) -> dict[str, list[Job]]:
    twins = defaultdict(list)
    for job in jobs:
        twins[run_name(job.config)].append(job)
    return twins


def _numbered(stem: str, number: int) -> str:
    return stem if number == 1 else f"{stem}+{number}"
