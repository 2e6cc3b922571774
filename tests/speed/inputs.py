"""Seeded generators of drawings and data."""

from itertools import count

import numpy as np
import pandas as pd

from rules import Axis, Chart, Drawing, Region
from tests.rules.drawings import make_lasso

LABELS = ("a", "b", "c")
_copy_counter = count(1)


def make_drawing(outlines, x="x", y="y"):
    regions = [
        Region(f"{x}{y}{index}", LABELS[index % len(LABELS)], outline=outline)
        for index, outline in enumerate(outlines)
    ]
    return Drawing(charts=[Chart(f"{x}{y}", Axis(x), Axis(y), regions=regions)])


def make_lassos(rng, region_count, vertex_count):
    """Return outlines that together contain about half of a standard normal sample."""
    radius = 2.2 / np.sqrt(region_count)
    return [make_lasso(rng, rng.normal(size=2), radius, vertex_count) for _ in range(region_count)]


def make_normal_frame(rng, row_count):
    return pd.DataFrame({"x": rng.normal(size=row_count), "y": rng.normal(size=row_count)})


def make_target(rng, row_count):
    return pd.Series(LABELS).take(rng.integers(len(LABELS), size=row_count)).reset_index(drop=True)


def make_uncached_copy(drawing):
    """Return `drawing` with its outlines scaled by a unique factor near 1, to miss every cache."""
    factor = 1 + next(_copy_counter) * 1e-12
    return drawing.replace(
        charts=[
            chart.replace(
                regions=[
                    region.replace(outline=np.array(region.outline) * factor)
                    for region in chart.regions
                ]
            )
            for chart in drawing.charts
        ]
    )
