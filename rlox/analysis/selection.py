"""Choosing arms: those that a user names, an arm's baseline, and its reference."""

from collections.abc import Iterable, Sequence
from contextlib import suppress

import yaml

from rlox.analysis.arms import STUDY_LABEL, TASK_GROUPS, Arm, group_by, group_of
from rlox.analysis.config_file import as_text, parse_yaml
from rlox.errors import RloxError, unknown_choice

# Under these shifts B is A in other units, so the unshifted twin shows what can be reached.
UNIT_SHIFTS = ("sensor_offset", "sensor_gain", "actuator_flip", "reward_scale")


def select(arms: Sequence[Arm], conditions: Sequence[str]) -> list[Arm]:
    """The arms that meet `conditions`: `key=value`, or a study's name for an arm.

    Conditions on one key are alternatives, and those on different keys must all hold.
    """
    wanted = group_by((_parse_condition(arms, text) for text in conditions), lambda condition: condition[0])
    chosen = [arm for arm in arms if all((key, arm.settings.get(key)) in wanted[key] for key in wanted)]
    if not chosen:
        raise RloxError(f"No arm has all of: {', '.join(conditions)}.")
    return chosen


def baselines(arms: Sequence[Arm], conditions: Sequence[str] = ()) -> dict[Arm, Arm]:
    """The baseline of each arm that has one and is not one itself.

    With no `conditions` it is the first arm of the same task. Otherwise it is the nearest arm that meets
    them, and its task may differ only in the groups that they name.
    """
    if conditions:
        candidates = select(arms, conditions)
    else:
        with_results = group_by((arm for arm in arms if arm.results), lambda arm: arm.part(*TASK_GROUPS))
        candidates = [members[0] for members in with_results.values()]
    named = {group_of(_parse_condition(arms, text)[0]) for text in conditions}
    fixed = [group for group in TASK_GROUPS if group not in named]
    by_task = group_by(candidates, lambda arm: arm.part(*fixed))
    others = set(arms) - set(candidates)
    return {
        arm: _nearest(arm, by_task[arm.part(*fixed)])
        for arm in arms
        if arm in others and arm.part(*fixed) in by_task
    }


def reference(arm: Arm, regime: str, arms: Sequence[Arm]) -> Arm | None:
    """The arm that shows what `regime` allows: it has lived there all along, and has no adaptation.

    For A, and for a regime that is A in other units, that is the unshifted twin.
    Of several, it is the one whose settings are nearest to those of `arm`.
    """
    shifts = _shifts(arm, regime)
    plain = [
        other
        for other in arms
        if other.results
        and other.settings.get("adapt.name", "none") == "none"
        and len(set(other.runs[0].plan.regime.pattern)) == 1
        and other.steps >= arm.steps
        and other.part("env") == arm.part("env")
    ]
    in_other_units = all(shift.get("shift") in UNIT_SHIFTS for shift in shifts)
    for lived in [[], shifts] if in_other_units else [shifts]:
        natives = [other for other in plain if _shifts(other, other.runs[0].plan.regime.pattern[0]) == lived]
        if natives:
            return _nearest(arm, natives)
    return None


def _shifts(arm: Arm, regime: str) -> list[dict]:
    return (arm.runs[0].plan.regime.regimes or {}).get(regime, [] if regime == "A" else [{}])


def _nearest(arm: Arm, candidates: Iterable[Arm]) -> Arm:
    return min(candidates, key=lambda other: len(arm.settings.items() ^ other.settings.items()))


def _parse_condition(arms: Sequence[Arm], text: str) -> tuple[str, str]:
    if any(arm.settings.get(STUDY_LABEL) == text for arm in arms):
        return STUDY_LABEL, text
    key, equals, value = text.partition("=")
    keys = dict.fromkeys(key for arm in arms for key in arm.settings)
    if not equals:
        if STUDY_LABEL not in keys:
            raise RloxError(f"'{text}' is not of the form key=value, such as algo.pnorm=true.")
        key, value = STUDY_LABEL, text
    key = f"{key}.name" if f"{key}.name" in keys else key
    if key not in keys:
        raise unknown_choice("setting", key, keys)
    values = dict.fromkeys(arm.settings[key] for arm in arms if key in arm.settings)
    if value not in values:
        with suppress(yaml.YAMLError, ValueError):
            value = as_text(parse_yaml(value))
    if value not in values:
        raise unknown_choice(key, value, values)
    return key, value
