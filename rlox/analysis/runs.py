"""Finding run folders and reading them."""

import csv
import io
import itertools
import os
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, TypeVar

import numpy as np
import pandas as pd
import yaml
from pydantic import BaseModel, Field, NonNegativeInt, PositiveInt, ValidationError

from rlox import run_format
from rlox.analysis.config_file import as_text, parse_yaml
from rlox.errors import RloxError
from rlox.pattern import changes

Parsed = TypeVar("Parsed")
# Measures hold one value per window in memory.
MOST_STEPS = 10**10
MOST_SHIFTS = 100_000


class Record(BaseModel):
    """What the analysis needs of run.json."""

    format: int
    status: Literal["running", "finished", "interrupted", "diverged", "failed"]
    steps: NonNegativeInt = 0
    steps_per_second: float | None = None
    code: str = "unknown"
    earlier_code: list[str] = []
    versions: dict[str, Any] = {}
    cause: str | None = None
    random_return: dict[str, float | None] | None = None
    arm: str | None = None


class Schedule(BaseModel):
    """The regimes that a run was to pass through."""

    pattern: str = Field(default="A", min_length=1)
    cycle: bool = False
    first: NonNegativeInt | None = None
    every: PositiveInt | None = None
    regimes: dict[str, list[dict[str, Any]]] | None = None

    def planned_shifts(self, steps: int) -> Iterator[tuple[int, str]]:
        """Each shift before step `steps`, without jitter, as its step and its new regime."""
        for index, _, new in changes(self.pattern, self.cycle):
            if (step := (self.first or 0) + index * (self.every or steps)) >= steps:
                return
            yield step, new


class _Algo(BaseModel):
    n_envs: PositiveInt = 1


class Plan(BaseModel):
    """What the analysis needs of config.yaml."""

    seed: int
    steps: PositiveInt = Field(le=MOST_STEPS)
    algo: _Algo = _Algo()
    regime: Schedule = Schedule()


@dataclass(frozen=True, eq=False)
class Run:
    """One run folder. `steps` is the length that is analysed, and `settings` all that defines its arm."""

    path: Path
    plan: Plan
    record: Record
    steps: int
    settings: dict[str, Any]
    # Those outside rlox that its config names. They are part of its code hash.
    modules: frozenset[str]
    episodes: pd.DataFrame
    metrics: pd.DataFrame
    metric_names: tuple[str, ...]
    events: list[tuple[int, str, str]]

    @property
    def seed(self) -> int:
        return self.plan.seed

    @property
    def status(self) -> str:
        """The status as of `steps`: a run that got that far is finished, whatever came later."""
        reached, status = self.record.steps, self.record.status
        passed = reached > self.steps if status == "diverged" else reached >= self.steps
        return "finished" if passed else status

    @property
    def complete(self) -> bool:
        """Whether the run is a result. A diverged run is one."""
        return self.status in ("finished", "diverged")

    def event_steps(self, event: str) -> list[int]:
        return sorted({step for step, kind, _ in self.events if kind == event and step < self.steps})

    def shifts(self) -> list[tuple[int, str]]:
        """Each shift that happened, as its step and its new regime."""
        logged = ((step, detail) for step, kind, detail in self.events if kind == "shift")
        return sorted((step, detail.rpartition("->")[2]) for step, detail in logged if step < self.steps)

    def random_return(self, regime: str) -> float:
        value = (self.record.random_return or {}).get(regime)
        return np.nan if value is None else value


def read_runs(
    folders: Iterable[str | Path], until: int | None = None, metrics: Collection[str] | None = None
) -> tuple[list[Run], list[str]]:
    """Every run under `folders`, and a message for each that cannot be read.

    `until` cuts the runs at that step. `metrics` names the columns of metrics.csv to read (default: all).
    """
    paths: dict[Path, Path] = {}
    for folder in map(Path, folders):
        if not folder.is_dir():
            raise RloxError(f"'{folder}' is not a folder." if folder.exists() else f"No folder '{folder}'.")
        found = list(_run_folders(folder))
        if not found:
            raise RloxError(
                f"No runs under '{folder}'. A run has a {run_format.STATUS} and {run_format.CONFIG}."
            )
        paths = {path.resolve(): path for path in found} | paths
    runs, unreadable = [], []
    for path in sorted(paths.values()):
        try:
            runs.append(_read_run(path, until, metrics))
        except RloxError as error:
            unreadable.append(str(error))
    if not runs:
        raise RloxError(f"No run can be read. {unreadable[0]}" if unreadable else "Name at least one folder.")
    return runs, unreadable


def _run_folders(root: Path) -> Iterator[Path]:
    seen = set()
    for folder, subfolders, files in os.walk(root, followlinks=True):
        # People gather runs with links, and a link may lead back up the tree.
        real = os.path.realpath(folder)
        subfolders[:] = sorted(
            name for name in subfolders if real not in seen and name != "wandb" and not name.startswith(".")
        )
        seen.add(real)
        if run_format.STATUS in files and run_format.CONFIG in files:
            yield Path(folder)


