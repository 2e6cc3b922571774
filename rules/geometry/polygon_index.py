"""Point-in-polygon tests for up to 64 polygons, with inclusive edges and the even-odd rule."""

import math
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import shapely
from numpy.typing import ArrayLike, NDArray

from rules.geometry import bin_selection
from rules.geometry.binning import BinSpan
from rules.geometry.grid_index import GridIndex, PolygonEdges
from rules.geometry.lattice import locate_on_lattice
from rules.geometry.unbounded import Side, compute_extent, extend_outline, pad_bounds
from rules.utils.array_types import CodeArray, FloatArray, IndexArray, UInt64Array
from rules.utils.factorize import Encoding, encode_values, factorize_values, mask_non_finite
from rules.utils.gather import gather_rows
from rules.utils.parallel import map_chunks

MAX_POLYGONS = 64  # one bit each
_MIN_BUILD_TESTS = 10_000  # points of all calls times outlines, from which a grid is built
_MAX_PAIRWISE_TESTS = 1_000  # points times outlines, up to which testing every pair is fastest
_MAX_ACCUMULATED_POINTS = 400_000  # limits a grid for short calls to about a megabyte
_MIN_SAMPLING_POINTS = 20_000
_MIN_RESOLVED_FRACTION = 0.1  # of the points, for a grid to be followed by a refined one
_MAX_REFINEMENTS = 8
_EXACT_TEST_CHUNK_SIZE = 4_000
_NON_FINITE_MASK = np.zeros(1, np.uint64)  # the bitmask of code 0

# Returns the exact x and y of the points at the given indices.
type ExactReader = Callable[[IndexArray], Sequence[FloatArray]]


def encloses_area(outline: ArrayLike) -> bool:
    """Return whether `outline` has at least three vertices that are not collinear."""
    vertices = np.asarray(outline, dtype=np.float64)
    if len(vertices) < 3:
        return False
    scale_factors = compute_scale_factors(np.abs(vertices).max(axis=0))
    hull = shapely.convex_hull(shapely.linestrings(vertices * scale_factors))
    return bool(shapely.get_dimensions(hull) == 2)


