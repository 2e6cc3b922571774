"""Factories for small drawings whose expected labels are obvious."""

from rules.drawing import Drawing
from rules.model.axis import Axis
from rules.model.chart import Chart, Region


def make_box_region(id, label, low, high, **kwargs):
    return Region(id, label, outline=[(low, low), (high, low), (high, high), (low, high)], **kwargs)


def make_two_box_drawing(low="low", high="high", **kwargs):
    """Return squares labelled `low` on [0, 2] and `high` on [2, 4], which conflict at (2, 2)."""
    regions = [make_box_region("r1", low, 0, 2), make_box_region("r2", high, 2, 4)]
    return Drawing(charts=[Chart("c1", Axis("x"), Axis("y"), regions=regions)], **kwargs)


def make_range_drawing(axis, low, high):
    return Drawing(charts=[Chart("c1", axis, regions=[Region("r1", "in", range=(low, high))])])
