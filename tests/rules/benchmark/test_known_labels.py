import numpy as np
import pandas as pd
import pytest

from rules import Axis, Chart, DataError, Drawing, Region, compare
from tests.rules.manual_labels import add_manual_labels

X = np.arange(40) + 0.5
KNOWN = pd.DataFrame({"x": X, "kind": np.where(X < 16, "low", "high")})
UNLABELLED = KNOWN[["x"]]
REGIONS = [Region("r1", "low", range=(0, 20)), Region("r2", "high", range=(20, 40))]
DRAWING = Drawing(charts=[Chart("c1", Axis("x"), regions=REGIONS)])


@pytest.mark.parametrize(
    ("drawn_table", "y", "test"),
    [
        (UNLABELLED, "kind", KNOWN),
        (UNLABELLED.assign(kind=None), "kind", KNOWN),
        (UNLABELLED, None, (UNLABELLED, KNOWN["kind"])),
    ],
)
def test_every_known_row_is_scored_by_the_regions_alone(drawn_table, y, test):
    drawing = add_manual_labels(DRAWING, UNLABELLED, {17: "high"})
    report = compare(drawing, drawn_table, y, test=test, opponents=["dummy"])
    assert (report.test_rows, report.train_rows, report.warnings) == (40, 32, ())
    assert report.scores["drawing"]["accuracy"].value == 36 / 40


def test_labels_in_the_drawn_table_are_not_a_fair_test():
    assert not compare(DRAWING, KNOWN, "kind", test=KNOWN, opponents=["dummy"]).sealed
    with pytest.raises(DataError, match="no column 'kind'"):
        compare(DRAWING.replace(target="kind"), UNLABELLED, test=KNOWN)


def test_test_table_without_the_target_is_named():
    with pytest.raises(DataError, match="In the test table: The data have no column 'kind'"):
        compare(DRAWING, UNLABELLED, "kind", test=UNLABELLED)
