"""Glyph data for a chart: points, a density image above `MAX_POINTS` rows, or bars."""

import threading
from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property, reduce
from typing import Any

import numpy as np
from numpy.typing import NDArray

from drawtool.editor.core.instance_cache import cache_per_instance
from drawtool.editor.core.visible_rows import VisibleRows
from drawtool.editor.display.coloring import GREY, Coloring
from rules.model.axis import Axis
from rules.model.chart import Chart
from rules.utils.array_types import BoolArray, FloatArray, IndexArray
from rules.utils.parallel import map_chunks

MAX_POINTS = 25_000  # above this, rendering in the browser is slower than binning on the server
_BIN_PIXELS = 3
_BAR_PIXELS = 12
_CHUNK_SIZE = 65_536
_FADED_ALPHA = 0.13
_MAX_JITTER = 0.3

type Span = tuple[float, float]


@dataclass(frozen=True)
class Viewport:
    """The bounds of a plot in scaled space, and its size in pixels."""

    x: Span
    y: Span
    width: int = 600
    height: int = 450


def compute_default_viewport(rows: VisibleRows, chart: Chart) -> Viewport:
    """Return a viewport around all of `rows` and the regions of `chart`, with a margin."""
    spans = []
    for axis_index, axis in enumerate(chart.axes):
        vertices = [
            chart.scale_region(region).reshape(-1, len(chart.axes))[:, axis_index]
            for region in chart.regions
        ]
        spans.append(pad_extent(axis, rows.get_extent(axis), np.concatenate([[], *vertices])))
    return Viewport(spans[0], spans[1] if chart.y else (0.0, 1.0))


def pad_extent(axis: Axis, extent: Span, vertices: FloatArray) -> Span:
    low, high = extent if extent[0] <= extent[1] else (0.0, 1.0)
    margin = (high - low) * 0.08 or abs(low) / 10 or 1.0
    if axis.transform.is_categorical or (axis.jitter and axis.transform.preserves_integers):
        margin = max(margin, 0.6)
    vertices = vertices[np.isfinite(vertices)]
    return (
        float(min(low - margin, vertices.min(initial=np.inf) - margin / 8)),
        float(max(high + margin, vertices.max(initial=-np.inf) + margin / 8)),
    )


@cache_per_instance(maxsize=6)
def _get_display_coordinates(rows: VisibleRows, axis: Axis, seed: int) -> FloatArray:
    """Return the coordinates of `rows` on `axis`, with random offsets if `axis.jitter` is set."""
    if not axis.jitter:
        return rows.get_coordinates(axis)
    offsets = np.random.default_rng(seed).uniform(-_MAX_JITTER, _MAX_JITTER, len(rows))
    return axis.to_scaled(axis.from_scaled(rows.get_coordinates(axis)) + offsets)


