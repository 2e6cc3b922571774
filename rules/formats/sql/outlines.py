"""Prepares the numbers with which a query tests an outline.

A row is compared with vertices in data units, which involves no rounding. Only slanted edges need
scaled coordinates and arithmetic.
"""

import math
from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise
from typing import NamedTuple

import numpy as np

from rules.model.axis import Axis
from rules.model.chart import Region, get_axis_values
from rules.utils.array_types import FloatArray

_MAX_PRODUCT_EXPONENT = 600  # of two; beyond it, an edge's direction is rescaled


class Position(NamedTuple):
    """A scaled `coordinate`, and the interval of values in data units that round to it."""

    coordinate: float
    low: float
    high: float


class Box(NamedTuple):
    """Inclusive bounds in data units."""

    left: float
    right: float
    bottom: float
    top: float


class Edge(NamedTuple):
    """An edge from (`x`, `y`) upwards, which spans `bottom <= value < top` in data units.

    The other fields are in scaled space, except `x` of a vertical edge, whose `width` is 0.
    """

    bottom: float
    top: float
    x: float
    y: float
    width: float
    height: float


class _Vertex(NamedTuple):
    x: Position
    y: Position


class Outline:
    """The outline of `region` on two `axes`."""

    def __init__(self, region: Region, axes: Sequence[Axis]) -> None:
        x, y = (find_positions(axes[index], get_axis_values(region, index)) for index in (0, 1))
        vertices = list(map(_Vertex, x, y, strict=True))
        self.bounds = _compute_box(vertices)
        self._segments = [(a, b) for a, b in pairwise([*vertices, vertices[0]]) if a != b]
        self._is_nonlinear = any(axis.transform.is_nonlinear for axis in axes)

    @property
    def fills_bounds(self) -> bool:
        """Whether the outline is a rectangle, a point, or a line that is parallel to an axis."""
        is_vertical = [start.x == end.x for start, end in self._segments]
        is_horizontal = [start.y == end.y for start, end in self._segments]
        if all(is_vertical) or all(is_horizontal):
            return True
        return sorted([is_vertical, is_horizontal]) == [[False, True] * 2, [True, False] * 2]

    def list_boundary_boxes(self) -> list[Box]:
        """Return the edges and vertices on which no cross product is certain to be 0."""
        parallel_segments = [
            (start, end)
            for start, end in self._segments
            if start.y == end.y or (start.x == end.x and self._is_nonlinear)
        ]
        covered = {vertex for segment in parallel_segments for vertex in segment}
        if not self._is_nonlinear:
            covered |= {min(segment, key=lambda vertex: vertex.y) for segment in self._segments}
        vertices = dict.fromkeys(start for start, _ in self._segments if start not in covered)
        return [*map(_compute_box, parallel_segments), *(_compute_box([item]) for item in vertices)]

    def split_monotone_chains(self) -> Iterator[list[Edge]]:
        """Yield each run of edges that only rise or only fall, from the bottom up.

        A horizontal line crosses at most one edge of a run.
        """

        def is_rising(segment: tuple[_Vertex, _Vertex]) -> bool:
            return segment[0].y < segment[1].y

        segments = [(start, end) for start, end in self._segments if start.y != end.y]
        directions = list(map(is_rising, segments))
        first_turn = directions.index(not directions[0])
        for _, run in groupby(segments[first_turn:] + segments[:first_turn], is_rising):
            yield sorted(_create_edge(*sorted(ends, key=lambda end: end.y)) for ends in run)


def find_positions(axis: Axis, values: Sequence[float]) -> list[Position]:
    """Return the position on `axis` of each of `values`, which are in data units."""
    numbers = np.array(values, np.float64)
    columns = [axis.to_scaled(numbers), numbers, numbers]
    if axis.transform.is_nonlinear:
        columns[1:] = (_find_last_equivalents(axis, numbers, sign) for sign in (-1, 1))
    return list(map(Position._make, np.column_stack(columns).tolist()))


def _find_last_equivalents(axis: Axis, values: FloatArray, sign: int) -> FloatArray:
    """Move `values` in the direction of `sign` for as long as their coordinates are unchanged."""
    coordinates = axis.to_scaled(values)
    with np.errstate(over="ignore", invalid="ignore"):
        for exponent in range(12, -2, -1):  # fewer than 2**13 doubles share a logarithm
            moved = values + sign * np.abs(np.spacing(values)) * 2.0**exponent
            values = np.where((axis.to_scaled(moved) == coordinates) & (values != 0), moved, values)
    return values


def _compute_box(vertices: Sequence[_Vertex]) -> Box:
    x, y = zip(*vertices, strict=True)
    return Box(min(x).low, max(x).high, min(y).low, max(y).high)


def _create_edge(start: _Vertex, end: _Vertex) -> Edge:
    width, height = end.x.coordinate - start.x.coordinate, end.y.coordinate - start.y.coordinate
    exponent = math.frexp(width)[1] + math.frexp(height)[1]
    if abs(exponent) > _MAX_PRODUCT_EXPONENT:  # a power of two changes no sign and no rounding
        width, height = math.ldexp(width, -exponent), math.ldexp(height, -exponent)
    x = start.x.coordinate if width else start.x.low
    return Edge(start.y.low, end.y.low, x, start.y.coordinate, width, height)
