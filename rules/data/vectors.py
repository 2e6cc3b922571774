"""Reads a column of vectors: lists of numbers, or text such as `[0.1, 0.2]` or `0.1 0.2`."""

from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from rules.errors import DataError
from rules.utils.array_types import FloatArray

_DELIMITERS = "[](){},; \t\r\n"
_FORMATTED_ROWS = 4096  # keeps a chunk of text under Arrow's limit of 2 GB


def parse_vectors(cells: pd.Series[Any], name: str, dimension: int | None = None) -> FloatArray:
    """Return a matrix with a row for each of `cells` of the column `name`, NaN where missing.

    Values are rounded to float32, so that a vector is the same in Parquet and in CSV.

    >>> parse_vectors(pd.Series(["[1, 2]", None, "3 4"]), "v").tolist()
    [[1.0, 2.0], [nan, nan], [3.0, 4.0]]
    """
    try:
        lists = _convert_to_lists(cells)
        values = pc.list_flatten(lists).cast(pa.float64(), safe=False)
    except (pa.ArrowException, TypeError, OverflowError) as error:
        raise DataError(
            f"Column {name!r} must hold vectors such as [0.1, 0.2]. {str(error)[:120]}."
        ) from None
    lengths = pc.list_value_length(lists).fill_null(0).to_numpy()
    is_present = lengths > 0
    dimension = dimension or int(lengths[is_present.argmax()] if is_present.any() else 1)
    if len(other_lengths := lengths[is_present & (lengths != dimension)]):
        raise DataError(
            f"Column {name!r} has a vector of length {other_lengths[0]}, but the map needs "
            f"length {dimension}. Compute every vector with the same model."
        )
    matrix = np.full((len(cells), dimension), np.nan)
    with np.errstate(over="ignore"):
        rounded = values.to_numpy(zero_copy_only=False).astype(np.float32)
    matrix[is_present] = rounded.reshape(-1, dimension)
    return matrix


def is_vector_type(data_type: pa.DataType) -> bool:
    """Return whether `data_type` is a list of integers or floats."""
    list_types = (pa.ListType, pa.LargeListType, pa.FixedSizeListType)
    return isinstance(data_type, list_types) and (
        pa.types.is_floating(data_type.value_type) or pa.types.is_integer(data_type.value_type)
    )


def is_vector_column(cells: pd.Series[Any]) -> bool:
    """Return whether `cells` are lists or arrays, judging by their type or the first value."""
    if isinstance(cells.dtype, pd.ArrowDtype):
        return is_vector_type(cells.dtype.pyarrow_dtype)
    if cells.dtype != object:
        return False
    values = (value for value in cells.to_numpy() if pd.isna(value) is not True)
    return isinstance(next(values, None), list | tuple | np.ndarray)


def format_vectors(lists: pa.Array) -> pa.ChunkedArray:
    """Return `lists` of numbers as text, from which `parse_vectors` gives the same values."""
    chunks = []
    for start in range(0, len(lists), _FORMATTED_ROWS):
        floats = pa.chunked_array([lists[start : start + _FORMATTED_ROWS]]).combine_chunks()
        floats = floats.cast(pa.list_(pa.float32()), safe=False)
        text = pc.binary_join(floats.cast(pa.list_(pa.string())), ", ")
        chunks.append(pc.binary_join_element_wise("[", text, "]", ""))
    return pa.chunked_array(chunks, pa.string())


def _convert_to_lists(cells: pd.Series[Any]) -> pa.Array:
    # With `from_pandas`, Arrow would check each number of each vector for NaN, five times slower.
    is_object = cells.dtype == object
    array = pa.array(cells.to_numpy(), mask=pd.isna(cells.array)) if is_object else pa.array(cells)
    if array.null_count == len(array):
        return pa.nulls(len(array), pa.list_(pa.float64()))
    if pa.types.is_dictionary(array.type):
        array = array.cast(array.type.value_type)
    if pa.types.is_nested(array.type):
        return array
    text = pc.utf8_trim(array.cast(pa.large_string()), _DELIMITERS)
    text = pc.if_else(pc.equal(text, ""), None, text)
    for old, new in ((",", " "), (";", " "), ("null", "nan"), ("None", "nan")):
        text = pc.replace_substring(text, old, new)
    return pc.ascii_split_whitespace(text)
