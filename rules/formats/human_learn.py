"""Reads the JSON that human-learn's charts write."""

from collections.abc import Iterator
from itertools import count
from typing import Any

import msgspec

from rules.errors import DrawingError
from rules.geometry.polygon_index import encloses_area
from rules.model.axis import Axis
from rules.model.base import are_all_finite, check_condition, check_max_count, to_builtins
from rules.model.base_drawing import MAX_CHARTS, MAX_REGIONS, BaseDrawing, Label
from rules.model.chart import Chart, Region


class _HumanLearnChart(msgspec.Struct):
    x: str | int  # an integer is a column index of an array
    y: str | int
    polygons: dict[Any, dict[Any, Any]]


def from_data[T: BaseDrawing](data: list[Any], drawing_type: type[T]) -> T:
    check_max_count(len(data), MAX_CHARTS, "charts")
    sources = msgspec.convert(data, list[_HumanLearnChart])
    region_numbers = count(1)
    charts = []
    for index, source in enumerate(sources):
        regions = []
        # Sorted, so that region ids do not depend on the order of keys.
        for label in sorted(source.polygons, key=str):
            for outline in _read_outlines(source, label, f"$[{index}].polygons[{label!r}]"):
                region_number = next(region_numbers)
                check_condition(
                    region_number <= MAX_REGIONS, f"It is over the limit of {MAX_REGIONS:,} regions"
                )
                regions.append(Region(f"r{region_number}", label, outline=outline))
        x, y = Axis(str(source.x)), Axis(str(source.y))
        charts.append(Chart(f"c{index + 1}", x, y, regions=tuple(regions)))
    label_values = sorted({label for source in sources for label in source.polygons}, key=str)
    return drawing_type(labels=tuple(map(Label, label_values)), charts=tuple(charts))


def _read_outlines(
    chart: _HumanLearnChart, label: Any, path: str
) -> Iterator[tuple[tuple[float, float], ...]]:
    """Yield the outlines of `label`, skipping those with zero area (accidental clicks)."""
    coordinates_by_column = {
        str(column): coordinates for column, coordinates in chart.polygons[label].items()
    }
    xs, ys = (
        _read_coordinates(coordinates_by_column, str(column), path) for column in (chart.x, chart.y)
    )
    check_condition(len(xs) == len(ys), f"{len(xs)} lists of x for {len(ys)} of y - at `{path}`")
    for index, (x, y) in enumerate(zip(xs, ys, strict=True)):
        location = f"at `{path}`, outline {index}"
        check_condition(len(x) == len(y), f"{len(x)} values of x for {len(y)} of y - {location}")
        check_condition(are_all_finite([*x, *y]), f"A vertex is not finite - {location}")
        outline = tuple(zip(x, y, strict=True))
        if encloses_area(outline):
            yield outline


def _read_coordinates(
    coordinates_by_column: dict[str, Any], column: str, path: str
) -> list[list[float]]:
    check_condition(
        column in coordinates_by_column, f"The coordinates of {column!r} are missing - at `{path}`"
    )
    try:
        return msgspec.convert(to_builtins(coordinates_by_column[column]), list[list[float]])
    except msgspec.ValidationError as error:
        message, _, subpath = str(error).partition(" - at `$")
        raise DrawingError(f"{message} - at `{path}[{column!r}]{subpath or '`'}") from None
