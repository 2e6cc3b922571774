import pytest

from drawtool.editor.core import side_edits
from drawtool.editor.core.snapshot import Snapshot
from drawtool.editor.core.visible_rows import VisibleRows
from rules import Axis, Chart, Parent, Region
from tests.rules.drawings import (
    EDGE_CASE_OUTLINES,
    make_box,
    make_outline_drawing,
    make_range_drawing,
)


def test_opening_includes_everything_beyond_the_region():
    diamond = make_outline_drawing([(4, 0), (8, 4), (4, 8), (0, 4)])
    drawing = side_edits.open_side(diamond, "r0", "right")
    rows = {"x": [1e9, 1e9, 1e9, 1, 1], "y": [0, 7, 9, 4, 7]}
    assert drawing.label(rows).notna().tolist() == [True, True, False, True, False]
    assert side_edits.open_side(drawing, "r0", "top").label(rows).notna().all()
    closed = side_edits.close_side(drawing, "r0", "right", (0, 9))
    assert closed.label(rows).notna().tolist() == [False, False, False, True, False]


def test_opening_box_preserves_its_vertices_on_log_axes():
    drawing = make_outline_drawing(make_box(3, 7, 30, 70), scale="log")
    assert side_edits.open_side(drawing, "r0", "left").regions == (
        drawing.regions[0].replace(unbounded=["left"]),
    )


@pytest.mark.parametrize("name", EDGE_CASE_OUTLINES)
def test_any_outline_opens(name):
    _, y = EDGE_CASE_OUTLINES[name][0]
    drawing = side_edits.open_side(make_outline_drawing(EDGE_CASE_OUTLINES[name]), "r0", "left")
    assert drawing.label({"x": [-1e9], "y": [y]}).notna().all()


def test_opening_a_parent_invalidates_the_rows_of_its_charts(grid):
    child = Chart("child", Axis("x"), parent=Parent("r0"))
    closed = make_outline_drawing(make_box(0, 0, 4, 4))
    closed = closed.replace(charts=[*closed.charts, child])
    rows = VisibleRows(grid, closed)
    drawings = (closed, side_edits.open_side(closed, "r0", "top"))
    assert len({Snapshot(drawing, rows).get_scope_key(child) for drawing in drawings}) == 2


def test_range_closes_at_the_view_and_never_before_its_start():
    drawing = side_edits.open_side(make_range_drawing(("a", 2, 3)), "r0", "right")
    assert side_edits.list_open_sides(drawing.regions[0]) == ("right",)
    assert side_edits.close_side(drawing, "r0", "right", (0, 9)).regions[0].range == (2, 9)
    assert side_edits.close_side(drawing, "r0", "right", (0, 1)).regions[0].range == (2, 2)


def test_side_collapses_when_it_loses_its_straight_edge():
    region = Region("r", outline=make_box(0, 0, 4, 4), unbounded=["left", "right"])
    chart = Chart("c", Axis("x"), Axis("y"))
    triangle = {"outline": [(0, 0), (4, 0), (0, 4)]}
    assert side_edits.find_collapsed_sides(chart, region, triangle) == ["right"]
