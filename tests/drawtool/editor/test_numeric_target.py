"""A numeric target: the values that a drawing stores, their export, gains and the task switch."""

import numpy as np
import pandas as pd
import pytest

from drawtool.editor.core.scores import get_scores, predict_patterns
from drawtool.editor.core.task_switch import switch_task
from drawtool.editor.workspace import Workspace
from drawtool.tables import Table, read_table, write_labelled
from rules import Drawing, DrawingError, InteractiveRegressor
from tests.rules.drawings import make_range_drawing

RNG = np.random.default_rng(0)
FRAME = pd.DataFrame({"x": RNG.uniform(0, 10, 600), "z": RNG.random(600)})
FRAME["y"] = np.where(FRAME["x"] < 5, 130, 101) + RNG.integers(-9, 10, 600)
NEW_ROWS = pd.DataFrame({"x": [1, 4.5, 9.5, None]})
CHARTS = make_range_drawing((None, 0, 5), (None, 4, 9)).charts


@pytest.fixture
def workspace(open_workspace):
    workspace = open_workspace(FRAME, target="y")
    workspace.apply_edit(lambda drawing: drawing.replace(charts=CHARTS))
    return workspace


def export_table(drawing, frame, tmp_path):
    tally = write_labelled(drawing, Table.from_frame(frame), tmp_path / "out.parquet")
    return pd.read_parquet(tmp_path / "out.parquet"), str(tally)


def test_saved_values_are_those_of_the_page_and_of_the_regressor(workspace, rules_path, tmp_path):
    saved, visible = Drawing.load(rules_path), workspace.rows.frame
    page_values = workspace.snapshot.matches.expand_to_rows(predict_patterns(workspace.snapshot))
    np.testing.assert_array_equal(saved.predict_values(visible), page_values)
    expected = InteractiveRegressor(saved).fit(visible, visible["y"]).predict(NEW_ROWS)
    output, summary = export_table(saved, NEW_ROWS, tmp_path)
    np.testing.assert_allclose(output["drawn_value"], [*expected[:3], np.nan])
    assert "2   50.0%  in a region" in summary
    assert "1   25.0%  unplaceable" in summary


def test_values_follow_undo_and_are_refused_when_stale(workspace, rules_path):
    before = workspace.drawing
    workspace.apply_edit(lambda drawing: drawing.delete_regions([CHARTS[0].regions[1].id]))
    assert Drawing.load(rules_path).values != before.values
    workspace.undo()
    assert Drawing.load(rules_path).values == before.values
    with pytest.raises(DrawingError, match="fit_values"):
        before.delete_regions([CHARTS[0].regions[0].id]).predict_values(NEW_ROWS)


def test_drawing_without_values_gets_them_only_from_its_own_table(workspace, tmp_path):
    bare = workspace.drawing.replace(values=None)
    output, summary = export_table(bare, FRAME, tmp_path)
    np.testing.assert_allclose(output["drawn_value"], workspace.drawing.predict_values(FRAME))
    assert "holds no values" in summary
    for other in (NEW_ROWS, FRAME.assign(z=FRAME["z"] + 1, x=FRAME["x"] + 1)):
        output, summary = export_table(bare, other, tmp_path)
        assert "drawn_value" not in output
        assert "There is no drawn_value" in summary


def test_gain_is_the_change_in_error(workspace):
    scores = get_scores(workspace.snapshot)
    for region_id, score in scores.regions.items():
        workspace.apply_edit(lambda drawing, id=region_id: drawing.delete_regions([id]))
        assert score.loss == pytest.approx(get_scores(workspace.snapshot).error - scores.error)
        workspace.undo()
    assert [score.loss > 0 for score in scores.regions.values()] == [True, False]


def test_switch_to_classes_is_saved_keeps_the_holdout_and_is_undone(workspace, open_workspace):
    split = workspace.drawing.split
    workspace.apply_edit(lambda drawing: switch_task(drawing, workspace.rows, "classification"))
    assert workspace.drawing.classes == workspace.rows.classes
    assert len(workspace.rows.classes) > 30
    assert (workspace.drawing.split, workspace.drawing.values) == (split, None)
    workspace.undo()
    assert workspace.rows.has_numeric_target
    assert workspace.drawing.values
    workspace.redo()
    workspace.apply_edit(lambda drawing: switch_task(drawing, workspace.rows, "regression"))
    reopened = open_workspace(FRAME)
    assert reopened.rows.has_numeric_target
    assert reopened.drawing.predict_values(NEW_ROWS).notna().sum() == 3


OTHER = FRAME.assign(x=FRAME["x"] * 0.9, y=FRAME["y"] + 1000)


@pytest.mark.parametrize("other", [OTHER, OTHER.assign(y=OTHER["y"] % 3), OTHER[["x", "z"]]])
def test_opening_another_table_keeps_the_predictions(workspace, open_workspace, rules_path, other):
    content, expected = rules_path.read_bytes(), workspace.drawing.values
    reopened = open_workspace(other)
    assert rules_path.read_bytes() == content
    reopened.set_region_text("r0", "name", "low", "")
    assert Drawing.load(rules_path).values == expected
    assert not Drawing.load(rules_path).labels


def test_page_shows_stored_means_until_the_rules_change(workspace, open_workspace, rules_path):
    expected = workspace.drawing.values
    reopened = open_workspace(OTHER)
    scores = get_scores(reopened.snapshot)
    assert scores.regions["r0"].value == dict(expected.regions)["r0"]
    assert scores.error == pytest.approx(1000, rel=0.01)
    reopened.apply_edit(lambda drawing: drawing.delete_regions(["r1"]))
    assert Drawing.load(rules_path).values.uncovered > 1000
    reopened.undo()
    assert Drawing.load(rules_path).values == expected


def test_opening_stores_missing_means_only_from_the_split_table(
    workspace, open_workspace, rules_path
):
    expected = workspace.drawing
    workspace.close()
    expected.replace(values=None).save(rules_path)
    open_workspace(OTHER)
    assert Drawing.load(rules_path).values is None
    open_workspace(FRAME)
    assert Drawing.load(rules_path).values == expected.values


def test_opening_a_file_with_another_date_order_keeps_the_recorded_one(tmp_path, rules_path):
    contents = []
    for dates in (["25/03/2026", "26/04/2026"], ["03/25/2026", "04/26/2026"]):
        pd.DataFrame({"day": dates, "x": [1, 2]}).to_csv(tmp_path / "days.csv", index=False)
        Workspace(read_table(tmp_path / "days.csv"), rules_path).close()
        contents.append(rules_path.read_bytes())
    assert contents[0] == contents[1]
