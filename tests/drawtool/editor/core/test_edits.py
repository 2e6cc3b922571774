import numpy as np
import pytest
import shapely
from hypothesis import assume, given
from hypothesis import strategies as st

from drawtool.editor.core import edits, gestures
from rules import Axis, Chart, Drawing, DrawingError, Parent, Region

X, Y = Axis("x"), Axis("y")


def create_box(low, high, label):
    return Region("", label, outline=[(low, low), (high, low), (high, high), (low, high)])


def build_drawing(*regions):
    drawing = edits.add_labels(Drawing(charts=[Chart("c1", X, Y)]), "ab")
    for region in regions:
        drawing = edits.add_region(drawing, "c1", region)
    return drawing


def test_inner_region_wins_after_moving_and_relabelling(grid):
    drawing = build_drawing(create_box(2, 4, "a"), create_box(5, 9, "a"))
    drawing = edits.change_region(drawing, "r2", outline=create_box(0, 8, "a").outline)
    drawing = edits.change_region(drawing, "r1", label="b")
    assert drawing.label(grid).value_counts().to_dict() == {"a": 81 - 9, "b": 9}
    assert [region.priority for region in drawing.regions] == [0, 0]


@pytest.mark.parametrize(("suggested", "expected"), [(True, "b"), (False, "a")])
def test_new_inner_region_loses_only_to_a_typed_priority(suggested, expected):
    outer = create_box(0, 8, "a").replace(priority=2, suggested=suggested)
    drawing = build_drawing(outer, create_box(2, 4, "b"))
    assert drawing.label({"x": [3], "y": [3]}).tolist() == [expected]


def test_innermost_nested_region_wins(grid):
    drawing = build_drawing(create_box(0, 8, "a"), create_box(2, 6, "b"), create_box(3, 5, "a"))
    assert drawing.label(grid).value_counts().to_dict() == {"a": 81 - 25 + 9, "b": 25 - 9}


def test_add_region_ignores_duplicate():
    assert len(build_drawing(create_box(0, 8, "a"), create_box(0, 8, "a")).regions) == 1


def test_renaming_label_or_parent_preserves_matches(grid):
    drawing = edits.add_chart(build_drawing(create_box(0, 4, None)), Y, X, Parent("r1"))
    drawing = edits.add_region(drawing, "c2", create_box(2, 8, "a")).replace(default_label="b")
    renamed = edits.rename_labels(edits.change_region(drawing, "r1", name="gate"), {"a": "z"})
    assert renamed.label(grid).tolist() == [{"a": "z"}.get(v, v) for v in drawing.label(grid)]
    assert (renamed.label(grid) == "z").sum() == 9
    assert renamed.colors["z"] == drawing.colors["a"]


def test_parse_label_converts_to_existing_label_type():
    assert repr(edits.parse_label(edits.add_labels(Drawing(), [1]), " -3 ")) == "-3"
    assert edits.parse_label(edits.add_labels(Drawing(), [False]), "True") is True
    with pytest.raises(DrawingError, match="whole numbers, and 'x' is not"):
        edits.parse_label(edits.add_labels(Drawing(), [1]), "x")


@given(st.lists(st.tuples(st.integers(0, 600), st.integers(0, 450)), max_size=30))
def test_simplify_lasso_returns_valid_polygon(points):
    ring = shapely.Polygon(points) if len(points) >= 4 else shapely.Polygon()
    assume(shapely.make_valid(ring).area >= 12)  # square pixels; smaller lassos are rejected
    polygon = shapely.Polygon(gestures.simplify_lasso(points, (1, 1)))
    assert polygon.is_valid
    assert polygon.area > 0


@pytest.mark.parametrize(
    "points", [[], [(1, 1)], [(0, 0), (50, 50), (99, 99)], [(0, 0), (3, 0), (3, 3), (0, 3)]]
)
def test_simplify_lasso_rejects_path_without_area(points):
    with pytest.raises(DrawingError, match="encloses nothing"):
        gestures.simplify_lasso(points, (1, 1))


def test_simplify_lasso_keeps_both_loops_of_self_intersecting_path():
    angles = np.linspace(0, 2 * np.pi, 80)
    path = np.column_stack([200 * np.sin(angles), 100 * np.sin(2 * angles)])
    outline = shapely.Polygon(gestures.simplify_lasso(path, (1, 1)))
    assert shapely.contains_xy(outline, [-140, 140], [0, 0]).all()


@pytest.mark.parametrize("scale", ["linear", "log", "symlog", "date"])
def test_unchanged_vertices_keep_full_precision(scale):
    chart = Chart("c1", Axis("x", scale), Y)
    region = Region("r1", outline=[(0.1 + 0.2, 1 / 3), (7e8 / 3, 1 / 7), (5e7 / 7, 9.0)])
    points = gestures.get_scaled_points(chart, region)
    points[2][1] = 11.0
    moved = gestures.convert_gesture(chart, points, (0.01, 0.01), region)["outline"]
    assert moved == (*region.outline[:2], (5e7 / 7, 11))
    cells = [cell for vertex in gestures.format_coordinates(chart, region) for cell in vertex]
    assert gestures.parse_coordinates(chart, region, cells)["outline"] == region.outline


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        ("1,1,2, ,3,5", "needs both of its coordinates"),
        ("1,1,-2,1,3,5", "x is on a log scale, which needs positive numbers, not -2"),
        ("1,1,two,1,3,5", "'two' is not a number"),
        ("1,1,2,1,,", "needs three corners"),
        ("1,1,2,1,3,1", "not on one line"),
    ],
)
def test_parse_coordinates_rejects_invalid_outline(cells, message):
    chart, region = Chart("c1", Axis("x", "log"), Y), create_box(1, 2, "a").replace(id="r1")
    with pytest.raises(DrawingError, match=message):
        gestures.parse_coordinates(chart, region, cells.split(","))
