"""Which region wins where several contain a row."""

from itertools import permutations

import numpy as np
import pandas as pd
import pytest

from rules import Axis, Chart, Drawing, InteractiveRegressor, Parent, Region
from rules.geometry.unbounded import SIDES
from rules.matching.precedence import compute_precedence
from tests.rules import oracle
from tests.rules.drawings import make_box, make_range_drawing

X, Y, Z = Axis("x"), Axis("y"), Axis("z")
OUTER = Region("outer", "a", outline=make_box(0, 0, 9, 9))
INNER = Region("inner", "b", outline=make_box(2, 2, 4, 4))
ROWS = {"x": [3, 8], "y": [3, 8], "z": [1, 5]}
CHILD_CHART = Chart("child", Z, None, Parent("outer"), regions=[Region("t", "t", range=(0, 2))])


def build_drawing(*regions, charts=()):
    return Drawing(charts=[Chart("c", X, Y, regions=regions), *charts])


def get_labels(drawing):
    return drawing.label(ROWS).fillna("-").tolist()


def list_overrides(drawing, region_index):
    overrides = compute_precedence(drawing).list_overrides(region_index)
    return [(winner.id, reason) for winner, reason in overrides]


def test_innermost_region_wins_in_any_order():
    middle = Region("middle", "c", outline=make_box(1, 1, 5, 9))
    for regions in permutations([OUTER, middle, INNER]):
        assert get_labels(build_drawing(*regions)) == ["b", "a"]


def test_child_wins_over_ancestors_but_ties_with_unrelated_region():
    drawing = build_drawing(OUTER, charts=[CHILD_CHART])
    assert get_labels(drawing) == ["t", "a"]
    assert list_overrides(drawing, 0) == [("t", "descendant")]
    assert "t (t): 0 <= z <= 2, overrides a (outer)" in str(drawing)
    unrelated = Region("u", "u", outline=make_box(-1, -1, 4, 4))
    assert get_labels(build_drawing(OUTER, unrelated, charts=[CHILD_CHART])) == ["-", "a"]


def test_child_of_unlabelled_region_wins_over_region_around_it():
    child_chart = CHILD_CHART.replace(parent=Parent("inner"))
    drawing = build_drawing(OUTER, INNER.replace(label=None), charts=[child_chart])
    assert get_labels(drawing) == ["t", "a"]


def test_chart_outside_child_wins_over_grandparent():
    rest = Chart("rest", Y, None, Parent("t", False), regions=[Region("s", "s", range=(7, 9))])
    assert get_labels(build_drawing(OUTER, charts=[CHILD_CHART, rest])) == ["t", "s"]


def test_priority_overrides_nesting():
    drawing = build_drawing(OUTER.replace(priority=1), INNER, charts=[CHILD_CHART])
    assert get_labels(drawing) == ["a", "a"]
    assert list_overrides(drawing, 0) == []
    assert list_overrides(drawing, 1) == [("outer", "priority")]


@pytest.mark.parametrize(
    "outline", [OUTER.outline, OUTER.outline[::-1], make_box(2, 2, 4, 10)], ids=str
)
def test_equal_and_overlapping_outlines_tie(outline):
    assert get_labels(build_drawing(OUTER, INNER.replace(outline=outline)))[0] == "-"


def test_containment_respects_unbounded_sides():
    narrow = OUTER.replace(outline=make_box(0, 0, 1, 9), unbounded=["right"])
    unbounded_inner = INNER.replace(unbounded=["right"])
    assert get_labels(build_drawing(narrow, INNER)) == ["b", "a"]
    assert get_labels(build_drawing(narrow, unbounded_inner)) == ["b", "a"]
    assert get_labels(build_drawing(OUTER, unbounded_inner)) == ["-", "a"]


def test_containment_spans_charts_with_swapped_axes():
    swapped = Chart("s", Y, X, regions=[INNER.replace(outline=make_box(2, 1, 4, 30))])
    drawing = build_drawing(OUTER.replace(unbounded=["right"]), charts=[swapped])
    assert list_overrides(drawing, 0) == [("inner", "inside")]


def test_nested_regions_of_one_label_both_vote():
    drawing = make_range_drawing(("a", 0, 9), ("a", 2, 4), ("b", -1, 3))
    assert get_labels(drawing) == ["a", "a"]


def test_inner_region_alone_gives_the_numeric_value():
    drawing = build_drawing(OUTER.replace(label=None), INNER.replace(label=None))
    rows = pd.DataFrame(ROWS)
    assert InteractiveRegressor(drawing).fit(rows, [10, 50]).predict(rows).tolist() == [10, 50]


def test_version_1_keeps_its_ties_after_saving_and_new_regions_win():
    data = build_drawing(OUTER, INNER, charts=[CHILD_CHART]).to_data()
    drawing = Drawing.from_data(Drawing.from_data({**data, "version": 1}).to_data())
    assert get_labels(drawing) == ["-", "a"]
    assert [region.overrides_enclosing for region in drawing.regions] == [True, False, False]
    new_region = Region("new", "n", outline=make_box(7, 7, 9, 9))
    extended = build_drawing(*drawing.charts[0].regions, new_region, charts=drawing.charts[1:])
    assert get_labels(extended) == ["-", "n"]


def test_human_learn_keeps_its_ties_after_saving():
    polygons = {
        region.label: dict(zip("xy", np.array(region.outline).T[:, None].tolist(), strict=True))
        for region in (OUTER, INNER)
    }
    drawing = Drawing.from_data([{"x": "x", "y": "y", "polygons": polygons}])
    assert get_labels(drawing) == get_labels(Drawing.from_data(drawing.to_data())) == ["-", "a"]


def test_containment_of_random_outlines_matches_oracle():
    rng = np.random.default_rng(0)
    regions = [
        Region(
            f"r{index}",
            outline=rng.integers(0, 4, (3, 2)) if index % 2 else make_box(*rng.integers(0, 4, 4)),
            unbounded=np.array(SIDES)[rng.random(4) < 0.3],
        )
        for index in range(16)
    ]
    drawing = build_drawing(*regions)
    chart = drawing.charts[0]
    expected = [[oracle.is_proper_subset(chart, a, chart, b) for b in regions] for a in regions]
    assert np.sum(expected) > 10
    assert compute_precedence(drawing).is_inside.tolist() == expected
