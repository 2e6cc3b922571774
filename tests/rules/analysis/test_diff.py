import json

import numpy as np
import pandas as pd
import pytest

from rules import Axis, Chart, Drawing, InteractiveRegressor, Parent, Region, diff_drawings
from rules.model.manual_labels import RowKey, RowLabel
from tests.rules.analysis.tables import BatchedScan, make_drawing, make_table
from tests.rules.drawings import make_box


def edit_chart(drawing, index, **changes):
    charts = list(drawing.charts)
    charts[index] = charts[index].replace(**changes)
    return drawing.replace(charts=charts)


def edit_first_region(drawing, **changes):
    first, second = drawing.charts[0].regions
    return edit_chart(drawing, 0, regions=[first.replace(**changes), second])


OLD = make_drawing()


@pytest.mark.parametrize(
    ("new", "expected"),
    [
        (edit_first_region(OLD, label="b"), "Changed b (r1): label from 'a' to 'b'."),
        (edit_first_region(OLD, name="top", priority=2), "none to 'top'; priority from 0 to 2."),
        (edit_first_region(OLD, outline=make_box(1, -1, 3, 2)), "moved, from 0 <= x <= 2 and"),
        (edit_first_region(OLD, outline=make_box(0, -1, 3, 2)), "enlarged by 50% in area, from"),
        (edit_first_region(OLD, outline=make_box(0, -1, 2.00001, 2)), "reshaped, still 0 <= x"),
        (edit_first_region(OLD, unbounded=["right"]), "to x >= 0 and -1 <= y <= 2."),
        (edit_first_region(OLD, overrides_enclosing=False), "precedence over enclosing regions"),
        (edit_chart(OLD, 1, x=Axis("z", "symlog")), "axis z: scale from 'linear' to 'symlog'"),
        (edit_chart(OLD, 1, x=Axis("x")), "chart from z to x"),
        (edit_chart(OLD, 1, parent=Parent("r2")), "rows inside b (r2), not rows inside a (r1)"),
        (OLD.delete_regions(["r3"]), "Removed b (r3) on z, for rows inside a (r1): z >= 1."),
        (OLD.replace(default_label="a"), "Changed the drawing: default label from none to 'a'."),
    ],
)
def test_change_is_described_in_words(new, expected):
    [description] = diff_drawings(OLD, new).changes["description"]
    assert expected in description


def test_equal_rules_have_no_changes():
    new = edit_chart(OLD, 1, hidden=True, x=Axis("z", jitter=True))
    report = diff_drawings(OLD, new, make_table())
    assert (len(report.changes), report.changed_row_count) == (0, 0)
    assert str(report).startswith("No region has changed.\n\n0 of 600 rows changed label")
    assert json.loads(diff_drawings(OLD, new).to_json())["changed_row_count"] is None


def test_transitions_and_scores_match_the_labels():
    table = make_table().assign(id=np.arange(600))
    new = edit_first_region(OLD, outline=make_box(-0.5, -1, 2, 2), priority=1).replace(
        row_key=RowKey("id", ("id",), ("numbers",)),
        manual_labels=[RowLabel(key, "manual") for key in (5, 400)],
    )
    report = diff_drawings(OLD, new, [BatchedScan(table, 170)])
    labels = pd.DataFrame({"old": OLD.label(table), "new": new.label(table)}).fillna("")
    expected = labels.query("old != new").value_counts().to_dict()
    actual = {(old or "", new or ""): n for old, new, n in report.transitions.to_numpy()}
    assert actual == expected
    assert json.loads(report.to_json())["changed_row_count"] == sum(expected.values())
    assert "manual labels added: 2" in str(report)
    for name, drawing in (("old", OLD), ("new", new.drop_manual_labels())):
        is_correct, scores = drawing.label(table) == table["kind"], report.scores[name]
        assert scores["accuracy"] == is_correct.mean()
        assert scores["recall of a"] == is_correct[table["kind"] == "a"].mean()
        assert scores["precision of b"] == is_correct[drawing.label(table) == "b"].mean()
    assert "manual labels are not applied" in str(diff_drawings(OLD, new, make_table()))


def test_numeric_target_compares_regions_and_error():
    table = make_table().eval("value = 1e9 + y + 0.1 * x").dropna(subset="value")
    old, new = (
        Drawing(
            target="value", charts=[Chart("c1", Axis("y"), regions=[Region("r1", range=bounds)])]
        )
        for bounds in ((1, None), (0, None))
    )
    report = diff_drawings(old, new, [BatchedScan(table, 170)])
    assert report.transitions.to_numpy().tolist() == [[None, "r1", table["y"].between(0, 1).sum()]]
    for name, drawing in (("old", old), ("new", new)):
        predictions = (
            InteractiveRegressor(drawing).fit(table[["y"]], table["value"]).predict(table[["y"]])
        )
        expected = ((predictions - table["value"]) ** 2).mean() ** 0.5
        assert report.scores[name]["rmse"] == pytest.approx(expected)
