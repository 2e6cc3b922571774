import pickle

import numpy as np
import pytest

from rules import Axis, Chart, Drawing, DrawingError, Label, Parent, Region, Split
from rules.model.base_drawing import MAX_CHARTS, MAX_LABELS, MAX_NESTING, MAX_REGIONS
from tests.rules.drawings import make_box, make_outline_drawing, make_range_drawing

SQUARE = make_box(0, 0, 1, 1)
X_AXIS = Axis("x")


def make_nested_charts(*parents):
    """Return charts c0, c1, ... where chart n has the region rn and the parent `parents[n]`."""
    return [
        Chart(f"c{index}", X_AXIS, None, Parent(parent) if parent else None, False, [region])
        for index, parent in enumerate(parents)
        for region in [Region(f"r{index}", range=(0, 1))]
    ]


INVALID_CONSTRUCTORS = {
    "exactly one of": lambda: Axis("x", ratio=("a", "b")),
    "'loge' is not one of": lambda: Axis("x", "loge"),
    "needs a single `column`": lambda: Axis(ratio=("a", "b"), scale="date"),
    "`categories` must be non-empty": lambda: Axis("x", "category"),
    "category 1 appears twice": lambda: Axis("x", "category", categories=[1, 1.0]),
    "`weights` must be finite": lambda: Axis(weights=[("a", np.nan)]),
    "`linear_width` must be positive": lambda: Axis("x", "symlog", linear_width=0),
    "Axis.column": lambda: Axis(0),
    "Axis.ratio": lambda: Axis(ratio=("a", "b", "c")),
    "#rrggbb": lambda: Label("a", '#000000"><script>'),
    "at least three vertices": lambda: Region("r", outline=SQUARE[:2]),
    "Vertex 1 of the outline": lambda: Region("r", outline=[(0, 0), (np.nan, 1), (1, 0)]),
    r"Region.outline\[2\]": lambda: Region("r", outline=[(0, 0), (1, 1), (1, 0, 5)]),
    "not both": lambda: Region("r", range=(0, 1), outline=SQUARE),
    "ends before it starts": lambda: Region("r", range=(1, 0)),
    "use null for no bound": lambda: Region("r", range=(0, np.inf)),
    "Region.id": lambda: Region(1, outline=SQUARE),
    "Region.priority": lambda: Region("r", priority=0.5, outline=SQUARE),
    "`priority` must be at most": lambda: Region("r", priority=10**7, outline=SQUARE),
    "Chart.x": lambda: Chart("c", "x"),
    "needs a `range`": lambda: Chart("c", X_AXIS, regions=[Region("r", outline=SQUARE)]),
    "needs an `outline`": lambda: Chart("c", X_AXIS, X_AXIS, regions=[Region("r", range=(0, 1))]),
    "needs positive numbers": lambda: make_outline_drawing(SQUARE, scale="log"),
    "all text, all integers or all booleans": lambda: make_range_drawing((1, 0, 1), (True, 0, 1)),
    "64 bits": lambda: make_range_drawing((2**63, 0, 1)),
    "not valid Unicode": lambda: make_range_drawing(("\ud800", 0, 1)),
    "label 'a' appears twice": lambda: Drawing(labels=[Label("a"), Label("a")]),
    "chart id 'c' appears twice": lambda: Drawing(charts=[Chart("c", X_AXIS)] * 2),
    "region id 'r0' appears twice": lambda: Drawing(
        charts=[*make_nested_charts(None), *make_outline_drawing(SQUARE).charts]
    ),
    "'r9', which does not exist": lambda: Drawing(charts=make_nested_charts("r9")),
    "its own ancestor": lambda: Drawing(charts=make_nested_charts("r1", "r0")),
    "more than 64 deep": lambda: Drawing(
        charts=make_nested_charts(None, *map("r{}".format, range(MAX_NESTING + 1)))
    ),
    "1,001 charts": lambda: Drawing(charts=[Chart("c", X_AXIS)] * (MAX_CHARTS + 1)),
    "2,001 regions": lambda: make_range_drawing(*[("a", 0, 1)] * (MAX_REGIONS + 1)),
    "5,001 labels": lambda: Drawing(labels=map(Label, range(MAX_LABELS + 1))),
    "501,000 vertices": lambda: Drawing(charts=make_outline_drawing(SQUARE * 250).charts * 501),
    "`holdout` must lie between": lambda: Split("id", ["id"], 1, 0.5),
    "Split.by": lambda: Split("unknown", ["id"], 0.2, 0.5),
    "`witnesses` and `frequent_rows` must lie": lambda: Split(
        "id", ["id"], 0.2, 0.5, witnesses=[-1]
    ),
}


@pytest.mark.parametrize("message", INVALID_CONSTRUCTORS)
def test_invalid_fields_raise_drawing_error(message):
    with pytest.raises(DrawingError, match=message):
        INVALID_CONSTRUCTORS[message]()


def test_replace_validates_and_does_not_mutate():
    region = Region("r", range=(0, 1))
    assert (region.replace(name="n").name, region.name) == ("n", "")
    with pytest.raises(DrawingError, match="ends before"):
        region.replace(range=(2, 1))
    with pytest.raises(AttributeError, match="immutable"):
        region.name = "n"


def test_numpy_values_and_iterables_are_converted_to_builtins():
    region = Region(np.str_("r"), np.int64(3), priority=np.int8(1), outline=np.array(SQUARE))
    drawing = Drawing(charts=iter([Chart("c", X_AXIS, X_AXIS, hidden=np.True_, regions=[region])]))
    builtin_region = Region("r", 3, priority=1, outline=tuple(SQUARE))
    assert {drawing, pickle.loads(pickle.dumps(drawing))} == {
        Drawing(charts=(Chart("c", X_AXIS, X_AXIS, hidden=True, regions=(builtin_region,)),))
    }


def test_used_labels_are_declared_and_classes_are_sorted():
    drawing = make_range_drawing(
        (10, 0, 1), (2, 0, 1), labels=[Label(7, "#112233")], default_label=0
    )
    assert drawing.classes == (0, 2, 7, 10)
    assert drawing.colors[7] == "#112233"
    assert len(set(drawing.colors.values())) == 5


def test_find_dependent_charts_is_transitive():
    drawing = Drawing(charts=make_nested_charts(None, "r0", "r1", None))
    assert [chart.id for chart in drawing.find_dependent_charts("r0")] == ["c1", "c2"]


def test_delete_regions_also_deletes_dependent_charts():
    drawing = Drawing(charts=make_nested_charts(None, "r0", "r1", None))
    result = drawing.delete_regions(iter(["r0"]))
    assert type(result) is Drawing
    assert result.charts == (drawing.charts[0].replace(regions=[]), drawing.charts[3])
