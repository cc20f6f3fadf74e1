"""Completing and checking the `regime` and `adapt` groups, whose lists may name options of the same group."""

from functools import cache
from typing import Any

from omegaconf import OmegaConf

from rlox.adapt.settings import RESPONSES, TRIGGERS, RuleSettings
from rlox.config.compose import CONF, PRIMARY
from rlox.errors import RloxError, unknown_choice
from rlox.regimes.settings import SHIFTS, RegimeSettings
from rlox.settings import Settings, as_list

_TRIGGER_KEYS = ("trigger", "delay", "at", "every")
_COUNTING_SHIFTS = ("actuator_flip", "actuator_dead")


def checked_regime(values: dict[str, Any]) -> RegimeSettings:
    values = _defaults(PRIMARY)["regime"] | values
    if not isinstance(values["regimes"], dict):
        raise RloxError("regime.regimes should map labels to lists of shifts, as in {B: [{shift: mass}]}.")
    if isinstance(values["shift"], dict):
        # A class of the user's, given as a response of theirs is.
        values |= {"shift": None, "regimes": {"B": [values["shift"]], **values["regimes"]}}
    regimes = {
        label: [_checked_shift(entry, f"regime.regimes.{label}") for entry in as_list(entries or [])]
        for label, entries in values["regimes"].items()
    }
    if values["shift"] is not None and "B" not in regimes:
        entry = {key: values[key] for key in ("shift", "size", "targets") if values[key] is not None}
        regimes = {"B": [_checked_shift(entry, "regime")], **regimes}
        values |= regimes["B"][0]
    entries = [entry for shifts in regimes.values() for entry in shifts]
    for key in ("size", "targets"):
        # A file may pass them on by interpolation.
        given = [values[key], as_list(values[key])]
        if entries and values[key] is not None and not any(x in given for e in entries for x in e.values()):
            raise RloxError(
                f"regime.{key} would do nothing: this regime lists its shifts under regime.regimes."
            )
    if values["pattern"] is None:
        values["pattern"] = "AB" if regimes else "A"
    if bool(regimes) == (values["name"] == "stationary"):
        if not regimes:
            raise RloxError(f"The regime '{values['name']}' shifts nothing. Give it a `shift`, or `regimes`.")
        values["name"] = "custom"
    return RegimeSettings.checked(values | {"regimes": regimes}, "regime")


def checked_adapt(values: dict[str, Any]) -> dict[str, Any]:
    own = {key: value for key, value in values.items() if key not in ("name", "rules")}
    rules = as_list(values.get("rules") or [])
    if rules and own.get("response") is None:
        rules, own = _handed_down(own, rules), {}
    listed = [_checked_rule(rule, f"adapt.rules.{index}") for index, rule in enumerate(rules)]
    if any(rule["response"] is None for rule in listed):
        raise RloxError(f"Each of adapt.rules needs a response. Choices: {', '.join(RESPONSES)}.")
    name, responds = str(values.get("name", "none")), bool(listed or own.get("response"))
    if responds == (name == "none"):
        if not responds:
            raise RloxError(f"The adaptation '{name}' does nothing. Give it a `response`, or `rules`.")
        name = "custom"
    own = _checked_rule(own, "adapt")
    _check_company_of_auto([rule["response"] for rule in (own, *listed)])
    return {"name": name, **own, "rules": listed}


def _check_company_of_auto(responses: list[Any]) -> None:
    if responses.count("auto") > 1:
        raise RloxError("Only one rule can have the response auto, since it stands in for the agent.")
    if "auto" in responses and "swap" in responses:
        raise RloxError(
            "The responses auto and swap do not go together: swap gathers statistics in the world's units, "
            "and auto may keep the agent in others."
        )


def changed_keys(group: str, values: dict[str, Any]) -> list[str]:
    """The group's shared settings that are not at their defaults."""
    defaults = _defaults(PRIMARY)[group]
    return [f"{group}.{key}" for key, value in values.items() if value != defaults.get(key)]


def _handed_down(own: dict[str, Any], rules: list[Any]) -> list[Any]:
    """Listed rules that name no trigger, or no parts, take those of the group."""
    changed = [key.removeprefix("adapt.") for key in changed_keys("adapt", own)]
    for key in changed:
        lead = "trigger" if key in _TRIGGER_KEYS else "parts" if key == "parts" else None
        takers = [
            isinstance(rule, dict) and lead is not None and not {lead, key} & rule.keys() for rule in rules
        ]
        if not any(takers):
            raise RloxError(
                f"adapt.{key} would do nothing: set it in one of the listed rules, as adapt.rules.0.{key}."
            )
    return [
        {key: own[key] for key in changed if key == "parts" or "trigger" not in rule} | rule
        if isinstance(rule, dict)
        else rule
        for rule in rules
    ]


def _checked_shift(entry: Any, where: str) -> dict[str, Any]:
    if not isinstance(entry, dict):
        entry = {"shift": entry}
    if "shift" not in entry:
        return _class_entry(entry, where, f"`shift` ({', '.join(SHIFTS)})")
    name, settings = entry["shift"], {key: value for key, value in entry.items() if key != "shift"}
    if not isinstance(name, str) or name not in SHIFTS:
        raise unknown_choice("shift", name, SHIFTS)
    defaults = {"size": _defaults(f"regime/{name}").get("size"), "targets": None}
    checked = SHIFTS[name].settings_model.checked(defaults | settings, where).model_dump()
    if name in _COUNTING_SHIFTS and checked["targets"]:
        if checked["size"] not in (defaults["size"], len(checked["targets"])):
            raise RloxError(
                f"{where}: size and targets disagree on the number of actuators. Give only targets."
            )
        checked["size"] = float(len(checked["targets"]))
    return {"shift": name, **checked}


def _checked_rule(rule: Any, where: str) -> dict[str, Any]:
    if not isinstance(rule, dict):
        raise RloxError(f"{where} should be a mapping, as in {{response: reset, parts: [critic]}}.")
    defaults, model = _defaults(PRIMARY)["adapt"], Settings
    if isinstance(response := rule.get("response"), str):
        if response not in RESPONSES:
            raise unknown_choice("response", response, RESPONSES)
        defaults, model = defaults | _defaults(f"adapt/{response}"), RESPONSES[response].settings_model
    elif response is not None:
        _class_entry(response, f"{where}.response", "a name")
    values = {key: value for key, value in defaults.items() if key not in ("name", "rules")} | rule
    if not isinstance(trigger := values["trigger"], str):
        _class_entry(trigger, f"{where}.trigger", "a name")
    elif trigger not in TRIGGERS:
        raise unknown_choice("trigger", trigger, TRIGGERS)
    checked = RuleSettings.checked(values | {"response": response or ""}, where)
    own = model.checked(checked.model_extra or {}, where)
    return checked.model_dump() | own.model_dump() | {"response": response}


def _class_entry(entry: Any, where: str, alternative: str) -> dict[str, Any]:
    if not (isinstance(entry, dict) and isinstance(entry.get("_target_"), str)):
        raise RloxError(f"{where} needs {alternative} or a `_target_`.")
    return entry


@cache
def _defaults(option: str) -> Any:
    return OmegaConf.to_container(OmegaConf.load(CONF / f"{option}.yaml"))
