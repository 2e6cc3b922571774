"""Places each region's label beside its outline, clear of rows, outlines and other labels."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import shapely

from rules.utils.array_types import FloatArray

_CANDIDATES_PER_OUTLINE = 24
_GAP = 0.008
_DISTANCES = (0.0, 0.05, 0.12)  # from the outline; a leader line spans the distance
_LABEL_OVERLAP_COST, _ROW_COST, _OUTLINE_COST = 40.0, 8.0, 0.6
_WRONG_REGION_COST, _OUTSIDE_COST, _DISTANCE_COST = 0.8, 0.1, 4.0


class Placement(NamedTuple):
    """The `centre` of a label, and the two ends of its `leader` line."""

    centre: FloatArray
    leader: FloatArray


def place_labels(
    outlines: Sequence[FloatArray], sizes: FloatArray, occupancy: FloatArray
) -> list[Placement | None]:
    """Return the placement of each label, or None if its outline is out of view.

    The view is the unit square. `sizes` has each label's width and height, and `occupancy` is a
    grid over the view, from 0 where there are no rows to 1.
    """
    view = shapely.box(0, 0, 1, 1)
    areas = [shapely.make_valid(shapely.Polygon(outline)) & view for outline in outlines]
    edge_tree = shapely.STRtree([shapely.LinearRing(outline) for outline in outlines])
    area_tree = shapely.STRtree(areas)
    placements: list[Placement | None] = [None] * len(outlines)
    placed = np.empty((0, 2, 2))
    # Small regions go first, since they have the least choice.
    for index in np.argsort(shapely.area(areas), kind="stable").tolist():
        if areas[index].is_empty:
            continue
        half_size = np.minimum(sizes[index] / 2, 0.5 - _GAP)
        candidates = _list_candidates(areas[index], half_size)
        lows, highs = candidates - half_size, candidates + half_size
        overlaps = np.minimum(highs[:, None], placed[:, 1]) - np.maximum(
            lows[:, None], placed[:, 0]
        )
        costs = _LABEL_OVERLAP_COST * (overlaps.clip(0) / sizes[index]).prod(axis=2).sum(axis=1)
        costs += [
            _ROW_COST * _average_cells(occupancy, *box) for box in zip(lows, highs, strict=True)
        ]
        boxes, points = shapely.box(*lows.T, *highs.T), shapely.points(candidates)
        np.add.at(costs, edge_tree.query(boxes, "intersects")[0], _OUTLINE_COST)
        candidate_indices, area_indices = area_tree.query(points, "intersects")
        np.add.at(costs, candidate_indices[area_indices != index], _WRONG_REGION_COST)
        costs += _OUTSIDE_COST * ~shapely.intersects(areas[index], points)
        costs += _DISTANCE_COST * shapely.distance(areas[index], boxes)
        best = int(costs.argmin())
        leader = shapely.get_coordinates(shapely.shortest_line(boxes[best], areas[index]))
        placements[index] = Placement(candidates[best], leader)
        placed = np.append(placed, [[lows[best], highs[best]]], axis=0)
    return placements


def _list_candidates(area: shapely.Geometry, half_size: FloatArray) -> FloatArray:
    """Return centres within the view for a label in or near the hull of `area`, top first."""
    hull = shapely.get_exterior_ring(shapely.buffer(shapely.convex_hull(area), _GAP / 4))
    fractions = np.linspace(0, 1, _CANDIDATES_PER_OUTLINE, endpoint=False)
    anchors = shapely.get_coordinates(
        shapely.line_interpolate_point(hull, fractions, normalized=True)
    )
    tangents = np.roll(anchors, -1, axis=0) - np.roll(anchors, 1, axis=0)
    normals = tangents[:, ::-1] * [1, -1]
    normals /= np.maximum(np.abs(normals).max(axis=1, keepdims=True), 1e-12)
    offsets = (2.5 * normals).clip(-1, 1) * (half_size + _GAP)
    interior = shapely.get_coordinates(shapely.point_on_surface(area))
    outside = (anchors + offsets + distance * normals for distance in _DISTANCES)
    candidates = np.concatenate([*outside, anchors - offsets, interior])
    candidates = candidates.clip(half_size + _GAP, 1 - half_size - _GAP)
    return np.asarray(candidates[np.argsort(-candidates[:, 1], kind="stable")])


def _average_cells(grid: FloatArray, low: FloatArray, high: FloatArray) -> float:
    starts, stops = (low * grid.shape).astype(int), np.ceil(high * grid.shape).astype(int)
    return float(grid[starts[0] : stops[0], starts[1] : stops[1]].mean())
