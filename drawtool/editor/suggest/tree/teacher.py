"""Gaussian process regression, which labels the synthetic rows.

With a Laplace kernel on ranks it is as accurate as a random forest, and it needs only NumPy.
Importing scikit-learn's forests takes longer than fitting a whole tree to a small table.
"""

import numpy as np

from drawtool.editor.suggest.tree.training_set import TrainingSet
from rules.utils.array_types import FloatArray, IndexArray

_MAX_TUNING_ROWS = 300
_TUNING_RATES = np.linspace(0.8, 0.2, 8)
_GRADIENT_SCALE = 2.0  # in nats; a smaller gradient gives a proportionally smaller step
_INITIAL_NOISE = 0.15
_MIN_NOISE = 0.01
_MIN_PROBABILITY = 1e-3
_SHARPENING_EXPONENT = 1.7  # least squares on class indicators is underconfident
_BLOCK_SIZE = 16  # rows of the distance matrix that fit in the CPU cache


def predict_targets(data: TrainingSet, rows: IndexArray, coordinates: FloatArray) -> FloatArray:
    """Fit `rows`, and return predictions of shape (targets, columns of `coordinates`)."""
    count, targets = len(rows), data.targets[:, rows]
    features = _encode_features(data, np.hstack([data.coordinates[:, rows], coordinates]))
    subset = _select_tuning_rows(data, targets)
    scales, noise = _tune_kernel(features[:, subset], targets[:, subset])
    distances = [
        np.tensordot(scales, _measure_distances(block, features), 1)
        for block in np.array_split(features[:, :count], count // _BLOCK_SIZE + 1, axis=1)
    ]
    kernel = np.exp(-np.vstack(distances))
    means = targets.mean(axis=1, keepdims=True)
    coefficients = np.linalg.solve(kernel[:, :count] + noise * np.eye(count), (targets - means).T)
    predictions: FloatArray = means + coefficients.T @ kernel[:, count:]
    if data.kind == "numeric":
        return predictions
    exponent = _SHARPENING_EXPONENT if data.kind == "classes" else 1
    scores = np.maximum(predictions, _MIN_PROBABILITY) ** exponent
    return np.asarray(scores / scores.sum(axis=0))


def _encode_features(data: TrainingSet, coordinates: FloatArray) -> FloatArray:
    """Return ranks between 0 and 1, or category codes, with -1 for a missing value."""
    features = coordinates.astype(np.float32)
    for index, (axis, values) in enumerate(zip(data.axes, coordinates, strict=True)):
        if len(axis.categories) <= 2:
            _, inverse, counts = np.unique(values, return_inverse=True, return_counts=True)
            features[index] = ((counts.cumsum() - counts / 2) / len(values))[inverse]
    return np.where(np.isnan(coordinates), -1, features)


def _measure_distances(first: FloatArray, second: FloatArray) -> FloatArray:
    """Return shape (features, first rows, second rows). Different categories are 1 apart."""
    distances = first[:, :, None] - second[:, None]
    return np.minimum(np.abs(distances, out=distances), 1, out=distances)


def _select_tuning_rows(data: TrainingSet, targets: FloatArray) -> IndexArray:
    """Return a seeded sample of indices into `targets`, which oversamples the rarer classes."""
    keys = np.random.default_rng(0).random(targets.shape[1])
    if data.kind != "numeric":
        keys *= np.sqrt(targets.sum(axis=1) @ targets)
    return np.argsort(keys)[:_MAX_TUNING_ROWS]


def _tune_kernel(features: FloatArray, targets: FloatArray) -> tuple[FloatArray, float]:
    """Return a scale per feature and a noise variance, by ascent of the marginal likelihood.

    Irrelevant features get small scales. A scale's logarithm is a common term plus a deviation,
    which has a standard normal prior.
    """
    count = features.shape[1]
    distances = _measure_distances(features, features).reshape(len(features), -1)
    residuals = targets - targets.mean(axis=1, keepdims=True)
    output_weight = np.sqrt(max(len(targets) - 1, 1))  # class indicators are not independent
    log_scale, log_noise = -np.log(distances.mean(axis=1).sum() + 1e-9), np.log(_INITIAL_NOISE)
    deviations = np.zeros(len(features))
    for rate in _TUNING_RATES:
        scales = np.exp(log_scale + deviations).astype(np.float32)
        noise = float(np.exp(log_noise)) + _MIN_NOISE
        kernel = np.exp(-scales @ distances).reshape(count, count)
        precision = np.linalg.inv(kernel + noise * np.eye(count))
        coefficients = residuals @ precision
        variance = np.vdot(coefficients, residuals) / count + 1e-9
        by_kernel = output_weight / 2 * (coefficients.T @ coefficients / variance - precision)
        by_scale = -scales * (distances @ (by_kernel * kernel).astype(np.float32).ravel())
        log_scale += rate / 2 * np.tanh(by_scale.sum() / _GRADIENT_SCALE)
        deviations += rate * np.tanh((by_scale - deviations) / _GRADIENT_SCALE)
        log_noise += rate * np.tanh(noise * by_kernel.trace() / _GRADIENT_SCALE)
    return np.asarray(scales), noise
