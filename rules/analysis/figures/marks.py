"""Reduces a table to what a chart shows, in two passes: its extent, then points or bins."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rules.analysis.inputs.batches import Batch
from rules.analysis.inputs.membership import compute_scopes
from rules.model.chart import Chart
from rules.utils.array_types import BoolArray, FloatArray

MAX_POINTS = 20_000  # with more rows, a chart shows their density
_MAX_RARE_POINTS = 5_000  # a colour with at most this many rows stays points above the density
_DENSITY_BINS = 240
_MAX_BARS = 80
_MAX_JITTER = 0.3
_MAX_COORDINATE = 1e300  # so that a span cannot overflow

type Limits = tuple[float, float] | None


class TableLayer(NamedTuple):
    """A table that can be iterated twice, and the function that gives its rows' colour indices."""

    batches: Iterable[Batch]
    encode_rows: Callable[[Batch], NDArray[np.integer[Any]]]


class ChartMarks:
    """The visible rows that satisfy the parent of `chart`, in scaled coordinates.

    `scope_counts` and `region_counts` have one entry for each table.
    `points` has an array of coordinates and colour indices for each batch, and `bins` the counts
    of the remaining rows by colour. `bounds` has the limits of each axis, and `bin_bounds` those
    of the bins.
    """

    def __init__(self, chart: Chart, table_count: int, color_count: int) -> None:
        self.chart = chart
        self.omits_holdout = False
        self.scope_counts = np.zeros(table_count, np.int64)
        self.region_counts = np.zeros((table_count, len(chart.regions)), np.int64)
        self.color_counts = np.zeros(color_count, np.int64)
        self.is_integer = [axis.transform.preserves_integers for axis in chart.axes]
        self.points: list[tuple[FloatArray, NDArray[np.integer[Any]]]] = []
        self._extents = np.tile([np.inf, -np.inf], (len(chart.axes), 1))
        self._rng = np.random.default_rng(0)

    def measure_batch(self, table_index: int, batch: Batch, colors: NDArray[Any]) -> None:
        matches, is_shown = batch.matches, self._select_rows(batch)
        sizes = np.bincount(matches.codes[is_shown], minlength=len(matches.inside))
        self.scope_counts[table_index] += sizes.sum()
        self.omits_holdout |= bool(batch.is_holdout.any())
        for region_index, region in enumerate(self.chart.regions):
            inside_count = sizes[matches.get_region_mask(region.id)].sum()
            self.region_counts[table_index, region_index] += inside_count
        coordinates, colors = self._read_coordinates(batch, colors, is_shown)
        self.color_counts += np.bincount(colors, minlength=len(self.color_counts))
        for index, values in enumerate(coordinates):
            low, high = self._extents[index]
            self._extents[index] = values.min(initial=low), values.max(initial=high)
            self.is_integer[index] = self.is_integer[index] and bool(
                (values == np.floor(values)).all()
            )

    def set_bounds(self, limits: Sequence[Limits]) -> None:
        """Fix the view after the first pass. `limits` override it, in scaled coordinates."""
        axis_indices = range(len(self.chart.axes))
        self.bounds = np.array([limits[i] or self._compute_span(i) for i in axis_indices])
        is_small = self.color_counts.sum() <= MAX_POINTS
        is_rare = self.color_counts <= _MAX_RARE_POINTS
        self._shows_points = (is_small | is_rare) & (self.chart.y is not None)
        self.bin_bounds = self.bounds.copy()
        shape = [self._fit_bins(index) for index in axis_indices]
        self.bins = np.zeros((len(self.color_counts), *shape), np.int64)

    def collect_batch(self, batch: Batch, colors: NDArray[Any]) -> None:
        coordinates, colors = self._read_coordinates(batch, colors, self._select_rows(batch))
        for axis, values in zip(self.chart.axes, coordinates, strict=True):
            if axis.jitter and self.chart.y:
                offsets = self._rng.uniform(-_MAX_JITTER, _MAX_JITTER, len(values))
                values[:] = axis.to_scaled(axis.from_scaled(values) + offsets)
        is_point = self._shows_points.take(colors)
        self.points.append((coordinates[:, is_point], colors[is_point]))
        keys, is_binned = colors.astype(np.intp), ~is_point
        for values, (low, high), size in zip(
            coordinates, self.bin_bounds, self.bins.shape[1:], strict=True
        ):
            with np.errstate(over="ignore", invalid="ignore"):
                indices = (values - low) * (size / (high - low))
                is_binned &= (indices >= 0) & (indices < size)
                keys = keys * size + indices.astype(np.intp)
        self.bins += np.bincount(keys[is_binned], minlength=self.bins.size).reshape(self.bins.shape)

    def _select_rows(self, batch: Batch) -> BoolArray:
        if self.chart.parent is None:
            return ~batch.is_holdout
        chart_index = [chart.id for chart in batch.drawing.charts].index(self.chart.id)
        in_scope = batch.matches.expand_to_rows(compute_scopes(batch.matches)[:, chart_index])
        return np.asarray(in_scope & ~batch.is_holdout)

    def _read_coordinates(
        self, batch: Batch, colors: NDArray[Any], is_shown: BoolArray
    ) -> tuple[FloatArray, NDArray[Any]]:
        coordinates = np.array([axis.compute_coordinates(batch.data) for axis in self.chart.axes])
        is_placed = is_shown & np.isfinite(coordinates).all(axis=0)
        if is_placed.all():
            return coordinates, colors
        return coordinates.compress(is_placed, axis=1), colors[is_placed]

    def _compute_span(self, axis_index: int) -> tuple[float, float]:
        """Cover the rows, and the regions up to a quarter of the rows' extent beyond them."""
        chart = self.chart
        shapes = (chart.scale_region(r).reshape(-1, len(chart.axes)) for r in chart.regions)
        vertices = np.concatenate([[], *(shape[:, axis_index] for shape in shapes)])
        vertices = vertices[np.isfinite(vertices)].clip(-_MAX_COORDINATE, _MAX_COORDINATE)
        low, high = self._extents[axis_index].clip(-_MAX_COORDINATE, _MAX_COORDINATE)
        if low < high:
            vertices = vertices.clip(low - (high - low) / 4, high + (high - low) / 4)
        low, high = vertices.min(initial=low), vertices.max(initial=high)
        low, high = (low, high) if low <= high else (0.0, 1.0)
        margin = max((high - low) * 0.04, abs(low) * 1e-9) if low < high else abs(low) / 10 or 1.0
        margin = max(margin, 0.6) if self.is_integer[axis_index] else margin
        return float(low - margin), float(high + margin)

    def _fit_bins(self, axis_index: int) -> int:
        """Return the number of bins, and align `bin_bounds` so that each has as many integers."""
        bar_count = min(_MAX_BARS, 2 * int(self.color_counts.sum() ** 0.5) + 8)
        size = _DENSITY_BINS if self.chart.y else bar_count
        low, high = self.bounds[axis_index]
        is_jittered = self.chart.y and self.chart.axes[axis_index].jitter
        if self.is_integer[axis_index] and not is_jittered and max(-low, high) < 1e15:
            step = np.ceil((high - low) / size)
            low = np.floor(low / step) * step - 0.5
            size = int(np.ceil((high - low) / step))
            self.bin_bounds[axis_index] = low, low + size * step
        return size


def collect_marks(
    charts: Sequence[Chart],
    layers: Sequence[TableLayer],
    color_count: int,
    limits: Sequence[Limits] = (None, None),
) -> list[ChartMarks]:
    """Return the marks of each of `charts`. `limits` override the bounds of x and y."""
    chart_marks = [ChartMarks(chart, len(layers), color_count) for chart in charts]
    for table_index, (batches, encode_rows) in enumerate(layers):
        for batch in batches:
            colors = encode_rows(batch)
            for marks in chart_marks:
                marks.measure_batch(table_index, batch, colors)
    for marks in chart_marks:
        marks.set_bounds(limits)
    for batches, encode_rows in layers:
        for batch in batches:
            colors = encode_rows(batch)
            for marks in chart_marks:
                marks.collect_batch(batch, colors)
    return chart_marks
