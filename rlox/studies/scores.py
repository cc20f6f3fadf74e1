"""What a study measures on one run.

A measure is one of `SPECIAL`, or the mean of a curve over one of `SPANS`, as in `return` or `policy_kl:early`.
"""

import re
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from rlox.analysis import measures
from rlox.analysis.comparison import END_SHARE
from rlox.analysis.measures import RECOVERY_WINDOWS, WINDOW_STEPS, Phase
from rlox.analysis.runs import Run
from rlox.errors import RloxError, unknown_choice
from rlox.studies import staleness
from rlox.studies.design import CONTROL, Design

SPANS = {
    "": "over all steps after the first shift, or the whole run if there is none",
    "before": "just before the first shift, for a tenth of the next phase's length",
    "early": "over the first tenth of the phase after the first shift",
    "late": "over the last tenth of the last phase",
    "first": "over the phase after the first shift",
    "back": "over the phase after the second shift",
    "again": "over the phase after the third shift",
}
_PHASES = {"first": 0, "back": 1, "again": 2}
_SHIFTS_NEEDED = {"forgetting": 2, "steps_to_regain_a": 2, "steps_to_regain_b": 3}
_CURVES = {
    "mean_gap": "the entries' mean |window's mean - running mean| / running standard deviation,",
    "spread_gap": "the entries' mean |window's standard deviation / running one - 1|,",
    "old_weight": "the share of the way from A's mean to B's last that the running mean has yet to go, averaged",
    "old_weight_theory": "N/(N+n), averaged",
    "terminations": f"terminations per {WINDOW_STEPS:,} steps",
}


class Context(NamedTuple):
    """What a run's own files do not say."""

    shift: str
    # `end_of_first_visit` of the baseline's run with this shift and seed.
    baseline_reached: float = np.nan


class Special(NamedTuple):
    meaning: str
    take: Callable[[Run, Context], float]
    # A wait is infinite where it never ends, so it has a median and a count in place of a mean.
    is_wait: bool = False


def score(run: Run, context: Context, measure: str) -> float:
    return SPECIAL[measure].take(run, context) if measure in SPECIAL else _mean(run, measure)


def meaning(measure: str) -> str:
    if measure in SPECIAL:
        return SPECIAL[measure].meaning
    curve, _, span = measure.partition(":")
    return f"{_CURVES.get(curve, 'its mean')} {SPANS[span]}"


def is_wait(measure: str) -> bool:
    return measure in SPECIAL and SPECIAL[measure].is_wait


def reaches_the_end(measure: str) -> bool:
    return measure not in SPECIAL and measure.partition(":")[2] in ("", "late")


def check_measures(design: Design) -> None:
    """All that can be known before training."""
    for measure in design.all_measures:
        if (span := measure.partition(":")[2]) not in SPANS:
            raise unknown_choice(f"span in {design.name}'s measure {measure}:", span, filter(None, SPANS))
        shifts = _SHIFTS_NEEDED.get(measure, _PHASES.get(span, -1) + 1)
        if shifts > (len(design.pattern) - 1 if design.shifts else 1):
            raise RloxError(f"{design.name}'s measure {measure} needs a pattern with {shifts} shifts.")
    for contrast in design.contrasts:
        if is_wait(contrast.measure):
            raise RloxError(
                f"{contrast.measure} may be infinite, so the contrast '{contrast.name}' has no mean."
            )


def later_phases(run: Run) -> list[tuple[int, int]]:
    """The start and stop of each phase after the first shift. A reference has the steps of those that it serves."""
    schedule = run.plan.regime
    start = (schedule.first or 0) if schedule.pattern == "B" else 0
    return [(phase.start, phase.stop) for phase in measures.phases(run)[1:]] or [(start, run.steps)]


def _mean(run: Run, measure: str) -> float:
    curve, _, span = measure.partition(":")
    phases = later_phases(run)
    (shift, next_shift), (last_shift, end) = phases[0], phases[-1]
    spans = {name: phases[index] for name, index in _PHASES.items() if index < len(phases)}
    spans |= {
        "": (shift, end),
        "before": (max(0, shift - _tenth(shift, next_shift)), shift),
        "early": (shift, shift + _tenth(shift, next_shift)),
        "late": (end - _tenth(last_shift, end), end),
    }
    return measures.main_measure(run, *spans[span], measure=curve) if span in spans else np.nan


