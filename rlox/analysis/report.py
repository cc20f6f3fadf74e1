"""What a report holds: its notes, its tables and its figures."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure

from rlox.analysis import figures, selection
from rlox.analysis.arms import STUDY_LABEL, Arm, code_has_changed, group_by, make_arms, relabel, varying_keys
from rlox.analysis.comparison import MOST_RECOVERIES, OWN_LEVEL, Comparison
from rlox.analysis.measures import RETURN, WINDOW_STEPS
from rlox.analysis.plans import apply_plans
from rlox.analysis.runs import read_runs
from rlox.analysis.tables import Table
from rlox.errors import RloxError, unknown_choice

TASK_METRICS = ("reward_per_step", "terminations")
ALL_DIAGNOSTICS = "all"
DIFFERENCES_PER_FIGURE = 30
MOST_LISTED = 10


@dataclass(frozen=True)
class Plot:
    """A figure that has yet to be drawn. `subject` is what it shows, and `task` on what."""

    subject: str
    task: str
    draw: Callable[[], Figure]


@dataclass(frozen=True)
class Report:
    """`tables` are the results, and `details` the long tables that the terminal is spared."""

    title: str
    census: str
    notes: list[str]
    tables: list[Table]
    details: list[Table]
    runs: Table
    plots: list[Plot]
    diagnostics: list[str]


def make_report(
    folders: Sequence[Path],
    *,
    baseline: Sequence[str] = (),
    only: Sequence[str] = (),
    measure: str = RETURN,
    diagnostics: Sequence[str] = (),
    after: int | None = None,
    until: int | None = None,
    max_figures: int | None = None,
    labels: Sequence[tuple[str, str]] = (),
) -> Report:
    """The report on the runs under `folders`. The options are those of `rlox-report`."""
    wanted = None if ALL_DIAGNOSTICS in diagnostics else {*TASK_METRICS, measure, *diagnostics}
    runs, unreadable = read_runs(folders, until, wanted)
    of_plans = apply_plans(runs)
    pool = make_arms(runs)
    relabel(pool, dict(labels))
    arms = selection.select(pool, only)
    logged = list(dict.fromkeys(name for arm in arms for run in arm.runs for name in run.metric_names))
    for name in (measure, *diagnostics):
        if name not in (RETURN, *logged) and (name == measure or name != ALL_DIAGNOSTICS):
            raise unknown_choice("metric", name, [RETURN, *logged])
    longest = max(arm.steps for arm in arms)
    if after is not None and after >= longest:
        raise RloxError(f"--after {after} leaves no steps to measure: the longest run has {longest:,}.")

    comparison = Comparison(arms, pool, measure, after, baseline)
    notes = [*_listed("could not be read, and so counts nowhere", unreadable), *of_plans, *_notes(comparison)]
    asked = [name for name in dict.fromkeys(logged if wanted is None else diagnostics) if name != measure]
    usual = list(_usual_plots(comparison, asked))
    if max_figures is not None and len(usual) > max_figures:
        if max_figures:
            notes.append(
                f"Only the first {max_figures} of {len(usual)} figures are drawn. "
                "Raise --max-figures, or choose arms with --only."
            )
        usual = usual[:max_figures]
    every_run = comparison.runs
    return Report(
        title=", ".join(map(str, folders)),
        census=_census(comparison),
        notes=notes,
        tables=[table for table in _result_tables(comparison) if len(table.data)],
        details=[table for table in _detail_tables(comparison) if len(table.data)],
        runs=Table("runs", "Runs", "", every_run, {}),
        plots=[*usual, *(plot for name in asked for plot in _time_plots(arms, name))],
        diagnostics=logged,
    )


def _census(comparison: Comparison) -> str:
    statuses = ", ".join(f"{n:,} {status}" for status, n in comparison.runs["status"].value_counts().items())
    codes = ", ".join(sorted(set(comparison.runs["code"])))
    runs, arms = _count(len(comparison.runs), "run"), _count(len(comparison.arms), "arm")
    return f"{runs} in {arms}: {statuses}. Training code: {codes}."


def _notes(comparison: Comparison) -> Iterator[str]:
    runs, summary, recovery = comparison.runs, comparison.summary, comparison.recovery
    if runs["code"].nunique() > 1:
        yield (
            "The training code differs between runs. Each version has arms of its own, labelled code=."
            if code_has_changed(comparison.pool)
            else "The code hashes differ, as they must where arms use different modules of yours. So they cannot "
            "show whether the code that those arms share was the same."
        )
    if mixed := sorted({name for arm in comparison.arms for name in _mixed_versions(arm)}):
        yield f"Within an arm, runs were made with different versions of: {', '.join(mixed)}."
    for arms in group_by(comparison.arms, lambda arm: arm.part("env", "regime")).values():
        if len({arm.steps for arm in arms}) > 1:
            shortest = min(arm.steps for arm in arms)
            yield f"Runs of different length are kept apart. --until {shortest} cuts them to one length."
            break
    if unfinished := summary["unfinished"].sum():
        yield f"Unfinished, and so in no mean: {_count(unfinished, 'run')}. --until N takes in those past N."
    if diverged := summary["diverged"].sum():
        yield f"Diverged, and given a random policy's return from then on: {_count(diverged, 'run')}."
    if repeats := (runs["status"] == "repeat").sum():
        yield f"Left out as the repeat of a seed in its arm: {_count(repeats, 'run')}."
    if unscored := (runs["status"].isin(["finished", "diverged"]) & runs["score"].isna()).sum():
        if comparison.measure == RETURN:
            cause = "no whole episode in the steps measured (try --measure reward_per_step)"
        else:
            cause = "no value in the steps measured"
        yield (
            f"An arm has no mean if one of its runs has no score, as {_count(unscored, 'run')} here: "
            f"there is {cause}, or nothing to score a divergence by."
        )
    if comparison.baseline:
        baselines = selection.select(comparison.pool, comparison.baseline)
        if alone := len(set(comparison.arms) - set(baselines)) - len(comparison.differences):
            yield (
                f"Not compared, for want of such a baseline on the same task: {_count(alone, 'arm')}. "
                "To compare across tasks, name what differs, as in --baseline regime=stationary."
            )
    if (summary["seeds"] == 1).any():
        yield "An arm with one seed has no interval."
    if len(recovery) and recovery["shift"].max() == MOST_RECOVERIES:
        yield f"Recovery is given for a run's first {MOST_RECOVERIES} shifts only."
    if len(recovery) and (recovery["reference"] == OWN_LEVEL).any():
        yield (
            "A shortfall needs a reference: add runs with adapt=none and regime.pattern=B (for A, or for a "
            "shift of units, regime=stationary). Without one, recovery is to the arm's old level."
        )


def _mixed_versions(arm: Arm) -> set[str]:
    versions = {(name, str(version)) for run in arm.results for name, version in run.record.versions.items()}
    return {name for name, found in group_by(versions, lambda item: item[0]).items() if len(found) > 1}


def _result_tables(comparison: Comparison) -> Iterator[Table]:
    measure = figures.describe(comparison.measure)
    summary = comparison.summary
    start = "from the step shown to the end" if summary["after_step"].any() else "over the whole run"
    counts = ("seeds", "diverged", "unfinished", "after_step")
    yield Table(
        "summary",
        "Summary",
        f"The mean {measure} {start}, and over the last tenth of the run. "
        "In brackets, 95% bootstrap intervals over seeds. Diverged runs are among the seeds.",
        summary,
        _headers("agent", "seeds", *(name for name in counts[1:] if summary[name].any()), "mean")
        | {"final": "last tenth"},
        "{task}",
        counts,
    )
    yield Table(
        "differences",
        "Paired differences",
        f"The mean {measure} of each arm less that of its baseline, seed by seed, with a 95% interval. "
        "The corrected intervals of a task hold all at once (Bonferroni), and the verdict rests on them.",
        comparison.differences,
        _headers("agent", "pairs", "difference", "corrected", "verdict"),
        "{task}, against {baseline}",
        ["pairs"],
    )
    yield Table(
        "recovery",
        "Recovery",
        "The mean return until the next shift. Shortfall is 0 at the reference and 1 at a random policy. "
        "A seed recovers when three windows average 90% of the way from random to the reference, and the "
        "median includes those that never do. Neither is given unless the reference clearly beats random.",
        comparison.recovery,
        _headers("agent", "seeds", "return")
        | {"reference_return": "reference", "random_return": "random"}
        | _headers("shortfall", "recovered")
        | {"steps_to_recover": "median steps"},
        "{task}, in {regime} after step {after_step:,} (reference: {reference})",
        ["seeds", "recovered", "steps_to_recover"],
    )
    yield Table(
        "across_tasks",
        "Across tasks",
        "The interquartile mean of the shortfall after the first shift, on the tasks where every agent here "
        "has one. The 95% interval is from a stratified bootstrap, which takes the references as exact. "
        "An agent's settings may be tuned to each environment: see the table of settings.",
        comparison.across_tasks,
        _headers("agent", "tasks", "runs", "shortfall"),
        counts=["tasks", "runs"],
    )


def _detail_tables(comparison: Comparison) -> Iterator[Table]:
    runs, arms = comparison.runs, comparison.arms
    yield Table(
        "problems",
        "Runs that did not finish, and repeats",
        "A run that was killed keeps the status running.",
        runs.loc[
            runs["status"] != "finished", ["task", "agent", "seed", "status", "steps_reached", "cause", "run"]
        ],
        _headers("agent", "seed", "status", "steps_reached", "cause", "run"),
        "{task}",
        ["seed", "steps_reached"],
    )
    keys = [key for key in varying_keys(arms) if key not in (STUDY_LABEL, "task", "agent")]
    rows = [
        {"task": arm.task, "agent": arm.agent} | {key: arm.settings.get(key) for key in keys} for arm in arms
    ]
    yield Table(
        "settings",
        "Settings that vary",
        "An arm's label names only enough of these to tell it from the others.",
        pd.DataFrame(rows if keys else []),
        {key: key for key in ["agent", *keys]},
        "{task}",
    )


def _usual_plots(comparison: Comparison, asked: Sequence[str]) -> Iterator[Plot]:
    """The figures that nobody has to ask for, the most telling first."""
    yield from _time_plots(comparison.arms, comparison.measure, close_ups=True)
    if len(comparison.differences):
        for task, rows in comparison.differences.dropna(subset="difference").groupby("task", sort=False):
            for start in range(0, len(rows), DIFFERENCES_PER_FIGURE):
                part = rows.iloc[start : start + DIFFERENCES_PER_FIGURE]
                yield Plot(
                    "paired differences",
                    str(task),
                    partial(figures.plot_differences, part, comparison.measure),
                )
    # Where episodes can end early, the return mixes how well with how long.
    terminating = {arm.task for arm in comparison.arms if _logs(arm, "terminations", nonzero=True)}
    for name in TASK_METRICS:
        if name not in (comparison.measure, *asked):
            yield from (plot for plot in _time_plots(comparison.arms, name) if plot.task in terminating)


def _time_plots(arms: Sequence[Arm], measure: str, close_ups: bool = False) -> Iterator[Plot]:
    palette = figures.COLOURS
    agents = list(dict.fromkeys(arm.agent for arm in arms))
    shown = [arm for arm in arms if measure == RETURN or _logs(arm, measure)]
    for task, members in group_by(shown, lambda arm: arm.task).items():
        for start in range(0, len(members), len(palette)):
            part = members[start : start + len(palette)]
            # While there are colours enough, an agent keeps its own from figure to figure.
            colours = (
                [palette[agents.index(arm.agent)] for arm in part] if len(agents) <= len(palette) else palette
            )
            draw = partial(figures.plot_over_time, part, measure, colours)
            yield Plot(measure, task, draw)
            if close_ups and (first_step := _close_up_start(part)):
                yield Plot(f"{measure} near the shift", task, partial(draw, start=first_step))


def _close_up_start(arms: Sequence[Arm]) -> int:
    """Where a second figure starts, if a long trunk squeezes what follows the shift. Otherwise 0."""
    shift = min((step for arm in arms for run in arm.runs for step in run.event_steps("shift")), default=0)
    after = arms[0].steps - shift
    return (shift - after // 4) // WINDOW_STEPS * WINDOW_STEPS if shift > 2 * after else 0


def _logs(arm: Arm, name: str, nonzero: bool = False) -> bool:
    columns = (run.metrics[name] for run in arm.runs if name in run.metrics)
    return any(column.any() if nonzero else column.count() for column in columns)


def _listed(problem: str, messages: Sequence[str]) -> list[str]:
    notes = [f"A run {problem}. {message}" for message in messages[:MOST_LISTED]]
    return notes + [f"The same goes for {len(messages) - MOST_LISTED:,} more."] * (
        len(messages) > MOST_LISTED
    )


def _headers(*names: str) -> dict[str, str]:
    return {name: name.replace("_", " ") for name in names}


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * int(number != 1)}"
