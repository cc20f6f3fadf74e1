"""The numbers of a report, as frames: each arm's score, paired differences, and recovery from each shift."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd

from rlox.analysis import intervals, measures, selection
from rlox.analysis.arms import STUDY_LABEL, Arm, group_by, varying_keys
from rlox.analysis.intervals import Interval
from rlox.analysis.measures import RETURN, Phase
from rlox.analysis.runs import Run

OWN_LEVEL = "its own level before the first shift"
# "The end" of a phase is this share of it.
END_SHARE = 0.1
# A cycling regime may shift thousands of times.
MOST_RECOVERIES = 20


@dataclass
class Comparison:
    """Compares `arms`, which may take their baselines and references from anywhere in `pool`.

    `after` starts the main measure at that step in every run. `baseline` holds conditions for
    `selection.baselines`. In each frame a column X has its 95% interval in X_low and X_high.
    """

    arms: Sequence[Arm]
    pool: Sequence[Arm]
    measure: str = RETURN
    after: int | None = None
    baseline: Sequence[str] = ()

    def starts(self, arm: Arm) -> dict[int, int]:
        """For each seed with a result, the step after which the main measure is taken."""
        shifts = {run.seed: _first_shift(run) for run in arm.results}
        if self.after is not None:
            return dict.fromkeys(shifts, self.after)
        # An arm with no shift is a control for those that have one, so it is measured over the same steps.
        unshifted = self._shift_steps.get(arm.part("env", "steps"), 0)
        return {seed: unshifted if step is None else step for seed, step in shifts.items()}

    def scores(self, arm: Arm, like: Arm | None = None) -> pd.Series:
        """The main measure by seed. With `like`, it is taken on that arm's seeds and steps."""
        starts, stop = self.starts(like or arm), min(arm.steps, (like or arm).steps)
        runs = [run for run in arm.results if run.seed in starts]
        return _by_seed(
            runs, [measures.main_measure(run, starts[run.seed], stop, self.measure) for run in runs]
        )

    @cached_property
    def runs(self) -> pd.DataFrame:
        """A row for each run, with the settings that vary. Repeats of a seed have no score."""
        keys = [key for key in varying_keys(self.arms) if key != STUDY_LABEL]
        rows = []
        for arm in self.arms:
            scores = dict(zip(arm.results, self.scores(arm), strict=True))
            rows += [
                {
                    **_names(arm),
                    "seed": run.seed,
                    "status": "repeat" if run in arm.repeats else run.status,
                    "steps": run.steps,
                    "steps_reached": run.record.steps,
                    "score": scores.get(run, np.nan),
                    "steps_per_second": run.record.steps_per_second or np.nan,
                    "code": run.settings["code"],
                    "cause": run.record.cause,
                    "run": str(run.path),
                }
                | {key: run.settings.get(key) for key in keys}
                for run in arm.runs + arm.repeats
            ]
        return pd.DataFrame(rows)

    @cached_property
    def summary(self) -> pd.DataFrame:
        """A row for each arm: its count of runs, its main measure, and its mean over the last tenth."""
        rows = []
        for arm in self.arms:
            starts = self.starts(arm).values()
            end = _end(Phase("", 0, arm.steps))
            rows.append(
                {
                    **_names(arm),
                    "seeds": len(arm.results),
                    "diverged": sum(run.status == "diverged" for run in arm.runs),
                    "unfinished": len(arm.runs) - len(arm.results),
                    "after_step": int(np.median(list(starts))) if starts else np.nan,
                    "to_step": arm.steps,
                    **interval_columns("mean", intervals.mean_interval(self.scores(arm))),
                    **interval_columns("final", intervals.mean_interval(self._means(arm.results, end))),
                }
            )
        return pd.DataFrame(rows)

    @cached_property
    def differences(self) -> pd.DataFrame:
        """A row for each arm with a baseline. `corrected` allows for all the comparisons on its task."""
        baselines = selection.baselines(self.pool if self.baseline else self.arms, self.baseline)
        compared = [arm for arm in self.arms if arm in baselines]
        comparisons = Counter(arm.task for arm in compared)
        rows = []
        for arm in compared:
            baseline = baselines[arm]
            ours, theirs = self.scores(arm, like=arm), self.scores(baseline, like=arm)
            if baseline.steps < arm.steps:
                theirs = theirs.iloc[:0]
            corrected = intervals.paired_difference(ours, theirs, comparisons[arm.task])
            rows.append(
                {
                    **_names(arm),
                    "baseline": baseline.agent if baseline.task == arm.task else baseline.label,
                    "pairs": len(theirs),
                    **interval_columns("difference", intervals.paired_difference(ours, theirs)),
                    "comparisons": comparisons[arm.task],
                    "corrected_low": corrected.low,
                    "corrected_high": corrected.high,
                    "verdict": verdict(corrected),
                }
            )
        return pd.DataFrame(rows)

    @cached_property
    def recovery(self) -> pd.DataFrame:
        """A row for each arm and each of its first shifts. It is always in units of return."""
        return pd.DataFrame([row for row, _ in self._recoveries])

    @cached_property
    def across_tasks(self) -> pd.DataFrame:
        """For each agent, the interquartile mean of its shortfall after the first shift.

        Only the tasks on which every agent has a shortfall count, so that the agents can be compared.
        """
        known = {
            (row["agent"], row["task"]): shortfalls
            for row, shortfalls in self._recoveries
            if row["shift"] == 1 and np.isfinite(row["shortfall"])
        }
        agents = dict.fromkeys(agent for agent, _ in known)
        tasks = [
            task for task in dict.fromkeys(t for _, t in known) if all((a, task) in known for a in agents)
        ]
        return pd.DataFrame(
            {
                "agent": agent,
                "tasks": len(tasks),
                "runs": sum(len(known[agent, task]) for task in tasks),
                **interval_columns(
                    "shortfall", intervals.interquartile_mean([known[agent, task] for task in tasks])
                ),
            }
            for agent in agents
            if len(tasks) > 1
        )

    @cached_property
    def _shift_steps(self) -> dict[frozenset, int]:
        """For each environment and length, the step of the first shift, where all its arms agree on one."""
        planned = defaultdict(set)
        for arm in self.pool:
            for step, _ in islice(arm.runs[0].plan.regime.planned_shifts(arm.steps), 1):
                planned[arm.part("env", "steps")].add(step)
        return {place: min(steps) for place, steps in planned.items() if len(steps) == 1}

    @cached_property
    def _recoveries(self) -> list[tuple[dict[str, Any], pd.Series]]:
        recoveries = []
        # One reference serves a whole task, or the shortfalls of its arms could not be compared.
        plainest = {task: arms[0] for task, arms in group_by(self.pool, lambda arm: arm.task).items()}
        reference_of = cache(lambda task, regime: selection.reference(plainest[task], regime, self.pool))
        for arm in self.arms:
            lived = {run: measures.phases(run)[: MOST_RECOVERIES + 1] for run in arm.results}
            for shift in range(1, max(map(len, lived.values()), default=0)):
                phases = {run: its[shift] for run, its in lived.items() if shift < len(its)}
                regime = next(iter(phases.values())).regime
                row, shortfalls = _recovery(phases, reference_of(arm.task, regime))
                recoveries.append(({**_names(arm), "shift": shift, **row}, shortfalls))
        return recoveries

    def _means(self, runs: Sequence[Run], phase: Phase) -> pd.Series:
        return _phase_means(dict.fromkeys(runs, phase), self.measure)


