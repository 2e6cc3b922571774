"""PCA and LDA axes. Each axis stores its weights and offset, so it also applies to new rows."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from drawtool.editor.suggest.features import select_feature_axes
from drawtool.editor.suggest.sample import Sample, TargetArray, sample_rows
from rules.data.columns import Columns
from rules.errors import DataError
from rules.model.axis import Axis
from rules.utils.array_types import BoolArray, FloatArray, IndexArray

_MAX_TERMS = 100
_SAMPLE_SIZE = 10_000
_MAX_INCOMPLETE_FRACTION = 0.05  # a row with a missing term has no coordinate on the axis
_MIN_SHRINKAGE = 1e-4  # keeps the covariance invertible
_MIN_WITHIN_CLASS_DEVIATION = 0.05  # a column may be constant within each class
_WEIGHT_DIGITS = 5
_F_TO_REMOVE = 2.0


def compute_pca_axes(frame: pd.DataFrame) -> tuple[Axis, Axis]:
    """Return the first two principal components of the standardised numeric columns."""
    sample = sample_rows(len(frame), None, _SAMPLE_SIZE)
    names = find_numeric_columns(frame, select_feature_axes(frame))
    matrix = _StandardisedMatrix.from_frame(frame, names, sample)
    if len(matrix.names) > _MAX_TERMS:
        loadings = _compute_components(matrix.values[: 10 * _MAX_TERMS])
        matrix = matrix.select_top_columns(np.hypot(*loadings.T))
    first, second = _compute_components(matrix.values).T
    return matrix.create_axis(first, "PCA 1"), matrix.create_axis(second, "PCA 2")


def compute_lda_axes(frame: pd.DataFrame, y_true: TargetArray | None) -> tuple[Axis, Axis]:
    """Return two linear discriminants of the classes, or of the bins of a numeric `y_true`."""
    if y_true is None:
        raise DataError("LDA needs a target. Name one with --target, or use PCA.")
    sample = sample_rows(len(frame), y_true, _SAMPLE_SIZE)
    return fit_discriminants(frame, find_numeric_columns(frame, select_feature_axes(frame)), sample)


def find_numeric_columns(frame: pd.DataFrame, axes: list[Axis]) -> list[str]:
    """Return the columns of `axes` that have a numeric or boolean dtype."""
    columns = Columns(frame)
    names = (name for axis in axes for name in axis.columns)
    return [name for name in names if columns.get_series(name).dtype.kind in "fiub"]


def create_projection_axis(
    columns: list[str], weights: FloatArray, means: FloatArray, name: str
) -> Axis:
    """Return an axis that is 0 at `means`, with `weights` rounded to keep the JSON readable."""
    rounded = [float(f"{weight:.{_WEIGHT_DIGITS}g}") for weight in weights]
    terms = tuple(
        (column, weight) for column, weight in zip(columns, rounded, strict=True) if weight
    )
    return Axis(weights=terms, offset=round(-np.array(rounded) @ means, _WEIGHT_DIGITS), name=name)


def fit_discriminants(frame: pd.DataFrame, names: list[str], sample: Sample) -> tuple[Axis, Axis]:
    """Return two linear discriminants of `sample`, with a within-class variance of about 1.

    Two classes have only one; the second axis is then the principal component of the residuals.
    """
    if len(np.unique(sample.class_codes)) < 2:
        raise DataError("LDA needs rows of at least two classes. Use PCA instead.")
    matrix = _StandardisedMatrix.from_frame(frame, names, sample)
    classes, codes = np.unique(matrix.sample.class_codes, return_inverse=True)
    if len(matrix.names) > _MAX_TERMS:
        between_class_squares = (_compute_class_means(matrix.values, codes)[codes] ** 2).sum(axis=0)
        matrix = matrix.select_top_columns(between_class_squares)
    matrix = matrix.select_columns(_select_informative_columns(matrix.values, codes))
    means = _compute_class_means(matrix.values, codes)[codes]
    eigenvalues, eigenvectors = np.linalg.eigh(_estimate_covariance(matrix.values - means))
    whitening = eigenvectors / np.sqrt(eigenvalues)
    first, second = (whitening @ _compute_components(means @ whitening)).T
    if len(classes) > 2:
        return matrix.create_axis(first, "LDA 1"), matrix.create_axis(second, "LDA 2")
    second = _compute_residual_component(matrix.values, first)
    return matrix.create_axis(first, "LDA 1"), matrix.create_axis(second, "Remaining spread")


@dataclass(frozen=True)
class _StandardisedMatrix:
    """The complete rows of a sample, with each column at mean 0 and standard deviation 1."""

    sample: Sample
    names: list[str]
    values: FloatArray
    means: FloatArray
    deviations: FloatArray

    @classmethod
    def from_frame(cls, frame: pd.DataFrame, names: list[str], sample: Sample) -> Self:
        values = sample.compute_coordinates(frame, [Axis(name) for name in names])
        values = values.reshape(len(sample), len(names))
        column_indices = _select_dense_columns(np.isfinite(values))
        complete_rows = np.flatnonzero(np.isfinite(values[:, column_indices]).all(axis=1))
        values = values[complete_rows][:, column_indices]
        has_variance = (values != values[:1]).any(axis=0)
        if has_variance.sum() < 2:
            raise DataError("A projection needs at least two number columns whose values vary.")
        values = values[:, has_variance]
        magnitudes = np.abs(values).max(axis=0)
        values /= magnitudes  # prevents overflow in the squares
        means, deviations = values.mean(axis=0), values.std(axis=0)
        return cls(
            sample[complete_rows],
            [names[index] for index in column_indices[has_variance]],
            (values - means) / deviations,
            means * magnitudes,
            deviations * magnitudes,
        )

    def select_top_columns(self, scores: FloatArray) -> _StandardisedMatrix:
        return self.select_columns(np.sort(np.argsort(-scores, kind="stable")[:_MAX_TERMS]))

    def select_columns(self, indices: IndexArray) -> _StandardisedMatrix:
        names = [self.names[index] for index in indices]
        return _StandardisedMatrix(
            self.sample,
            names,
            self.values[:, indices],
            self.means[indices],
            self.deviations[indices],
        )

    def create_axis(self, direction: FloatArray, name: str) -> Axis:
        """Return `direction` in the units of the columns, with its largest weight positive."""
        direction = direction * np.sign(direction[np.abs(direction).argmax()])
        direction[np.abs(direction) < 1e-9 * direction.max()] = 0
        return create_projection_axis(self.names, direction / self.deviations, self.means, name)


def _select_dense_columns(is_finite: BoolArray) -> IndexArray:
    """Return the indices of the columns with the fewest missing values.

    Together they lose at most `_MAX_INCOMPLETE_FRACTION` of the complete rows of the best two.
    """
    order = np.argsort(-is_finite.sum(axis=0), kind="stable")
    complete_counts = np.logical_and.accumulate(is_finite[:, order], axis=1).sum(axis=0)
    reference_count = complete_counts[:2].min(initial=len(is_finite))
    return np.sort(order[complete_counts >= (1 - _MAX_INCOMPLETE_FRACTION) * reference_count])


def _compute_components(values: FloatArray) -> FloatArray:
    """Return the first two principal directions of `values`, as columns."""
    # Not scikit-learn's `PCA`, whose import adds half to `drawtool suggest` on a small table.
    if values.shape[1] > max(len(values), _MAX_TERMS):
        return np.asarray(np.linalg.svd(values, full_matrices=False)[2][:2].T)
    return np.asarray(np.linalg.eigh(values.T @ values)[1][:, :-3:-1])


def _compute_residual_component(values: FloatArray, direction: FloatArray) -> FloatArray:
    """Return the first principal direction of `values` after regressing out `direction`."""
    projection = values @ direction
    slopes = projection @ values / (projection @ projection or 1.0)
    component = _compute_components(values - np.outer(projection, slopes))[:, 0]
    decorrelated = component - direction * (slopes @ component)
    return np.asarray(decorrelated if decorrelated.any() else component)


def _compute_class_means(values: FloatArray, class_codes: IndexArray) -> FloatArray:
    sums = np.array([np.bincount(class_codes, column) for column in values.T]).T
    return np.asarray(sums / np.bincount(class_codes)[:, None])


def _select_informative_columns(values: FloatArray, class_codes: IndexArray) -> IndexArray:
    """Return the columns that remain after backward elimination by partial F statistic."""
    means = _compute_class_means(values, class_codes)
    class_sizes = np.bincount(class_codes)
    precision = np.linalg.inv(_estimate_covariance(values - means[class_codes]))
    indices = np.arange(values.shape[1])
    while len(indices) > 2:
        contributions = class_sizes @ (means[:, indices] @ precision) ** 2 / precision.diagonal()
        pivot = int(contributions.argmin())
        if contributions[pivot] > _F_TO_REMOVE * (len(class_sizes) - 1):
            break
        precision -= np.outer(precision[pivot], precision[pivot]) / precision[pivot, pivot]
        precision = np.delete(np.delete(precision, pivot, axis=0), pivot, axis=1)
        indices = np.delete(indices, pivot)
    return indices


def _estimate_covariance(residuals: FloatArray) -> FloatArray:
    """Return the covariance with Ledoit-Wolf shrinkage of the correlations, for small samples."""
    row_count, column_count = residuals.shape
    deviations = np.maximum(residuals.std(axis=0), _MIN_WITHIN_CLASS_DEVIATION)
    standardised = residuals / deviations
    correlation = standardised.T @ standardised / row_count
    # Not scikit-learn's `ledoit_wolf_shrinkage`: its target is a scaled identity, which differs
    # for a clipped deviation, and its import is slow.
    noise = (((standardised**2).sum(axis=1) ** 2).mean() - (correlation**2).sum()) / row_count
    distance = ((correlation - np.eye(column_count)) ** 2).sum()
    shrinkage = np.clip(noise / max(distance, 1e-12), _MIN_SHRINKAGE, 1)
    shrunk = (1 - shrinkage) * correlation + shrinkage * np.eye(column_count)
    return np.asarray(shrunk * np.outer(deviations, deviations))
