"""Reference implementation of matching: one row at a time, in exact rational arithmetic.

It shares no code with `rules.matching`. The logic is three-valued, with None for unknown.
"""

import math
from collections import Counter
from fractions import Fraction
from functools import cache
from itertools import combinations, pairwise


def is_in_outline(outline, x, y):
    """Return whether (x, y) is on an edge of `outline`, or left of an odd number of edges."""
    x, y = Fraction(x), Fraction(y)
    vertices = [(Fraction(a), Fraction(b)) for a, b in outline]
    inside = False
    for (x0, y0), (x1, y1) in zip(vertices, vertices[1:] + vertices[:1], strict=True):
        if not min(y0, y1) <= y <= max(y0, y1):
            continue
        if y0 == y1:
            if min(x0, x1) <= x <= max(x0, x1):
                return True
            continue
        crossing = x0 + (y - y0) * (x1 - x0) / (y1 - y0)
        if crossing == x:
            return True
        inside ^= x < crossing and y != max(y0, y1)
    return inside


def is_in_unbounded_outline(outline, sides, x, y):
    xs, ys = zip(*outline, strict=True)
    x = max(x, min(xs)) if "left" in sides else x
    x = min(x, max(xs)) if "right" in sides else x
    y = max(y, min(ys)) if "bottom" in sides else y
    y = min(y, max(ys)) if "top" in sides else y
    return is_in_outline(outline, x, y)


def read_value(axis, row):
    """Return the value of `row` on `axis` in data units, or None."""
    cells = [row[column] for column in axis.columns]
    if axis.scale == "category":
        return axis.categories.index(cells[0]) if cells[0] in axis.categories else None
    if axis.scale == "date":
        return cells[0] and cells[0].timestamp() * 1000
    if not all(cell is not None and math.isfinite(cell) for cell in cells):
        return None
    if axis.ratio:
        return cells[0] / cells[1] if cells[1] else None
    if axis.weights:
        return axis.offset + sum(weight * row[column] for column, weight in axis.weights)
    return cells[0]


def scale_value(axis, value):
    if value is None or (axis.scale == "log" and value <= 0):
        return None
    if axis.scale in ("log", "symlog"):
        # A logarithm is rounded, so the axis must supply it; test_scales.py checks its values.
        return float(axis.to_scaled([value])[0])
    return value


def compute_point(chart, row):
    point = [scale_value(axis, read_value(axis, row)) for axis in chart.axes]
    return None if None in point else point


def is_in_shape(chart, region, row):
    if (point := compute_point(chart, row)) is None:
        return None
    return contains_point(chart, region, point)


def scale_outline(chart, region):
    return [(scale_value(chart.x, x), scale_value(chart.y, y)) for x, y in region.outline]


def contains_point(chart, region, point):
    if region.range:
        low, high = (scale_value(chart.x, end) for end in region.range)
        return (low is None or low <= point[0]) and (high is None or point[0] <= high)
    return is_in_unbounded_outline(scale_outline(chart, region), region.unbounded, *point)


def add_intermediate_values(values):
    """Return `values`, a value between each two of them, and one beyond each end."""
    values = sorted({*map(Fraction, values)} or {0})
    return [*values, *((a + b) / 2 for a, b in pairwise(values)), values[0] - 1, values[-1] + 1]


def generate_test_points(outlines):
    """Yield a point of every vertex, edge and face into which `outlines` divide the plane."""
    rings = [[(Fraction(x), Fraction(y)) for x, y in outline] for outline in outlines]
    lines = {(0, y) for ring in rings for _, y in ring}  # (slope, intercept)
    for ring in rings:
        for (x0, y0), (x1, y1) in pairwise([*ring, ring[0]]):
            if x0 != x1:
                lines.add((slope := (y1 - y0) / (x1 - x0), y0 - slope * x0))
    xs = [x for ring in rings for x, _ in ring]
    crossings = ((d - b) / (a - c) for (a, b), (c, d) in combinations(lines, 2) if a != c)
    for x in add_intermediate_values([*xs, *(x for x in crossings if min(xs) < x < max(xs))]):
        for y in add_intermediate_values(slope * x + intercept for slope, intercept in lines):
            yield x, y


@cache
def is_proper_subset(inner_chart, inner, outer_chart, outer):
    if inner is outer or inner_chart.parent != outer_chart.parent:
        return False
    if outer_chart.axes not in (inner_chart.axes, inner_chart.axes[::-1]):
        return False
    step = 1 if outer_chart.axes == inner_chart.axes else -1
    if inner.range:
        ends = (scale_value(inner_chart.x, end) for end in (*inner.range, *outer.range))
        points = [(x,) for x in add_intermediate_values(end for end in ends if end is not None)]
    else:
        outer_outline = [vertex[::step] for vertex in scale_outline(outer_chart, outer)]
        points = generate_test_points([scale_outline(inner_chart, inner), outer_outline])
    is_smaller = False
    for point in points:
        in_inner = contains_point(inner_chart, inner, point)
        in_outer = contains_point(outer_chart, outer, point[::step])
        if in_inner and not in_outer:
            return False
        is_smaller |= in_outer and not in_inner
    return is_smaller


def is_nested(drawing, inner, outer):
    """Return whether `inner`, or a region that it descends from, is `outer` or lies inside it."""
    chart, outer_chart = drawing.find_region(inner.id)[0], drawing.find_region(outer.id)[0]
    if is_proper_subset(chart, inner, outer_chart, outer):
        return True
    while link := chart.parent:
        chart, parent = drawing.find_region(link.region)
        if link.inside and (parent is outer or is_proper_subset(chart, parent, outer_chart, outer)):
            return True
    return False


def is_overridden(drawing, region, other):
    if other.priority != region.priority:
        return other.priority > region.priority
    return (
        other.overrides_enclosing
        and other.label != region.label
        and is_nested(drawing, other, region)
    )


def is_in_scope(drawing, chart, row):
    if chart.parent is None:
        return True
    in_parent = is_in_region(drawing, *drawing.find_region(chart.parent.region), row)
    return None if in_parent is None else in_parent == chart.parent.inside


def is_in_region(drawing, chart, region, row):
    conditions = (is_in_scope(drawing, chart, row), is_in_shape(chart, region, row))
    return False if False in conditions else None if None in conditions else True


def is_abstaining(drawing, chart, row):
    in_scope = is_in_scope(drawing, chart, row)
    return in_scope is None or (in_scope and compute_point(chart, row) is None)


def explain_row(drawing, row):
    """Return the label, status, region ids and abstaining chart ids of `row`."""
    matched_regions = [
        region
        for chart in drawing.charts
        for region in chart.regions
        if is_in_region(drawing, chart, region, row)
    ]
    abstaining_charts = [chart for chart in drawing.charts if is_abstaining(drawing, chart, row)]
    voters = [region for region in matched_regions if region.label is not None]
    votes = Counter(
        region.label
        for region in voters
        if not any(is_overridden(drawing, region, other) for other in voters)
    )
    leaders = [label for label, count in votes.items() if count == max(votes.values())]
    status = {0: "uncovered", 1: "decided"}.get(len(leaders), "conflict")
    label = leaders[0] if status == "decided" else None
    voting_charts = [
        chart
        for chart in drawing.charts
        if any(region.label is not None for region in chart.regions)
    ]
    if status == "uncovered" and not all(chart in abstaining_charts for chart in voting_charts):
        label = drawing.default_label
    return (
        label,
        status,
        tuple(region.id for region in matched_regions),
        tuple(chart.id for chart in abstaining_charts),
    )
