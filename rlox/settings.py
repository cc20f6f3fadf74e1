"""What every group of settings shares: strict keys, and the number types with their ranges.

Models hold types and limits only. The defaults are in `conf/`.
"""

from typing import Annotated, Any, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from rlox.errors import RloxError, unknown_choice


def _refuse_boolean(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError("should be a number")
    return value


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
            keys = (prefix + (field.alias or name) for name, field in cls.model_fields.items())
            return str(unknown_choice("setting", key, keys))
        if problem["type"] == "missing":
            return f"{key} is not set."
        if not problem["loc"]:
            return f"{prefix.rstrip('.') or 'config'}: {reason}."
        return f"{key}={problem['input']!r}: {reason}."
