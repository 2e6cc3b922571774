"""Edits that open and close the sides of a region."""

from typing import Any

import numpy as np
import shapely

from drawtool.editor.core.edits import change_region
from rules.drawing import Drawing
from rules.geometry.unbounded import Side, compute_extent, has_straight_side, locate_side
from rules.model.chart import Chart, Region
from rules.model.open_sides import unscale_outline
from rules.utils.array_types import FloatArray


def open_side(drawing: Drawing, region_id: str, side: Side) -> Drawing:
    """Make the region include everything that lies beyond it in the direction of `side`."""
    chart, region = drawing.find_region(region_id)
    if region.range is not None:
        return _set_range_bound(drawing, region, side, None)
    if side in region.unbounded:
        return drawing
    outline = unscale_outline(chart, region, _sweep_outline(chart.scale_region(region), side))
    return change_region(drawing, region_id, outline=outline, unbounded=(*region.unbounded, side))


def close_side(drawing: Drawing, region_id: str, side: Side, view: tuple[float, float]) -> Drawing:
    """Close an outline at its own extent, and a range at the end of `view`, in scaled space."""
    chart, region = drawing.find_region(region_id)
    if region.range is None:
        return change_region(drawing, region_id, unbounded=set(region.unbounded) - {side})
    _, end = locate_side(side)
    if region.range[end] is not None:
        return drawing
    other_bounds = [bound for bound in region.range if bound is not None]
    bound = (max if end else min)([float(chart.x.from_scaled(view[end])), *other_bounds])
    return _set_range_bound(drawing, region, side, bound)


def list_open_sides(region: Region) -> tuple[Side, ...]:
    """Return the unbounded sides of an outline or of a range."""
    if region.range is None:
        return region.unbounded
    sides: tuple[Side, Side] = ("left", "right")
    return tuple(side for side, bound in zip(sides, region.range, strict=True) if bound is None)


def find_collapsed_sides(chart: Chart, region: Region, shape: dict[str, Any]) -> list[Side]:
    """Return the unbounded sides of `region` that `shape` would reduce to a single vertex."""
    outline = chart.scale_region(region.replace(**shape))
    return [side for side in region.unbounded if not has_straight_side(outline, side)]


def _set_range_bound(drawing: Drawing, region: Region, side: Side, bound: float | None) -> Drawing:
    bounds = list(region.range or ())
    bounds[locate_side(side)[1]] = bound
    return change_region(drawing, region.id, range=bounds)


def _sweep_outline(outline: FloatArray, side: Side) -> FloatArray:
    """Return the area that `outline` covers as it moves towards `side`, up to its own extent."""
    axis, end = locate_side(side)
    projected = outline.copy()
    projected[:, axis] = compute_extent(outline)[axis, end]
    corners = [outline, np.roll(outline, -1, axis=0), np.roll(projected, -1, axis=0), projected]
    strips = np.asarray(shapely.polygons(np.stack(corners, axis=1)))
    swept = shapely.union_all(shapely.make_valid(strips[shapely.area(strips) > 0]))
    if swept.is_empty or swept.equals(shapely.make_valid(shapely.Polygon(outline))):
        return outline
    if not isinstance(swept, shapely.Polygon):  # parts that touch only at points
        swept = swept.convex_hull
    return shapely.get_coordinates(shapely.get_exterior_ring(swept.simplify(0)))[:-1]
