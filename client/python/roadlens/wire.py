"""Conversions that several messages share."""

from collections.abc import Mapping
from typing import Any, TypeVar

from google.protobuf.message import Message

from roadlens import errors

_Value = TypeVar("_Value")


def short_names(enum: Any, prefix: str) -> dict[str, Any]:
    """An enumeration's values by the names that Python uses: QUALITY_FAST is "fast"."""
    return {name.removeprefix(prefix).lower(): value for name, value in enum.items() if value}


def choose(choices: Mapping[str, _Value], name: object, argument: str) -> _Value:
    """The choice with that name, in any case."""
    try:
        return choices[str(name).lower()]
    except KeyError:
        raise errors.invalid(
            f"{argument} is {name!r}; expected one of: {', '.join(choices)}"
        ) from None


def to_dict(message: Message) -> dict[str, Any]:
    return {field.name: getattr(message, field.name) for field in message.DESCRIPTOR.fields}
