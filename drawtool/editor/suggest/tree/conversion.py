"""Converts a fitted tree to charts and regions."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from functools import partial

import numpy as np

from drawtool.editor.core.gestures import Shape
from drawtool.editor.suggest.projections import create_projection_axis
from drawtool.editor.suggest.shapes import ShapeBuilder
from drawtool.editor.suggest.tree.growth import find_parent_leaves
from drawtool.editor.suggest.tree.nodes import (
    Split,
    TreeAxis,
    TreeChart,
    generate_leaf_indices,
    stack_coordinates,
)
from drawtool.editor.suggest.tree.training_set import TrainingSet
from rules.data.values import Value
from rules.errors import DrawingError
from rules.model.axis import Axis
from rules.model.chart import Chart, Parent, Region
from rules.utils.array_types import FloatArray

_RESOLUTION = 0.002  # in interquartile ranges


def convert_tree(
    data: TrainingSet,
    splits: Sequence[Split],
    labels: Sequence[Value | None],
    max_vertices: int,
    cover_root: bool = False,
) -> list[Chart]:
    """Return charts whose regions have the `labels` of their leaves.

    Priorities are negative, so that a region that the user adds overrides the suggested ones.
    With `cover_root`, a further region covers the rows of leaf 0.
    """
    order = [0]  # the leaves, by descending priority
    for number, split in enumerate(splits, start=1):
        order.insert(order.index(split.leaf), number)
    leaf_indices = list(generate_leaf_indices(splits, len(data)))
    charts: list[Chart] = []
    regions: defaultdict[int, list[Region]] = defaultdict(list)  # by chart index
    outlines: dict[int, tuple[int, Shape]] = {}  # the chart index and shape of each leaf
    covered_leaves = set() if cover_root else {0}

    def add_region(leaf: int, index: int, shape: Shape, number: int, name: str = "") -> None:
        priority = -1 - order.index(leaf)
        region = Region(f"r{number}", labels[leaf], name, "", priority, suggested=True, **shape)
        regions[index].append(region)

    for tree_chart, parent in find_parent_leaves(splits).items():
        points = stack_coordinates(tree_chart)[:, leaf_indices[parent] == parent].T
        is_placed, index = np.isfinite(points).all(axis=1), len(charts)
        if (parent and parent not in outlines) or not is_placed.any():
            continue
        x, *y = (
            _convert_axis(data, axis, f"Score {index + 1}{suffix}")
            for axis, suffix in zip(tree_chart, "xy", strict=False)
        )
        chart = Chart(
            f"c{index + 1}", x, y[0] if y else None, Parent(f"r{parent}") if parent else None
        )
        charts.append(chart)
        create_shape = partial(
            _create_shape, data, tree_chart, chart, points[is_placed], max_vertices
        )
        # The edges of each leaf's region, including those of the regions around it.
        edges = {parent: np.empty((0, len(tree_chart) + 1))}
        for leaf, split in enumerate(splits, start=1):
            if split.chart == tree_chart:
                edges[leaf] = np.vstack([edges[split.leaf], split.edges])
                if shape := create_shape(edges[leaf]):
                    outlines[leaf] = index, shape
                    add_region(leaf, index, shape, leaf)
        if labels[parent] is None and parent not in covered_leaves:
            # An unlabelled parent has no value. A copy of it also holds the unplaceable rows.
            is_copy = parent and not is_placed.all()
            outline = outlines[parent] if is_copy else (index, create_shape(edges[parent]))
            add_region(parent, *outline, len(splits) + 1 + len(covered_leaves - {0}), "Rest")
            covered_leaves.add(parent)
    return [chart.replace(regions=regions[i]) for i, chart in enumerate(charts) if regions[i]]


def _convert_axis(data: TrainingSet, axis: TreeAxis, projection_name: str) -> Axis:
    if axis.index is None:
        assert axis.weights is not None
        scaler = data.term_scaler
        return create_projection_axis(
            [data.axes[index].columns[0] for index in data.term_indices],
            axis.weights / scaler.scales[:, 0],
            scaler.centres[:, 0],
            projection_name,
        )
    source = data.axes[axis.index]
    if axis.category_order is None:
        return source
    return source.replace(categories=[source.categories[code] for code in axis.category_order])


def _create_shape(
    data: TrainingSet,
    tree_chart: TreeChart,
    chart: Chart,
    points: FloatArray,
    max_vertices: int,
    edges: FloatArray,
) -> Shape:
    """Return the intersection of `edges` near `points`, or an empty dict if it has no area."""
    scaler = data.coordinate_scaler
    centres, scales = np.transpose(
        [
            (0, 1)
            if axis.index is None
            else (*scaler.centres[axis.index], *scaler.scales[axis.index])
            for axis in tree_chart
        ]
    )
    low, high = points.min(axis=0), points.max(axis=0)
    spans = np.where(high > low, high - low, 1)
    margins = np.where([axis.is_discrete for axis in tree_chart], 0.5, spans / 100)
    low, high = low - margins, high + margins
    vertices = np.array([low, high])
    if chart.y:
        vertices = np.array([low, (high[0], low[1]), high, (low[0], high[1])])
    for edge in edges:
        vertices = _clip_polygon(vertices, edge)
    quartile_ranges = np.ptp(np.quantile(points, [0.25, 0.75], axis=0), axis=0)
    resolution = _RESOLUTION * np.where(quartile_ranges > 0, quartile_ranges, spans) * scales
    builder = ShapeBuilder(chart, points * scales + centres, resolution.tolist(), max_vertices)
    with suppress(DrawingError):
        if len(vertices):
            return builder.create_shape(vertices * scales + centres)
    return {}


def _clip_polygon(vertices: FloatArray, edge: FloatArray) -> FloatArray:
    """Return the part of a convex polygon, or of an interval, that is inside `edge`."""
    distances = vertices @ edge[:-1] + edge[-1]
    clipped = []
    for index, (vertex, distance) in enumerate(zip(vertices, distances, strict=True)):
        previous, previous_distance = vertices[index - 1], distances[index - 1]
        if distance * previous_distance < 0:
            clipped.append(vertex + (previous - vertex) * distance / (distance - previous_distance))
        if distance >= 0:
            clipped.append(vertex)
    return np.reshape(clipped, (-1, vertices.shape[1]))
