"""A grid that classifies most points with one lookup, and reports those near a polygon edge."""

import math
from dataclasses import dataclass

import numpy as np

from rules.geometry.binning import AxisBins, BinIndexArray, BinSpan
from rules.utils.array_types import CodeArray, FloatArray, IndexArray, UInt64Array
from rules.utils.factorize import factorize_values, mask_non_finite
from rules.utils.parallel import map_chunks

_COLUMNS_PER_ROW = 3  # the build cost depends on the row count only
_FLOAT32_TOLERANCE = 2.0**-22  # relative; exceeds the float32 rounding error of a point
_FLOAT64_TOLERANCE = 2.0**-46  # relative to an edge's endpoints; exceeds its rounding error
_MAX_OFFSET = 1e300  # from the origin; smaller offsets cannot overflow
_MAX_SEGMENTS = 1_000_000  # (edge, grid row) intersections; bounds memory
_MIN_ROWS = 8
_CELL_BITS = 27


@dataclass(frozen=True)
class PolygonEdges:
    """The edges of up to 64 polygons: `x` and `y` of shape (2, edges), and each edge's polygon.

    A cell within `margins`, in x and y, of an edge counts as crossed by it.
    """

    x: FloatArray
    y: FloatArray
    polygon_indices: IndexArray
    margins: tuple[float, float] = (0.0, 0.0)


@dataclass(frozen=True)
class GridIndex:
    """A code for each cell, in row-major order. Code 0 is reserved for non-finite points.

    `inside[code]` has a bit for each polygon that fully covers the cell, and `crossed[code]` for
    each polygon whose edge may intersect it. Such boundary cells have codes from
    `first_boundary_code`. The caller must suppress floating-point warnings.
    """

    x_bins: AxisBins
    y_bins: AxisBins
    cells: CodeArray
    inside: UInt64Array
    crossed: UInt64Array
    first_boundary_code: int

    @classmethod
    def from_edges(
        cls, edges: PolygonEdges, spans: tuple[BinSpan, BinSpan], row_count: float
    ) -> GridIndex | None:
        """Build a grid of about `row_count` rows; None if it exceeds precision or memory limits."""
        x_bins = AxisBins.from_span(spans[0], row_count * _COLUMNS_PER_ROW)
        y_bins = AxisBins.from_span(spans[1], row_count)
        if x_bins is None or y_bins is None or row_count < _MIN_ROWS:
            return None
        x, y = edges.x - x_bins.origin, edges.y - y_bins.origin
        if not np.abs([x, y]).max() + sum(edges.margins) < _MAX_OFFSET:
            return None
        tolerance = _compute_tolerance(y, edges.margins[1])
        first_rows = y_bins.compute_indices(y.min(axis=0) - tolerance)
        last_rows = y_bins.compute_indices(y.max(axis=0) + tolerance)
        if (last_rows - first_rows + 1).sum() > _MAX_SEGMENTS:
            return cls.from_edges(edges, spans, row_count / 2)
        offset_edges = PolygonEdges(x, y, edges.polygon_indices, edges.margins)
        segments = _rasterize_edges(offset_edges, first_rows, last_rows, x_bins, y_bins)
        # The masks change at few cells of each row, so they are run-length encoded.
        starts, filled, crossed = _encode_runs(*segments)
        # The first run is empty, so crossed code 0 is the empty mask.
        crossed_codes, crossed_masks = factorize_values(crossed)
        inside_codes, inside_masks = factorize_values(filled & ~crossed)
        pair_codes, pairs = factorize_values(crossed_codes * len(inside_masks) + inside_codes)
        sorted_pairs = np.sort(pairs)  # pairs with an empty crossed mask sort first
        codes = np.searchsorted(sorted_pairs, pairs) + 1
        lengths = np.diff(starts, append=x_bins.bin_count * y_bins.bin_count)
        cells = codes.astype(np.min_scalar_type(len(pairs))).take(pair_codes).repeat(lengths)
        crossed_indices, inside_indices = np.divmod(np.append(0, sorted_pairs), len(inside_masks))
        inside, crossed = inside_masks[inside_indices], crossed_masks[crossed_indices]
        first_boundary_code = int(np.count_nonzero(crossed_indices == 0))
        return cls(x_bins, y_bins, cells, inside, crossed, first_boundary_code)

    def look_up_points(
        self, x: FloatArray, y: FloatArray, limits: FloatArray | None = None
    ) -> tuple[CodeArray, IndexArray]:
        """Return the code of each point's cell, and the indices of the points in boundary cells.

        Points are first clamped to `limits`, which has a row of two bounds for each axis.
        """
        x_bins, y_bins = self.x_bins, self.y_bins
        codes = np.empty(len(x), self.cells.dtype)
        first_raw_cell = y_bins.first_raw_index * x_bins.bin_count + x_bins.first_raw_index
        first_cell = np.int64(first_raw_cell).astype(np.int32)
        if limits is not None:
            limits = (limits - [[x_bins.origin], [y_bins.origin]]).astype(np.float32)

        def look_up_chunk(rows: slice) -> IndexArray:
            chunk_codes = codes[rows]
            x_offsets, y_offsets = np.empty((2, len(chunk_codes)), np.float32)
            np.subtract(x[rows], x_bins.origin, out=x_offsets)
            np.subtract(y[rows], y_bins.origin, out=y_offsets)
            # A dot product is four times as fast as `np.isfinite` on every element.
            all_finite = math.isfinite(x_offsets.dot(y_offsets))
            if limits is not None:
                x_offsets.clip(*limits[0], out=x_offsets)
                y_offsets.clip(*limits[1], out=y_offsets)
            cell_indices = y_bins.compute_raw_indices(y_offsets)
            # This may overflow int32; subtracting `first_cell` wraps it back.
            cell_indices *= x_bins.bin_count
            cell_indices += x_bins.compute_raw_indices(x_offsets)
            cell_indices -= first_cell
            self.cells.take(cell_indices, out=chunk_codes, mode="wrap")
            if not all_finite:
                mask_non_finite(chunk_codes, x[rows], y[rows])
            return np.flatnonzero(chunk_codes >= self.first_boundary_code) + int(rows.start)

        return codes, np.concatenate(map_chunks(look_up_chunk, len(x)))