@dataclass(frozen=True)
class Marks:
    """The rows of one chart. Those outside `scope` are omitted; outside `highlighted`, faded."""

    rows: VisibleRows
    chart: Chart
    coloring: Coloring
    scope: BoolArray | None = None
    highlighted: BoolArray | None = None

    @cached_property
    def coordinates(self) -> list[FloatArray]:
        if self.chart.y is None:
            return [self.rows.get_coordinates(self.chart.x)]
        return [
            _get_display_coordinates(self.rows, axis, axis_index)
            for axis_index, axis in enumerate(self.chart.axes)
        ]

    def build_points(self) -> dict[str, NDArray[Any]]:
        """Return points in z-order: shuffled so that no class hides another, rare ones last."""
        (x, y), codes = self.coordinates, self.coloring.codes
        is_visible = np.isfinite(x) & np.isfinite(y) & (True if self.scope is None else self.scope)
        order = np.random.default_rng(0).permutation(np.flatnonzero(is_visible))
        highlighted = np.ones(len(x), np.bool_) if self.highlighted is None else self.highlighted
        is_rare = np.bincount(codes)[codes] < len(codes) / 20
        is_grey = np.array(self.coloring.palette)[codes] == GREY
        order = order[np.lexsort((is_rare[order], ~is_grey[order], highlighted[order]))]
        full_alpha = 0.85 if len(order) < 2_000 else 0.6
        alpha = np.where(highlighted[order], full_alpha, _FADED_ALPHA).astype(np.float32)
        return {"x": x[order], "y": y[order], "code": codes[order], "alpha": alpha}

    def build_image(self, viewport: Viewport) -> NDArray[np.uint32]:
        """Return an RGBA image of all the rows, in which a bin with a single row is visible.

        A bin weights each colour by the fraction of that class that it contains, so a frequent
        class does not hide a rare one.
        """
        shape = (max(1, viewport.height // _BIN_PIXELS), max(1, viewport.width // _BIN_PIXELS))
        palette = np.array([list(bytes.fromhex(color[1:])) for color in self.coloring.palette])
        rgba = np.zeros((*shape, 4), np.uint8)
        for mask, opacity in self._list_layers():
            counts = self._count_bins([viewport.x, viewport.y], shape[::-1], mask).astype(
                np.float32
            )
            weights = counts
            if self.coloring.ramp_labels is None:
                weights = counts / np.maximum(counts.sum(axis=(0, 1)), 1)
            total = counts.sum(axis=2)
            filled = total > 0
            weights = weights[filled]
            rgba[filled, :3] = np.round(weights @ palette / weights.sum(axis=1, keepdims=True))
            density = np.log(total[filled]) / np.log(max(total.max(), 2))
            rgba[filled, 3] = 255 * opacity * (0.55 + 0.45 * density)
        return rgba.view(np.uint32)[..., 0]

    def build_bars(self, viewport: Viewport) -> tuple[dict[str, NDArray[Any]], int]:
        """Return stacked bars in fractions of the plot's height, and the maximum row count."""
        low, high = viewport.x
        bar_count = max(1, min(viewport.width // _BAR_PIXELS, 2 * int(len(self.rows) ** 0.5) + 8))
        if self.rows.is_integer_axis(self.chart.x) and high - low < 1e15:
            # Every bar must span the same number of integers.
            step = np.ceil((high - low) / bar_count)
            low = np.floor(low / step) * step - 0.5
            bar_count = int(np.ceil((high - low) / step))
            high = low + bar_count * step
        layers = [
            (self._count_bins([(low, high)], (bar_count,), mask), opacity)
            for mask, opacity in self._list_layers()
        ]
        if len(layers) == 2:
            layers = [layers[1], (layers[0][0] - layers[1][0], layers[0][1])]
        counts = np.concatenate([counts for counts, _ in layers], axis=1)
        max_count = int(counts.sum(axis=1).max())
        tops = counts.cumsum(axis=1) / max(max_count, 1) * 0.94
        bar_indices, segment_indices = np.nonzero(counts)
        layer, code = np.divmod(segment_indices, len(self.coloring.palette))
        edges = np.linspace(low, high, bar_count + 1)
        bottom = np.where(segment_indices > 0, tops[bar_indices, segment_indices - 1], 0)
        return {
            "left": edges[bar_indices],
            "right": edges[bar_indices + 1],
            "bottom": bottom,
            "top": np.maximum(
                tops[bar_indices, segment_indices], bottom + 2 / max(viewport.height, 2)
            ),
            "code": code.astype(np.int32),
            "alpha": np.array([0.85 * opacity for _, opacity in layers])[layer],
        }, max_count

    def find_nearest_row(self, point: Span, tolerance: Span) -> int | None:
        """Return the index of the row displayed nearest to `point`, within `tolerance`."""
        x, y = self.coordinates

        def find_candidates(chunk: slice) -> IndexArray:
            """Return the rows of `chunk` in the box around `point`."""
            is_near = (x[chunk] >= point[0] - tolerance[0]) & (x[chunk] <= point[0] + tolerance[0])
            indices: IndexArray = chunk.start + np.flatnonzero(is_near)
            return indices[np.abs(y[indices] - point[1]) <= tolerance[1]]

        candidates = np.concatenate(map_chunks(find_candidates, len(x)))
        candidates = candidates if self.scope is None else candidates[self.scope[candidates]]
        distance = np.hypot(
            (x[candidates] - point[0]) / tolerance[0], (y[candidates] - point[1]) / tolerance[1]
        )
        is_in_range = distance <= 1
        return (
            int(candidates[is_in_range][distance[is_in_range].argmin()])
            if is_in_range.any()
            else None
        )

    def _list_layers(self) -> list[tuple[BoolArray | None, float]]:
        if self.highlighted is None:
            return [(self.scope, 1.0)]
        highlighted = self.highlighted if self.scope is None else self.highlighted & self.scope
        return [(self.scope, 1.5 * _FADED_ALPHA), (highlighted, 1.0)]

    def _count_bins(
        self, spans: list[Span], bins: tuple[int, ...], mask: BoolArray | None
    ) -> NDArray[Any]:
        """Count rows by bin (last axis first) and colour. Overflow bins are discarded."""
        all_coordinates, codes = self.coordinates, self.coloring.codes
        color_count = len(self.coloring.palette)
        shape = (*(size + 2 for size in reversed(bins)), color_count)
        counts_by_thread = defaultdict[int, NDArray[np.int32]](lambda: np.zeros(shape, np.int32))

        def count_chunk(chunk: Any) -> None:
            if mask is not None:
                chunk = chunk.start + np.flatnonzero(mask[chunk])
            keys, stride = codes[chunk].astype(np.int32), color_count
            for coordinates, (low, high), size in zip(all_coordinates, spans, bins, strict=True):
                with np.errstate(over="ignore", invalid="ignore"):
                    bin_indices = coordinates[chunk] - low
                    bin_indices *= size / (high - low)
                    bin_indices += 1
                bin_indices.clip(0, size + 1, out=bin_indices)
                bin_indices[np.isnan(bin_indices)] = 0
                keys += bin_indices.astype(np.int32) * stride
                stride *= size + 2
            np.add.at(counts_by_thread[threading.get_ident()].reshape(-1), keys, np.int32(1))

        map_chunks(count_chunk, len(self.rows), _CHUNK_SIZE)
        return reduce(np.add, counts_by_thread.values())[(slice(1, -1),) * len(bins)]
