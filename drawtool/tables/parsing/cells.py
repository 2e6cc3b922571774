"""Conversion of Python values to Arrow, for formats in which each cell has its own type."""

import datetime as dt
import json
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import Any

import pyarrow as pa

from rules.data.frames import format_times

# Python types, plus the two markers below.
type CellTypes = set[object]

_LARGE_INTEGER = "an integer that float64 would round"
_OVERFLOWING_INTEGER = "an integer that overflows int64"
_ARROW_TYPES: list[tuple[CellTypes, pa.DataType]] = [
    ({str}, pa.string()),
    ({bool}, pa.bool_()),
    ({int, _LARGE_INTEGER}, pa.int64()),
    ({int, float}, pa.float64()),
    ({dt.date}, pa.date32()),
    ({dt.date, dt.datetime}, pa.timestamp("us")),
    ({dt.time}, pa.time64("us")),
    ({dt.timedelta}, pa.duration("us")),
]


def collect_cell_types(values: Sequence[object]) -> CellTypes:
    cell_types: CellTypes = set(map(type, values))
    cell_types.discard(type(None))
    if int in cell_types:
        integers: Any = (
            values if cell_types == {int} else (value for value in values if type(value) is int)
        )
        max_magnitude = max(map(abs, filter(None, integers)), default=0)
        if max_magnitude > 2**53:
            cell_types.add(_LARGE_INTEGER if max_magnitude < 2**63 else _OVERFLOWING_INTEGER)
    return cell_types


def select_arrow_type(cell_types: CellTypes) -> pa.DataType:
    """Return the Arrow type that represents all `cell_types` losslessly, or else string."""
    return next(
        (data_type for supported, data_type in _ARROW_TYPES if cell_types <= supported), pa.string()
    )


def find_mixed_columns(types_by_column: Iterable[CellTypes]) -> set[int]:
    """Return the indices of the columns whose non-string values are converted to strings."""
    return {
        index
        for index, cell_types in enumerate(types_by_column)
        if cell_types - {str} and select_arrow_type(cell_types) == pa.string()
    }


def build_array(values: Iterable[object], data_type: pa.DataType) -> pa.Array:
    if data_type == pa.string():
        values = [value if type(value) is str else format_cell(value) for value in values]
    elif pa.types.is_timestamp(data_type):
        values = (
            dt.datetime.combine(value, dt.time()) if type(value) is dt.date else value
            for value in values
        )
    return pa.array(list(values), data_type)


def format_column(column: pa.Array) -> pa.Array:
    """Convert `column` of any type to strings losslessly. Lists and structs become JSON."""
    data_type = column.type
    if pa.types.is_dictionary(data_type):
        return format_column(column.dictionary).take(column.indices)
    if pa.types.is_timestamp(data_type) or pa.types.is_time(data_type):
        return format_times(column)
    if isinstance(data_type, pa.ExtensionType):  # pandas periods and intervals
        return pa.array(column.to_pandas().astype("str"), pa.string())
    # Arrow's cast drops a duration's unit, and decodes a UUID's bytes as text.
    if not pa.types.is_duration(data_type) and not isinstance(data_type, pa.BaseExtensionType):
        with suppress(pa.ArrowInvalid, pa.ArrowNotImplementedError):
            return column.cast(pa.string())
    return build_array(column.to_pylist(), pa.string())


def format_cell(value: object) -> str | None:
    if value is None or isinstance(value, str):
        return value
    if isinstance(value, bool | list | dict):
        return json.dumps(value, ensure_ascii=False, default=str)
    return value.decode(errors="backslashreplace") if isinstance(value, bytes) else str(value)
