"""Edge-case outlines, and factories for test drawings."""

import numpy as np

from rules import Axis, Chart, Drawing, Region

EDGE_CASE_OUTLINES = {
    "box": [(0, 0), (8, 0), (8, 8), (0, 8)],
    "bow-tie": [(0, 0), (8, 8), (8, 0), (0, 8)],
    "star": [(4, 8), (1, 0), (8, 5), (0, 5), (7, 0)],
    "comb": [(0, 0), (8, 0), (8, 8), (6, 1), (4, 8), (2, 1), (0, 8)],
    "wound twice": [(1, 1), (7, 1), (4, 7)] * 2,
    "keyhole": [(0, 0), (8, 0), (8, 8), (0, 8), (0, 0), (2, 2), (2, 6), (6, 6), (6, 2), (2, 2)],
    "spike": [(0, 0), (4, 0), (4, 2), (8, 2), (4, 2), (4, 4), (0, 4)],
    "explicitly closed": [(0, 0), (8, 1), (3, 8), (0, 0)],
    "two sides retraced": [(0, 0), (8, 0), (8, 8), (8, 0)],
    "slanted line": [(0, 0), (4, 4), (8, 8)],
    "horizontal line": [(0, 3), (8, 3), (5, 3)],
    "one point": [(2, 2)] * 3,
}


def make_box(left, bottom, right, top):
    return [(left, bottom), (right, bottom), (right, top), (left, top)]


def make_outline_drawing(*outlines, scale="linear"):
    """Return one chart of x and y, whose regions r0, r1, ... all have the label "a"."""
    regions = [Region(f"r{index}", "a", outline=outline) for index, outline in enumerate(outlines)]
    return Drawing(charts=[Chart("c", Axis("x", scale), Axis("y", scale), regions=regions)])


def make_range_drawing(*ranges, **fields):
    """Return one chart of x, with a region r0, r1, ... for each (label, low, high[, priority])."""
    regions = [
        Region(f"r{index}", label, range=(low, high), priority=sum(priority))
        for index, (label, low, high, *priority) in enumerate(ranges)
    ]
    return Drawing(charts=[Chart("c", Axis("x"), regions=regions)], **fields)


def make_lasso(rng, centre, radius, vertex_count):
    """Return a noisy ring of `vertex_count` vertices, like a freehand lasso around a cluster."""
    angles = (
        (np.arange(vertex_count) + rng.uniform(0, 0.8, vertex_count)) * 2 * np.pi / vertex_count
    )
    lobes = 1 + 0.2 * np.sin(rng.integers(2, 5) * angles + rng.uniform(0, 6))
    radii = lobes * rng.uniform(0.93, 1.07, vertex_count)
    return centre + radius * radii[:, None] * np.column_stack([np.cos(angles), np.sin(angles)])
