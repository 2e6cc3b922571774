"""Matching of complete drawings: axes, ranges, nested charts and votes."""

import tracemalloc
from datetime import UTC, datetime, timedelta
from functools import cache

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rules import Axis, Chart, Drawing, Parent, Region
from rules.data.columns import Columns
from rules.geometry.unbounded import SIDES
from rules.matching.match import MIN_APPROXIMATED_ROWS, match_rows
from rules.model.base_drawing import MAX_NESTING, MAX_REGIONS
from tests.rules import oracle
from tests.rules.drawings import make_box, make_lasso, make_outline_drawing, make_range_drawing

AXES = [
    Axis("a"),
    Axis("b"),
    Axis("a", "log"),
    Axis("b", "symlog", linear_width=2),
    Axis("when", "date"),
    Axis("kind", "category", categories=["p", "q", "r", "s"], jitter=True),
    Axis(ratio=("a", "b")),
    Axis(ratio=("b", "a"), scale="log"),
    Axis(weights=[("a", 0.5), ("b", -1)], offset=2),
]
START = datetime(1970, 1, 1, tzinfo=UTC)


@st.composite
def generate_drawings(draw):
    charts, ids = [], []
    for chart_index in range(draw(st.integers(1, 5))):
        axes = draw(st.lists(st.sampled_from(AXES), min_size=1, max_size=2))
        coordinate_strategies = [
            st.integers(1 if axis.scale == "log" else -1, 5).map(
                lambda value, axis=axis: value * (1000 if axis.scale == "date" else 1)
            )
            for axis in axes
        ]
        parent = (
            draw(st.none() | st.builds(Parent, st.sampled_from(ids), st.booleans()))
            if ids
            else None
        )
        regions = []
        for _ in range(draw(st.integers(1, 3))):
            if len(axes) == 2:
                shape = {
                    "outline": draw(
                        st.lists(st.tuples(*coordinate_strategies), min_size=3, max_size=5)
                    ),
                    "unbounded": draw(st.just(()) | st.sets(st.sampled_from(SIDES))),
                }
            else:
                bounds = sorted(draw(st.tuples(coordinate_strategies[0], coordinate_strategies[0])))
                shape = {"range": [draw(st.sampled_from([bound, bound, None])) for bound in bounds]}
            label = draw(st.sampled_from(["a", "b", "c", None])) if ids else "a"
            priority = draw(st.sampled_from([0, 0, 1, -1]))
            ids.append(f"r{len(ids)}")
            regions.append(Region(ids[-1], label, priority=priority, **shape))
        charts.append(Chart(f"c{chart_index}", *axes, parent=parent, regions=regions))
    default = draw(st.sampled_from([None, "b", "z"]))
    return Drawing(charts=draw(st.permutations(charts)), default_label=default)


def make_rows(seed, count):
    rng = np.random.default_rng(seed)
    numbers = [-1.0, 0.0, 1.0, 1.0, 2.0, 2.5, 3.0, 4.0, 5.0, None, np.inf]
    choices = {
        "a": numbers,
        "b": numbers,
        "when": [None, *(START + timedelta(seconds=seconds) for seconds in range(5))],
        "kind": ["p", "q", "r", "s", "unseen", None],
    }
    return [
        {name: cells[rng.integers(len(cells))] for name, cells in choices.items()}
        for _ in range(count)
    ]


