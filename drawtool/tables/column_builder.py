"""Collects batches into columns. Numbers are copied to one buffer, so that each batch is freed.

Touching new memory is a large part of the cost of loading, and this touches half as much as
concatenating the batches at the end.
"""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

BUFFERED_TYPES = (pa.int64(), pa.float32(), pa.float64(), pa.timestamp("us"))
_CAPACITY_FACTOR = 2  # capacity that is never written takes no physical memory
_MIN_FRACTION_READ = 1 / 32  # bounds the estimate if the first rows are unusually short


def build_columns(batches: Iterable[tuple[Sequence[pa.Array], float]]) -> list[pa.ChunkedArray]:
    """Each of `batches` has a chunk for each column, and the fraction of the file read so far."""
    builders: list[_ColumnBuilder] = []
    for chunks, fraction_read in batches:
        builders = builders or [_ColumnBuilder(chunk.type) for chunk in chunks]
        for builder, chunk in zip(builders, chunks, strict=True):
            builder.append_chunk(chunk, fraction_read)
    return [builder.build_column() for builder in builders]


def view_values(chunk: pa.Array) -> NDArray[Any]:
    """Return the data buffer of `chunk`, which is arbitrary at nulls, without copying it."""
    dtype = np.dtype(chunk.type.to_pandas_dtype())
    return np.frombuffer(chunk.buffers()[1], dtype, len(chunk), chunk.offset * dtype.itemsize)


class _ColumnBuilder:
    def __init__(self, data_type: pa.DataType) -> None:
        self._type = data_type
        self._chunks: list[pa.Array] = []  # for a buffered type, the validity masks
        self._values: NDArray[Any] = np.empty(0)
        self._row_count = 0

    def append_chunk(self, chunk: pa.Array, fraction_read: float) -> None:
        if self._type not in BUFFERED_TYPES:
            self._chunks.append(chunk)
        elif len(chunk):
            self._chunks.append(chunk.is_valid())
            self._append_values(view_values(chunk), fraction_read)

    def _append_values(self, values: NDArray[Any], fraction_read: float) -> None:
        start, stop = self._row_count, self._row_count + len(values)
        if stop > len(self._values):
            estimated_row_count = stop / max(fraction_read, _MIN_FRACTION_READ)
            grown = np.empty(int(_CAPACITY_FACTOR * estimated_row_count), values.dtype)
            if start:
                grown[:start] = self._values[:start]
            self._values = grown
        self._values[start:stop], self._row_count = values, stop

    def build_column(self) -> pa.ChunkedArray:
        if not self._row_count:
            return pa.chunked_array(self._chunks, self._type)
        self._values.resize(self._row_count, refcheck=False)
        validity = pa.concat_arrays(self._chunks).buffers()[1]
        buffers = [validity, pa.py_buffer(self._values.view(np.uint8))]
        return pa.chunked_array([pa.Array.from_buffers(self._type, self._row_count, buffers)])
