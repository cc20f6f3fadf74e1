"""What is measured on one run: its phases, its curve, its main measure and its steps to recover."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from rlox.analysis.runs import Run

RETURN = "return"
WINDOW_STEPS = 1000
RECOVERY_WINDOWS = 3
RECOVERY_SHARE = 0.9


class Phase(NamedTuple):
    """Steps start + 1 to stop, spent in one regime."""

    regime: str
    start: int
    stop: int


@dataclass(frozen=True)
class Curve:
    """A step function: `values[i]` holds from step `ends[i - 1] + 1` to `ends[i]`. NaN means unknown."""

    ends: np.ndarray
    values: np.ndarray

    def means(self, edges: np.ndarray) -> np.ndarray:
        """The mean over the known steps between each two consecutive `edges`."""
        cuts = np.union1d(edges, self.ends[(edges[0] < self.ends) & (self.ends < edges[-1])])
        values = np.append(self.values, np.nan)[np.searchsorted(self.ends, cuts[1:])]
        known = np.isfinite(values)
        bins, widths = np.searchsorted(edges, cuts[1:][known]) - 1, np.diff(cuts)[known]
        return _bin_means(bins, values[known], len(edges) - 1, widths)

    def mean(self, start: int, stop: int) -> float:
        """The mean over the known steps from start + 1 to stop."""
        return float(self.means(np.array([start, stop]))[0]) if start < stop else np.nan


# A report asks for each curve several times.
_return_curves: WeakKeyDictionary[Run, Curve] = WeakKeyDictionary()


def phases(run: Run) -> list[Phase]:
    """The run's phases. A diverged run also has those that it would have gone on to."""
    schedule = run.plan.regime
    shifts = run.shifts()
    if run.status == "diverged" and run.record.steps < run.steps:
        to_come = islice(schedule.planned_shifts(run.steps), len(shifts), None)
        shifts += [(max(step, run.record.steps), regime) for step, regime in to_come]
    starts, regimes = zip((0, schedule.pattern[0]), *shifts, strict=True)
    return list(map(Phase, regimes, starts, [*starts[1:], run.steps]))


def curve(run: Run, measure: str = RETURN) -> Curve:
    """The run's return, or a column of its metrics.csv, against its steps.

    The return in a window is the mean over the episodes that end in it, less those that straddle a shift.
    It is carried forward where none ends, but never over a shift, where the old regime's return would look
    like instant recovery: a phase opens with the return of its own first episodes.
    A diverged run scores as a random policy from then on.
    """
    if measure == RETURN:
        if run not in _return_curves:
            _return_curves[run] = _return_curve(run)
        return _return_curves[run]
    ends = run.metrics["step"].to_numpy()
    if measure not in run.metrics:
        return Curve(ends, np.full(len(ends), np.nan))
    values = run.metrics[measure].to_numpy(dtype=float)
    if measure == "terminations":
        # The file holds a count, and its windows differ in length.
        values = values * WINDOW_STEPS / np.maximum(np.diff(ends, prepend=0), 1)
    return Curve(ends, values)


def main_measure(run: Run, start: int | None = None, stop: int | None = None, measure: str = RETURN) -> float:
    """The curve's mean from step start + 1 to stop: by default, all after the first shift, or the whole run.

    NaN for a diverged run whose lost steps cannot be scored, since the steps before would flatter it.
    """
    if start is None:
        start = next((phase.start for phase in phases(run)[1:]), 0)
    stop = run.steps if stop is None else stop
    values = curve(run, measure)
    if run.status == "diverged" and run.record.steps < stop and np.isnan(values.mean(stop - 1, stop)):
        return np.nan
    return values.mean(start, stop)


def steps_to_recover(run: Run, phase: Phase, reference: float, random_return: float) -> float:
    """Steps from the shift to the first three windows whose mean is 90% of the way from random to reference.

    Infinite if the run never gets there within the phase, and NaN if the phase is too short to tell.
    """
    windows = curve(run).means(np.arange(phase.start, phase.stop + 1, WINDOW_STEPS))
    if len(windows) < RECOVERY_WINDOWS or (np.isnan(windows).all() and run.status != "diverged"):
        return np.nan
    target = random_return + RECOVERY_SHARE * (reference - random_return)
    reached = sliding_window_view(windows, RECOVERY_WINDOWS).mean(axis=1) >= target
    return float(reached.argmax() * WINDOW_STEPS) if reached.any() else np.inf


def window_ends(steps: int, cuts: Iterable[int] = ()) -> np.ndarray:
    """The last step of each window of a run of `steps`, with windows also ending at `cuts`."""
    return np.union1d(np.arange(WINDOW_STEPS, steps, WINDOW_STEPS), [*cuts, steps])


def _return_curve(run: Run) -> Curve:
    last_steps = run.episodes["step"].to_numpy()
    first_steps = last_steps - run.episodes["length"].to_numpy() * run.plan.algo.n_envs + 1
    returns = run.episodes["return"].to_numpy(dtype=float)
    lived = run.steps if run.status == "finished" else min(run.record.steps, run.steps)
    all_phases = phases(run)
    ends = window_ends(run.steps, [step for step in (lived, *(p.start for p in all_phases)) if step > 0])
    values = np.full(len(ends), np.nan)
    for regime, start, stop in all_phases:
        last_lived = max(start, min(stop, lived))
        first, dead, last = np.searchsorted(ends, [start, last_lived, stop], side="right")
        ended = slice(*np.searchsorted(last_steps, [start, last_lived], side="right"))
        whole = (first_steps[ended] > start) | (start == 0)
        windows = np.searchsorted(ends[first:dead], last_steps[ended][whole])
        values[first:dead] = _fill_gaps(_bin_means(windows, returns[ended][whole], dead - first))
        if run.status == "diverged":
            values[dead:last] = run.random_return(regime)
    return Curve(ends, values)


def _bin_means(
    bins: np.ndarray, values: np.ndarray, size: int, weights: np.ndarray | None = None
) -> np.ndarray:
    totals = np.bincount(bins, values if weights is None else values * weights, size)[:size]
    with np.errstate(invalid="ignore"):
        return totals / np.bincount(bins, weights, size)[:size]


def _fill_gaps(values: np.ndarray) -> np.ndarray:
    known = np.flatnonzero(~np.isnan(values))
    if not len(known):
        return values
    latest = np.searchsorted(known, np.arange(len(values)), side="right") - 1
    return values[known[np.maximum(latest, 0)]]
