"""Local search for a polygon with few vertices that maximises the gain of the cells inside it."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import shapely

from drawtool.editor.suggest.raster import CellArray, VertexArray
from rules.utils.array_types import BoolArray, FloatArray, IndexArray

_STEP_DIRECTIONS = np.array([(x, y) for x in (0, -1, 1) for y in (0, -1, 1)])  # (0, 0) is first
_MAX_ITERATIONS = 4  # per step size
_MIN_ANGLE_COSINE = np.cos(np.radians(20))


@dataclass(frozen=True)
class PolygonRegularisation:
    """The vertex limit, and the penalties per vertex and per cell of perimeter, in gain units."""

    max_vertices: int
    vertex_penalty: float
    length_penalty: float


def trace_contour(mask: BoolArray, max_vertices: int) -> VertexArray:
    """Return the simplified exterior of `mask`, or its convex hull if `mask` is disconnected."""
    x, y = np.nonzero(np.diff(mask, axis=1, prepend=False, append=False))
    union: Any = shapely.union_all(shapely.box(x[::2], y[::2], x[::2] + 1, y[1::2]))
    polygon: Any = shapely.Polygon(
        (union if union.geom_type == "Polygon" else union.convex_hull).exterior
    )
    tolerance = 0.75
    while len((simplified := polygon.simplify(tolerance)).exterior.coords) > max_vertices + 1:
        tolerance *= 1.4
    oriented = shapely.orient_polygons(simplified if simplified.is_valid else polygon.convex_hull)
    return shapely.get_coordinates(oriented)[:-1].astype(np.intp)


def rasterise_polygon(vertices: VertexArray, shape: tuple[int, ...]) -> BoolArray:
    """Return the mask of the cells whose centres are inside the polygon, by the even-odd rule."""
    _, x, y = _find_crossings(vertices, np.roll(vertices, -1, axis=0))
    parity = np.zeros((shape[0] + 1, shape[1]), np.bool_)
    np.logical_xor.at(parity, (x, y), True)
    return np.logical_xor.accumulate(parity[:-1], axis=0)


def fit_polygon(
    gain: CellArray, vertices: VertexArray, regularisation: PolygonRegularisation
) -> VertexArray:
    """Subdivide the edges of the initial `vertices`, then alternately optimise and prune them."""
    optimiser = _PolygonOptimiser(gain, regularisation)
    max_vertices = regularisation.max_vertices
    step_size = max(2, int(np.ptp(vertices, axis=0).max()) // 12)
    if len(vertices) <= 2 * max_vertices:
        midpoints = (vertices + np.roll(vertices, -1, axis=0)) // 2
        subdivided = np.stack([vertices, midpoints], axis=1).reshape(-1, 2)
        vertices = subdivided if _is_valid_ring(subdivided) else vertices
    vertices = optimiser.optimise_vertices(vertices, step_size)
    for limit in (max_vertices * 3 // 2, max_vertices + 2, max_vertices):
        vertices = optimiser.optimise_vertices(optimiser.prune_vertices(vertices, limit), step_size)
    return optimiser.prune_vertices(vertices, max_vertices)


class _PolygonOptimiser:
    """By Green's theorem the gain is a sum over edges, so a vertex move is scored on two edges."""

    def __init__(self, gain: CellArray, regularisation: PolygonRegularisation) -> None:
        self._regularisation, self._shape = regularisation, np.array(gain.shape)
        self._prefix_sums = np.zeros((gain.shape[0] + 1, gain.shape[1]))
        np.cumsum(gain, axis=0, out=self._prefix_sums[1:])

    def optimise_vertices(self, vertices: VertexArray, step_size: int) -> VertexArray:
        """Run a pattern search that halves `step_size` down to one cell."""
        while step_size:
            for _ in range(_MAX_ITERATIONS):
                previous = vertices
                for parity in (0, 1):
                    indices = np.arange(parity, len(vertices), 2)
                    vertices = self._move_vertices(vertices, indices, step_size)
                if vertices is previous:
                    break
            step_size //= 2
        return vertices

    def prune_vertices(self, vertices: VertexArray, max_vertices: int) -> VertexArray:
        """Greedily remove vertices beyond `max_vertices`, and any that gain below the penalty."""
        while len(vertices) > 4:
            previous, following = np.roll(vertices, 1, axis=0), np.roll(vertices, -1, axis=0)
            gains = self._score_vertices(previous, vertices, following)
            gains -= self._score_edges(previous, following)
            removable = np.argsort(gains, kind="stable")
            if len(vertices) <= max_vertices:
                removable = removable[gains[removable] < self._regularisation.vertex_penalty]
            candidates = (np.delete(vertices, index, axis=0) for index in removable)
            if (pruned := next(filter(_is_valid_ring, candidates), None)) is None:
                break
            vertices = pruned
        return vertices

    def _move_vertices(
        self, vertices: VertexArray, indices: IndexArray, step_size: int
    ) -> VertexArray:
        """Move each of the non-adjacent vertices at `indices` one step in its best direction."""
        candidates = np.clip(vertices[indices, None] + _STEP_DIRECTIONS * step_size, 0, self._shape)
        previous, following = (
            vertices[(indices + offset) % len(vertices)].repeat(len(_STEP_DIRECTIONS), axis=0)
            for offset in (-1, 1)
        )
        gains = self._score_vertices(previous, candidates.reshape(-1, 2), following)
        gains = gains.reshape(len(indices), -1)
        best_directions = gains.argmax(axis=1)
        for index in np.flatnonzero(gains.max(axis=1) > gains[:, 0] + 1e-9):
            moved = vertices.copy()
            moved[indices[index]] = candidates[index, best_directions[index]]
            if _is_valid_ring(moved):
                vertices = moved
        return vertices

    def _score_vertices(
        self, previous: VertexArray, vertices: VertexArray, following: VertexArray
    ) -> FloatArray:
        """Return the gain of the two edges of each vertex, penalised if their angle is sharp."""
        edge_gains = self._score_edges(
            np.concatenate([previous, vertices]), np.concatenate([vertices, following])
        )
        backward, forward = previous - vertices, following - vertices
        dot_products = (backward * forward).sum(axis=1)
        is_sharp = dot_products > _MIN_ANGLE_COSINE * np.hypot(*backward.T) * np.hypot(*forward.T)
        penalties = is_sharp * 4 * self._regularisation.vertex_penalty
        return np.asarray(edge_gains.reshape(2, -1).sum(axis=0) - penalties)

    def _score_edges(self, starts: VertexArray, ends: VertexArray) -> FloatArray:
        edge_indices, x, y = _find_crossings(starts, ends)
        integrals = np.bincount(edge_indices, self._prefix_sums[x, y], len(starts))
        dx, dy = (ends - starts).T
        penalties = self._regularisation.length_penalty * np.hypot(dx, dy)
        return np.asarray(integrals * np.sign(dy) - penalties)


def _find_crossings(
    starts: VertexArray, ends: VertexArray
) -> tuple[IndexArray, IndexArray, IndexArray]:
    """Return (edge index, x, y) for each crossing of an edge with a scanline of cell centres.

    `x` is the number of cells to the left of the crossing, and `y` is the scanline index.
    """
    dx, dy = (ends - starts).T
    counts = np.abs(dy)
    edge_indices = np.repeat(np.arange(len(starts)), counts)
    y_min = np.minimum(starts[:, 1], ends[:, 1])
    y = np.arange(len(edge_indices)) + (y_min - counts.cumsum() + counts)[edge_indices]
    slopes = dx / np.where(counts, dy, 1)
    intercepts = starts[:, 0] + (0.5 - starts[:, 1]) * slopes + 0.500001
    x = intercepts[edge_indices] + y * slopes[edge_indices]
    return edge_indices, x.astype(np.intp), y


def _is_valid_ring(vertices: VertexArray) -> bool:
    ring = shapely.linearrings(vertices)
    return bool(shapely.is_simple(ring) and shapely.is_ccw(ring))
