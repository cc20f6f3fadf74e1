"""How far a run's observation statistics trail its observations, from the columns of the `obs_entries` probe."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from rlox.analysis.comparison import END_SHARE
from rlox.analysis.measures import phases
from rlox.analysis.runs import Run

# The lag ends when A has this much weight left.
_LAG_WEIGHT = 0.1
MOST_ENTRIES = 32


def with_staleness(run: Run) -> Run:
    """`run` with more columns in its metrics, if it logged each entry's running statistics."""
    if "obs0_running_mean" not in run.metrics:
        return run
    mean, std, window_mean, window_std = (
        run.metrics.filter(regex=rf"^obs\d+_{name}$").to_numpy(dtype=float)
        for name in ("running_mean", "running_std", "window_mean", "window_std")
    )
    gaps = np.abs(window_mean - mean) / std
    # An entry that never moves has nothing to trail.
    moves = (window_std > 0).any(axis=0)
    columns = {f"entry{index}_gap": gap for index, gap in enumerate(gaps.T[:MOST_ENTRIES])}
    columns["mean_gap"] = gaps[:, moves].mean(axis=1)
    columns["spread_gap"] = np.abs(window_std / std - 1)[:, moves].mean(axis=1)
    if run.status == "finished" and len(lived := phases(run)) == 2:
        count = _samples(run, lived[1].start)
        since = _samples(run, run.metrics["step"].to_numpy()) - count
        if run.settings.get("adapt.response") == "recount":
            count = min(count, run.settings["adapt.count"])
        entries = (each[:, moves] for each in (mean, std, window_mean, window_std))
        columns |= mixture(since, count, *entries)
    return replace(run, metrics=pd.concat([run.metrics, pd.DataFrame(columns)], axis=1))


def _samples(run: Run, step: Any) -> Any:
    """The observations seen by then: one for each step, and the first of each episode."""
    return step + 1 + np.searchsorted(run.episodes["step"], step, side="right")


def mixture(
    since: np.ndarray,
    count: float,
    mean: np.ndarray,
    std: np.ndarray,
    window_mean: np.ndarray,
    window_std: np.ndarray,
) -> dict[str, np.ndarray]:
    """The running statistics read as a mixture of A's and B's, beside the theory, `since` samples after the shift.

    Rows are windows and columns entries. A's statistics are the running ones at the shift. B's are those of the
    run's last observations: with those of all B so far, the theory would hold by definition.
    Entries are pooled by least squares, in units of A's standard deviation.
    """
    at_shift, end = since == 0, since > (1 - END_SHARE) * since[-1]
    widths = np.diff(since, prepend=since[0])[end]
    mean_a, variance_a = mean[at_shift], std[at_shift] ** 2
    mean_b = np.average(window_mean[end], 0, widths)
    variance_b = np.average(window_std[end] ** 2 + (window_mean[end] - mean_b) ** 2, 0, widths)
    move = ((mean_a - mean_b) ** 2 / variance_a).sum()
    theory = count / (count + np.where(since >= 0, since, np.nan))
    weight = ((mean - mean_b) * (mean_a - mean_b) / variance_a).sum(axis=1) / move
    unmixed = np.outer(theory, variance_a) + np.outer(1 - theory, variance_b)
    return {
        "old_weight": np.where(since >= 0, weight, np.nan),
        "old_weight_theory": theory,
        "inflation": ((std**2 - unmixed) / variance_a).sum(axis=1) / move,
    }


def lag(run: Run, column: str = "old_weight") -> float:
    """Steps from the shift to the first window's end at which A has a tenth of the weight. Infinite if never."""
    if column not in run.metrics:
        # A run that diverged never got there.
        return np.inf if run.status == "diverged" else np.nan
    reached = run.metrics["step"][run.metrics[column] <= _LAG_WEIGHT]
    return reached.iloc[0] - phases(run)[1].start if len(reached) else np.inf
