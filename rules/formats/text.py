"""Describes a drawing as human-readable rules."""

import numpy as np

from rules.geometry.unbounded import compute_extent, locate_side
from rules.matching.precedence import compute_precedence
from rules.model.axis import Axis
from rules.model.base_drawing import BaseDrawing
from rules.model.chart import Chart, Region


def describe_drawing(drawing: BaseDrawing) -> str:
    lines = []
    precedence = compute_precedence(drawing)
    for chart in drawing.charts:
        if chart.regions:
            lines.append(f"On {chart.title}{describe_parent(drawing, chart)}:")
        for region in chart.regions:
            priority = f", priority {region.priority}" if region.priority else ""
            losers = [loser.title for loser in precedence.list_overridden(region)]
            overrides = f", overrides {_join_titles(losers)}" if losers else ""
            lines.append(f"  {region.title}: {describe_shape(chart, region)}{priority}{overrides}")
    if drawing.default_label is not None:
        lines.append(f"Otherwise: {drawing.default_label}")
    return "\n".join(lines) or "An empty drawing"


def _join_titles(titles: list[str], max_count: int = 3) -> str:
    remainder = f" and {len(titles) - max_count} more" if len(titles) > max_count else ""
    return ", ".join(titles[:max_count]) + remainder


def describe_parent(drawing: BaseDrawing, chart: Chart) -> str:
    if chart.parent is None:
        return ""
    _, parent = drawing.find_region(chart.parent.region)
    return f", for rows {'inside' if chart.parent.inside else 'outside'} {parent.title}"


def describe_shape(chart: Chart, region: Region) -> str:
    if region.range is not None:
        return describe_interval(chart.x, *region.range)
    vertices = np.array(region.outline)
    extent = compute_extent(vertices).tolist()
    for axis_index, end in map(locate_side, region.unbounded):
        extent[axis_index][end] = None
    bounds = " and ".join(
        describe_interval(axis, *ends) for axis, ends in zip(chart.axes, extent, strict=True)
    )
    is_axis_aligned = (vertices == np.roll(vertices, 1, axis=0)).any(axis=1).all()
    if is_axis_aligned and len(vertices) == len(set(region.outline)) == 4:
        return bounds
    return f"an outline of {len(vertices)} corners within {bounds}"


def describe_interval(axis: Axis, low: float | None, high: float | None) -> str:
    if axis.transform.is_categorical:
        start, stop = -np.inf if low is None else low, np.inf if high is None else high
        included = (
            str(value) for index, value in enumerate(axis.categories) if start <= index <= stop
        )
        return f"{axis.title} in {{{', '.join(included)}}}"
    if low is None:
        return (
            f"any {axis.title}"
            if high is None
            else f"{axis.title} <= {axis.transform.format_upper_bound(high)}"
        )
    if high is None:
        return f"{axis.title} >= {axis.format_value(low)}"
    return f"{axis.format_value(low)} <= {axis.title} <= {axis.transform.format_upper_bound(high)}"
