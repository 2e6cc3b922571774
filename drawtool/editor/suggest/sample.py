"""Seeded, stratified row samples, with the target encoded as class codes."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rules.data.columns import Columns
from rules.errors import DataError
from rules.model.axis import Axis
from rules.model.chart import Chart
from rules.utils.array_types import BoolArray, FloatArray, IndexArray

type TargetArray = NDArray[Any]  # class codes (-1 if missing), or floats (NaN if missing)

_TARGET_BIN_COUNT = 5
_MAX_QUANTILE_ROWS = 100_000


@dataclass(frozen=True)
class Sample:
    """The index in the frame, the class code and the weight of each sampled row.

    `weights` have mean 1 and correct for the oversampling of rare classes.
    """

    row_indices: IndexArray
    class_codes: IndexArray
    weights: FloatArray

    def __len__(self) -> int:
        return len(self.row_indices)

    def __getitem__(self, selection: BoolArray | IndexArray) -> Sample:
        return Sample(
            self.row_indices[selection], self.class_codes[selection], self.weights[selection]
        )

    def compute_coordinates(self, frame: pd.DataFrame, axes: list[Axis]) -> FloatArray:
        """Return the scaled coordinates of the sampled rows, with shape (rows, axes)."""
        names = dict.fromkeys(column for axis in axes for column in axis.columns)
        columns = Columns(frame)
        sampled = Columns(
            {name: columns.get_series(name).array.take(self.row_indices) for name in names}
        )
        return np.array([axis.compute_coordinates(sampled) for axis in axes]).T


def sample_rows(
    row_count: int, y_true: TargetArray | None, size: int, row_mask: BoolArray | None = None
) -> Sample:
    """Sample about `size` of the rows in `row_mask` that have a target, oversampling rare classes.

    A numeric `y_true` is discretised. If `y_true` is None, every row has class code 0.
    """
    # Stratum 0 holds the excluded rows, and stratum k + 1 holds class k.
    strata = (
        np.ones(row_count, np.int32) if y_true is None else discretise_target(y_true) + np.int32(1)
    )
    if row_mask is not None:
        strata *= row_mask
    counts = np.bincount(strata, minlength=2)
    counts[0] = 0
    min_stratum_size = size / (4 * max(int(np.count_nonzero(counts)), 1))
    base_rate = size / max(int(counts.sum()), 1)
    rates = np.minimum(1.0, np.maximum(base_rate, min_stratum_size / np.maximum(counts, 1)))
    rates[0] = 0
    random_values = np.random.default_rng(0).random(row_count, np.float32)
    indices = np.flatnonzero(random_values < rates.astype(np.float32)[strata])
    weights = 1 / rates[strata[indices]]
    return Sample(
        indices, strata[indices].astype(np.intp) - 1, weights * len(indices) / (weights.sum() or 1)
    )


def sample_chart_rows(
    frame: pd.DataFrame,
    y_true: TargetArray | None,
    chart: Chart,
    size: int,
    row_mask: BoolArray | None = None,
) -> tuple[Sample, FloatArray]:
    """Return a sample of the rows with finite coordinates on `chart`, and those coordinates."""
    columns = Columns(frame)
    coordinates = [axis.compute_coordinates(columns) for axis in chart.axes]
    is_finite = np.logical_and.reduce([np.isfinite(values) for values in coordinates])
    sample = sample_rows(
        len(frame), y_true, size, is_finite if row_mask is None else is_finite & row_mask
    )
    if not len(sample):
        raise DataError("This chart shows no row" + ("." if y_true is None else " with a target."))
    return sample, np.column_stack([values[sample.row_indices] for values in coordinates])


def assign_folds(strata: TargetArray, fold_count: int) -> IndexArray:
    """Return a seeded fold for each row, so that each fold has a similar mix of `strata`."""
    shuffle_keys = np.random.default_rng(0).random(len(strata))
    return np.asarray(np.argsort(np.lexsort([shuffle_keys, strata])) % fold_count)


def is_numeric_target(y_true: TargetArray | None) -> bool:
    return y_true is not None and y_true.dtype.kind == "f"


def discretise_target(y_true: TargetArray) -> TargetArray:
    """Return the quantile bin of each numeric value (-1 for NaN). Class codes pass unchanged."""
    if not is_numeric_target(y_true):
        return y_true
    bins = np.zeros(len(y_true), np.int8)
    for edge in compute_bin_edges(y_true):
        bins += y_true > edge
    bins[np.isnan(y_true)] = -1
    return bins


def compute_bin_edges(y_true: FloatArray) -> FloatArray:
    """Return the inclusive upper edge of every quantile bin of `y_true` except the last."""
    values = y_true[~np.isnan(y_true)]
    if len(values) > _MAX_QUANTILE_ROWS:
        values = np.random.default_rng(0).choice(values, _MAX_QUANTILE_ROWS)
    if not len(values):
        return values
    levels = np.arange(1, _TARGET_BIN_COUNT) / _TARGET_BIN_COUNT
    edges = np.unique(np.quantile(values, levels, method="lower"))
    # An edge at the maximum would leave the last bin empty, so it moves to the next lower value.
    maximum = values.max()
    second_largest = values.max(where=values < maximum, initial=values.min())
    return np.unique(np.where(edges < maximum, edges, second_largest))


def merge_rare_classes(
    class_codes: IndexArray, max_classes: int, first_code: int | None = None
) -> tuple[IndexArray, IndexArray]:
    """Recode the `max_classes` most frequent classes from 0, and merge the rest into one more.

    `first_code`, if given, becomes 0 whatever its frequency. Return the new code of each row and
    the original code of each retained class.
    """
    counts = np.bincount(class_codes, minlength=1)
    if first_code is not None:
        counts[first_code] = len(class_codes) + 1
    retained = np.argsort(-counts, kind="stable")[: min(max_classes, np.count_nonzero(counts))]
    new_codes = np.full(len(counts), len(retained))
    new_codes[retained] = np.arange(len(retained))
    return new_codes[class_codes], retained
