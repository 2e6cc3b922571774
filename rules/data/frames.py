"""Conversions that make a frame's columns the same in the editor and in the estimators."""

import datetime as dt
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
lazy import narwhals as nw

_NANOSECONDS_PER_MINUTE = 60 * 10**9


def list_index_columns(frame: pd.DataFrame) -> list[Any]:
    """Return the index levels that count as columns: those with a name that no column has."""
    index = frame.index
    names = index.names if isinstance(index, pd.MultiIndex) else (index.name,)
    return [name for name in names if name is not None and name not in frame.columns]


def convert_to_arrow(column: nw.Series[Any]) -> pa.Array:
    """Convert `column`. Arrow has no 128-bit integers, so they become int64, or else text."""
    try:
        return column.to_arrow()
    except pa.ArrowInvalid:  # checking `column.dtype` first would slow a one-row prediction
        if column.dtype not in (nw.Int128, nw.UInt128):
            raise
    text = column.cast(nw.String).to_arrow().cast(pa.large_string())
    with suppress(pa.ArrowInvalid):
        return text.cast(pa.int64())
    return text


def convert_temporal_series(column: pd.Series[Any], *, formats_times: bool) -> pd.Series[Any]:
    """Return durations as seconds, and times of day as seconds or, if `formats_times`, as text.

    Any other `column` is returned unchanged.
    """
    if column.dtype.kind not in "mO" or not _is_temporal(column):
        return column
    try:
        cells = pa.array(column, from_pandas=True)
    except pa.ArrowException, TypeError, OverflowError:  # objects of mixed types
        return column
    if pa.types.is_duration(cells.type):
        cells = convert_durations(cells)
    else:
        cells = format_times(cells) if formats_times else _convert_times(cells)
    return pd.Series(cells.to_numpy(zero_copy_only=False), column.index, name=column.name)


def convert_durations(durations: pa.Array) -> pa.Array:
    """Return `durations` in seconds, at microsecond precision."""
    microseconds = durations.cast(pa.duration("us"), safe=False).cast(pa.int64())
    return pc.divide(microseconds.cast(pa.float64(), safe=False), 1e6)


def format_times(times: pa.Array) -> pa.Array:
    """Format times of day or timestamps, without a fraction of a second that is zero."""
    return pc.replace_substring_regex(times.cast(pa.string()), r"\.0+($|[-+Z])", r"\1")


def _convert_times(times: pa.Array) -> pa.Array:
    """Return seconds since midnight, rounded as if parsed from the text of `times`."""
    nanoseconds = times.cast(pa.time64("ns")).cast(pa.int64()).to_numpy(zero_copy_only=False)
    with np.errstate(invalid="ignore"):
        minutes, remainder = np.divmod(nanoseconds, _NANOSECONDS_PER_MINUTE)
    return pa.array(minutes * 60 + remainder / 1e9, pa.float64())


def _is_temporal(column: pd.Series[Any]) -> bool:
    dtype = column.dtype
    if isinstance(dtype, pd.ArrowDtype):
        return dtype.kind == "m" or bool(pa.types.is_time(dtype.pyarrow_dtype))
    if not isinstance(dtype, np.dtype):
        return False
    if dtype.kind == "m":
        return True
    values = (value for value in column.to_numpy() if pd.isna(value) is not True)
    return isinstance(next(values, None), dt.time | dt.timedelta)
