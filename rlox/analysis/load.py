"""`rlox.load_runs`: run folders as tidy pandas frames."""

import warnings
from collections.abc import Callable, Collection
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from rlox.analysis import measures
from rlox.analysis.arms import make_arms
from rlox.analysis.comparison import Comparison
from rlox.analysis.plans import apply_plans
from rlox.analysis.runs import Run, read_runs


@dataclass(frozen=True, repr=False)
class RunFrames:
    """`runs` has a row per run. The others are long, and each row starts with run, task, agent and seed.

    Runs with the same task and agent form an arm: they differ only in the seed.
    """

    runs: pd.DataFrame
    curves: pd.DataFrame
    episodes: pd.DataFrame
    metrics: pd.DataFrame
    events: pd.DataFrame

    def __repr__(self) -> str:
        return f"RunFrames({', '.join(f'{name}: {len(frame):,} rows' for name, frame in vars(self).items())})"


def load_runs(folder: str | Path, *more: str | Path, metrics: Collection[str] | None = None) -> RunFrames:
    """Every run under the folders, at any depth. `metrics` limits the columns read from metrics.csv.

    A run that cannot be read is left out with a warning. So that grouping by task and agent never counts a
    seed twice, a repeat of a seed appears in `runs` alone.
    """
    found, unreadable = read_runs([folder, *more], metrics=[metrics] if isinstance(metrics, str) else metrics)
    for message in unreadable:
        warnings.warn(f"A run is left out. {message}", stacklevel=2)
    for note in apply_plans(found):
        warnings.warn(note, stacklevel=2)
    arms = make_arms(found)
    runs = [run for arm in arms for run in arm.runs]
    index = Comparison(arms, arms).runs
    names = index.loc[index["status"] != "repeat", ["run", "task", "agent", "seed"]]
    names = names.astype(dict.fromkeys(["run", "task", "agent"], "category"))

    def stack(frame_of: Callable[[Run], pd.DataFrame]) -> pd.DataFrame:
        frames = list(map(frame_of, runs))
        owners = names.iloc[np.repeat(np.arange(len(runs)), list(map(len, frames)))]
        rows = pd.concat([frame for frame in frames if len(frame)] or frames[:1], ignore_index=True)
        return pd.concat([owners.reset_index(drop=True), rows], axis=1)

    return RunFrames(
        runs=index,
        curves=stack(_curve_frame),
        episodes=stack(lambda run: run.episodes),
        metrics=stack(lambda run: run.metrics),
        events=stack(lambda run: pd.DataFrame(run.events, columns=["step", "event", "detail"])),
    )


def _curve_frame(run: Run) -> pd.DataFrame:
    curve = measures.curve(run)
    known = curve.ends <= (run.steps if run.complete else run.record.steps)
    return pd.DataFrame({"step": curve.ends[known], "return": curve.values[known]})
