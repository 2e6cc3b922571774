"""The base class of the model's structs, and their validation functions."""

import math
from collections.abc import Iterable, Mapping
from functools import cache
from typing import Any, Self

import msgspec
import numpy as np

from rules.errors import DrawingError

_get_fields = cache(msgspec.structs.fields)


class FrozenModel(msgspec.Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """An immutable, hashable struct that is validated on construction and on decoding."""

    def __post_init__(self) -> None:
        """Convert each field to the type that JSON decoding gives it, so that it round-trips."""
        for field in _get_fields(type(self)):
            value = getattr(self, field.name)
            if value is not field.default:
                self._set_field(field.name, self._convert_field(field, value))

    def replace(self, **changes: object) -> Self:
        """Return a validated copy with the fields in `changes` replaced."""
        return type(self)(**{**msgspec.structs.asdict(self), **changes})

    def _convert_field(self, field: msgspec.structs.FieldInfo, value: Any) -> Any:
        try:
            return msgspec.convert(to_builtins(value), field.type)
        except msgspec.ValidationError as error:
            message, _, subpath = str(error).partition(" - at `$")
            path = f"{type(self).__name__}.{field.name}{subpath or '`'}"
            raise DrawingError(f"{message} - at `{path}") from None

    def _set_field(self, name: str, value: object) -> None:
        msgspec.structs.force_setattr(self, name, value)


def to_builtins(value: Any) -> Any:
    """Convert NumPy values to Python's, and iterables to lists, recursively."""
    if type(value) not in (list, tuple):  # fast path: every vertex is a list or a tuple
        if isinstance(value, np.ndarray | np.generic):
            return value.tolist()
        if isinstance(value, str | bytes | Mapping) or not isinstance(value, Iterable):
            return value
    return [item if type(item) is float else to_builtins(item) for item in value]


def check_condition(condition: object, message: str) -> None:
    if not condition:
        raise DrawingError(message)


def check_max_count(count: int, max_count: int, noun: str) -> None:
    check_condition(
        count <= max_count, f"The drawing has {count:,} {noun}; the limit is {max_count:,}"
    )


def check_unique(values: Iterable[object], noun: str) -> None:
    seen = set()
    for value in values:
        if value in seen:
            raise DrawingError(f"The {noun} {value!r} appears twice")
        seen.add(value)


def are_all_finite(numbers: Iterable[float]) -> bool:
    return all(map(math.isfinite, numbers))