class PolygonIndex:
    """A spatial index of `outlines`, in scaled space, for point queries.

    `margins` bound the error in x and y of approximate points. `unbounded` has the unbounded sides
    of each outline.
    """

    def __init__(
        self,
        outlines: Sequence[FloatArray],
        margins: tuple[float, float] = (0.0, 0.0),
        unbounded: Sequence[Sequence[Side]] = (),
    ) -> None:
        self._limits: FloatArray | None = None
        if any(unbounded):
            # One clamp serves all outlines. They extend past it, so clamped points are on no edge.
            self._limits = pad_bounds(compute_extent(np.concatenate(outlines)))
            bounds = pad_bounds(self._limits)
            outlines = [
                extend_outline(outline, sides, bounds)
                for outline, sides in zip(outlines, unbounded, strict=True)
            ]
        self._margins = margins
        self._vertices = np.concatenate(outlines)
        vertex_counts = np.array([len(outline) for outline in outlines])
        self._polygon_indices = np.arange(len(vertex_counts)).repeat(vertex_counts)
        self._start_indices = vertex_counts.cumsum() - vertex_counts
        self._scale_factors = compute_scale_factors(
            np.maximum.reduceat(np.abs(self._vertices), self._start_indices)
        )
        self._x_factors, self._y_factors = self._scale_factors.T.copy()
        self._polygon_bits = np.uint64(1) << np.arange(len(vertex_counts), dtype=np.uint64)
        self._cached_grid: tuple[float, GridIndex | None] = 0, None
        self._accumulated_point_count = 0  # a lost update only delays a finer grid
        self._polygon_pool: list[Any] = []

    @np.errstate(all="ignore")
    def locate_points(
        self, x: FloatArray, y: FloatArray, read_exact: ExactReader | None = None
    ) -> tuple[CodeArray, UInt64Array]:
        """Return a code per point, and per code a bitmask of the polygons that contain it.

        Code 0 is reserved for non-finite points. If `x` and `y` are approximate, `read_exact` is
        called for the points near an edge.
        """
        is_long = len(x) >= _MIN_SAMPLING_POINTS
        if is_long and not read_exact and (located := self.locate_integers(x, y)):
            return located
        polygon_count = len(self._polygon_bits)
        if len(x) * polygon_count > _MAX_PAIRWISE_TESTS:
            point_count = min(self._accumulated_point_count + len(x), _MAX_ACCUMULATED_POINTS)
            self._accumulated_point_count = point_count
            if point_count * polygon_count >= _MIN_BUILD_TESTS:
                spans = self._select_spans(x, y)
                return self._locate_with_grid(x, y, spans, _MAX_REFINEMENTS, read_exact)
        if read_exact:
            x, y = read_exact(np.arange(len(x)))
        return _encode_masks(self._test_all_pairs(x, y), x, y)

    @np.errstate(all="ignore")
    def locate_integers(self, x: NDArray[Any], y: NDArray[Any]) -> Encoding | None:
        """Like `locate_points`, for any numeric dtype. Return None if no lattice applies."""
        return locate_on_lattice(x, y, self._full_spans, self.locate_points)

    def _clamp_points(self, x: FloatArray, y: FloatArray) -> tuple[FloatArray, FloatArray]:
        if self._limits is None:
            return x, y
        return x.clip(*self._limits[0]), y.clip(*self._limits[1])

    @cached_property
    def _edges(self) -> PolygonEdges:
        next_indices = np.arange(1, len(self._polygon_indices) + 1)
        # The last vertex of each polygon connects to its first.
        next_indices[self._start_indices - 1] = np.roll(self._start_indices, 1)
        x, y = self._vertices.T
        return PolygonEdges(
            np.array([x, x[next_indices]]),
            np.array([y, y[next_indices]]),
            self._polygon_indices,
            self._margins,
        )

    @cached_property
    def _full_spans(self) -> tuple[BinSpan, BinSpan]:
        x, y = self._vertices.T
        return BinSpan(x.min(), x.max()), BinSpan(y.min(), y.max())

    def _acquire_polygons(self) -> Any:
        """Return prepared polygons for exclusive use, because GEOS indexes them without a lock.

        The caller appends them to `_polygon_pool` afterwards.
        """
        try:
            return self._polygon_pool.pop()
        except IndexError:
            return self._prepare_polygons()

    def _prepare_polygons(self) -> Any:
        # GEOS misclassifies some five-point rings that retrace two sides as rectangles.
        # Duplicating the first vertex disables that fast path for every ring.
        repeat_counts = np.ones(len(self._polygon_indices), np.intp)
        repeat_counts[self._start_indices] = 2
        polygon_indices = self._polygon_indices.repeat(repeat_counts)
        vertices = (
            self._vertices.repeat(repeat_counts, axis=0) * self._scale_factors[polygon_indices]
        )
        polygons = shapely.polygons(shapely.linearrings(vertices, indices=polygon_indices))
        shapely.prepare(polygons)
        return polygons

    def _select_spans(self, x: FloatArray, y: FloatArray) -> tuple[BinSpan, BinSpan]:
        if len(x) < _MIN_SAMPLING_POINTS:
            return self._full_spans
        return bin_selection.select_spans(x, y, self._full_spans)

    def _locate_with_grid(
        self,
        x: FloatArray,
        y: FloatArray,
        spans: tuple[BinSpan, BinSpan],
        refinements_left: int,
        read_exact: ExactReader | None = None,
    ) -> tuple[CodeArray, UInt64Array]:
        """Classify points by grid; those in boundary cells by a refined grid or the exact test."""
        grid = self._get_grid(spans, len(x))
        if grid is None:
            if read_exact:
                x, y = read_exact(np.arange(len(x)))
            candidates = np.full(len(x), self._polygon_bits.sum(), np.uint64)
            return _encode_masks(self._test_exactly(x, y, candidates), x, y)
        codes, boundary_indices = grid.look_up_points(x, y, self._limits)
        if read_exact:
            x, y = read_exact(boundary_indices)
        else:
            x, y = x[boundary_indices], y[boundary_indices]
        can_sample = len(x) >= _MIN_SAMPLING_POINTS
        if can_sample and (duplicates := bin_selection.find_duplicates(x, y)):
            groups, representatives = duplicates
            cell_codes = codes[boundary_indices[representatives]]
            group_codes, masks = self._resolve_points(
                grid, x[representatives], y[representatives], cell_codes
            )
            boundary_codes = group_codes.take(groups)
        elif (
            can_sample
            and refinements_left
            and len(x) < len(codes) * (1 - _MIN_RESOLVED_FRACTION)
            and (new_spans := self._select_spans(x, y)) != spans
        ):
            boundary_codes, masks = self._locate_with_grid(x, y, new_spans, refinements_left - 1)
        else:
            boundary_codes, masks = self._resolve_points(grid, x, y, codes[boundary_indices])
        # The non-boundary masks come first and are distinct, so their codes are unchanged.
        merged_codes, masks = factorize_values(
            np.concatenate([grid.inside[1 : grid.first_boundary_code], masks])
        )
        codes = codes.astype(np.min_scalar_type(len(masks)), copy=False)
        codes[boundary_indices] = gather_rows(
            (merged_codes[grid.first_boundary_code - 1 :] + 1).astype(codes.dtype), boundary_codes
        )
        return codes, np.concatenate([_NON_FINITE_MASK, masks])

    def _get_grid(self, spans: tuple[BinSpan, BinSpan], point_count: int) -> GridIndex | None:
        """Return a grid for `spans`. That for `_full_spans` is cached, and gets finer with use."""
        if spans != self._full_spans:
            return GridIndex.from_edges(self._edges, spans, _choose_row_count(point_count))
        row_count = _choose_row_count(max(point_count, self._accumulated_point_count))
        if row_count > 1.5 * self._cached_grid[0]:
            self._cached_grid = row_count, GridIndex.from_edges(self._edges, spans, row_count)
        return self._cached_grid[1]

    def _resolve_points(
        self, grid: GridIndex, x: FloatArray, y: FloatArray, cell_codes: CodeArray
    ) -> tuple[CodeArray, UInt64Array]:
        masks = self._test_exactly(x, y, grid.crossed.take(cell_codes))
        return np.arange(len(x), dtype=np.uintp), masks | grid.inside.take(cell_codes)

    def _test_all_pairs(self, x: FloatArray, y: FloatArray) -> UInt64Array:
        """Test each point with Shapely against every polygon."""
        x, y = self._clamp_points(x, y)
        polygons = self._acquire_polygons()
        hits = shapely.intersects_xy(
            polygons, x[:, None] * self._x_factors, y[:, None] * self._y_factors
        )
        self._polygon_pool.append(polygons)
        masks: UInt64Array = hits.dot(self._polygon_bits)
        return masks

    def _test_exactly(self, x: FloatArray, y: FloatArray, candidates: UInt64Array) -> UInt64Array:
        """Test each point with Shapely against the polygons in its `candidates` bitmask."""
        if len(x) * len(self._polygon_bits) <= _MAX_PAIRWISE_TESTS:
            return self._test_all_pairs(x, y) & candidates
        x, y = self._clamp_points(x, y)

        def test_chunk(rows: slice) -> UInt64Array:
            polygons = self._acquire_polygons()
            masks = _test_candidates(
                polygons, self._scale_factors, x[rows], y[rows], candidates[rows]
            )
            self._polygon_pool.append(polygons)
            return masks

        return np.concatenate(map_chunks(test_chunk, len(x), _EXACT_TEST_CHUNK_SIZE))


