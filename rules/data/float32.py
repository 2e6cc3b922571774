"""Reads a float32 as the decimal number that a CSV file would hold: 0.3, not 0.30000001192."""

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from rules.utils.array_types import FloatArray
from rules.utils.factorize import CACHE_CHUNK_SIZE

_MAX_FORMATTED_VALUES = 32  # up to this length, formatting is faster than arithmetic
_MIN_MAGNITUDE, _MAX_MAGNITUDE = 1e-13, 1e6  # in this range, every power of ten needed is exact
_POWERS_OF_TEN = np.array([float(10**exponent) for exponent in range(23)])
_MIN_DIGITS, _MAX_DIGITS = 6, 9  # a float32 preserves any 6 digits, and 9 identify it
_MIN_NORMAL = np.finfo(np.float32).smallest_normal


def widen_float32(values: NDArray[np.float32]) -> FloatArray:
    """Return the shortest decimal that rounds to each of `values`, as a float64.

    Subnormal values are only cast, so that the relative change is always at most 2**-24.

    >>> widen_float32(np.array([0.3, 3e10], np.float32)).tolist()
    [0.3, 30000000000.0]
    """
    if len(values) <= _MAX_FORMATTED_VALUES:
        return _widen_by_formatting(values)
    starts = range(0, len(values), CACHE_CHUNK_SIZE)
    return np.concatenate(
        [_widen_by_rounding(values[start : start + CACHE_CHUNK_SIZE]) for start in starts]
    )


def _widen_by_formatting(values: NDArray[np.float32]) -> FloatArray:
    return np.array([float(value if abs(value) < _MIN_NORMAL else str(value)) for value in values])


def _widen_by_rounding(values: NDArray[np.float32]) -> FloatArray:
    numbers = values.astype(np.float64)
    magnitudes = np.abs(numbers)
    is_in_range = (magnitudes >= _MIN_MAGNITUDE) & (magnitudes < _MAX_MAGNITUDE)
    exponents = np.floor(np.log10(np.where(is_in_range, magnitudes, 1))).astype(np.intp)
    factors = _POWERS_OF_TEN.take(_MAX_DIGITS - 1 - exponents)
    widened = numbers.copy()
    for _ in range(_MAX_DIGITS, _MIN_DIGITS - 1, -1):
        rounded = np.rint(numbers * factors) / factors
        widened = np.where(is_in_range & (rounded.astype(np.float32) == values), rounded, widened)
        factors /= 10
    other_indices = np.flatnonzero(~is_in_range & (magnitudes >= _MIN_NORMAL))
    if len(other_indices):
        text = pa.array(values[other_indices]).cast(pa.string())
        widened[other_indices] = text.cast(pa.float64()).to_numpy()
    return widened