def _read_run(path: Path, until: int | None, wanted: Collection[str] | None) -> Run:
    record = _parse(path / run_format.STATUS, _parse_record)
    config, plan = _parse(path / run_format.CONFIG, _parse_config)
    # A callback can finish a run early, and a batch agent can overshoot by part of a rollout.
    steps = min(plan.steps, record.steps) if record.status == "finished" else plan.steps
    steps = min(steps, until or steps)

    def table(name: str, parser: Callable[[str], Parsed]) -> Parsed:
        if record.status == "finished":
            return _parse(path / name, lambda text: parser(_not_empty(text)))
        if record.status != "diverged" and not (path / name).exists():
            return parser("")
        # A run that was killed, or is writing now, may end in part of a line.
        return _parse(path / name, lambda text: parser(text[: text.rfind("\n") + 1]))

    metrics, metric_names = table(run_format.METRICS, lambda text: _parse_metrics(text, wanted))
    identity = {key: value for key, value in config.items() if key not in (*run_format.NOT_IDENTITY, "seed")}
    # A list becomes the text that would set it on the command line.
    settings = {
        key: as_text(value) if isinstance(value, list) else value
        for key, value in run_format.flatten(identity).items()
    }
    return Run(
        path=path,
        plan=plan,
        record=record,
        steps=steps,
        settings=settings | {"steps": steps, "code": "+".join([*record.earlier_code, record.code])},
        modules=frozenset(
            name for name in run_format.named_modules(identity) if not name.startswith("rlox.")
        ),
        episodes=table(run_format.EPISODES, _parse_episodes),
        metrics=metrics,
        metric_names=metric_names,
        events=table(run_format.EVENTS, _parse_events),
    )


def _parse(file: Path, parser: Callable[[str], Parsed]) -> Parsed:
    if not file.is_file():
        raise RloxError(f"{file}: no such file.")
    try:
        return parser(file.read_text(encoding="utf-8-sig"))
    except ValidationError as error:
        first = error.errors()[0]
        cause = ": ".join([*map(str, first["loc"]), first["msg"]])
    except (OSError, ValueError, OverflowError, RecursionError, csv.Error, yaml.YAMLError) as error:
        cause = " ".join(str(error).split())
    raise RloxError(f"{file}: {cause.rstrip('.')}.")


def _not_empty(text: str) -> str:
    if not text:
        raise RloxError("it is empty")
    return text


def _parse_record(text: str) -> Record:
    record = Record.model_validate_json(text)
    if record.format != run_format.FORMAT:
        raise RloxError(f"it has format {record.format}, and this rlox reads format {run_format.FORMAT}")
    return record


def _parse_config(text: str) -> tuple[dict[str, Any], Plan]:
    config = parse_yaml(text)
    plan = Plan.model_validate(config)
    if any(itertools.islice(plan.regime.planned_shifts(plan.steps), MOST_SHIFTS, None)):
        raise RloxError(f"its regime shifts more than {MOST_SHIFTS:,} times")
    return config, plan


def _parse_episodes(text: str) -> pd.DataFrame:
    episodes = _parse_frame(text, ["step", "return", "length", "regime"])
    if not np.isfinite(episodes["length"].to_numpy()).all():
        raise RloxError("an episode has no length")
    return episodes


def _parse_metrics(text: str, wanted: Collection[str] | None) -> tuple[pd.DataFrame, tuple[str, ...]]:
    header = next(csv.reader([text.partition("\n")[0]]))
    names = tuple(name for name in header if name not in ("step", "regime"))
    columns = ["step", "regime", *names] if wanted is None else ["step", *(n for n in names if n in wanted)]
    return _parse_frame(text, columns), names


def _parse_frame(text: str, columns: list[str]) -> pd.DataFrame:
    frame = pd.read_csv(io.BytesIO((text or ",".join(columns)).encode()), usecols=columns, index_col=False)
    # Asking read_csv for these types would double the time that it takes.
    for name, dtype in frame.dtypes.items():
        if name != "regime" and dtype.kind not in "iuf":
            frame[name] = frame[name].astype(int if frame.empty and name in ("step", "length") else float)
    steps = frame["step"].to_numpy()
    if not (np.isfinite(steps).all() and (np.diff(steps, prepend=0) >= 0).all()):
        raise RloxError("its steps are missing or out of order")
    return frame


def _parse_events(text: str) -> list[tuple[int, str, str]]:
    rows = csv.DictReader(io.StringIO(text), restval="")
    if text and not {"step", "event", "detail"} <= set(rows.fieldnames or ()):
        raise RloxError("it needs the columns step, event and detail")
    return [(int(row["step"]), row["event"], row["detail"]) for row in rows]
