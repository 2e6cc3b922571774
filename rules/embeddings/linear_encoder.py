"""Embeds a matrix of features: scaling, and PCA if it is wide."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray
from sklearn.decomposition import PCA

from rules.utils.array_types import BoolArray, FloatArray

_MAX_DIMENSION = 128
_TYPICAL_NORM = 512
_MAX_VALUE = 2**15 - 1  # keeps every sum of products exact in float64
_COMPONENT_SCALE = 2**14
_MAX_FITTED_ROWS = 5_000
_RESIDUAL_MARGIN = 1.5


@dataclass(frozen=True, eq=False)
class LinearEncoder:
    """Rounds `(features - center) * scale`, and projects that on `components` if there are any.

    A row is unplaceable if it is further than `max_residual` from its projection, or if it lacks
    half of the features or one that is not `is_optional`. Other missing values are at `center`.
    """

    center: FloatArray
    scale: FloatArray
    is_optional: BoolArray
    components: NDArray[np.int16]
    max_residual: FloatArray

    @classmethod
    def fit(cls, features: FloatArray, *, scales_columns: bool) -> Self:
        """Fit on `features`, whose rows should be in random order.

        With `scales_columns`, each column is divided by its range, and may have missing values.
        """
        is_finite = np.isfinite(features)
        is_optional = ~is_finite.all(axis=0) & scales_columns
        rows = np.flatnonzero(_find_complete_rows(is_finite, is_optional))[:_MAX_FITTED_ROWS]
        sample = features[rows]
        sample[~is_finite[rows]] = np.nan
        sample = np.vstack([sample, np.zeros(features.shape[1])]) if not len(sample) else sample
        sample[:, np.isnan(sample).all(axis=0)] = 0
        center = np.nanmedian(sample, axis=0) if scales_columns else sample.mean(axis=0)
        scale = 1 / _compute_ranges(sample) if scales_columns else np.ones(len(center))
        scaled = (sample - center) * scale
        scaled[~np.isfinite(scaled)] = 0
        norms = np.linalg.norm(scaled, axis=1)
        factor = _TYPICAL_NORM / np.quantile(norms[norms > 0], 0.9) if norms.any() else 1.0
        components, max_residual = _fit_components(scaled * factor)
        return cls(center, scale * factor, is_optional, components, np.asarray(max_residual))

    def encode(self, features: FloatArray) -> FloatArray:
        """Return a row of integers for each row of `features`, or of NaN if it is unplaceable."""
        is_finite = np.isfinite(features)
        with np.errstate(over="ignore", invalid="ignore"):
            values = features - self.center
            values *= self.scale
        values[~is_finite] = 0
        np.rint(values, out=values).clip(-_MAX_VALUE, _MAX_VALUE, out=values)
        is_placeable = _find_complete_rows(is_finite, self.is_optional)
        squared_norms = np.vecdot(values, values)
        is_placeable &= squared_norms < _MAX_VALUE**2
        if self.components.size:
            values = np.rint(values @ self._float_components / _COMPONENT_SCALE)
            is_placeable &= squared_norms - np.vecdot(values, values) <= self.max_residual**2
        values[~is_placeable] = np.nan
        return values

    @cached_property
    def _float_components(self) -> FloatArray:
        return self.components.astype(np.float64)


def _find_complete_rows(is_finite: BoolArray, is_optional: BoolArray) -> BoolArray:
    has_required = (is_finite | is_optional).all(axis=1)
    return np.asarray(has_required & (2 * is_finite.sum(axis=1) > is_finite.shape[1]))


def _compute_ranges(sample: FloatArray) -> FloatArray:
    """Return each column's range without its extremes. A variance would inflate sparse columns."""
    low, central_low, central_high, high = np.nanquantile(sample, [0, 0.002, 0.998, 1], axis=0)
    ranges = np.where(central_high > central_low, central_high - central_low, high - low)
    return np.asarray(np.where(ranges > 0, ranges, np.median(ranges) or 1.0))


def _fit_components(scaled: FloatArray) -> tuple[NDArray[np.int16], float]:
    """Return the principal axes of `scaled` as integer columns, and a bound on the residuals."""
    # Residuals are measured on other rows, since those of the fitted rows are too small.
    test_rows, train_rows = np.split(scaled, [len(scaled) // 10])
    if min(train_rows.shape) <= _MAX_DIMENSION:
        return np.empty((scaled.shape[1], 0), np.int16), np.inf
    with np.errstate(invalid="ignore"):  # equal rows have no ratios of explained variance
        basis = PCA(_MAX_DIMENSION, iterated_power=2, random_state=0).fit(train_rows).components_
    residuals = np.linalg.norm(test_rows - test_rows @ basis.T @ basis, axis=1)
    max_residual = max(_RESIDUAL_MARGIN * np.quantile(residuals, 0.99), _TYPICAL_NORM / 4)
    return np.rint(basis.T * _COMPONENT_SCALE).astype(np.int16), max_residual
