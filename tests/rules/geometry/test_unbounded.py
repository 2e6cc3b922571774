"""Unbounded outlines, compared with the oracle, which clamps each point for each outline."""

from itertools import combinations, product

import numpy as np
import pytest

from rules import Axis, Chart, Drawing, DrawingError, Region
from rules.geometry.polygon_index import PolygonIndex
from rules.geometry.unbounded import SIDES
from rules.model.open_sides import compute_visible_shape, open_reached_sides
from tests.rules import oracle
from tests.rules.drawings import EDGE_CASE_OUTLINES, make_box

SIDE_SETS = [sides for count in range(5) for sides in combinations(SIDES, count)]
CHART = Chart("c", Axis("x"), Axis("y"))
VIEW = [(0, 10), (0, 10)]


@pytest.mark.parametrize("name", EDGE_CASE_OUTLINES)
def test_every_set_of_sides_matches_oracle_with_and_without_grid(name):
    outline = EDGE_CASE_OUTLINES[name]
    points = list(product([-1e300, -1, 0, 1, 2, 3, 4.5, 8, 8.25, 1e300], repeat=2))
    expected = [
        sum(
            oracle.is_in_unbounded_outline(outline, sides, *point) << bit
            for bit, sides in enumerate(SIDE_SETS)
        )
        for point in points
    ]
    index = PolygonIndex([np.array(outline, float)] * len(SIDE_SETS), unbounded=SIDE_SETS)
    for repeat_count in (1, 10, 300):
        codes, masks = index.locate_points(*np.tile(np.array(points).T, repeat_count))
        assert masks[codes].tolist() == expected * repeat_count


@pytest.mark.parametrize("repeat_count", [1, 10_000])
def test_infinite_and_missing_values_still_abstain(repeat_count):
    region = Region("r", "large", outline=make_box(1000, 0, 3000, 1), unbounded=["right"])
    drawing = Drawing(charts=[CHART.replace(regions=[region])])
    x = np.tile([50_000, 999, np.inf, np.nan], repeat_count)
    result = drawing.explain({"x": x, "y": np.zeros(len(x))})[-4:]
    assert result["regions"].tolist() == [("r",), (), (), ()]
    assert result["abstained"].tolist() == [(), (), ("c",), ("c",)]


def test_sides_are_normalised_saved_described_and_hashed():
    region = Region("r", "a", outline=make_box(1, 2, 3, 4), unbounded=["top", "left", "top"])
    drawing = Drawing(charts=[CHART.replace(regions=[region])])
    closed = Drawing(charts=[CHART.replace(regions=[region.replace(unbounded=())])])
    assert region.unbounded == ("left", "top")
    assert Drawing.from_data(drawing.to_data()) == drawing
    assert "x <= 3 and y >= 2" in str(drawing)
    assert drawing.compute_rules_digest() != closed.compute_rules_digest()
    assert "18.0,0.0" in drawing._repr_html_()
    assert "18.0,0.0" not in closed._repr_html_()


def test_invalid_sides_are_rejected():
    with pytest.raises(DrawingError, match=r"'up'.*Region.unbounded"):
        Region("r", outline=make_box(0, 0, 1, 1), unbounded=["up"])
    with pytest.raises(DrawingError, match="use null for no bound"):
        Region("r", range=(0, 1), unbounded=["left"])


@pytest.mark.parametrize(
    ("outline", "expected"),
    [
        (make_box(2, 2, 8, 8), ()),
        (make_box(2, 2, 10, 8), ("right",)),
        (make_box(-5, 2, 8, 30), ("left", "top")),
        ([(5, 5), (14, 3), (13, 8)], ("right",)),
        ([(5, 2), (10, 5), (5, 8)], ()),
        (make_box(12, 2, 14, 8), ()),
    ],
    ids=["within", "at the bound", "corner", "lasso", "one vertex", "beyond"],
)
def test_opening_preserves_membership_within_bounds(outline, expected):
    opened = open_reached_sides(CHART, Region("r", outline=outline), VIEW)
    assert opened.unbounded == expected
    for point in np.random.default_rng(0).uniform(0, 10, (50, 2)).tolist():
        assert oracle.contains_point(CHART, opened, point) == oracle.is_in_outline(outline, *point)


def test_opening_preserves_exact_values_on_log_axis():
    chart = CHART.replace(x=Axis("x", "log"))
    opened = open_reached_sides(
        chart, Region("r", outline=make_box(3, 1, 5e3, 2)), [(0, 3), (0, 9)]
    )
    assert opened.outline == tuple(make_box(3, 1, 1000, 2))


def test_range_opens_and_is_displayed_to_the_bounds():
    chart = CHART.replace(y=None)
    opened = open_reached_sides(chart, Region("r", range=(4, 11)), VIEW[:1])
    assert opened.range == (4, None)
    assert compute_visible_shape(chart, opened, [(0, 50)]).tolist() == [4, 50]
    assert compute_visible_shape(chart, opened, [(0, 2)]).tolist() == [4, 4]
