"""What a sweep's plans add to its runs: the names of its arms, and the jobs that have left nothing to read."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError

from rlox import run_format
from rlox.analysis.arms import group_by
from rlox.analysis.runs import Run


class _Plan(BaseModel):
    arms: dict[str, list[str]]
    jobs: dict[str, Any]


def apply_plans(runs: Sequence[Run]) -> list[str]:
    """Give each run the name of its arm in a study, and return what a reader should know of the plans."""
    notes = []
    for sweep, its_runs in group_by(runs, lambda run: run.path.parent).items():
        arms: list[tuple[str, list[str]]] = []
        planned: set[str] = set()
        for path in sorted(sweep.glob("plans/*.json")):
            try:
                plan = _Plan.model_validate_json(path.read_bytes())
            except (OSError, ValidationError):
                notes.append(f"{path} cannot be read, so its arms are not named and its jobs not counted.")
                continue
            # "STUDY / ENV / SHIFT / ARM" includes the task, so it cannot name an agent from task to task.
            arms += [arm for arm in plan.arms.items() if " / " not in arm[0]]
            planned |= plan.jobs.keys()
        # A run may serve several arms. The smallest says most about it, and so has the last word.
        arms.sort(key=lambda arm: len(arm[1]))
        names = {folder: name for name, folders in reversed(arms) for folder in folders}
        for run in its_runs:
            run.record.arm = names.get(run.path.name, run.record.arm)
        if planned and (missing := planned - _started(sweep)):
            notes.append(
                f"Not started, or failed before the first step, and so in no count: {len(missing):,} of the "
                f"{len(planned):,} jobs planned in {sweep}."
            )
    return notes


def _started(sweep: Path) -> set[str]:
    return {path.parent.name for path in sweep.glob(f"*/{run_format.STATUS}")}
