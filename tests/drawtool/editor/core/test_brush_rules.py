"""A rule from parallel coordinates is a chain of ranges, which are deleted together."""

from drawtool.editor.core import edits
from rules import Axis, Chart, Drawing
from rules.model.chart import Parent, Region

EMPTY = edits.add_labels(Drawing(charts=[Chart("c1", Axis("a"), Axis("b"))]), ["high"])
RULE = edits.add_nested_ranges(EMPTY, [(Axis(name), (0, 1)) for name in "abc"], "high")


def list_region_ids(drawing):
    return [region.id for region in drawing.regions]


def test_deleting_any_part_of_a_saved_rule_deletes_all_of_it(tmp_path):
    RULE.save(tmp_path / "rules.json")
    drawing = Drawing.load(tmp_path / "rules.json")
    assert list_region_ids(drawing) == ["r1", "r2", "r3"]
    for chart in drawing.charts[1:]:
        assert edits.delete_region(drawing, chart.regions[0].id) == EMPTY
        assert edits.delete_chart(drawing, chart.id) == EMPTY


def test_ranges_that_the_user_named_or_built_on_are_kept():
    named = edits.change_region(RULE, "r1", name="adults")
    assert list_region_ids(edits.delete_region(named, "r3")) == ["r1"]
    reused = edits.add_chart(RULE, Axis("d"), None, Parent("r2"))
    assert list_region_ids(edits.delete_region(reused, "r3")) == ["r1", "r2"]
    extended = edits.add_region(RULE, "c4", Region("", "high", range=(2, 3)))
    assert list_region_ids(edits.delete_region(extended, "r3")) == ["r1", "r2", "r4"]


def test_drawn_hierarchy_is_kept():
    drawn = RULE.replace(charts=[chart.replace(from_brush=False) for chart in RULE.charts])
    assert list_region_ids(edits.delete_region(drawn, "r3")) == ["r1", "r2"]
