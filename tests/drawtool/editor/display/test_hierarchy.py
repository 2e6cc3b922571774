from drawtool.editor.core.scores import get_scores
from drawtool.editor.core.snapshot import Snapshot
from drawtool.editor.core.visible_rows import VisibleRows
from drawtool.editor.display.hierarchy import build_chart_tree, build_region_tree
from rules import Axis, Chart, Drawing, Parent, Region

X, Y = Axis("x"), Axis("y")
DRAWING = Drawing(
    charts=[
        Chart("c1", Y, None, Parent("r1", False), regions=[Region("r4", "d", range=(0, 0))]),
        Chart("c2", X, regions=[Region("r1", "a", range=(0, 3)), Region("r2", "b", range=(9, 9))]),
        Chart("c3", Y, None, Parent("r1"), regions=[Region("r3", "c", range=(0, 4))]),
        Chart("c4", Axis("x", "log")),
        Chart("c5", Axis("x", "log")),
    ]
)


def test_regions_follow_their_parent_with_their_share_of_it(grid):
    scores = get_scores(Snapshot(DRAWING, VisibleRows(grid, DRAWING)))
    nodes = build_region_tree(DRAWING, scores)
    assert [(node.region.id, node.depth, node.share) for node in nodes] == [
        ("r1", 0, 4 / 11),
        ("r4", 1, 1 / 11),
        ("r3", 1, 5 / 11),
        ("r2", 0, 1 / 11),
    ]


def test_chart_names_differ_by_scope_then_scale_then_id():
    assert [(node.depth, node.name, node.scope) for node in build_chart_tree(DRAWING)] == [
        (0, "x (linear)", ""),
        (1, "y", "outside a (r1)"),
        (1, "y", "in a (r1)"),
        (0, "x (log) (c4)", ""),
        (0, "x (log) (c5)", ""),
    ]
