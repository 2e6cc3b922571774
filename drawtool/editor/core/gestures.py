"""Converts a gesture in scaled space, or typed text, to a region's shape in data units."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
import shapely

from drawtool.editor.core.typed_dates import parse_dates
from rules.data.columns import Columns
from rules.errors import DataError, DrawingError
from rules.geometry.polygon_index import encloses_area
from rules.geometry.unbounded import clip_outline
from rules.model.axis import Axis
from rules.model.chart import Chart, Region

type Point = Sequence[float | None]
type Shape = dict[str, Any]  # the `outline` or `range` keyword argument of `Region`

_MIN_LASSO_AREA = 12  # square pixels
_NO_AREA_MESSAGE = "A region needs three corners that are not on one line."


def simplify_lasso(path: Sequence[Point], pixel_size: Sequence[float]) -> list[Point]:
    """Return the vertices of a simplified polygon, without holes, around what `path` encloses."""
    points = np.array(path, dtype=np.float64).reshape(-1, 2)
    faces: Any = []
    if len(points) >= 3:
        origin = points[0]
        ring = shapely.LineString((np.vstack([points, origin]) - origin) / pixel_size)
        faces = shapely.get_parts(shapely.polygonize([shapely.node(ring)]))
    if shapely.area(faces).sum() < _MIN_LASSO_AREA:
        raise DrawingError("That encloses nothing. Drag a loop around the points.")
    # Merge loops that touch at a point (a figure of eight); drop small loops from an overshoot.
    loops = shapely.get_parts(shapely.union_all(faces))
    loops = loops[shapely.area(loops) > 0.1 * shapely.area(loops).max()]
    joined = shapely.get_parts(shapely.union_all(shapely.buffer(loops, 0.5, join_style="bevel")))
    outer = shapely.Polygon(max(joined, key=shapely.area).exterior)
    simplified = outer.simplify(np.clip(outer.area**0.5 / 45, 1, 4.5))
    return list((shapely.get_coordinates(simplified)[:-1] * pixel_size + origin).tolist())


def convert_gesture(
    chart: Chart,
    points: Sequence[Point],
    pixel_size: Sequence[float],
    previous: Region | None = None,
) -> Shape:
    """Convert `points`, the vertices of an outline or the bounds of a range, to data units.

    A coordinate that also occurs in `previous` keeps its exact value. A new one is rounded
    to a tenth of `pixel_size` or finer, which keeps the file readable.
    """
    columns = []
    for axis_index, axis in enumerate(chart.axes):
        exact_values: dict[float, Any] = {}
        if previous is not None:
            old_values = previous.range or [vertex[axis_index] for vertex in previous.outline]
            scaled = chart.scale_region(previous).reshape(len(old_values), -1)[:, axis_index]
            exact_values = dict(zip(scaled.tolist(), old_values, strict=True))
        columns.append(
            [
                None
                if coordinate is None
                else exact_values.get(
                    coordinate, _unscale_coordinate(axis, coordinate, pixel_size[axis_index])
                )
                for coordinate in (point[axis_index] for point in points)
            ]
        )
    return _build_shape(chart, columns)


def convert_new_region(
    chart: Chart,
    points: Sequence[Point],
    pixel_size: Sequence[float],
    bounds: Sequence[Sequence[float]] | None,
) -> Shape:
    """Like `convert_gesture`, but an outline is unbounded where it crosses `bounds`."""
    shape = convert_gesture(chart, points, pixel_size)
    if bounds is None or chart.y is None:
        return shape
    outline, sides = clip_outline(np.array(points, np.float64), bounds)
    return (
        {**convert_gesture(chart, outline.tolist(), pixel_size), "unbounded": sides}
        if sides
        else shape
    )


def _unscale_coordinate(axis: Axis, coordinate: float, pixel_size: float) -> float:
    value, adjacent_value = axis.from_scaled([coordinate, coordinate + pixel_size / 10]).tolist()
    step = abs(adjacent_value - value)
    return float(round(value, -math.floor(math.log10(step))) if 0 < step < math.inf else value)


def _build_shape(chart: Chart, columns: list[list[Any]]) -> Shape:
    """Return the shape with one list of `columns` per axis."""
    _check_coordinates(chart, columns)
    shape: Shape = (
        {"outline": tuple(zip(*columns, strict=True))} if chart.y else {"range": tuple(columns[0])}
    )
    region = Region("", **shape)
    if chart.y and not encloses_area(chart.scale_region(region)):
        raise DrawingError(_NO_AREA_MESSAGE)
    return shape


def _check_coordinates(chart: Chart, columns: list[list[Any]]) -> None:
    """Reject what `Region` and `Chart` would, but with the values as the axes display them."""
    if chart.y and len(columns[0]) < 3:
        raise DrawingError(_NO_AREA_MESSAGE)
    for axis, values in zip(chart.axes, columns, strict=True):
        for value in (value for value in values if value is not None):
            if not math.isfinite(value):
                raise DrawingError(f"A coordinate on {axis.title} must be a finite number.")
            if not axis.transform.is_in_domain(value):
                raise DrawingError(
                    f"{axis.title} is on a {axis.scale} scale, which needs positive numbers, "
                    f"not {axis.format_value(value)}."
                )
    if not chart.y and None not in columns[0] and columns[0][0] > columns[0][1]:
        start = chart.x.transform.format_exact_value(columns[0][0])
        end = chart.x.transform.format_exact_value(columns[0][1], is_upper_bound=True)
        raise DrawingError(f"From ({start}) must not be after To ({end}).")


def format_coordinates(chart: Chart, region: Region) -> list[list[str]]:
    """Format each vertex or bound at full precision: the inverse of `parse_coordinates`."""
    points = region.outline or [(end,) for end in region.range or ()]

    def format_cell(index: int, axis_index: int) -> str:
        if (value := points[index][axis_index]) is None:
            return ""
        is_upper = index == 1 if region.range else value == maxima[axis_index]
        return chart.axes[axis_index].transform.format_exact_value(value, is_upper_bound=is_upper)

    maxima = [max(values) for values in zip(*region.outline, strict=True)]
    return [
        [format_cell(index, axis_index) for axis_index in range(len(chart.axes))]
        for index in range(len(points))
    ]


def parse_coordinates(chart: Chart, region: Region, cells: Sequence[str]) -> Shape:
    """Parse `cells` in vertex order. An empty vertex is dropped, and an empty bound is open."""
    axis_count = len(chart.axes)
    rows = [cells[start : start + axis_count] for start in range(0, len(cells), axis_count)]
    if chart.y:
        rows = [row for row in rows if "".join(row).strip()]
        if not all(cell.strip() for row in rows for cell in row):
            raise DrawingError("Every corner needs both of its coordinates.")
    columns = []
    for axis_index, axis in enumerate(chart.axes):
        texts = [row[axis_index].strip() for row in rows]
        if axis.transform.is_temporal:
            columns.append(parse_dates(axis, axis_index, texts, region))
            continue
        old_values = region.range or [vertex[axis_index] for vertex in region.outline]
        exact_values = {
            axis.transform.format_exact_value(value): value
            for value in old_values
            if value is not None
        }
        columns.append(
            [exact_values[text] if text in exact_values else _parse_number(text) for text in texts]
        )
    return _build_shape(chart, columns)


def _parse_number(text: str) -> float | None:
    if not text:
        return None
    cell = Columns(pd.DataFrame({"cell": [text]}))
    try:
        return float(cell.read_numbers("cell")[0])
    except DataError:
        raise DrawingError(f"{text!r} is not a number such as 1.5.") from None


def get_scaled_points(chart: Chart, region: Region) -> list[list[float | None]]:
    """Return the points of `region` in scaled space: the inverse of `convert_gesture`."""
    coordinates = chart.scale_region(region).reshape(-1, len(chart.axes)).tolist()
    return [
        [coordinate if math.isfinite(coordinate) else None for coordinate in point]
        for point in coordinates
    ]
