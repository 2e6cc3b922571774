import io

import pandas as pd
import pytest

from drawtool.editor.workspace import Workspace
from drawtool.tables import Table, write_labelled
from rules import Axis, Chart, Drawing, Region, audit_labels
from tests.drawtool.views.page_client import PageClient

# The boundary is drawn at 21.5, and `signal` shows that it lies at 19.5.
FRAME = pd.DataFrame({"x": range(40), "id": range(100, 140), "signal": [0] * 20 + [1] * 20})
REGIONS = [Region("r1", "low", range=(0, 21.5)), Region("r2", "high", range=(21.5, 40))]


def open_workspace(directory, frame):
    drawing = Drawing(charts=[Chart("c1", Axis("x"), regions=REGIONS)])
    return Workspace(Table.from_frame(frame), directory / "rules.json", initial_drawing=drawing)


@pytest.fixture
def workspace(tmp_path):
    return open_workspace(tmp_path, FRAME.assign(drawn_label="from an earlier export"))


def get_manual_labels(workspace):
    return {item.key: item.label for item in Drawing.load(workspace.autosave.path).manual_labels}


def test_correction_shows_in_the_table_the_counts_and_the_export(editor, workspace):
    editor.run_action("select_region", region="r1")
    editor.run_action("show_row", row_index=21)
    assert "22 of 22 in low (r1)" in editor.get_text("dialog")
    key = editor.get_bound_arguments("dialog", "set_manual_label")["key"]
    editor.run_action("set_manual_label", key=key, label="high")
    assert get_manual_labels(workspace) == {121: "high"}
    assert "Row 22, manual: high" in editor.get_text("dialog")
    assert "high manual" in editor.get_text("rows")
    assert "high 19" in editor.get_text("side")
    write_labelled(workspace.drawing, workspace.table, output := io.BytesIO())
    assert output.getvalue().splitlines()[22].endswith(b"high,r1,manual")
    editor.run_action("remove_manual_label", key=key)
    assert "Row 22, drawn: low" in editor.get_text("dialog")


def test_labels_of_two_tabs_are_undone_separately_and_follow_label_edits(app, editor, workspace):
    other = PageClient(app)
    editor.run_action("set_manual_label", key=100, label="high")
    other.run_action("answer_review", key=139, label="low")
    editor.run_action("undo_edit")
    assert get_manual_labels(workspace) == {139: "low"}
    editor.run_action("redo_edit")
    other.run_action("change_label", label="high", name="top", color="#000000")
    editor.run_action("set_manual_label", key=101, label="high")  # sent before the rename showed
    assert get_manual_labels(workspace) == {100: "top", 101: "top", 139: "low"}
    other.run_action("merge_label", label="low", value="top")
    assert workspace.drawing.review_answers[0].label == "top"
    other.run_action("remove_label", label="top")
    assert set(get_manual_labels(workspace).values()) == {None}
    assert other.get_replies("notice")[-1]["text"] == (
        'Regions that are kept, without a label: 2. Manual labels that are now "no label": 3.'
    )
    other.run_action("undo_edit")
    other.run_action("undo_edit")
    assert get_manual_labels(workspace) == {100: "top", 101: "top", 139: "low"}
    assert editor.get_errors() == other.get_errors() == []


def test_review_is_blind_and_counts_only_its_own_answers(editor, workspace):
    editor.run_action("set_manual_label", key=121, label="high")
    editor.run_action("show_review")
    assert "from 0 reviewed" in editor.get_text("dialog")
    assert "earlier export" not in editor.get_text("dialog")
    for _ in range(len(FRAME)):
        key = editor.get_bound_arguments("dialog", "answer_review")["key"]
        editor.send_request("answer_review", key=key, label="low" if key < 120 else "high")
    editor.wait_until_idle()
    assert "Every labelled row is reviewed" in editor.get_text("dialog")
    assert "95.0%right, of 40 rows" in editor.get_text("dialog")
    assert audit_labels(workspace.drawing, FRAME)["precision"].tolist() == [1, 20 / 22, 0.95]


def test_error_queue_drops_a_row_that_is_labelled_or_skipped(start_app, tmp_path):
    regions = [
        REGIONS[0],
        REGIONS[1].replace(range=(21.5, 37.5)),
        Region("r3", "low", range=(38, 39)),
    ]
    workspace = open_workspace(tmp_path, FRAME)
    workspace.apply_edit(
        lambda drawing: drawing.replace(charts=[Chart("c1", Axis("x"), regions=regions)])
    )
    editor = PageClient(start_app(workspace))
    editor.run_action("show_likely_errors")
    assert "Drawn as low, but a model says high" in editor.get_text("dialog")
    assert "4 left" in editor.get_text("dialog")
    editor.run_action(
        "skip_likely_error", **editor.get_bound_arguments("dialog", "skip_likely_error")
    )
    editor.run_action(
        "set_manual_label", **editor.get_bound_arguments("dialog", "set_manual_label")
    )
    assert "2 left" in editor.get_text("dialog")
    assert workspace.drawing.review_answers == ()


def test_closed_review_stays_closed(editor):
    editor.send_request("show_review")
    editor.run_action("close_dialog")
    assert editor.panels["dialog"] == ""


def test_table_without_the_key_column_keeps_the_labels(start_app, editor, workspace, tmp_path):
    editor.run_action("set_manual_label", key=100, label="high")
    workspace.close()
    reopened = open_workspace(tmp_path, FRAME.drop(columns="id"))
    editor = PageClient(start_app(reopened))
    for action, arguments in [("show_row", {"row_index": 0}), ("show_review", {})]:
        editor.run_action(action, **arguments)
        assert "identifies rows by 'id', which the table lacks" in editor.get_text("dialog")
    assert get_manual_labels(reopened) == {100: "high"}
