import pandas as pd
import pytest

from drawtool.editor.core.snapshot import Snapshot
from drawtool.editor.core.visible_rows import VisibleRows
from drawtool.editor.display.row_filters import (
    BrushFilter,
    ConfusionFilter,
    RegionFilter,
    TextFilter,
    UndecidedFilter,
)
from rules import Axis, Chart, Drawing, Region

FRAME = pd.DataFrame({"x": [0.0, 1, 2, 3], "kind": list("abab")})
REGIONS = [Region("r1", "a", range=(0, 2)), Region("r2", "b", range=(2, 2.5))]
DRAWING = Drawing("kind", charts=[Chart("c1", Axis("x"), regions=REGIONS)])


@pytest.mark.parametrize(
    ("row_filter", "expected_indices", "description", "depends_on_drawing"),
    [
        (RegionFilter("r1"), [0, 1, 2], "in a (r1)", True),
        (UndecidedFilter(conflict=True), [2], "in conflict", True),
        (UndecidedFilter(conflict=False), [3], "uncovered", True),
        (ConfusionFilter("b", "a"), [1], "of b, drawn as a", True),
        (TextFilter("B", None), [1, 3], "with “B”", False),
        (BrushFilter(((Axis("x"), (2, None)),)), [2, 3], "in the brush", False),
    ],
)
def test_filter_selects_and_describes_rows(
    row_filter, expected_indices, description, depends_on_drawing
):
    mask = row_filter.compute_mask(Snapshot(DRAWING, VisibleRows(FRAME, DRAWING)))
    assert mask.nonzero()[0].tolist() == expected_indices
    assert row_filter.describe_rows(DRAWING) == description
    assert row_filter.depends_on_drawing == depends_on_drawing