def _recovery(phases: dict[Run, Phase], reference: Arm | None) -> tuple[dict[str, Any], pd.Series]:
    """One arm's recovery in one phase, whose steps may differ by seed, and each seed's shortfall."""
    regimes, starts, stops = zip(*phases.values(), strict=True)
    typical = Phase(regimes[0], int(np.median(starts)), int(np.median(stops)))
    scores = _phase_means(phases)
    random_return = float(np.mean([run.random_return(typical.regime) for run in phases]))
    if reference:
        level = _phase_means(dict.fromkeys(reference.results, typical))
    else:
        level = _phase_means({run: _end(measures.phases(run)[0]) for run in phases})
    level_mean = level.mean(skipna=False)
    # A single seed has no interval to judge by, and its steps to recover involve no ratio.
    usable = level_mean > random_return if len(level) == 1 else intervals.beats_random(level, random_return)
    steps = np.array(
        [
            measures.steps_to_recover(*item, level_mean, random_return) if usable else np.nan
            for item in phases.items()
        ]
    )
    row = {
        "regime": typical.regime,
        "after_step": typical.start,
        "reference": reference.label if reference else OWN_LEVEL,
        "seeds": len(phases),
        **interval_columns("return", intervals.mean_interval(scores)),
        "reference_return": level_mean,
        "random_return": random_return,
        **interval_columns(
            "shortfall", intervals.shortfall(scores, level, random_return) if reference else Interval()
        ),
        "recovered": np.nan if np.isnan(steps).any() else int(np.isfinite(steps).sum()),
        "steps_to_recover": np.median(steps),
    }
    return row, (level_mean - scores) / (level_mean - random_return)


def _first_shift(run: Run) -> int | None:
    return next((phase.start for phase in measures.phases(run)[1:]), None)


def _end(phase: Phase) -> Phase:
    return phase._replace(start=int(phase.stop - END_SHARE * (phase.stop - phase.start)))


def _phase_means(phases: dict[Run, Phase], measure: str = RETURN) -> pd.Series:
    means = [measures.main_measure(run, phase.start, phase.stop, measure) for run, phase in phases.items()]
    return _by_seed(list(phases), means)


def _by_seed(runs: Sequence[Run], values: Sequence[float]) -> pd.Series:
    return pd.Series(values, index=[run.seed for run in runs], dtype=float)


def _names(arm: Arm) -> dict[str, str]:
    return {"task": arm.task, "agent": arm.agent}


def interval_columns(name: str, interval: Interval) -> dict[str, float]:
    return {name: interval.estimate, f"{name}_low": interval.low, f"{name}_high": interval.high}


def verdict(difference: Interval) -> str:
    if np.isnan(difference.low):
        return "no interval"
    return "higher" if difference.low > 0 else "lower" if difference.high < 0 else "unclear"