@settings(max_examples=80)
@given(generate_drawings(), st.integers(0, 99))
def test_random_drawings_match_oracle(drawing, seed):
    rows = make_rows(seed, 30)
    expected = [oracle.explain_row(drawing, row) for row in rows]
    frame = pd.DataFrame(rows)
    repeated_indices = np.tile(np.arange(30), MIN_APPROXIMATED_ROWS // 30 + 1)
    for row_indices in (np.arange(4), np.arange(30), repeated_indices):
        actual = drawing.explain(frame.iloc[row_indices]).iloc[-30:, :4].astype(object)
        actual = actual.where(actual.notna(), None)
        assert list(actual.itertuples(index=False, name=None)) == expected[: len(row_indices)]


@settings(max_examples=25)
@given(generate_drawings())
def test_labels_are_independent_of_label_chart_and_region_order(drawing):
    frame = pd.DataFrame(make_rows(0, 200))
    charts = [chart.replace(regions=chart.regions[::-1]) for chart in drawing.charts[::-1]]
    reordered = drawing.replace(charts=charts, labels=drawing.labels[::-1])
    pd.testing.assert_series_equal(reordered.label(frame), drawing.label(frame))


def test_log_axes_have_straight_edges_and_abstain_on_non_positive_values():
    drawing = make_outline_drawing([(1, 1), (1000, 1), (1, 1000)], scale="log")
    explanation = drawing.explain({"x": [100, 10, 1000, 0, -1], "y": [100, 10, 1, 5, 5]})
    assert explanation["regions"].tolist() == [(), ("r0",), ("r0",), (), ()]
    assert explanation["abstained"].tolist() == [(), (), (), ("c",), ("c",)]


@pytest.mark.parametrize("scale", ["log", "symlog"])
def test_range_bounds_are_inclusive_on_nonlinear_scales(scale):
    bounds = np.random.default_rng(0).lognormal(0, 5, 200)
    regions = [Region(f"r{index}", range=(bound, bound)) for index, bound in enumerate(bounds)]
    drawing = Drawing(charts=[Chart("c", Axis("x0", scale), regions=regions)])
    matches = match_rows(drawing, np.column_stack([bounds, bounds]))
    np.testing.assert_array_equal(matches.expand_to_rows(matches.inside), np.eye(200, dtype=bool))


def test_conflict_and_uncovered_have_no_label_and_priority_breaks_ties():
    drawing = make_range_drawing(("a", 0, 4), ("b", 3, 6), ("c", 4, 4, 1))
    explanation = drawing.explain({"x": [1, 3, 4, 9]})
    assert explanation["status"].tolist() == ["decided", "conflict", "decided", "uncovered"]
    assert explanation["label"].fillna("-").tolist() == ["a", "-", "c", "-"]


def test_default_label_skips_conflicts_and_unplaceable_rows():
    drawing = make_range_drawing(("a", 0, 4), ("b", 3, 6), default_label="z")
    unlabelled_chart = Chart("aside", Axis("other"), regions=[Region("note", range=(0, 1))])
    drawing = drawing.replace(charts=[*drawing.charts, unlabelled_chart])
    labels = drawing.label({"x": [3, 9, None], "other": [5, 5, 5]})
    assert labels.fillna("-").tolist() == ["-", "z", "-"]


@pytest.mark.parametrize(("label", "dtype"), [("a", "str"), (7, "Int64"), (True, "boolean")])
@pytest.mark.parametrize("x", [[], [0.5, 3]])
def test_labels_preserve_dtype_and_index(label, dtype, x):
    frame = pd.DataFrame({"x": x}, index=[9, 4][: len(x)])
    expected = pd.Series([label, None][: len(x)], frame.index, dtype, "drawn_label")
    pd.testing.assert_series_equal(make_range_drawing((label, 0, 1)).label(frame), expected)


@pytest.mark.parametrize(("label", "dtype"), [("a", "str"), (7, "Int64"), (False, "boolean")])
def test_chunked_labels_are_ordered_and_writable(label, dtype):
    x = np.random.default_rng(0).normal(size=300_001)
    labels = make_range_drawing((label, 0, None)).label({"x": x})
    expected = pd.Series(label, range(len(x)), dtype, "drawn_label").where(x >= 0)
    labels.iloc[-1] = expected.iloc[-1] = label
    pd.testing.assert_series_equal(labels, expected)


def test_empty_drawing_leaves_every_row_uncovered():
    drawing = Drawing(charts=[Chart("c", Axis("not read"))])
    assert drawing.explain({"x": [1, 2]})["status"].tolist() == ["uncovered"] * 2


def test_max_nesting_intersects_all_ranges():
    charts = [
        Chart(
            f"c{index}",
            Axis("x"),
            None,
            Parent(f"r{index - 1}") if index else None,
            False,
            [region],
        )
        for index in range(MAX_NESTING + 1)
        for region in [
            Region(f"r{index}", "a" if index == MAX_NESTING else None, range=(-index, 100 - index))
        ]
    ]
    labels = Drawing(charts=charts[::-1]).label({"x": [-1, 0, 36, 37]})
    assert labels.notna().tolist() == [False, True, True, False]


@pytest.mark.parametrize("row_count", [10, 300, 70_000])
def test_combined_codes_preserve_membership_of_every_chart(row_count):
    X = np.random.default_rng(0).integers(0, 20, (row_count, 6))
    charts = [
        Chart(
            f"c{column}",
            Axis(f"x{column}"),
            regions=[Region(f"{column}-{value}", range=(value, value)) for value in range(20)],
        )
        for column in range(6)
    ]
    matches = match_rows(Drawing(charts=charts), X)
    expected = (X[:, :, None] == np.arange(20)).reshape(row_count, -1)
    np.testing.assert_array_equal(matches.expand_to_rows(matches.inside), expected)


def test_count_rows_supports_groups_and_weights():
    rng = np.random.default_rng(0)
    x, groups, weights = (
        rng.normal(size=300_000),
        rng.integers(3, size=300_000),
        rng.random(300_000),
    )
    matches = match_rows(make_range_drawing(("a", 0, None)), {"x": x})
    is_inside = matches.inside[:, 0]
    assert matches.count_rows()[is_inside].sum() == (x >= 0).sum()
    np.testing.assert_allclose(
        matches.count_rows(groups.astype(np.uint8), 3, weights)[is_inside].sum(axis=0),
        np.bincount(groups[x >= 0], weights[x >= 0]),
    )


def test_locate_cache_key_depends_only_on_geometry():
    data = Columns({"x": [0.5, 2, 5], "y": [0.5, 2, 5]})
    locate = cache(
        lambda geometry: geometry.locate_points(
            [axis.compute_coordinates(data) for axis in geometry.axes]
        )
    )
    range_chart = Chart("flat", Axis("x"), regions=[Region("s", "b", range=(1, 3))])
    drawing = Drawing(charts=[*make_outline_drawing(make_box(0, 0, 1, 1)).charts, range_chart])
    match_rows(drawing, data, locate)
    renamed = range_chart.replace(regions=[Region("t", "c", priority=2, range=(1, 3))])
    matches = match_rows(drawing.replace(charts=[drawing.charts[0], renamed]), data, locate)
    assert locate.cache_info().misses == 2
    assert matches.expand_to_rows(matches.inside).tolist() == [
        [True, False],
        [False, True],
        [False, False],
    ]


def test_peak_memory_at_max_regions_is_under_six_bytes_per_row_and_region():
    rng = np.random.default_rng(0)
    regions = [
        Region(
            f"r{index}",
            index % 3,
            priority=index % 2,
            outline=make_lasso(rng, rng.normal(size=2), 1, 4),
        )
        for index in range(MAX_REGIONS)
    ]
    drawing = Drawing(charts=[Chart("c", Axis("x0"), Axis("x1"), regions=regions)])
    X = rng.normal(size=(5_000, 2))
    tracemalloc.start()
    labels = drawing.label(X)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert labels.notna().any()
    assert peak < 6 * len(X) * MAX_REGIONS
