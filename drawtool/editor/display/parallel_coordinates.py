"""Parallel coordinates: one polyline per sampled row, across several columns."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from drawtool.editor.core.gestures import convert_gesture
from drawtool.editor.core.visible_rows import VisibleRows
from drawtool.editor.display.coloring import Coloring
from drawtool.editor.display.marks import Span, pad_extent
from drawtool.editor.display.row_filters import Brush
from rules.model.axis import Axis
from rules.model.chart import Chart, Region
from rules.utils.array_types import BoolArray

AXES_PER_PAGE = 8
_MAX_LINES = 600


@dataclass(frozen=True)
class ParallelCoordinates:
    """Axis `i` is at x = `i`, and its heights are normalised to the range 0 to 1."""

    rows: VisibleRows
    page: int = 0

    @property
    def page_count(self) -> int:
        return -(-len(self.rows.plottable_columns) // AXES_PER_PAGE)

    @property
    def axes(self) -> list[Axis]:
        columns = self.rows.plottable_columns[self.page * AXES_PER_PAGE :][:AXES_PER_PAGE]
        return [self.rows.get_axis(column).replace(jitter=False) for column in columns]

    def _compute_span(self, axis: Axis) -> Span:
        return pad_extent(axis.replace(jitter=False), self.rows.get_extent(axis), np.empty(0))

    def _compute_height(self, axis: Axis, scaled: Any) -> Any:
        low, high = self._compute_span(axis)
        return (scaled - low) / (high - low)

    def compute_ticks(self, axis: Axis) -> list[tuple[float, str]]:
        """Return the height and the text of each tick on `axis`."""
        low, high = self.rows.get_extent(axis)
        if low > high:
            return []
        if axis.transform.is_categorical:
            step = -(-len(axis.categories) // 8)
            categories = list(enumerate(axis.categories))[::step]
            return [(self._compute_height(axis, index), str(value)) for index, value in categories]
        coordinates = np.unique(np.linspace(low, high, 3))
        values = axis.from_scaled(coordinates).tolist()
        return [
            (float(self._compute_height(axis, coordinate)), axis.format_value(value, 3)[:10])
            for coordinate, value in zip(coordinates, values, strict=True)
        ]

    def create_brush(self, axis: Axis, low: float | None, high: float | None) -> Brush:
        """Convert the heights `low` and `high` (None if unbounded) to a range in data units."""
        start, stop = self._compute_span(axis)
        points = [
            (None if height is None else start + height * (stop - start),) for height in (low, high)
        ]
        pixel_size = [(stop - start) / 400]
        return axis, convert_gesture(Chart("", axis), points, pixel_size)["range"]

    def compute_brush_heights(self, brush: Brush) -> list[float]:
        axis, (low, high) = brush
        scaled = Chart("", axis).scale_region(Region("", range=(low, high)))
        return list(np.clip(self._compute_height(axis, scaled), 0, 1).tolist())

    def build_segments(self, coloring: Coloring, highlighted: BoolArray | None) -> dict[str, Any]:
        """Return segments for an equal sample of each colour, plus one of `highlighted` rows."""
        generator = np.random.default_rng(0)
        groups = [coloring.codes == code for code in range(len(coloring.palette))]
        groups = [members for members in groups if members.any()]
        sizes = [_MAX_LINES // len(groups) + 1] * len(groups)
        if highlighted is not None:
            groups, sizes = [*groups, highlighted], [*sizes, _MAX_LINES // 2]
        members = [np.flatnonzero(group) for group in groups]
        samples = (
            generator.choice(indices, min(size, len(indices)), False)
            for indices, size in zip(members, sizes, strict=True)
        )
        row_indices = generator.permutation(np.unique(np.concatenate(list(samples))))
        is_highlighted = (
            np.ones(len(row_indices), np.bool_) if highlighted is None else highlighted[row_indices]
        )
        order = np.argsort(is_highlighted, kind="stable")
        row_indices, axes = row_indices[order], self.axes
        heights = np.column_stack(
            [
                self._compute_height(axis, self.rows.get_coordinates(axis)[row_indices])
                for axis in axes
            ]
        )
        heights[~np.isfinite(heights)] = np.nan
        # One segment per row and pair of adjacent axes: flat arrays serialise much faster.
        segment_count = len(axes) - 1
        return {
            "x0": np.tile(np.arange(segment_count, dtype=np.float32), len(row_indices)),
            "x1": np.tile(np.arange(1, segment_count + 1, dtype=np.float32), len(row_indices)),
            "y0": heights[:, :-1].ravel(),
            "y1": heights[:, 1:].ravel(),
            "code": np.repeat(coloring.codes[row_indices], segment_count),
            "alpha": np.repeat(np.where(is_highlighted[order], 0.45, 0.04), segment_count),
        }
