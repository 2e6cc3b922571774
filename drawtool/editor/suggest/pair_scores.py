"""Vectorised scores for pairs of axes.

`coordinates` has shape (rows, axes), in scaled space. `pairs` holds two axis indices per row.
"""

import numpy as np

from drawtool.editor.suggest.scaler import standardise_values
from rules.model.axis import Axis
from rules.utils.array_types import FloatArray, IndexArray

_BIN_COUNT = 20  # one additional bin holds the non-finite coordinates
_PAIR_BATCH_SIZE = 32
_PRIOR_WEIGHT = 0.5  # in rows
_WINSORISED_FRACTION = 0.01
_MAX_Z_SCORE = 9
_PROJECTION_COUNT = 6
_HISTOGRAM_BIN_COUNT = 48
_HISTOGRAM_RADIUS = 3.0  # in standard deviations


def score_separation(
    axes: list[Axis],
    coordinates: FloatArray,
    class_codes: IndexArray,
    row_weights: FloatArray,
    pairs: IndexArray,
) -> FloatArray:
    """Return the Brier skill score of a leave-one-out kernel classifier on each pair.

    1 is perfect and 0 equals the class prior. `row_weights` weight the loss, not the classifier.
    """
    prior = (np.bincount(class_codes) / len(class_codes)).astype(np.float32)
    prior_loss = row_weights @ (1 - 2 * prior[class_codes] + prior @ prior)
    bins = np.array(
        [_assign_bins(axis, values) for axis, values in zip(axes, coordinates.T, strict=True)]
    )
    bandwidth = 4.2 * len(class_codes) ** -0.25
    kernels = np.array(
        [_compute_axis_kernel(axis, bins[index], bandwidth) for index, axis in enumerate(axes)],
        np.float32,
    )
    grid_size = _BIN_COUNT + 1
    shape, cell_count = (-1, len(prior), grid_size, grid_size), len(prior) * grid_size**2
    x_offsets = (class_codes * grid_size + bins) * grid_size
    losses = []
    for start in range(0, len(pairs), _PAIR_BATCH_SIZE):
        x, y = pairs[start : start + _PAIR_BATCH_SIZE].T
        pair_cells = x_offsets[x] + bins[y]
        counts, cell_weights = (
            np.array([np.bincount(cells, weights, cell_count) for cells in pair_cells], np.float32)
            for weights in (None, row_weights)
        )
        smoothed = kernels[x, None] @ counts.reshape(shape) @ kernels[y, None]
        smoothed[:, :, -1, :] = smoothed[:, :, :, -1] = prior[:, None] * len(class_codes)
        smoothed += _PRIOR_WEIGHT * prior[:, None, None]
        # The Brier loss of a row in each class and cell, with its own count subtracted.
        totals = np.maximum(smoothed.sum(axis=1, keepdims=True) - 1, _PRIOR_WEIGHT)
        squares = (smoothed * smoothed).sum(axis=1, keepdims=True) - 2 * smoothed + 1
        cell_losses = 1 - 2 * (smoothed - 1) / totals + squares / totals**2
        losses.append((cell_losses.reshape(cell_weights.shape) * cell_weights).sum(axis=1))
    return np.asarray(1 - np.concatenate(losses) / max(prior_loss, 1e-9), np.float64)


def _assign_bins(axis: Axis, coordinates: FloatArray) -> IndexArray:
    is_finite = np.isfinite(coordinates)
    bins = np.full(len(coordinates), _BIN_COUNT)
    values, inverse, counts = np.unique(
        coordinates[is_finite], return_inverse=True, return_counts=True
    )
    if axis.transform.is_categorical:  # the rarest categories are merged into the last bin
        bins[is_finite] = np.minimum(np.argsort(np.argsort(-counts)), _BIN_COUNT - 1)[inverse]
    elif len(values) > 1:
        # Ranks are robust to outliers and distances preserve empty intervals, so average both.
        ranks = (counts.cumsum() - counts / 2) / counts.sum()
        low, high = np.quantile(values / 2, [0.01, 0.99])
        fractions = (ranks + np.clip((values / 2 - low) / ((high - low) or 1), 0, 1)) / 2
        bins[is_finite] = (fractions * _BIN_COUNT).astype(np.intp)[inverse]
    else:
        bins[is_finite] = 0
    return bins


