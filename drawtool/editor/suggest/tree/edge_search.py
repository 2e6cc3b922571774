"""Greedy search for the convex region on one chart that best splits a leaf."""

import numpy as np

from drawtool.editor.suggest.tree.nodes import TreeChart, stack_coordinates
from drawtool.editor.suggest.tree.training_set import TrainingSet, assign_quantile_bins, sum_by_bin
from rules.utils.array_types import FloatArray, IndexArray

MIN_LEAF_WEIGHT = 3  # in rows

_MAX_EDGES = 5
_EDGE_PENALTY = 2.0  # in nats
_LEVELS = np.sin(np.linspace(0, np.pi / 2, 34)[1:-1]) ** 2  # denser in the tails, for rare rows
_ANGLES = np.arange(6) * np.pi / 6
_DIRECTIONS = np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES)]).round(12)


def find_edges(
    data: TrainingSet,
    chart: TreeChart,
    rows: IndexArray,
    statistics: FloatArray,
    loss_unit: float,
    must_raise_rate: bool,
) -> tuple[float, FloatArray] | None:
    """Return the penalised gain and the edges of the best region, or None if there is none.

    `statistics` are those of `rows`, and `loss_unit` is the loss that equals one nat. With
    `must_raise_rate`, the last class must be more frequent inside the region than outside.
    """
    total = statistics.sum(axis=1).reshape(-1, 1, 1, 1)
    points = stack_coordinates(chart)[:, rows]
    is_placed = np.isfinite(points).all(axis=0)
    points, statistics = points[:, is_placed], statistics[:, is_placed]
    if points.shape[1] < 2:
        return None
    # An oblique edge would cut through the jittered points of a discrete value.
    is_oblique = len(chart) == 2 and not any(axis.is_discrete for axis in chart)
    normals = (_DIRECTIONS if is_oblique else np.eye(len(chart))) / _measure_spread(points)
    projections = normals @ points
    bins = assign_quantile_bins(projections, _LEVELS)
    leaf_loss = data.compute_loss(total)

    def compute_gains(indices: IndexArray) -> FloatArray:
        """Return the gain of each cut of the points at `indices`, by (side, normal, bin)."""
        below = sum_by_bin(bins[:, indices], statistics[:, indices], len(_LEVELS) + 1).cumsum(2)
        inside = np.stack([below, below[:, :, -1:] - below], axis=1)
        outside = total - inside
        is_valid = np.minimum(inside[0], outside[0]) >= MIN_LEAF_WEIGHT
        if must_raise_rate:
            is_valid &= inside[-1] * outside[0] > outside[-1] * inside[0]
        gains = leaf_loss - data.compute_loss(inside) - data.compute_loss(outside)
        return np.where(is_valid, gains, -np.inf)

    def add_edges(gains: FloatArray) -> tuple[float, FloatArray]:
        indices, gain, edges = np.arange(len(bins.T)), -np.inf, list[list[float]]()
        penalty = _EDGE_PENALTY * loss_unit
        while len(edges) < _MAX_EDGES and gains.max() > gain + penalty:
            gain = gains.max()
            side, direction, last_bin = np.unravel_index(gains.argmax(), gains.shape)
            is_above, values = bins[direction, indices] > last_bin, projections[direction, indices]
            # A cut that keeps every point separates the rows that the chart cannot place.
            low = values[~is_above].max(initial=values.min() - 1)
            threshold = (low + values[is_above].min(initial=values.max() + 1)) / 2
            if not is_oblique and chart[direction].is_discrete:
                scale = normals[direction, direction]
                threshold = (np.floor(threshold / scale + 1e-6) + 0.5) * scale
            sign = 1 if side else -1
            edges.append([*(sign * normals[direction]), -sign * threshold])
            indices = indices[is_above == side]
            gains = compute_gains(indices)
        return gain - penalty * (len(edges) - 1), np.array(edges)

    # Both sides of the first edge have the same gain, so each is continued.
    first_gains = compute_gains(np.arange(len(bins.T)))
    sides = np.arange(2)[:, None, None]
    results = (add_edges(np.where(sides == side, first_gains, -np.inf)) for side in (0, 1))
    return max((result for result in results if len(result[1])), key=lambda r: r[0], default=None)


def _measure_spread(points: FloatArray) -> FloatArray:
    """Return a standard deviation per axis that is robust to outliers, and positive."""
    decile = points.shape[1] // 10
    low, high = np.sort(points, axis=1)[:, [decile, -1 - decile]].T
    spreads = np.where(high - low > 1e-9, (high - low) / 2.5, points.std(axis=1))
    return np.where(spreads > 1e-9, spreads, 1)
