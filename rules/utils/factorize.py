"""Encodes rows as small unsigned integer codes that index a lookup table."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rules.utils.array_types import CodeArray, FloatArray, IndexArray
from rules.utils.gather import gather_rows

CACHE_CHUNK_SIZE = 32_768  # rows per chunk whose temporary arrays fit in the CPU cache
_MAX_UNFACTORIZED_VALUES = 16  # up to this length, deduplication costs more than it saves
_MAX_LOOPED_VALUES = 400  # up to this length, a loop is faster than a call into pandas
_MAX_DENSE_PAIRS = 4_096  # up to this count, keeping every pair is faster than finding those used


type Encoding = tuple[CodeArray, NDArray[Any]]  # `codes, table`, which stand for `table[codes]`


def combine_encodings(encodings: Iterator[Encoding]) -> tuple[CodeArray, list[Encoding]]:
    """Return a combined code per row, and each of `encodings` with an entry per combined code.

    `encodings` must not be empty. Only one long encoding is in memory at a time.
    """
    codes, first_table = next(encodings)
    if len(codes) <= _MAX_UNFACTORIZED_VALUES:
        return np.arange(len(codes), dtype=np.uint8), [(codes, first_table), *encodings]
    code_count, steps = len(first_table), []
    for next_codes, table in encodings:
        codes, pairs = combine_codes(codes, code_count, next_codes, len(table))
        code_count = len(pairs)
        steps.append((pairs, table))
    # Invert `combine_codes`, last step first.
    prefix_codes, combined = np.arange(code_count), []
    for pairs, table in reversed(steps):
        prefix_codes, table_codes = np.divmod(pairs[prefix_codes].astype(np.intp), len(table))
        combined.append((_narrow_codes(table_codes, len(table)), table))
    return codes, [
        (_narrow_codes(prefix_codes, len(first_table)), first_table),
        *reversed(combined),
    ]


def combine_codes(
    left: CodeArray, left_count: int, right: CodeArray, right_count: int
) -> tuple[CodeArray, NDArray[Any]]:
    """Return one code per row for its `left` and `right` codes, and a table of pairs.

    The table maps each new code to `left * right_count + right`.
    """
    pair_count = left_count * right_count
    pair_keys = left.astype(np.min_scalar_type(pair_count))
    pair_keys *= pair_keys.dtype.type(right_count)
    pair_keys += right
    if pair_count <= min(_MAX_DENSE_PAIRS, len(pair_keys) // 16):
        return pair_keys, np.arange(pair_count)
    if len(pair_keys) <= _MAX_UNFACTORIZED_VALUES or pair_count > 4 * len(pair_keys):
        return encode_values(pair_keys)
    is_present = np.zeros(pair_count, np.bool_)
    for start in range(0, len(pair_keys), CACHE_CHUNK_SIZE):
        is_present[pair_keys[start : start + CACHE_CHUNK_SIZE].astype(np.intp)] = True
    pairs = np.flatnonzero(is_present)
    code_table = np.empty(pair_count, np.min_scalar_type(len(pairs)))
    code_table[pairs] = np.arange(len(pairs))
    return gather_rows(code_table, pair_keys), pairs


def factorize_values(values: NDArray[Any]) -> tuple[IndexArray, NDArray[Any]]:
    """Return a code for each of `values`, and the distinct values in order of first occurrence."""
    if len(values) <= _MAX_LOOPED_VALUES and values.dtype.kind in "iu":
        codes_by_value: dict[int, int] = {}
        codes = [codes_by_value.setdefault(value, len(codes_by_value)) for value in values.tolist()]
        return np.array(codes, np.intp), np.array([*codes_by_value], values.dtype)
    # Without `size_hint`, the hash table is sized as if every value were distinct.
    return pd.factorize(values, size_hint=min(len(values), 4_096))


def encode_values(values: NDArray[Any], first_code: int = 0) -> Encoding:
    """Return `codes, table` with `table[codes - first_code] == values`.

    The number of codes, `first_code + len(table)`, fits their dtype.
    """
    if len(values) <= _MAX_UNFACTORIZED_VALUES:
        return np.arange(first_code, first_code + len(values), dtype=np.uint8), values
    codes, table = factorize_values(values)
    return _narrow_codes(codes + first_code, first_code + len(table)), table


def _narrow_codes(codes: IndexArray, code_count: int) -> CodeArray:
    return codes.astype(np.min_scalar_type(code_count))


def mask_non_finite(codes: CodeArray, *coordinates: FloatArray) -> CodeArray:
    """Set `codes` to 0, in place, for each row that is non-finite in any of `coordinates`."""
    for axis_coordinates in coordinates:
        codes *= np.isfinite(axis_coordinates).view(np.uint8)
    return codes
