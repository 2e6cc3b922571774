"""Outlines that continue without limit on some sides.

A point is inside such an outline if it is inside after it is clamped to the outline's own extent on
each unbounded side. All coordinates here are in scaled space.
"""

from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import Literal, get_args

import numpy as np
from numpy.typing import ArrayLike

from rules.utils.array_types import FloatArray

Side = Literal["left", "right", "bottom", "top"]
SIDES: tuple[Side, ...] = get_args(Side)

_MAX_FLOAT = np.finfo(np.float64).max


def locate_side(side: Side) -> tuple[int, int]:
    """Return the axis index of `side`, and 0 for that axis's lower bound or 1 for its upper."""
    return divmod(SIDES.index(side), 2)


def compute_extent(outline: FloatArray) -> FloatArray:
    """Return `[[x_min, x_max], [y_min, y_max]]`, the layout of every `bounds` parameter."""
    return np.column_stack([outline.min(axis=0), outline.max(axis=0)])


def pad_bounds(bounds: FloatArray) -> FloatArray:
    """Return finite bounds that strictly contain `bounds`, except at the largest float."""
    low, high = bounds.T
    padding = np.maximum(high / 16 - low / 16, np.abs(bounds).max(axis=1) * 2.0**-40)
    padding[padding == 0] = 1
    with np.errstate(over="ignore"):
        return np.column_stack([low - padding, high + padding]).clip(-_MAX_FLOAT, _MAX_FLOAT)


def extend_outline(outline: FloatArray, sides: Iterable[Side], bounds: ArrayLike) -> FloatArray:
    """Return a closed outline that equals `outline`, unbounded on `sides`, within `bounds`."""
    for side in sides:
        axis, end = locate_side(side)
        edge, limit = compute_extent(outline)[axis, end], np.asarray(bounds)[axis, end]
        if limit > edge if end else limit < edge:
            order = [axis, 1 - axis]
            outline = _extrude_edge(outline[:, order], edge, limit)[:, order]
    return outline


def _extrude_edge(outline: FloatArray, edge: float, limit: float) -> FloatArray:
    """Move the parts of `outline` at x = `edge` to x = `limit`, and join them to the remainder."""
    is_on_edge = outline[:, 0] == edge
    starts_run = is_on_edge & ~np.roll(is_on_edge, 1)
    ends_run = is_on_edge & ~np.roll(is_on_edge, -1)
    if is_on_edge.all():
        starts_run[0] = True
    # The even-odd rule would leave the extrusion of a retraced interval empty.
    retraced = _find_retraced_intervals(outline[:, 1], is_on_edge)
    vertices = []
    for index, (x, y) in enumerate(outline.tolist()):
        if not is_on_edge[index]:
            vertices.append((x, y))
            continue
        if starts_run[index]:
            vertices += [(limit, y), (x, y)] if is_on_edge[index - 1] else [(x, y)]
        vertices.append((limit, y))
        if (high := retraced.pop(y, None)) is not None:
            vertices += [(limit, high), (x, high), (x, y), (limit, y)]
        if ends_run[index]:
            vertices.append((x, y))
    return np.array(vertices)


def _find_retraced_intervals(y: FloatArray, is_on_edge: ArrayLike) -> dict[float, float]:
    """Map the start to the end of each interval that the outline traces an even number of times."""
    is_segment = np.logical_and(is_on_edge, np.roll(is_on_edge, -1))
    lows, highs = np.sort(np.sort([y[is_segment], np.roll(y, -1)[is_segment]], axis=0), axis=1)
    breakpoints = np.union1d(lows, highs)
    counts = lows.searchsorted(breakpoints, "right") - highs.searchsorted(breakpoints, "right")
    return {
        low: high
        for (low, high), count in zip(pairwise(breakpoints.tolist()), counts, strict=False)
        if count and count % 2 == 0
    }


def clip_outline(outline: FloatArray, bounds: ArrayLike) -> tuple[FloatArray, tuple[Side, ...]]:
    """Cut `outline` at `bounds`, and return it with the sides on which it has an edge there.

    A bound that `outline` only touches at a vertex, or lies wholly beyond, is ignored.
    """
    sides = []
    for side in SIDES:
        axis, end = locate_side(side)
        limit = float(np.asarray(bounds)[axis, end])
        distances = (outline[:, axis] - limit) * (1 if end else -1)
        if distances.min() < 0 <= distances.max():
            outline = _cut_outline(outline, distances.tolist(), axis, limit)
            sides.append(side)
    return outline, tuple(side for side in sides if has_straight_side(outline, side))


def _cut_outline(
    outline: FloatArray, distances: Sequence[float], axis: int, limit: float
) -> FloatArray:
    """Remove the part with positive `distances`: one step of the Sutherland-Hodgman algorithm."""
    vertices = []
    for index, distance in enumerate(distances):
        if distance <= 0:
            vertices.append(outline[index])
        next_index = (index + 1) % len(outline)
        next_distance = distances[next_index]
        if min(distance, next_distance) < 0 < max(distance, next_distance):
            fraction = distance / (distance - next_distance)
            crossing = outline[index] + fraction * (outline[next_index] - outline[index])
            crossing[axis] = limit
            vertices.append(crossing)
    return np.array(vertices)


def has_straight_side(outline: FloatArray, side: Side) -> bool:
    """Return whether `outline` has an edge, and not only a vertex, at its extent on `side`."""
    axis, end = locate_side(side)
    is_on_edge = outline[:, axis] == compute_extent(outline)[axis, end]
    has_length = outline[:, 1 - axis] != np.roll(outline[:, 1 - axis], 1)
    return bool((is_on_edge & np.roll(is_on_edge, 1) & has_length).any())
