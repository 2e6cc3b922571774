"""Joint refinement of all edges and projections by gradient descent.

Each edge becomes a logistic function, so a row reaches each leaf with some probability. The loss is
the expected loss of the leaves, plus an L2 penalty that keeps the edges away from the rows.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from drawtool.editor.suggest.tree.nodes import (
    Split,
    TreeAxis,
    generate_leaf_indices,
    list_charts,
    stack_coordinates,
)
from drawtool.editor.suggest.tree.training_set import TrainingSet, compute_log_probabilities
from rules.utils.array_types import FloatArray, IndexArray

_STEP_COUNT = 120
_LEARNING_RATE = 0.06
_L2_PENALTY = 0.04
_INITIAL_SLOPE = 7.0  # in logits per standard deviation of the leaf
_DISCRETE_SLOPE = 1_000.0  # an edge between discrete values is exact, and does not move
_MIN_RELATIVE_WEIGHT = 0.06  # smaller terms of a projection are removed halfway
_LOSS_EXPONENT = 0.6  # from the log loss at 0 to the error rate at 1


def refine_tree(data: TrainingSet, rows: IndexArray, splits: Sequence[Split]) -> list[Split]:
    """Return `splits` with the same structure, and with edges and weights that fit `rows`."""
    model = _SoftTree(data, rows, splits)
    parameters = model.weights, model.normals, model.offsets
    means, squares = ([np.zeros_like(values) for values in parameters] for _ in range(2))
    for step in range(_STEP_COUNT):  # Adam, with a linearly decreasing rate
        if step == _STEP_COUNT // 2:
            model.remove_small_terms()
        rate = _LEARNING_RATE * (1 - step / _STEP_COUNT)
        for values, gradient, step_size, mean, square in zip(
            parameters, model.compute_gradients(), model.step_sizes, means, squares, strict=True
        ):
            mean += 0.2 * (gradient - mean)
            square += 0.05 * (gradient**2 - square)
            values -= rate * step_size * mean / (np.sqrt(square) + 1e-8)
    return model.create_splits()


class _SoftTree:
    """The logits of the edges are `normals @ weights @ (features - centres) + offsets`.

    The features are the terms, followed by the coordinates on each axis. An edge's centre is the
    mean of the rows that it splits. `step_sizes` are zero for the entries that are fixed.
    """

    def __init__(self, data: TrainingSet, rows: IndexArray, splits: Sequence[Split]) -> None:
        self._data, self._splits = data, splits
        self._axes = [axis for chart in list_charts(splits) for axis in chart]
        coordinates = stack_coordinates(tuple(self._axes))[:, rows]
        features = np.nan_to_num(np.vstack([data.terms[:, rows], coordinates]))
        self._features, self._feature_variances = features.astype(np.float32), features.var(axis=1)
        self._statistics = data.statistics[:, rows].astype(np.float32)

        term_count = len(data.terms)
        self.weights = np.eye(len(self._axes), len(features), term_count)
        weight_steps = np.zeros_like(self.weights)
        for index, axis in enumerate(self._axes):
            if axis.weights is not None:
                self.weights[index] = np.pad(axis.weights, (0, len(self._axes)))
                weight_steps[index, :term_count] = 2 / np.sqrt(term_count)

        self._edge_splits = np.repeat(np.arange(len(splits)), [len(s.edges) for s in splits])
        edge_count = len(self._edge_splits)
        self.normals, normal_steps = np.zeros((2, edge_count, len(self._axes)))
        self.offsets, self._is_movable = np.zeros((2, edge_count))
        self._centres = np.zeros((edge_count, len(features)))
        self._edge_buffers: NDArray[Any] = np.empty((2, edge_count, len(rows)), np.float32)
        self._is_placed = np.zeros((len(splits), len(rows)), np.float32)
        # For each leaf, the splits that its rows are inside, and those that they are outside.
        self._inside, self._outside = np.zeros((2, len(splits) + 1, len(splits)), np.float32)
        leaf_indices = generate_leaf_indices(splits, len(data))
        for index, (split, leaves) in enumerate(zip(splits, leaf_indices, strict=False)):
            edges, axes = self._edge_splits == index, self._get_axis_slice(split)
            is_in_leaf = leaves[rows] == split.leaf
            normals, discrete_axes = split.edges[:, :-1], [axis.is_discrete for axis in split.chart]
            is_movable = ~normals[:, discrete_axes].any(axis=1)
            slopes = np.where(is_movable, _INITIAL_SLOPE, _DISCRETE_SLOPE)
            self.normals[edges, axes] = normals * slopes[:, None]
            self.offsets[edges], self._is_movable[edges] = split.edges[:, -1] * slopes, is_movable
            deviations = np.nanstd(coordinates[axes, is_in_leaf], axis=1)
            deviations[deviations < 1e-6] = 1
            normal_steps[edges, axes] = np.abs(normals) if any(discrete_axes) else 1 / deviations
            self._centres[edges] = features[:, is_in_leaf].mean(axis=1)
            self._is_placed[index] = np.isfinite(coordinates[axes]).all(axis=0)
            for paths in (self._inside, self._outside):
                paths[index + 1] = paths[split.leaf]
            self._inside[index + 1, index] = self._outside[split.leaf, index] = 1
        self.offsets += self._compute_centre_logits()
        edge_steps = _INITIAL_SLOPE * self._is_movable
        self.step_sizes = weight_steps, normal_steps * edge_steps[:, None], edge_steps

    def compute_gradients(self) -> tuple[FloatArray, FloatArray, FloatArray]:
        """Return the gradients of the loss by `weights`, `normals` and `offsets`."""
        coefficients = self.normals @ self.weights
        # The arrays with a row per edge are reused, since new ones cost more than the arithmetic.
        logits, odds_outside = self._edge_buffers
        np.matmul(coefficients.astype(np.float32), self._features, out=logits)
        logits += (self.offsets - self._compute_centre_logits())[:, None].astype(np.float32)
        np.exp(np.negative(logits.clip(-15, 15, out=logits), out=logits), out=odds_outside)
        has_edge = np.equal.outer(np.arange(len(self._splits)), self._edge_splits)
        log_gates = -(has_edge.astype(np.float32) @ np.log1p(odds_outside, out=logits))
        # The limits prevent infinite logarithms, and subnormal floats, which are slow.
        gates = np.exp(np.maximum(log_gates, -15)) * self._is_placed * 0.9999 + 1e-7
        log_paths = self._inside @ np.log(gates) + self._outside @ np.log1p(-gates)
        losses = self._compute_expected_losses(np.exp(np.maximum(log_paths, -25)))
        by_log_gate = self._inside.T @ losses - self._outside.T @ losses * (gates / (1 - gates))
        by_logit = np.divide(odds_outside, np.add(1, odds_outside, out=logits), out=odds_outside)
        by_logit *= by_log_gate.take(self._edge_splits, axis=0, out=logits, mode="clip")
        by_offset = by_logit.sum(axis=1)
        by_coefficient = by_logit @ self._features.T - by_offset[:, None] * self._centres
        by_coefficient += _L2_PENALTY * coefficients * self._feature_variances
        by_coefficient *= self._is_movable[:, None]
        return self.normals.T @ by_coefficient, by_coefficient @ self.weights.T, by_offset

    def remove_small_terms(self) -> None:
        magnitudes = np.abs(self.weights)
        is_small = magnitudes < _MIN_RELATIVE_WEIGHT * magnitudes.max(axis=1, keepdims=True)
        self.weights[is_small] = self.step_sizes[0][is_small] = 0

    def create_splits(self) -> list[Split]:
        """Return the splits, with each projection scaled to a standard deviation of 1."""
        deviations = (self.weights @ self._features).std(axis=1)
        is_projection = np.array([axis.weights is not None for axis in self._axes])
        scales = np.where(is_projection & (deviations > 0), deviations, 1)
        normals = self.normals * scales
        axes = [
            axis
            if axis.weights is None
            else TreeAxis.from_weights(self._data, weights[: len(axis.weights)])
            for axis, weights in zip(self._axes, self.weights / scales[:, None], strict=True)
        ]
        constants = self.offsets - self._compute_centre_logits()
        splits = []
        for index, split in enumerate(self._splits):
            axis_slice = self._get_axis_slice(split)
            edges = np.column_stack([normals[:, axis_slice], constants])
            splits.append(
                Split(split.leaf, tuple(axes[axis_slice]), edges[self._edge_splits == index])
            )
        return splits

    def _compute_expected_losses(self, probabilities: FloatArray) -> FloatArray:
        """Return the loss in nats, times `probabilities`, of shape (leaves, rows)."""
        statistics = self._statistics
        sums = statistics @ probabilities.T
        if self._data.kind == "classes":
            # Generalised cross-entropy is bounded, so edges are not spent on rows that stay wrong.
            scores = np.exp(compute_log_probabilities(sums) / (1 - _LOSS_EXPONENT))
            losses = 2 * (1 - (scores / scores.sum(axis=0)) ** _LOSS_EXPONENT) / _LOSS_EXPONENT
            return np.asarray(probabilities * (losses.T @ statistics[1:]))
        if self._data.kind == "rare":
            return np.asarray(probabilities * (-compute_log_probabilities(sums).T @ statistics[1:]))
        residuals = statistics[1] / statistics[0] - (sums[1] / (sums[0] + 1e-3))[:, None]
        squares = probabilities * residuals**2 * statistics[0]
        return np.asarray(squares * (statistics[0].sum() / (2 * squares.sum() + 1e-9)))

    def _compute_centre_logits(self) -> FloatArray:
        return np.asarray((self.normals @ self.weights * self._centres).sum(axis=1))

    def _get_axis_slice(self, split: Split) -> slice:
        start = self._axes.index(split.chart[0])
        return slice(start, start + len(split.chart))
