"""The standardised rows that a tree is fitted to, and the loss of a leaf."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, Self

import numpy as np

from drawtool.editor.suggest.scaler import Scaler, standardise_values
from rules.model.axis import Axis
from rules.utils.array_types import FloatArray, IndexArray

type TargetKind = Literal["numeric", "rare", "classes"]

_MAX_MISSING_FRACTION = 0.05  # in a term of a projection, where a missing value means no coordinate
_PRIOR_WEIGHT = 1.0  # in rows, spread evenly over the classes


@dataclass(frozen=True)
class TrainingSet:
    """Matrices with one column per row of the table.

    `coordinates` has the standardised coordinates on `axes`; those of a discrete axis remain
    integers. `terms` has the standardised values, in data units, of the axes at `term_indices`,
    which projections can combine. `statistics` has the weight, and then the weighted target: one
    standardised number, or one indicator per class. A rare class has code 1.
    """

    kind: TargetKind
    axes: list[Axis]
    coordinates: FloatArray
    coordinate_scaler: Scaler
    term_indices: list[int]
    terms: FloatArray
    term_scaler: Scaler
    statistics: FloatArray

    @classmethod
    def from_coordinates(
        cls,
        kind: TargetKind,
        axes: list[Axis],
        coordinates: FloatArray,
        y_true: FloatArray | IndexArray,
        weights: FloatArray,
        numeric_columns: list[str],
    ) -> Self:
        """`coordinates` has shape (axes, rows), in scaled space."""
        scaler = Scaler.from_values(coordinates)
        for index, axis in enumerate(axes):
            if is_discrete(axis):
                scaler.centres[index] = 0 if axis.categories else scaler.centres[index].round()
                scaler.scales[index] = 1
        is_dense = np.isfinite(coordinates).mean(axis=1) >= 1 - _MAX_MISSING_FRACTION
        term_indices = [
            index
            for index, axis in enumerate(axes)
            if axis.column in numeric_columns and is_dense[index]
        ]
        values = np.array([axes[index].from_scaled(coordinates[index]) for index in term_indices])
        values = values.reshape(len(term_indices), len(weights))
        term_scaler = Scaler.from_values(values)
        if kind == "numeric":
            targets = standardise_values(np.asarray(y_true, np.float64)[None])
        else:
            targets = np.equal.outer(np.arange(y_true.max() + 1), y_true).astype(np.float64)
        return cls(
            kind,
            axes,
            scaler.transform_values(coordinates),
            scaler,
            term_indices,
            term_scaler.transform_values(values),
            term_scaler,
            np.vstack([weights, targets * weights]),
        )

    def __len__(self) -> int:
        return int(self.statistics.shape[1])

    @cached_property
    def targets(self) -> FloatArray:
        return np.asarray(self.statistics[1:] / self.statistics[0])

    def append_rows(
        self, coordinates: FloatArray, terms: FloatArray, statistics: FloatArray
    ) -> Self:
        return replace(
            self,
            coordinates=np.hstack([self.coordinates, coordinates]),
            terms=np.hstack([self.terms, terms]),
            statistics=np.hstack([self.statistics, statistics]),
        )

    def compute_loss(self, sums: FloatArray) -> FloatArray:
        """Return the loss of leaves with the summed statistics `sums`, along the first dimension.

        It is the log loss for classes, and the squared error, up to a constant, for a number.
        """
        if self.kind == "numeric":
            return np.asarray(-(sums[1] ** 2) / (sums[0] + 1e-9))
        return np.asarray(-(sums[1:] * compute_log_probabilities(sums)).sum(axis=0))


def is_discrete(axis: Axis) -> bool:
    return axis.jitter or axis.transform.is_categorical


def compute_log_probabilities(sums: FloatArray) -> FloatArray:
    """Return the smoothed class probabilities of leaves with the summed statistics `sums`."""
    return np.asarray(
        np.log((sums[1:] + _PRIOR_WEIGHT / (len(sums) - 1)) / (sums[0] + _PRIOR_WEIGHT))
    )


def assign_quantile_bins(values: FloatArray, levels: FloatArray) -> IndexArray:
    """Bin each row of `values` at its quantiles `levels`. NaN gets bin `len(levels) + 1`."""
    edges = np.sort(values, axis=1)[:, (levels * values.shape[1]).astype(np.intp)]
    bins = np.array(
        [row_edges.searchsorted(row) for row_edges, row in zip(edges, values, strict=True)]
    )
    bins[np.isnan(values)] = len(levels) + 1
    return bins


def sum_by_bin(bins: IndexArray, statistics: FloatArray, bin_count: int) -> FloatArray:
    """Sum `statistics` by each row of `bins`, to shape (statistics, rows of `bins`, bins)."""
    keys = (bins + bin_count * np.arange(len(bins))[:, None]).ravel()
    sums = [np.bincount(keys, np.tile(row, len(bins)), len(bins) * bin_count) for row in statistics]
    return np.reshape(sums, (len(statistics), len(bins), bin_count))