def _compute_axis_kernel(axis: Axis, bins: IndexArray, bandwidth: float) -> FloatArray:
    """Return the kernel matrix of the bins: the identity for categories or under four bins."""
    kernel = np.eye(_BIN_COUNT + 1)
    if not axis.transform.is_categorical and len(np.unique(bins)) > 3:
        kernel[:-1, :-1] = _compute_gaussian_kernel(_BIN_COUNT, bandwidth)
    return kernel


def _compute_gaussian_kernel(size: int, bandwidth: float) -> FloatArray:
    indices = np.arange(size)
    kernel = np.exp(-0.5 * ((indices[:, None] - indices) / bandwidth) ** 2)
    return np.where(kernel > 1e-6, kernel, 0)  # subnormal floats slow down matrix products


def score_clustering(axes: list[Axis], coordinates: FloatArray, pairs: IndexArray) -> FloatArray:
    """Return the multimodality of each pair, measured on several one-dimensional projections.

    The discrete values of a jittered axis are not clusters, so such an axis counts as constant.
    """
    z_scores = standardise_values(coordinates.T, _WINSORISED_FRACTION)
    standardised = z_scores.clip(-_MAX_Z_SCORE, _MAX_Z_SCORE).astype(np.float32)
    standardised[[axis.jitter for axis in axes]] *= 0
    angles = np.arange(_PROJECTION_COUNT) * np.pi / _PROJECTION_COUNT
    directions = np.column_stack([np.cos(angles), np.sin(angles)]).astype(np.float32)
    bandwidth = max(1.2, 4.5 * max(len(coordinates), 1) ** -0.2)
    kernel = _compute_gaussian_kernel(_HISTOGRAM_BIN_COUNT, bandwidth)
    scores = np.zeros(len(pairs))
    for index, pair in enumerate(pairs):
        points = standardised[pair]
        points = points.compress(~np.isnan(points[0] + points[1]), axis=1)
        if points.shape[1] < 2:
            continue
        multimodality = _measure_multimodality(_compute_histograms(directions @ points) @ kernel)
        score = np.sqrt((multimodality.max() + multimodality.mean()) / 2)
        jittered_count = sum(axes[axis_index].jitter for axis_index in pair)
        scores[index] = score * points.shape[1] / len(coordinates) * 0.5**jittered_count
    return scores


def _compute_histograms(projections: FloatArray) -> FloatArray:
    """Return a histogram of each projection, excluding points beyond `_HISTOGRAM_RADIUS`."""
    deviations = np.sqrt((projections * projections).mean(axis=1, keepdims=True)) + 1e-6
    half_count = _HISTOGRAM_BIN_COUNT / 2
    positions = projections * (half_count / _HISTOGRAM_RADIUS / deviations) + (half_count + 1)
    bins = np.clip(positions, 0, _HISTOGRAM_BIN_COUNT + 1).astype(np.intp)
    return np.array(
        [np.bincount(row, minlength=_HISTOGRAM_BIN_COUNT + 2)[1:-1] for row in bins], float
    )


def _measure_multimodality(histograms: FloatArray) -> FloatArray:
    """Return the fraction of the area of each histogram's unimodal envelope that is above it."""
    prefix_maxima = np.maximum.accumulate(histograms, axis=1)
    suffix_maxima = np.maximum.accumulate(histograms[:, ::-1], axis=1)[:, ::-1]
    envelope = np.minimum(prefix_maxima, suffix_maxima)
    return np.asarray((envelope - histograms).sum(axis=1) / np.maximum(envelope.sum(axis=1), 1e-9))
