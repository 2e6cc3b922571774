"""Fast `table[codes]` for a small table and many codes.

NumPy's cost is mostly per copied entry, so adjacent codes are packed to copy 2 or 4 rows at once.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from rules.utils.parallel import map_chunks

type Array = NDArray[Any]

_MIN_OPTIMIZED_ROWS = 30_000
_MIN_PAIR_RATIO = 2_000  # codes per table element from which `_gather_pairs` is faster
_MIN_QUAD_RATIO = 100  # likewise for `_gather_quads`


def gather_rows(table: Array, codes: Array) -> Array:
    """Return `table[codes]`. Every code must be in range; not all paths check bounds."""
    if len(codes) < _MIN_OPTIMIZED_ROWS:
        return table.take(codes, axis=0)
    if table.dtype == object and table.ndim == 1 and len(table) * _MIN_QUAD_RATIO < len(codes):
        _, first_indices, inverse = np.unique(
            [*map(id, table)], return_index=True, return_inverse=True
        )
        if len(first_indices) <= 4:
            return _gather_quads(table[first_indices], gather_rows(inverse.astype(np.uint8), codes))
    if codes.dtype == np.uint8 and len(table) <= 256 and table.size * _MIN_PAIR_RATIO < len(codes):
        return _gather_pairs(table, codes)
    return np.asarray(table[codes]) if table.dtype.hasobject else _take_rows(table, codes)


def _gather_pairs(table: Array, codes: Array) -> Array:
    pair_table = np.empty((len(table), 256, 2, *table.shape[1:]), table.dtype)
    pair_table[:, : len(table), 0], pair_table[:, : len(table), 1] = table, table[:, None]
    rows = _take_rows(
        pair_table.reshape(len(table) * 256, 2 * table[:1].size), _pack_bytes(codes, 2)
    )
    return rows.reshape(2 * len(rows), *table.shape[1:])[: len(codes)]


def _gather_quads(table: Array, codes: Array) -> Array:
    """Gather from a `table` of at most four objects, whose reference counting is slow."""
    quad_table = table.take(np.arange(256)[:, None] >> [0, 2, 4, 6] & 3, mode="clip")
    # The multiplication moves the two low bits of each byte into the top byte.
    quad_codes = _pack_bytes(codes, 4) * (2**24 + 2**18 + 2**12 + 2**6)
    quad_codes >>= 24
    return _take_rows(quad_table, quad_codes).ravel()[: len(codes)]


def _pack_bytes(codes: Array, byte_count: int) -> Array:
    """View each `byte_count` uint8 `codes` as one little-endian integer, zero-padding the last."""
    if padding := -len(codes) % byte_count:
        codes = np.append(codes, np.zeros(padding, np.uint8))
    return np.ascontiguousarray(codes).view(f"<u{byte_count}")


def _take_rows(table: Array, codes: Array) -> Array:
    if table.dtype.hasobject:  # object arrays hold the GIL, and `np.empty` fills them with None
        return table.take(codes, axis=0, mode="wrap")
    table = np.ascontiguousarray(table)  # otherwise `take` copies it for every chunk
    rows = np.empty((len(codes), *table.shape[1:]), table.dtype)
    map_chunks(lambda chunk: table.take(codes[chunk], 0, rows[chunk], "wrap"), len(codes))
    return rows
