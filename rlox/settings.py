"""What every group of settings shares: strict keys, and the number types with their ranges.

Models hold types and limits only. The defaults are in `conf/`.
"""

from typing import Annotated, Any, ClassVar, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from rlox.errors import RloxError, unknown_choice


def _refuse_boolean(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError("should be a number")
    return value


def as_list(value: Any) -> Any:
    """`adapt.parts=critic` means `adapt.parts=[critic]`."""
    return value if value is None or isinstance(value, list) else [value]


# `run_dir=2027` and `wandb.name=1` are names, though Hydra reads them as numbers.
Text = Annotated[str, BeforeValidator(lambda value: str(value) if type(value) is int else value)]
Number = Annotated[float, BeforeValidator(_refuse_boolean)]
Positive = Annotated[Number, Field(gt=0)]
NonNegative = Annotated[Number, Field(ge=0)]
Fraction = Annotated[Number, Field(ge=0, le=1)]
Whole = Annotated[int, BeforeValidator(_refuse_boolean), Field(ge=0)]
Count = Annotated[Whole, Field(ge=1)]


class Settings(BaseModel):
    """A group of settings in which a misspelt key or a value out of range is refused."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, protected_namespaces=())

    @classmethod
    def checked(cls, values: dict[str, Any], group: str = "") -> Self:
        """Validate `values`, or raise an `RloxError` that names each bad key as `group.key`."""
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            problems = (cls._describe(problem, group) for problem in error.errors())
            raise RloxError("\n".join(dict.fromkeys(problems))) from None

    @classmethod
    def _describe(cls, problem: Any, group: str) -> str:
        prefix = f"{group}." if group else ""
        key = prefix + ".".join(str(part) for part in problem["loc"])
        reason = problem["msg"].removeprefix("Value error, ").removeprefix("Input ")
        if problem["type"] == "extra_forbidden":
            model: Any = cls
            for part in problem["loc"][:-1]:
                model = model.model_fields[part].annotation
            stem = key.removesuffix(str(problem["loc"][-1]))
            return str(unknown_choice("setting", key, (stem + name for name in model.model_fields)))
        if problem["type"] == "missing":
            hint = " A file of your own gets it from `defaults: [gym, _self_]`." * key.startswith("env.")
            return f"{key} is not set.{hint}"
        if not problem["loc"]:
            return f"{prefix.rstrip('.') or 'config'}: {reason}."
        return f"{key}={problem['input']!r}: {reason}."


class AgentSettings(Settings):
    """An algorithm's settings, and what can be said of it without importing torch."""

    action_kinds: ClassVar[tuple[str, ...]] = ("continuous", "discrete")
    # Whether [-1, 1] is mapped onto an action box inside it, even where `env.action_map` is "clip".
    fits_narrow_boxes: ClassVar[bool] = False
    # The settings that `adapt=set` may change in mid-run.
    changeable: ClassVar[frozenset[str]] = frozenset()

    def changed(self, changes: dict[str, Any], group: str) -> Self:
        for key in changes.keys() - self.changeable:
            raise unknown_choice("setting that can change in mid-run", key, sorted(self.changeable))
        return self.checked(self.model_dump() | changes, group)
