"""Divides an axis into bins whose indices are the high bits of a float32.

Positive floats sort like their bit patterns, so dropping the low bits quantizes them. Bins are
uniform between consecutive powers of two, and double in width at each. The distance from the origin
to the values thus makes the bins uniform or logarithmic; both cost one subtraction and one shift.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rules.utils.array_types import FloatArray

type Float32Array = NDArray[np.float32]
type BinIndexArray = NDArray[np.int32]

_PADDING_BINS = 2  # per end, so that rounding cannot put an in-span value in an outermost bin
_MAX_WIDTH = 2.0**100  # this and its reciprocal are well within the float32 range


class BinSpan(NamedTuple):
    """The interval from `low` to `high`. Bins widen after the first `uniform_width` units."""

    low: float
    high: float
    uniform_width: float = math.inf


@dataclass(frozen=True)
class AxisBins:
    """`bin_count` bins, of which the first and the last extend to infinity."""

    origin: float
    shift: int
    first_raw_index: int
    bin_count: int

    @classmethod
    def from_span(cls, span: BinSpan, approximate_count: float) -> AxisBins | None:
        """Divide `span` into about `approximate_count` bins; None if float32 cannot resolve it."""
        width = span.high - span.low
        uniform_width = min(span.uniform_width, width)
        if not 1 / _MAX_WIDTH < uniform_width <= width < _MAX_WIDTH:
            return None
        low_offset = 2.0 ** math.ceil(math.log2(uniform_width))
        offsets = np.array([low_offset, low_offset + width], np.float32)
        low_bits, high_bits = offsets.view(np.int32).tolist()
        shift = min(round(math.log2((high_bits - low_bits) / approximate_count)), 23)
        first_index = (low_bits >> shift) - _PADDING_BINS
        last_index = (high_bits >> shift) + _PADDING_BINS
        return cls(span.low - low_offset, shift, first_index, last_index - first_index + 1)

    @classmethod
    def from_integers(cls, integers: range) -> AxisBins:
        """Return a bin for each of `integers`, which are consecutive and fewer than 2**23."""
        exponent = len(integers).bit_length()
        first_index = (127 + exponent) << exponent  # the high bits of the float32 2**exponent
        return cls(integers.start - 2.0**exponent, 23 - exponent, first_index, len(integers))

    def compute_raw_indices(self, offsets: Float32Array) -> BinIndexArray:
        """Overwrite `offsets` from `origin` with bin indices that start at `first_raw_index`.

        The mapping is non-decreasing. NaN maps to the first or the last bin.
        """
        bits = offsets.view(np.int32)
        bits >>= self.shift
        last_raw_index = self.first_raw_index + self.bin_count - 1
        return bits.clip(np.int32(self.first_raw_index), np.int32(last_raw_index), out=bits)

    def compute_indices(self, offsets: FloatArray) -> BinIndexArray:
        return self.compute_raw_indices(offsets.astype(np.float32)) - self.first_raw_index

    def compute_bin_edges(self) -> FloatArray:
        """Return each bin's lower edge as an offset from `origin`, as if the first were finite."""
        bits = (
            np.arange(self.first_raw_index, self.first_raw_index + self.bin_count, dtype=np.int32)
            << self.shift
        )
        return bits.view(np.float32).astype(np.float64)
