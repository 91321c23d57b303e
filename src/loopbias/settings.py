"""Value ranges and the base class for settings.

Settings objects and the notebooks' parameters cells are annotated with the same ranges.
"""

from typing import Annotated, Any, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, TypeAdapter, ValidationError

from loopbias.errors import InputError, unknown

__all__ = ["Count", "Natural", "Number", "Positive", "Probability", "RunCount", "Seed"]


def _refuse_bool(value: object) -> object:
    if isinstance(value, bool):
        raise ValueError("Input should be a number")
    return value


_NOT_BOOL = BeforeValidator(_refuse_bool)

Seed = Annotated[int, Field(ge=0, description="whole number, 0 or more"), _NOT_BOOL]
RunCount = Annotated[int, Field(ge=2, le=1_000_000, description="whole number, 2 to 1,000,000"), _NOT_BOOL]
Count = Annotated[int, Field(ge=1, le=10_000_000, description="whole number, 1 to 10,000,000"), _NOT_BOOL]
Natural = Annotated[int, Field(ge=0, le=10_000_000, description="whole number, 0 to 10,000,000"), _NOT_BOOL]
Number = Annotated[float, Field(allow_inf_nan=False, description="number"), _NOT_BOOL]
Positive = Annotated[float, Field(gt=0, allow_inf_nan=False, description="number above 0"), _NOT_BOOL]
Probability = Annotated[float, Field(ge=0, le=1, description="number, 0 to 1"), _NOT_BOOL]


def _explain(error: ValidationError, name: str = "") -> InputError:
    first = error.errors()[0]
    reason = first["msg"].removeprefix("Value error, ").rstrip(".")
    name = name or (str(first["loc"][0]) if first["loc"] else "")
    if not name:
        return InputError(f"{reason}.")
    if first["type"] == "missing":
        return InputError(f"{name} is missing.")
    return InputError(f"{name} cannot be {first['input']!r}: {reason[0].lower()}{reason[1:]}.")


def checked(name: str, value: object, annotation: Any) -> Any:
    """Return `value` converted to `annotation`, or raise an `InputError` that names it."""
    try:
        return TypeAdapter(annotation).validate_python(value)
    except ValidationError as error:
        raise _explain(error, name) from None


class FrozenSettings(BaseModel):
    """Keyword-only settings that are checked once and never change."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    def __init__(self, /, **values: Any) -> None:
        for name in values:
            if name not in type(self).model_fields:
                raise unknown("setting", name, type(self).model_fields)
        try:
            super().__init__(**values)
        except ValidationError as error:
            raise _explain(error) from None

    def replace(self, **changes: Any) -> Self:
        """Return a copy with some settings changed, checked like a new one."""
        return type(self)(**{**dict(self), **changes})
