"""A float32 gets the label of the CSV text made from it, in a batch of any size."""

from itertools import pairwise

import numpy as np
import pandas as pd
import polars as pl
import pytest

from rules import Axis, Chart, Drawing, Region
from rules.data.columns import Columns
from rules.geometry.unbounded import SIDES
from rules.matching.match import MIN_APPROXIMATED_ROWS
from tests.rules.drawings import make_box, make_range_drawing

AXES = [
    Axis("x"),
    Axis("x", "log"),
    Axis("x", "symlog"),
    Axis(ratio=("x", "y")),
    Axis(weights=[("x", 1), ("y", -1)], offset=5),
    Axis(weights=[("x", 1), ("y", 1)], scale="log"),
]


@pytest.mark.parametrize("offset", [0, 1000])
@pytest.mark.parametrize("kind", ["range", "outline", "unbounded"])
@pytest.mark.parametrize("axis", AXES, ids=lambda axis: f"{axis.title} {axis.scale}")
def test_float32_rows_on_edges_match_their_decimals(axis, kind, offset):
    is_range = kind == "range"
    rng = np.random.default_rng(0)
    decimals = pd.DataFrame(
        rng.integers(1, 20, (MIN_APPROXIMATED_ROWS, 2)) / 10 + offset, columns=["x", "y"]
    )
    decimals = decimals.round(1)
    decimals.iloc[:2, 0] = np.nan, np.inf
    bounds = np.sort(rng.choice(axis.read_values(Columns(decimals[2:])), (8, 2)))
    bottom, top = round(offset + 0.3, 1), round(offset + 1.7, 1)
    regions = [
        Region(f"r{index}", "a", range=(low, high))
        if is_range
        else Region(
            f"r{index}",
            "a",
            outline=make_box(low, bottom, high, top)[: 3 + index % 2],
            unbounded=SIDES[index // 2 :: 3] if kind == "unbounded" else (),
        )
        for index, (low, high) in enumerate(bounds.tolist())
        if low < high
    ]
    drawing = Drawing(charts=[Chart("c", axis, None if is_range else Axis("y"), regions=regions)])
    expected = drawing.explain(decimals)["regions"].tolist()
    frame = decimals.astype(np.float32)
    assert drawing.explain(frame.astype(np.float64))["regions"].tolist() != expected
    for row_count in (500, len(frame)):
        assert drawing.explain(frame[:row_count])["regions"].tolist() == expected[:row_count]


@pytest.mark.parametrize("row_count", [1, 100, MIN_APPROXIMATED_ROWS])
def test_every_float32_container_is_inside_at_the_bound(row_count):
    drawing = make_range_drawing(("a", 0.1, 0.3))
    frame = pd.DataFrame({"x": np.full(row_count, 0.3, np.float32)})
    tables = [
        frame,
        frame.astype("Float32"),
        frame.astype("float32[pyarrow]"),
        pl.from_pandas(frame),
    ]
    for table in tables:
        assert (drawing.label(table) == "a").all()
    assert drawing.label(np.nextafter(frame, np.float32(1))).isna().all()


@pytest.mark.parametrize("scale", ["linear", "log", "symlog"])
def test_adjacent_float32_values_divide_at_any_bound(scale):
    rng = np.random.default_rng(0)
    bounds = np.sort([*10 ** rng.uniform(-30, 30, 20), 1e-300, 0.1, 0.3, 1, 3e10, 1e300]).tolist()
    ranges = [(None, 0.7), (0.7, None), *pairwise(bounds)]
    if scale != "log":
        ranges += [(-high, -low) for low, high in pairwise([0, *bounds])]
    regions = [Region(f"r{index}", "a", range=ends) for index, ends in enumerate(ranges)]
    drawing = Drawing(charts=[Chart("c", Axis("x", scale), regions=regions)])
    bits = np.array([0.7, *bounds[1:-1]], np.float32).view(np.int32)[:, None]
    values = (bits + np.arange(-3, 4, dtype=np.int32)).view(np.float32).ravel()
    values = np.resize(
        np.concatenate([values, -values, np.zeros(1, np.float32)]), MIN_APPROXIMATED_ROWS
    )
    actual, expected = (
        drawing.explain({"x": column})["regions"].tolist()
        for column in (values, values.astype(str).astype(np.float64))
    )
    assert actual == expected
