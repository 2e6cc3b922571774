"""The geometry of a chart's regions, as a hashable key and a point locator."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache, partial

import numpy as np

from rules.geometry.polygon_index import MAX_POLYGONS, PolygonIndex
from rules.geometry.unbounded import Side
from rules.matching.approximate_axis import ApproximateAxis
from rules.model.axis import Axis
from rules.model.chart import Chart
from rules.utils.array_types import BoolArray, CodeArray, FloatArray, UInt64Array
from rules.utils.factorize import CACHE_CHUNK_SIZE, mask_non_finite


@dataclass(frozen=True)
class ChartGeometry:
    """The axes and shapes of up to 64 regions of one chart, which determine row membership.

    Each of `regions` is the bytes of its scaled coordinates, which are fast to hash and compare.
    """

    axes: tuple[Axis, ...]
    regions: tuple[bytes, ...]
    unbounded: tuple[tuple[Side, ...], ...]

    @classmethod
    def from_chart(cls, chart: Chart) -> list[ChartGeometry]:
        """Return the geometry of the regions of `chart`, in order, in groups of `MAX_POLYGONS`."""
        serialized = tuple(chart.scale_region(region).tobytes() for region in chart.regions)
        unbounded = tuple(region.unbounded for region in chart.regions)
        starts = range(0, len(serialized), MAX_POLYGONS)
        groups = (slice(start, start + MAX_POLYGONS) for start in starts)
        return [cls(chart.axes, serialized[group], unbounded[group]) for group in groups]

    def locate_points(self, coordinates: list[FloatArray]) -> tuple[CodeArray, UInt64Array]:
        """Return a code per row, and per code a bitmask of the regions that contain it.

        Code 0 is reserved for rows with non-finite `coordinates`.
        """
        if len(coordinates) == 2:
            return _get_polygon_index(self).locate_points(coordinates[0], coordinates[1])
        ranges = np.frombuffer(b"".join(self.regions)).reshape(-1, 2)
        return _locate_in_ranges(ranges, partial(_find_intervals, coordinates[0]))

    def locate_approximate_points(
        self, axes: list[ApproximateAxis]
    ) -> tuple[CodeArray, UInt64Array]:
        """Return the result of `locate_points` for the exact coordinates of `axes`."""
        vertices = np.frombuffer(b"".join(self.regions)).reshape(-1, len(axes))
        margins = tuple(map(ApproximateAxis.compute_margin, axes, vertices.T, strict=True))
        if not any(margins):
            integers = [column for axis in axes if (column := axis.get_integers()) is not None]
            if len(integers) == 2 and (
                located := _get_polygon_index(self).locate_integers(*integers)
            ):
                return located
            return self.locate_points([axis.coordinates for axis in axes])
        if len(axes) == 1:
            find_intervals = partial(_find_approximate_intervals, axes[0], margins[0])
            return _locate_in_ranges(vertices.reshape(-1, 2), find_intervals)
        return _get_polygon_index(self, (margins[0], margins[1])).locate_points(
            axes[0].coordinates,
            axes[1].coordinates,
            lambda indices: [axis.read_exact(indices) for axis in axes],
        )

    def unpack_masks(self, masks: UInt64Array) -> BoolArray:
        """Convert `masks` to a membership table of shape (masks, regions)."""
        mask_bytes = masks.astype("<u8", copy=False)[:, None].view(np.uint8)
        return np.unpackbits(mask_bytes, 1, len(self.regions), "little").view(np.bool_)


@lru_cache(maxsize=32)
def _get_polygon_index(
    geometry: ChartGeometry, margins: tuple[float, float] = (0.0, 0.0)
) -> PolygonIndex:
    outlines = [np.frombuffer(region).reshape(-1, 2) for region in geometry.regions]
    return PolygonIndex(outlines, margins, geometry.unbounded)


def _locate_in_ranges(
    ranges: FloatArray, find_intervals: Callable[[FloatArray], CodeArray]
) -> tuple[CodeArray, UInt64Array]:
    """Partition the axis at the bounds of `ranges`; a row's code is its 1-based interval index."""
    with np.errstate(over="ignore"):
        starts, stops = ranges[:, 0], np.nextafter(ranges[:, 1], np.inf)
    breakpoints = np.unique([starts, stops])
    codes = find_intervals(breakpoints)
    lower_bounds = np.append([np.nan, -np.inf], breakpoints)[:, None]
    membership = (lower_bounds >= starts) & (lower_bounds < stops)
    return codes, membership @ (np.uint64(1) << np.arange(len(ranges), dtype=np.uint64))


def _find_intervals(x: FloatArray, breakpoints: FloatArray) -> CodeArray:
    """Return 1 plus the number of `breakpoints` at or below each of `x`, or 0 if non-finite."""
    codes = np.ones(len(x), np.uint8)
    for start in range(0, len(x), CACHE_CHUNK_SIZE):
        rows = slice(start, start + CACHE_CHUNK_SIZE)
        chunk, chunk_codes = np.ascontiguousarray(x[rows]), codes[rows]
        for boundary in breakpoints:
            chunk_codes += (chunk >= boundary).view(np.uint8)
        mask_non_finite(chunk_codes, chunk)
    return codes


def _find_approximate_intervals(
    axis: ApproximateAxis, margin: float, breakpoints: FloatArray
) -> CodeArray:
    """Return the result of `_find_intervals` for the exact coordinates of `axis`."""
    if (shifted := axis.shift_breakpoints(breakpoints)) is not None:
        return _find_intervals(axis.coordinates, shifted)
    with np.errstate(over="ignore", invalid="ignore"):
        codes = _find_intervals(axis.coordinates, breakpoints + margin)
        indices = np.flatnonzero(codes != _find_intervals(axis.coordinates, breakpoints - margin))
    codes[indices] = _find_intervals(axis.read_exact(indices), breakpoints)
    return codes
