"""A raster over a chart's points, so that the cost of fitting is independent of the row count."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from drawtool.editor.core.gestures import Shape
from drawtool.editor.suggest.shapes import ShapeBuilder
from rules.model.axis import Axis
from rules.model.chart import Chart
from rules.utils.array_types import BoolArray, FloatArray, IndexArray

type CellArray = NDArray[np.float32]  # one value per cell, with shape (..., x, y)
type VertexArray = NDArray[np.intp]  # cell edge indices with shape (vertices, 2), anticlockwise

_MAX_CATEGORY_CELLS = 128
_MAX_JITTERED_VALUES = 64
_MIN_CLASS_ROWS = 3
# In widths of the central range. A more distant class would leave the others too few cells.
_MAX_CLASS_DISTANCE = 8


@dataclass(frozen=True)
class RasterAxis:
    """The cell `edges` along one axis, in scaled space. `span` is the unpadded data range.

    A discrete axis has one cell per value, so that no edge splits the jittered points of a value.
    """

    edges: FloatArray
    span: float
    is_discrete: bool = False
    is_ordered: bool = True

    @classmethod
    def from_coordinates(
        cls,
        axis: Axis,
        coordinates: FloatArray,
        central_range: FloatArray,
        resolution: int,
        padding: float,
    ) -> Self:
        """A continuous `axis` gets `resolution` cells, with `padding` spans added at each end."""
        if axis.transform.is_categorical:
            count = len(axis.categories)
            edges = np.linspace(0, count, min(count, _MAX_CATEGORY_CELLS) + 1).round() - 0.5
            return cls(edges, count, is_discrete=True, is_ordered=False)
        values = np.unique(coordinates)
        if axis.jitter and len(values) <= _MAX_JITTERED_VALUES:
            padded = np.concatenate([values[:1] - 1, values, values[-1:] + 1])
            return cls((padded[:-1] + padded[1:]) / 2, np.ptp(values) + 1, is_discrete=True)
        low, high = central_range
        if high > low:  # distant outliers would reduce the resolution for all other points
            values = values[(values >= 2 * low - high) & (values <= 2 * high - low)]
        low, high = values[0], values[-1]
        span = max(high - low, abs(low) * 1e-9) if high > low else max(abs(low), 1) / 10
        centre, radius = low / 2 + high / 2, span * (0.5 + padding)
        return cls(np.linspace(centre - radius, centre + radius, resolution + 1), span)

    def __len__(self) -> int:
        return len(self.edges) - 1

    @property
    def centres(self) -> FloatArray:
        """The cell centres, in spans from the first edge."""
        edges = (self.edges - self.edges[0]) / self.span
        return np.asarray((edges[:-1] + edges[1:]) / 2)

    def compute_kernel(self, bandwidth: float) -> NDArray[np.float32]:
        """Return the Gaussian kernel matrix of the cells, with peak 1. `bandwidth` is in spans."""
        if not self.is_ordered:
            return np.eye(len(self), dtype=np.float32)
        offsets = (self.centres[:, None] - self.centres).astype(np.float32) / np.float32(bandwidth)
        return np.where(np.abs(offsets) < 4.5, np.exp(-0.5 * np.minimum(offsets**2, 25)), 0)


_SINGLE_CELL_AXIS = RasterAxis(np.array([-0.5, 0.5]), 1, is_discrete=True, is_ordered=False)


class Raster:
    """A grid of cells over finite `coordinates` of shape (rows, axes).

    The grid covers each class within `_MAX_CLASS_DISTANCE`, and `required_class` at any distance.
    If `chart` has one axis, the grid is one cell high.
    """

    def __init__(
        self,
        chart: Chart,
        coordinates: FloatArray,
        class_codes: IndexArray,
        resolution: int,
        padding: float,
        required_class: int | None = None,
    ) -> None:
        self.chart, self._coordinates = chart, coordinates
        ranges = _compute_central_ranges(coordinates, class_codes, required_class)
        axes = [
            RasterAxis.from_coordinates(axis, values, central_range, resolution, padding)
            for axis, values, central_range in zip(chart.axes, coordinates.T, ranges, strict=True)
        ]
        self.axes = (axes[0], axes[1] if chart.y else _SINGLE_CELL_AXIS)
        self.shape = (len(self.axes[0]), len(self.axes[1]))
        self.has_discrete_axis = any(axis.is_discrete for axis in self.axes)

    def locate_cells(self, coordinates: FloatArray) -> tuple[IndexArray, BoolArray]:
        """Return the flat index of each row's nearest cell, and whether the row is inside it."""
        indices = np.zeros((2, len(coordinates)), np.intp)
        for dimension, values in enumerate(coordinates.T):
            edges = self.axes[dimension].edges
            indices[dimension] = np.searchsorted(edges, values, side="right") - 1
        is_inside = ((indices >= 0) & np.less(indices.T, self.shape).T).all(axis=0)
        flat_indices = np.ravel_multi_index(tuple(indices), self.shape, mode="clip")
        return np.asarray(flat_indices), np.asarray(is_inside)

    def smooth_cells(
        self, values: CellArray, bandwidth: float, preserve_sum: bool = False
    ) -> CellArray:
        """Convolve `values` with a Gaussian kernel along each ordered axis."""
        x_kernel, y_kernel = (axis.compute_kernel(bandwidth) for axis in self.axes)
        if preserve_sum:
            x_kernel, y_kernel = x_kernel / x_kernel.sum(axis=0), y_kernel / y_kernel.sum(axis=0)
        return np.asarray(x_kernel @ values @ y_kernel.T)

    def convert_vertices(
        self, vertices: VertexArray, max_vertices: int, bounds: FloatArray | None = None
    ) -> Shape:
        """Return `vertices` as a shape, unbounded where it reaches `bounds` or the last rows."""
        cell_size = [float(np.diff(axis.edges).min()) for axis in self.axes]
        x_axis, y_axis = self.axes
        points = np.column_stack([x_axis.edges[vertices[:, 0]], y_axis.edges[vertices[:, 1]]])
        builder = ShapeBuilder(self.chart, self._coordinates, cell_size, max_vertices, bounds)
        return builder.create_shape(points)


def _compute_central_ranges(
    coordinates: FloatArray, class_codes: IndexArray, required_class: int | None
) -> FloatArray:
    """Return (low, high) per axis, covering the central 96% of all rows and 60% of each class."""
    ranges = [np.quantile(coordinates, [0.02, 0.98], axis=0)]
    centre, width = ranges[0].mean(axis=0), np.ptp(ranges[0], axis=0)
    for code in np.flatnonzero(np.bincount(class_codes) >= _MIN_CLASS_ROWS):
        bounds = np.quantile(coordinates[class_codes == code], [0.2, 0.8], axis=0, method="nearest")
        if code == required_class or (np.abs(bounds - centre) <= _MAX_CLASS_DISTANCE * width).all():
            ranges.append(bounds)
    return np.column_stack([np.min(ranges, axis=(0, 1)), np.max(ranges, axis=(0, 1))])
