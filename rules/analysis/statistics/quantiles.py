"""Histograms and medians of a stream, in memory that does not grow with its length.

A float's bits, read as an integer, sort as the float does. Their leading bits therefore number bins
that need no range, and whose width is proportional to the value.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rules.utils.array_types import FloatArray, IndexArray

type Int64Array = NDArray[np.int64]

_BIN_BITS = 21  # the sign, the exponent and 9 bits of the mantissa: a relative width of 0.2%
_FINE_BIN_BITS = 37  # a relative width of 3e-8
_SIGN_BIT = np.uint64(1 << 63)


class Distribution(NamedTuple):
    """The non-empty `bins` of a histogram in ascending order, and their `counts`."""

    bins: Int64Array
    counts: Int64Array

    @property
    def size(self) -> int:
        return int(self.counts.sum())

    def estimate_median(self) -> float:
        """Return the centre of the bin that holds the median, or NaN if there are no values."""
        if not self.size:
            return np.nan
        median_bin = int(self.bins[np.searchsorted(self.counts.cumsum(), self.size / 2)])
        key = np.uint64((2 * median_bin + 1) << (63 - _BIN_BITS))
        return float((key ^ _SIGN_BIT if key & _SIGN_BIT else ~key).view(np.float64))

    def take_magnitudes(self) -> Distribution:
        """Return the distribution of the absolute values."""
        mirrored = np.maximum(self.bins, (1 << _BIN_BITS) - 1 - self.bins)
        bins, indices = np.unique_inverse(mirrored)
        return Distribution(bins, np.bincount(indices, self.counts).astype(np.int64))

    def compute_cdf(self, bins: Int64Array) -> FloatArray:
        """Return the fraction of the values in or below each of `bins`."""
        cumulative = np.append(0, self.counts.cumsum())
        return np.asarray(cumulative[np.searchsorted(self.bins, bins, "right")] / self.size)


class Histograms:
    """A sparse histogram of the finite values of each of many numbered cells."""

    def __init__(self) -> None:
        self._keys: Int64Array = np.empty(0, np.int64)
        self._counts: Int64Array = np.empty(0, np.int64)

    def add_values(self, cells: IndexArray | int, values: FloatArray) -> None:
        keys = (np.int64(1) * cells << _BIN_BITS) | _compute_bins(values, _BIN_BITS)
        new_keys, new_counts = np.unique_counts(keys[np.isfinite(values)])
        keys, counts = np.append(self._keys, new_keys), np.append(self._counts, new_counts)
        if len(keys):
            order = np.argsort(keys, kind="stable")  # merges the two sorted runs in linear time
            starts = np.flatnonzero(np.diff(keys[order], prepend=-1))
            self._keys, self._counts = keys[order[starts]], np.add.reduceat(counts[order], starts)

    def get_distribution(self, cell: int = 0) -> Distribution:
        entries = slice(*np.searchsorted(self._keys, [cell << _BIN_BITS, cell + 1 << _BIN_BITS]))
        return Distribution(self._keys[entries] - (cell << _BIN_BITS), self._counts[entries])

    def locate_medians(self, cell_count: int) -> tuple[Int64Array, Int64Array]:
        """Return the bins of each cell's two middle values, and their ranks from the first bin.

        Both have the shape (2, `cell_count`). An empty cell has the bin -1.
        """
        cumulative = np.append(0, self._counts.cumsum())
        bounds = cumulative[np.searchsorted(self._keys, np.arange(cell_count + 1) << _BIN_BITS)]
        sizes = np.diff(bounds)
        ranks = bounds[:-1] + np.array([(sizes - 1) // 2, sizes // 2])
        entries = np.searchsorted(cumulative, ranks, "right") - 1
        bins = np.append(self._keys, 0)[entries] & (1 << _BIN_BITS) - 1
        return np.where(sizes > 0, bins, -1), ranks - cumulative[entries[0]]


class MedianSelector:
    """The second pass over the values of `histograms`, which subdivides the bins of the medians.

    A median is exact unless its cell has another value that agrees with it to seven digits.
    """

    def __init__(self, histograms: Histograms, cell_count: int) -> None:
        self._bins, self._ranks = histograms.locate_medians(cell_count)
        # By cell and fine bin: the smallest value, and the number of values.
        self._fine_bins = pd.DataFrame({"value": np.empty(0), "count": np.empty(0, np.int64)})

    def add_values(self, cells: IndexArray, values: FloatArray) -> None:
        bins = _compute_bins(values, _BIN_BITS)
        is_candidate = (bins == self._bins[0].take(cells)) | (bins == self._bins[1].take(cells))
        cells, values = cells[is_candidate], values[is_candidate]
        keys = (cells.astype(np.int64) << _FINE_BIN_BITS) | _compute_bins(values, _FINE_BIN_BITS)
        candidates = pd.concat([self._fine_bins, pd.DataFrame({"value": values, "count": 1}, keys)])
        self._fine_bins = candidates.groupby(level=0).agg({"value": "min", "count": "sum"})

    def compute_medians(self) -> FloatArray:
        """Return the median of each cell, NaN if it is empty."""
        cumulative = np.append(0, self._fine_bins["count"].cumsum())
        first_keys = np.arange(self._bins.shape[1]) << _FINE_BIN_BITS
        offsets = cumulative[np.searchsorted(self._fine_bins.index, first_keys)]
        entries = np.searchsorted(cumulative, offsets + self._ranks, "right") - 1
        values = np.append(self._fine_bins["value"], np.nan)
        return np.asarray((values[np.where(self._bins >= 0, entries, -1)] / 2).sum(axis=0))


def _compute_bins(values: FloatArray, bit_count: int) -> Int64Array:
    """Return the leading `bit_count` bits of an unsigned integer that sorts as `values` do."""
    bits = (values + 0.0).view(np.int64)  # the addition turns -0.0 into 0.0
    keys = bits.view(np.uint64) ^ ((bits >> 63).view(np.uint64) | _SIGN_BIT)
    return (keys >> np.uint64(64 - bit_count)).view(np.int64)
