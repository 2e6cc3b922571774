"""Converts a fitted polygon to the shape of a region, unbounded where it reaches the last rows."""

from dataclasses import dataclass

import numpy as np
import shapely

from drawtool.editor.core.gestures import Shape, convert_gesture
from rules.geometry.unbounded import clip_outline, compute_extent, has_straight_side
from rules.model.chart import Chart, Region
from rules.utils.array_types import FloatArray


@dataclass(frozen=True)
class ShapeBuilder:
    """Builds the shapes of regions on `chart`, whose rows are at the finite `points`.

    `points` has shape (rows, axes), and `resolution` is the smallest meaningful distance on each
    axis. `bounds` has a (low, high) pair per axis, and defaults to the extent of `points`. All are
    in scaled space.
    """

    chart: Chart
    points: FloatArray
    resolution: list[float]
    max_vertices: int
    bounds: FloatArray | None = None

    def create_shape(self, vertices: FloatArray) -> Shape:
        """Return `vertices` in data units, unbounded on each side where they reach `bounds`."""
        chart = self.chart
        bounds = self._compute_data_bounds() if self.bounds is None else self.bounds
        if chart.y is None:
            low, high = vertices[:, 0].min(), vertices[:, 0].max()
            ends = [None if low <= bounds[0, 0] else low, None if high >= bounds[0, 1] else high]
            return convert_gesture(chart, [[end] for end in ends], self.resolution)
        vertices, sides = clip_outline(vertices, bounds)
        while len(vertices) > self.max_vertices:
            vertices = np.delete(vertices, self._find_spare_vertex(vertices, bounds), axis=0)
        shape = convert_gesture(chart, vertices.tolist(), self.resolution)
        outline = chart.scale_region(Region("", **shape))
        return shape | {"unbounded": tuple(s for s in sides if has_straight_side(outline, s))}

    def _compute_data_bounds(self) -> FloatArray:
        """Enclose the jitter of a discrete axis. A category axis has no values beyond its ends."""
        margins = [np.inf if axis.categories else axis.jitter / 2 for axis in self.chart.axes]
        return np.asarray(compute_extent(self.points) + np.outer(margins, [-1, 1]))

    def _find_spare_vertex(self, vertices: FloatArray, bounds: FloatArray) -> int:
        """Return the vertex whose removal affects the fewest rows, and then the least area."""
        corners = [np.roll(vertices, shift, axis=0) for shift in (1, 0, -1)]
        triangles = np.asarray(shapely.polygons(np.stack(corners, axis=1)))
        row_counts = [shapely.intersects_xy(triangle, self.points).sum() for triangle in triangles]
        is_on_bounds = (vertices[:, :, None] == bounds).any(axis=(1, 2))
        return int(np.lexsort([shapely.area(triangles), is_on_bounds, row_counts])[0])
