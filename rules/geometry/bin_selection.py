"""Detects dense clusters and duplicates among points. This affects speed only, never a result."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from rules.geometry.binning import AxisBins, BinSpan
from rules.utils.array_types import FloatArray, IndexArray
from rules.utils.factorize import factorize_values

_SAMPLE_SIZE = 1_000
_TRIAL_BIN_COUNT = 256  # few enough for the sample to occupy every bin
_MIN_OCCUPANCY_GAIN = 3  # rounding of the bin count alone can give a factor of 2
_WIDTH_FACTORS = (7, 30, 200)  # to cover a normal distribution, or a long tail


def select_spans(
    x: FloatArray, y: FloatArray, full_spans: tuple[BinSpan, BinSpan]
) -> tuple[BinSpan, BinSpan]:
    """Return for each axis its entry in `full_spans`, or a span with much higher bin occupancy."""
    points = sample_points(x, y)
    for axis, span in enumerate(full_spans):
        points = _filter_points(points, axis, span)
    selected = []
    for axis, span in enumerate(full_spans):
        selected.append(_select_span(np.sort(points[axis]), span))
        points = _filter_points(points, axis, selected[-1])  # so that both spans cover one cluster
    return selected[0], selected[1]


def sample_points(x: FloatArray, y: FloatArray) -> FloatArray:
    """Return about `_SAMPLE_SIZE` evenly spaced points, with shape (2, points)."""
    step = len(x) // _SAMPLE_SIZE | 1
    return np.array([x[::step], y[::step]])


def _filter_points(points: FloatArray, axis: int, span: BinSpan) -> FloatArray:
    return points.compress((span.low <= points[axis]) & (points[axis] <= span.high), axis=1)


def _select_span(sorted_values: FloatArray, full_span: BinSpan) -> BinSpan:
    threshold = _MIN_OCCUPANCY_GAIN * _compute_occupancy(sorted_values, full_span)
    if threshold >= 1 or len(sorted_values) < _TRIAL_BIN_COUNT / 4:
        return full_span
    occupancies = {
        span: _compute_occupancy(sorted_values, span)
        for span in _generate_candidate_spans(sorted_values, full_span)
    }
    best = max(occupancies, key=occupancies.__getitem__)
    return best if occupancies[best] > threshold else full_span


def _compute_occupancy(sorted_values: FloatArray, span: BinSpan) -> float:
    """Return the fraction of bins in `span` that contain any of `sorted_values`."""
    if (bins := AxisBins.from_span(span, _TRIAL_BIN_COUNT)) is None:
        return 0
    indices = bins.compute_indices(sorted_values - bins.origin)
    return (np.count_nonzero(indices[1:] != indices[:-1]) + 1) / bins.bin_count


def _generate_candidate_spans(sorted_values: FloatArray, full_span: BinSpan) -> Iterator[BinSpan]:
    """Yield uniform spans around the densest third of `sorted_values`, then a logarithmic one."""
    third_count = len(sorted_values) // 3
    widths = sorted_values[third_count:] - sorted_values[: len(sorted_values) - third_count]
    start = widths.argmin()
    for factor in _WIDTH_FACTORS:
        margin = widths[start] * (factor - 1) / 2
        low, high = sorted_values[start] - margin, sorted_values[start + third_count] + margin
        yield BinSpan(max(low, full_span.low), min(high, full_span.high))
    uniform_width = sorted_values[third_count] - sorted_values[0]
    yield BinSpan(
        max(sorted_values[0] - uniform_width, full_span.low), full_span.high, uniform_width
    )


def find_duplicates(x: FloatArray, y: FloatArray) -> tuple[IndexArray, IndexArray] | None:
    """Return each point's group and one point index per group; None unless most are duplicates."""
    sample_keys = _hash_points(*sample_points(x, y))
    if len(pd.unique(sample_keys)) > len(sample_keys) // 2:
        return None
    groups, keys = factorize_values(_hash_points(x, y))
    representatives = np.empty(len(keys), np.intp)
    representatives[groups] = np.arange(len(x))
    for bits in (x.view(np.int64), y.view(np.int64)):
        if (bits[representatives].take(groups, mode="wrap") != bits).any():
            return None  # hash collision between distinct points
    return groups, representatives


def _hash_points(x: FloatArray, y: FloatArray) -> IndexArray:
    # Integral floats differ only in their high bytes, so swapping those of `y` avoids collisions.
    return x.view(np.int64) ^ y.view(np.int64).byteswap()
