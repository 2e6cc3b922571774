"""Conversion of a parsed Arrow column to pandas."""

from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from drawtool.tables.column_builder import BUFFERED_TYPES, view_values
from drawtool.tables.parsing.dictionaries import (
    has_low_cardinality,
    list_distinct_values,
    map_dictionaries,
)
from drawtool.tables.source import is_text_type

_CATEGORY_SAMPLE_ROWS = 20_000


def convert_to_series(values: pa.ChunkedArray, is_shared: bool) -> pd.Series[Any]:
    """Repeated text becomes a category, and integers or booleans with nulls a nullable dtype.

    Unless the buffers of `values` are shared, the series may take them over.
    """
    if values.type == pa.int64() and values.null_count == len(values):
        values = values.cast(pa.float64())
    if is_text_type(values.type):
        if has_low_cardinality(values[:_CATEGORY_SAMPLE_ROWS].cast(pa.string())):
            return pd.Series(_convert_to_categorical(values), copy=False)
        values = values.cast(pa.string())
    is_contiguous = values.type in BUFFERED_TYPES and values.num_chunks == 1 and len(values) > 0
    if is_contiguous and (not values.null_count or pa.types.is_floating(values.type)):
        return pd.Series(_convert_to_numpy(values.chunk(0), is_shared), copy=False)
    nullable_dtypes = {pa.int64(): pd.Int64Dtype(), pa.bool_(): pd.BooleanDtype()}
    series: pd.Series[Any] = values.to_pandas(
        types_mapper=nullable_dtypes.get if values.null_count else None
    )
    return series


def _convert_to_numpy(chunk: pa.Array, is_shared: bool) -> NDArray[Any]:
    """Return a writable array. `to_pandas` would give a read-only view, or else a copy."""
    array = view_values(chunk)
    if is_shared or not array.flags.writeable:
        array = array.copy()
    if chunk.null_count:
        array[chunk.is_null().to_numpy(zero_copy_only=False)] = np.nan
    return array


def _convert_to_categorical(text: pa.ChunkedArray) -> pd.Categorical:
    categories = list_distinct_values(text)
    code_type = pa.from_numpy_dtype(np.min_scalar_type(-len(categories)))

    def encode_values(values: pa.ChunkedArray) -> pa.ChunkedArray:
        return pc.index_in(values, categories).cast(code_type)

    if pa.types.is_dictionary(text.type):
        codes = map_dictionaries(encode_values, text).cast(code_type)
    else:
        codes = encode_values(text)
    return pd.Categorical.from_codes(
        np.array(codes.fill_null(-1)), pd.Index(categories.to_pandas()), validate=False
    )
