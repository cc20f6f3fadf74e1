"""Completing and checking the `regime` and `adapt` groups, whose lists may name options of the same group."""

from functools import cache
from typing import Any

from omegaconf import OmegaConf

from rlox.adapt.settings import RESPONSES, TRIGGERS, RuleSettings
from rlox.config.compose import CONF, PRIMARY
from rlox.errors import RloxError, unknown_choice
from rlox.regimes.settings import SHIFTS, RegimeSettings
from rlox.settings import Settings, as_list


def checked_regime(values: dict[str, Any]) -> RegimeSettings:
    values = _defaults(PRIMARY)["regime"] | values
    if not isinstance(values["regimes"], dict):
        raise RloxError("regime.regimes should map labels to lists of shifts, as in {B: [{shift: mass}]}.")
    regimes = {
        label: [_checked_shift(entry, f"regime.regimes.{label}") for entry in as_list(entries)]
        for label, entries in values["regimes"].items()
    }
    if values["name"] in SHIFTS and "B" not in regimes:
        entry = {"shift": values["name"], "size": values["size"], "targets": values["targets"]}
        regimes = {"B": [_checked_shift(entry, "regime")], **regimes}
    if values["pattern"] is None:
        values["pattern"] = "AB" if regimes else "A"
    if regimes and values["name"] == "stationary":
        values["name"] = "custom"
    return RegimeSettings.checked(values | {"regimes": regimes}, "regime")


def checked_adapt(values: dict[str, Any]) -> dict[str, Any]:
    own = {key: value for key, value in values.items() if key not in ("name", "rules")}
    listed = [
        _checked_rule(rule, f"adapt.rules.{index}")
        for index, rule in enumerate(as_list(values.get("rules") or []))
    ]
    if any(rule["response"] is None for rule in listed):
        raise RloxError(f"Each of adapt.rules needs a response. Choices: {', '.join(RESPONSES)}.")
    name = str(values.get("name", "none"))
    if name == "none" and (listed or own.get("response")):
        name = "custom"
    return {"name": name, **_checked_rule(own, "adapt"), "rules": listed}


def _checked_shift(entry: Any, where: str) -> dict[str, Any]:
    if not isinstance(entry, dict):
        entry = {"shift": entry}
    if "shift" not in entry:
        return _class_entry(entry, where, f"`shift` ({', '.join(SHIFTS)})")
    name, settings = entry["shift"], {key: value for key, value in entry.items() if key != "shift"}
    if not isinstance(name, str) or name not in SHIFTS:
        raise unknown_choice("shift", name, SHIFTS)
    defaults = {"size": _defaults(f"regime/{name}").get("size"), "targets": None}
    return {"shift": name, **SHIFTS[name].settings_model.checked(defaults | settings, where).model_dump()}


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
