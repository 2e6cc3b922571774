"""Normalization and comparison of label and category values."""

from decimal import Decimal

import numpy as np

Value = str | int | bool


def to_json_value(raw: object) -> Value:
    """Convert `raw` to a JSON string, integer or boolean. An integral float becomes an integer."""
    if isinstance(raw, bool | np.bool_):
        return bool(raw)
    if isinstance(raw, int | np.integer):
        return int(raw)
    if isinstance(raw, float | np.floating | Decimal) and float(raw).is_integer():
        return int(raw)
    return str(raw)


def normalize_value(raw: object) -> str:
    """Return a string that is equal for all representations of `raw` in files and libraries.

    >>> {normalize_value(value) for value in (1, 1.0, "1", " 1.0", True, "true", "TRUE")}
    {'1'}
    """
    value = to_json_value(raw)
    if not isinstance(value, str):
        return str(int(value))
    text = value.strip()
    if text.removesuffix(".0").removeprefix("-").isdecimal():
        return text.removesuffix(".0")
    return {"true": "1", "false": "0"}.get(text.lower(), text)


def find_indices(values: list[object] | np.ndarray, candidates: tuple[object, ...]) -> np.ndarray:
    """Return the index in `candidates` of each of `values`, or -1.

    An exact match takes precedence over a match by `normalize_value`.
    """
    exact_indices = {to_json_value(candidate): index for index, candidate in enumerate(candidates)}
    normalized_indices = {
        normalize_value(candidate): exact_indices[candidate]
        for candidate in sorted(exact_indices, key=repr)
    }
    indices = (
        exact_indices[value]
        if value in exact_indices
        else normalized_indices.get(normalize_value(value), -1)
        for value in map(to_json_value, values)
    )
    return np.fromiter(indices, np.intp, len(values))
