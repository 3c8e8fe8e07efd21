"""Immutable, validated settings: the form of every learner, feature, hint and trading rule."""

import dataclasses
import functools
from collections.abc import Sequence
from typing import Annotated, Any, TypeVar, dataclass_transform

import pydantic

from hintfolio.errors import InputError

Class = TypeVar("Class", bound=type)
Count = Annotated[int, pydantic.Field(ge=1)]
Positive = Annotated[float, pydantic.Field(gt=0, allow_inf_nan=False)]
NonNegative = Annotated[float, pydantic.Field(ge=0, allow_inf_nan=False)]
Share = Annotated[float, pydantic.Field(ge=0, le=1)]
Item = TypeVar("Item")
# A field that holds several things also takes one alone.
Several = Annotated[Sequence[Item], pydantic.BeforeValidator(lambda given: _as_tuple(given))]

_CONFIG = pydantic.ConfigDict(arbitrary_types_allowed=True, extra="forbid")


@dataclass_transform(frozen_default=True, field_specifiers=(dataclasses.field,))
def settings(cls: Class) -> Class:
    """Make `cls` a frozen dataclass whose wrong arguments raise an `InputError` that names them."""
    made: Any = pydantic.dataclasses.dataclass(cls, frozen=True, config=_CONFIG)
    validate = made.__init__

    @functools.wraps(validate)
    def initialise(self: object, /, *args: object, **kwargs: object) -> None:
        try:
            validate(self, *args, **kwargs)
        except pydantic.ValidationError as error:
            raise InputError(_first_fault(made, error)) from None

    made.__init__ = initialise
    return made


def _as_tuple(given: Any) -> tuple[Any, ...]:
    values = given.tolist() if hasattr(given, "tolist") else given
    return tuple(values) if isinstance(values, list | tuple | range) else (values,)


def _first_fault(cls: Any, error: pydantic.ValidationError) -> str:
    fault = error.errors()[0]
    cause = fault.get("ctx", {}).get("error")
    if isinstance(cause, InputError):
        return str(cause)
    fields = dataclasses.fields(cls)
    positional = [field.name for field in fields if not field.kw_only]
    place = fault["loc"][0] if fault["loc"] else ""
    name = positional[place] if isinstance(place, int) and place < len(positional) else place
    if fault["type"].startswith("unexpected"):
        known = ", ".join(field.name for field in fields)
        return f'{cls.__name__} has no setting "{name}". Its settings are: {known}.'
    if fault["type"].startswith("missing"):
        return f"{cls.__name__} needs {name}."
    return f"{cls.__name__}: {name} cannot be {fault['input']!r:.60}. {fault['msg']}."


def values_of(instance: Any) -> dict[str, Any]:
    """A dataclass's fields by name, not copied; nothing for any other object."""
    known = dataclasses.fields(instance) if dataclasses.is_dataclass(instance) else ()
    return {field.name: getattr(instance, field.name) for field in known}
