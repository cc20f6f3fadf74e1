"""The settings of the `adapt` group."""

from typing import Annotated, Any, Literal, NamedTuple, Self

from pydantic import BeforeValidator, ConfigDict, Field, JsonValue, model_validator

from rlox.settings import Count, NonNegative, Positive, Settings, Whole, as_list


class RuleSettings(Settings):
    """A trigger with a response. Any other key is a setting of a response that comes with rlox."""

    model_config = ConfigDict(extra="allow")

    response: str | dict[str, JsonValue]
    parts: Annotated[list[str], BeforeValidator(as_list)]
    trigger: str | dict[str, JsonValue]
    delay: Whole
    at: Annotated[list[Whole], BeforeValidator(as_list)]
    every: Count | None

    @model_validator(mode="after")
    def _trigger_has_just_its_own_settings(self) -> Self:
        for key, triggers in (("delay", ["oracle"]), ("at", ["at"]), ("every", ["periodic", "random"])):
            if getattr(self, key) and self.trigger not in triggers:
                raise ValueError(f"{key} needs trigger={' or '.join(triggers)}, not {self.trigger}")
            if key != "delay" and self.trigger in triggers and not getattr(self, key):
                raise ValueError(f"trigger={self.trigger} needs a value for {key}")
        return self


class _Recount(Settings):
    count: Positive


class _Spell(Settings):
    duration: Count | None


class _Ema(_Spell):
    half_life: Annotated[Positive, Field(ge=1)]


class _Shrink(Settings):
    factor: NonNegative
    noise: NonNegative


class _Swap(Settings):
    duration: Annotated[Count, Field(ge=2)]
    compensate: bool


class _Set(Settings):
    settings: Annotated[dict[str, JsonValue], Field(min_length=1)]


class _Memory(_Recount):
    on_new: Literal["keep", "reset", "recount"]
    capacity: Count


class _Auto(Settings):
    sensors: bool
    actuators: bool
    reward: bool
    rollback: bool
    capacity: Annotated[Whole, Field(le=64)]
    restart: bool
    short_horizon_steps: Whole


class ResponseKind(NamedTuple):
    target: str
    settings_model: type[Settings]


RESPONSES = {
    "reset": ResponseKind("rlox.adapt.responses.Reset", Settings),
    "recount": ResponseKind("rlox.adapt.responses.Recount", _Recount),
    "ema": ResponseKind("rlox.adapt.responses.Ema", _Ema),
    "freeze": ResponseKind("rlox.adapt.responses.Freeze", _Spell),
    "shrink": ResponseKind("rlox.adapt.responses.Shrink", _Shrink),
    "swap": ResponseKind("rlox.adapt.swap.Swap", _Swap),
    "set": ResponseKind("rlox.adapt.responses.Set", _Set),
    "memory": ResponseKind("rlox.adapt.memory.Memory", _Memory),
    "auto": ResponseKind("rlox.adapt.auto.response.Auto", _Auto),
}
TRIGGERS = ("oracle", "detector", "at", "periodic", "random", "start", "none")


def rules_in(adapt: dict[str, Any]) -> list[RuleSettings]:
    """The rules of a checked `adapt` group: its own, if it has a response, and then those that it lists."""
    own = {key: value for key, value in adapt.items() if key not in ("name", "rules")}
    return [RuleSettings(**rule) for rule in (own, *adapt["rules"]) if rule["response"] is not None]
