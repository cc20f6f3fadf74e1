"""The settings of the `regime` group."""

from typing import Annotated, Any, NamedTuple, Self

from pydantic import BeforeValidator, Field, JsonValue, StrictInt, model_validator

from rlox.regimes.schedule import Timing
from rlox.settings import NonNegative, Number, Positive, Settings, Text, as_list

Targets = Annotated[list[StrictInt | str], Field(min_length=1), BeforeValidator(as_list)]


class _Sized(Settings):
    size: Number
    targets: Targets | None


class _NonNegative(_Sized):
    size: NonNegative


class _Positive(_Sized):
    size: Positive


class _Untargeted(_Sized):
    targets: None


class _Plain(Settings):
    size: None
    targets: None


class ShiftKind(NamedTuple):
    target: str
    settings_model: type[Settings]


SHIFTS = {
    "sensor_offset": ShiftKind("rlox.regimes.sensors.SensorOffset", _Sized),
    "sensor_gain": ShiftKind("rlox.regimes.sensors.SensorGain", _Sized),
    "sensor_noise": ShiftKind("rlox.regimes.sensors.SensorNoise", _NonNegative),
    "actuator_flip": ShiftKind("rlox.regimes.actuators.ActuatorFlip", _NonNegative),
    "actuator_gain": ShiftKind("rlox.regimes.actuators.ActuatorGain", _Sized),
    "actuator_dead": ShiftKind("rlox.regimes.actuators.ActuatorDead", _NonNegative),
    "mass": ShiftKind("rlox.regimes.dynamics.Mass", _Positive),
    "friction": ShiftKind("rlox.regimes.dynamics.Friction", _NonNegative),
    "gravity": ShiftKind("rlox.regimes.dynamics.Gravity", _Sized),
    "wind": ShiftKind("rlox.regimes.dynamics.Wind", _Sized),
    "reward_scale": ShiftKind("rlox.regimes.rewards.RewardScale", _Untargeted),
    "reverse": ShiftKind("rlox.regimes.rewards.Reverse", _Plain),
}


class RegimeSettings(Timing):
    name: Text
    shift: str | None
    size: Number | None
    targets: Targets | None
    # By label: each shift as {shift: NAME, size, targets}, or as {_target_: CLASS} with that class's settings.
    regimes: dict[str, list[dict[str, JsonValue]]]

    @model_validator(mode="after")
    def _labels_match(self) -> Self:
        defined = ", ".join(["A", *self.regimes])
        for label, shifts in self.regimes.items():
            if len(label) != 1 or not "B" <= label <= "Z" or not shifts:
                raise ValueError(
                    f"regimes.{label} should be a letter from B to Z with at least one shift (A is nominal)"
                )
        for label in sorted(set(self.pattern) - {"A", *self.regimes}):
            raise ValueError(
                f"the pattern {self.pattern} has a regime {label} that is not defined. Choices: {defined}"
            )
        return self

    @property
    def shifts_at_all(self) -> bool:
        return set(self.pattern) != {"A"}


def shift_class_and_settings(entry: dict[str, Any]) -> tuple[str, dict[str, Any]]:
    settings = dict(entry)
    return SHIFTS[settings.pop("shift")].target if "shift" in entry else settings.pop("_target_"), settings