def _test_candidates(
    polygons: Any, scale_factors: FloatArray, x: FloatArray, y: FloatArray, candidates: UInt64Array
) -> UInt64Array:
    """Test the lowest set bit of `candidates`, and recurse on the points with more bits set."""
    lowest_bits = candidates & -candidates
    polygon_indices = np.bitwise_count(lowest_bits - 1).astype(np.intp)
    x_factors, y_factors = scale_factors.T.take(polygon_indices, axis=1)
    masks: UInt64Array = lowest_bits * shapely.intersects_xy(
        polygons[polygon_indices], x * x_factors, y * y_factors
    )
    if len(remaining := np.flatnonzero(candidates != lowest_bits)):
        remaining_candidates = (candidates ^ lowest_bits)[remaining]
        masks[remaining] |= _test_candidates(
            polygons, scale_factors, x[remaining], y[remaining], remaining_candidates
        )
    return masks


def _choose_row_count(point_count: int) -> float:
    """Balance the build cost, O(rows), against the exact tests, O(`point_count` / rows)."""
    return min(max(math.sqrt(point_count) * 0.7, 32), 1200)


def compute_scale_factors(max_magnitudes: FloatArray) -> FloatArray:
    """Return powers of two, which scale exactly, that prevent overflow and underflow in GEOS."""
    return np.asarray(np.ldexp(1.0, np.minimum(480 - np.frexp(max_magnitudes)[1], 1023)))


def _encode_masks(
    masks: UInt64Array, x: FloatArray, y: FloatArray
) -> tuple[CodeArray, UInt64Array]:
    codes, masks = encode_values(masks, first_code=1)
    if not math.isfinite(x.dot(y)):
        mask_non_finite(codes, x, y)
    return codes, np.concatenate([_NON_FINITE_MASK, masks])