def _tenth(start: int, stop: int) -> int:
    return max(1, round(END_SHARE * (stop - start)))


def _drop(run: Run, _: Context) -> float:
    start, stop = later_phases(run)[0]
    windows = measures.curve(run).means(np.append(np.arange(start, stop, WINDOW_STEPS), stop))
    lowest = sliding_window_view(windows, min(RECOVERY_WINDOWS, len(windows))).mean(axis=1).min()
    return _mean(run, "return:before") - lowest


def _forgetting(run: Run, _: Context) -> float:
    if len(phases := later_phases(run)) < 2:
        return np.nan
    start, stop = phases[1]
    return _mean(run, "return:before") - measures.main_measure(run, start, start + _tenth(start, stop))


def _steps_to_regain(run: Run, index: int, regime: str, level: float) -> float:
    if len(phases := later_phases(run)) <= index or np.isnan(level):
        return np.nan
    # Where the level is no better than a random policy's, it is itself the mark.
    random = min(run.random_return(regime), level)
    return measures.steps_to_recover(run, Phase(regime, *phases[index]), level, random)


def end_of_first_visit(run: Run) -> float:
    start, stop = later_phases(run)[0]
    return measures.main_measure(run, stop - _tenth(start, stop), stop)


def _listens(run: Run) -> bool:
    rules = str(run.settings.get("adapt.rules"))
    is_auto = run.settings.get("adapt.response") == "auto" or "response:auto" in rules
    return is_auto or run.settings.get("adapt.trigger") == "detector" or "trigger:detector" in rules


def _delay(run: Run, context: Context) -> float:
    if not _listens(run) or context.shift == CONTROL:
        return np.nan
    start, stop = later_phases(run)[0]
    return min((step - start for step in run.event_steps("alarm") if start < step <= stop), default=np.inf)


def _false_alarms(run: Run, context: Context) -> float:
    alarms = run.event_steps("alarm")
    shifted = [] if context.shift == CONTROL else later_phases(run)
    caught = sum(any(start < step <= stop for step in alarms) for start, stop in shifted)
    # A run that diverged had fewer steps in which to raise them.
    return len(alarms) - caught if _listens(run) and run.status != "diverged" else np.nan


def _bytes_held(run: Run, _: Context) -> float:
    reports = (re.search(r"holds (\d+) bytes", detail) for _, _, detail in run.events)
    return max((int(report[1]) for report in reports if report), default=0)


SPECIAL = {
    "drop": Special("return:before, less the lowest mean of three windows in the next phase", _drop),
    "forgetting": Special(
        "return:before, less the return over the first tenth of the phase back in A", _forgetting
    ),
    "steps_to_regain_a": Special(
        "steps back in A until three windows average 90% of the way from random to return:before",
        lambda run, _: _steps_to_regain(run, 1, "A", _mean(run, "return:before")),
        True,
    ),
    "steps_to_regain_b": Special(
        "the same in B again, to the baseline's return over the last tenth of its first visit",
        lambda run, context: _steps_to_regain(run, 2, "B", context.baseline_reached),
        True,
    ),
    "delay": Special("steps from the shift to the first alarm; a run that has none is a miss", _delay, True),
    "false_alarms": Special("a run's alarms, other than the first after each true shift", _false_alarms),
    "bytes_held": Special("the most that a regime memory reported holding", _bytes_held),
    "step_microseconds": Special(
        "wall-clock time of a step, which depends on the machine and its load",
        lambda run, _: 1e6 / (run.record.steps_per_second or np.nan),
    ),
    "lag": Special("steps until old_weight is a tenth", lambda run, _: staleness.lag(run), True),
    "lag_theory": Special(
        "the same for old_weight_theory, which is 9 times the count, rounded up to a window",
        lambda run, _: staleness.lag(run, "old_weight_theory"),
        True,
    ),
}