def _compute_tolerance(endpoints: FloatArray, margin: float) -> FloatArray:
    return np.asarray(np.abs(endpoints).max(axis=0) * _FLOAT64_TOLERANCE + margin)


def _rasterize_edges(
    edges: PolygonEdges,
    first_rows: BinIndexArray,
    last_rows: BinIndexArray,
    x_bins: AxisBins,
    y_bins: AxisBins,
) -> tuple[IndexArray, IndexArray, IndexArray, IndexArray]:
    """Return the segment of cells that each edge may intersect in each of its grid rows.

    The arrays hold each segment's polygon index, start cell, stop cell (exclusive), and whether it
    toggles the even-odd fill of the row. `first_rows` and `last_rows` are inclusive.
    """
    row_counts = last_rows - first_rows + 1
    row_offsets = first_rows - row_counts.cumsum() + row_counts
    row_indices = np.arange(row_counts.sum()) + row_offsets.repeat(row_counts)
    (from_x, to_x), (from_y, to_y) = edges.x, edges.y
    # A horizontal edge gets the smallest positive `dy`, so that its full length lies in its rows.
    dy = np.where(to_y == from_y, np.finfo(float).tiny, to_y - from_y)
    tolerances = map(_compute_tolerance, (edges.x, edges.y), edges.margins, strict=True)
    edge_parameters = np.array([from_x, to_x - from_x, from_y, to_y, dy, *tolerances])
    x0, dx, y0, y1, dy, x_tolerance, y_tolerance = edge_parameters.repeat(row_counts, axis=1)

    def interpolate_x(y: FloatArray) -> FloatArray:
        return np.asarray(x0 + ((y - y0) / dy).clip(0.0, 1.0) * dx)

    bin_edges = y_bins.compute_bin_edges()
    lower_limits = np.append(-np.inf, bin_edges[1:] * (1 - _FLOAT32_TOLERANCE))
    upper_limits = np.append(bin_edges[1:] * (1 + _FLOAT32_TOLERANCE), np.inf)
    entry_x = interpolate_x(lower_limits.take(row_indices) - y_tolerance)
    exit_x = interpolate_x(upper_limits.take(row_indices) + y_tolerance)
    row_bottom, row_start = bin_edges.take(row_indices), row_indices * x_bins.bin_count
    return (
        edges.polygon_indices.repeat(row_counts),
        row_start + x_bins.compute_indices(np.minimum(entry_x, exit_x) - x_tolerance),
        row_start + (x_bins.compute_indices(np.maximum(entry_x, exit_x) + x_tolerance) + 1),
        (y0 > row_bottom) != (y1 > row_bottom),
    )


def _encode_runs(
    polygon_indices: IndexArray, start: IndexArray, stop: IndexArray, flips: IndexArray
) -> tuple[IndexArray, UInt64Array, UInt64Array]:
    """Return the start of each run of identical cells, and its filled and crossed bitmasks.

    Fields are packed into one integer, because `sort` is several times faster than `argsort`.
    """
    cell_mask = 2**_CELL_BITS - 1
    packed = np.sort(((polygon_indices << _CELL_BITS | start) << _CELL_BITS | stop) << 1 | flips)
    # The polygon index stays in the high bits, so that segments of two polygons never overlap.
    start = packed >> _CELL_BITS + 1
    # Remove overlap with earlier segments, so that each endpoint can toggle the polygon's bit.
    stop = np.maximum.accumulate(start & ~cell_mask | packed >> 1 & cell_mask)
    np.maximum(start[1:], stop[:-1], out=start[1:])
    polygon_indices = start >> _CELL_BITS << 1
    # The fill toggles within the segment, where all cells are boundary cells, so `stop` suffices.
    endpoints = [
        (start & cell_mask) << 7 | polygon_indices,
        (stop & cell_mask) << 7 | polygon_indices | packed & 1,
    ]
    events = np.sort(np.concatenate(endpoints)).view(np.uint64)
    cell_indices, bit = (events >> 7).view(np.intp), np.uint64(1) << (events >> 1 & 63)
    last_events = np.flatnonzero(np.append(cell_indices[1:] != cell_indices[:-1], True))
    empty_mask = np.zeros(1, np.uint64)
    return (
        np.append(0, cell_indices[last_events]),
        np.append(empty_mask, np.bitwise_xor.accumulate(bit * (events & 1))[last_events]),
        np.append(empty_mask, np.bitwise_xor.accumulate(bit)[last_events]),
    )
