"""Multi-scale kernel estimates of the class probabilities in each raster cell."""

from dataclasses import dataclass

import numpy as np

from drawtool.editor.suggest.raster import CellArray, Raster
from drawtool.editor.suggest.sample import Sample
from rules.utils.array_types import FloatArray, IndexArray

_MAX_BANDWIDTH = 0.3  # in spans
_BANDWIDTH_RATIO = 1.8
_PRIOR_WEIGHTS = (0.3, 1.0, 3.0, 10.0)  # pseudo-counts for the estimate of the previous scale
_POOLED_COVARIANCE_WEIGHT = 20  # pseudo-count that shrinks each class covariance to the pooled one


@dataclass(frozen=True)
class ProbabilityEstimate:
    """`counts` and `probabilities` have shape (classes, x, y).

    `bandwidth` is the smallest one that reduced the loss.
    """

    counts: CellArray
    probabilities: CellArray
    bandwidth: float


def estimate_probabilities(
    raster: Raster, coordinates: FloatArray, sample: Sample, class_count: int
) -> ProbabilityEstimate:
    """Fit one Gaussian per class, then refine it with kernel counts of decreasing bandwidth.

    A refinement is kept only if it reduces the leave-one-out Brier loss, so small samples get
    smooth boundaries and large samples get detailed ones.
    """
    cells, is_inside = raster.locate_cells(coordinates)
    cells, sample = cells[is_inside], sample[is_inside]
    cell_count = raster.shape[0] * raster.shape[1]
    flat_counts = np.bincount(
        sample.class_codes * cell_count + cells, sample.weights, class_count * cell_count
    )
    counts = flat_counts.astype(np.float32).reshape(class_count, *raster.shape)
    one_hot = np.eye(class_count, dtype=np.float32)[:, sample.class_codes]
    self_counts = one_hot * sample.weights.astype(np.float32)

    def gather_rows(values: CellArray) -> CellArray:
        return values.reshape(class_count, -1)[:, cells]

    def compute_losses(predictions: CellArray) -> FloatArray:
        return np.asarray(((predictions - one_hot) ** 2).sum(axis=0) * sample.weights)

    def is_improvement(before: CellArray, after: CellArray) -> bool:
        """Return whether the total loss decreases by more than its standard error."""
        decreases = compute_losses(before) - compute_losses(after)
        return bool(decreases.sum() > decreases.std() * np.sqrt(len(decreases)))

    prior = counts.sum(axis=(1, 2), keepdims=True) / counts.sum() + np.zeros_like(counts)
    gaussian = _compute_gaussian_posterior(raster, cells, sample, class_count)
    probabilities = gaussian if is_improvement(gather_rows(prior), gather_rows(gaussian)) else prior
    predictions, finest_bandwidth = gather_rows(probabilities), _MAX_BANDWIDTH
    for bandwidth in _list_bandwidths(raster):
        kernel_counts = raster.smooth_cells(counts, bandwidth)
        neighbour_counts = np.maximum(gather_rows(kernel_counts) - self_counts, 0)
        candidates = {
            weight: _update_prior(predictions, neighbour_counts, weight)
            for weight in _PRIOR_WEIGHTS
        }
        best_weight = min(candidates, key=lambda weight: compute_losses(candidates[weight]).sum())
        if is_improvement(predictions, candidates[best_weight]):
            probabilities = _update_prior(probabilities, kernel_counts, best_weight)
            predictions, finest_bandwidth = candidates[best_weight], bandwidth
    return ProbabilityEstimate(counts, probabilities, finest_bandwidth)


def _list_bandwidths(raster: Raster) -> list[float]:
    """Return a geometric sequence down to half a cell, or a fifth of one on a discrete axis."""
    lower_limits = [
        np.diff(axis.edges).min() / axis.span * (0.2 if axis.is_discrete else 0.5)
        for axis in raster.axes
        if axis.is_ordered
    ]
    bandwidths = _MAX_BANDWIDTH / _BANDWIDTH_RATIO ** np.arange(1, 10)
    return [_MAX_BANDWIDTH, *bandwidths[bandwidths >= min(lower_limits, default=1)].tolist()]


def _update_prior(prior: CellArray, counts: CellArray, prior_weight: float) -> CellArray:
    """Return the posterior mean given `counts`, with `prior` worth `prior_weight` rows."""
    return np.asarray((counts + prior_weight * prior) / (counts.sum(axis=0) + prior_weight))


def _compute_gaussian_posterior(
    raster: Raster, cells: IndexArray, sample: Sample, class_count: int
) -> CellArray:
    """Return the posterior of regularised quadratic discriminant analysis on the ordered axes."""
    x, y = (axis.centres * axis.is_ordered for axis in raster.axes)
    x_indices, y_indices = np.unravel_index(cells, raster.shape)
    points = np.column_stack([x[x_indices], y[y_indices]])
    one_hot = np.eye(class_count)[:, sample.class_codes]
    class_sizes = one_hot.sum(axis=1)
    means = one_hot @ points / np.maximum(class_sizes, 1)[:, None]
    residuals = points - means[sample.class_codes]
    outer_products = (residuals[:, :, None] * residuals[:, None]).reshape(-1, 4)
    scatter = (one_hot @ outer_products).reshape(-1, 2, 2)
    pooled = scatter.sum(axis=0) / len(points) + 1e-4 * np.eye(2)
    covariances = scatter + _POOLED_COVARIANCE_WEIGHT * pooled
    covariances /= (class_sizes + _POOLED_COVARIANCE_WEIGHT)[:, None, None]
    intercepts = np.log(one_hot @ sample.weights + 1e-30) - np.linalg.slogdet(covariances)[1] / 2
    logits = np.empty((class_count, *raster.shape), np.float32)
    for code, ((xx, xy), (_, yy)) in enumerate(np.linalg.inv(covariances)):
        dx, dy = x[:, None] - means[code, 0], y - means[code, 1]
        logits[code] = intercepts[code] - (xx * dx**2 / 2 + xy * dx * dy + yy * dy**2 / 2)
    odds = np.exp(np.maximum(logits - logits.max(axis=0), -30))
    return np.asarray(odds / odds.sum(axis=0))
