import pandas as pd
import pytest

from rules import Drawing
from tests.drawtool.views.page_client import PageClient


def test_edit_sends_drawing_then_scores_then_row_table(editor, workspace):
    editor.run_action("set_active_label", label="low")
    editor.draw_box(-0.5, 2.5, wait=False)
    assert editor.replies[-1]["confirmed"] == editor.request_count
    assert [region["id"] for region in editor.state["surfaces"]["c1"]["regions"]] == ["r1"]
    assert Drawing.load(workspace.autosave.path).regions[0].label == "low"
    assert "121 uncovered" in editor.get_text("scores")
    assert 'aria-busy="true"' in editor.panels["scores"]
    previous_table = editor.panels["rows"]

    editor.run_callbacks()
    assert "112 uncovered" in editor.get_text("scores")
    assert 'aria-busy="false"' in editor.panels["scores"]
    assert editor.panels["rows"] == previous_table

    editor.run_callbacks()
    assert editor.panels["rows"] != previous_table


def test_stale_scores_are_dropped(editor):
    editor.draw_box(-0.5, 2.5, wait=False)
    editor.join_workers()
    editor.draw_box(5.5, 7.5)
    assert "108 uncovered" in editor.get_text("scores")
    assert not any("112 uncovered" in p.get("scores", "") for p in editor.get_replies("panels"))


def test_only_changed_panels_are_sent(editor):
    editor.send_request("show_help")
    assert editor.replies[-1]["panels"].keys() == {"dialog"}


def test_invalid_value_is_reported_and_all_panels_are_resent(editor, workspace):
    editor.draw_box(0.5, 3.5)
    drawing = workspace.drawing
    editor.send_request("set_region_priority", region="r1", value="high")
    assert editor.replies[-1]["panels"].keys() == editor.panels.keys()
    editor.wait_until_idle()
    [error] = editor.get_errors()
    assert error.startswith("Invalid value='high' for action 'set_region_priority'")
    assert workspace.drawing is drawing


def test_action_of_another_page_is_reported(editor):
    editor.run_action("copy_sketch")
    assert editor.get_errors() == ["Unknown action 'copy_sketch' for this page."]


def test_tabs_share_the_drawing_but_not_the_view_state(app, editor):
    other = PageClient(app)
    editor.draw_box(0.5, 3.5)
    other.run_action("select_region", region="r1")
    assert (editor.state["selected"], other.state["selected"]) == (None, "r1")
    editor.run_action("undo_edit")
    other.wait_until_idle()
    assert other.state["selected"] is None
    assert other.state["surfaces"]["c1"]["regions"] == []


def test_destroyed_session_stops_listening_to_the_workspace(app, editor):
    other = PageClient(app)
    for callback in other.document.session_destroyed_callbacks:
        callback(None)
    editor.draw_box(0.5, 3.5)
    assert other.run_callbacks() == 0


@pytest.mark.parametrize(
    ("action", "arguments"),
    [("delete_region", {"region": "r1"}), ("delete_chart", {"chart": "c1"})],
)
def test_deletion_with_dependent_charts_needs_confirmation(editor, workspace, action, arguments):
    editor.draw_box(0.5, 3.5)
    editor.run_action("add_chart", parent={"region": "r1", "inside": True})
    editor.run_action(action, **arguments)
    assert len(workspace.drawing.charts) == 2
    editor.run_action(action, **editor.get_bound_arguments("dialog", action))
    assert not workspace.drawing.regions
    assert not any(chart.parent for chart in workspace.drawing.charts)
    assert editor.panels["dialog"] == ""


def test_renaming_the_active_label_keeps_it_active(editor, workspace):
    editor.run_action("add_label", name="unsure")
    editor.run_action("show_label", label="unsure")
    editor.run_action("change_label", label="unsure", color="#123456", name="review")
    editor.draw_box(0.5, 3.5)
    assert workspace.drawing.regions[0].label == "review"
    assert (editor.state["color"], editor.panels["dialog"]) == ("#123456", "")


def test_target_class_cannot_be_removed(editor):
    editor.run_action("remove_label", label="low")
    assert editor.get_errors() == ["'low' is a value of the target, so its name stays."]


def test_proposal_is_added_without_its_rejected_regions(editor, workspace):
    editor.run_action("suggest_regions", chart="c1", all_labels=True)
    _, second = editor.state["surfaces"]["c1"]["proposed"]
    assert not workspace.drawing.regions
    editor.run_action("reject_proposal", index=0)
    editor.run_action("accept_proposal")
    assert [region.label for region in workspace.drawing.regions] == [second["title"]]
    assert editor.state["surfaces"]["c1"]["proposed"] == []


def test_proposal_for_changed_axes_is_dropped(editor, workspace):
    editor.send_request("suggest_regions", chart="c1", all_labels=True)
    editor.run_action("set_axis_scale", chart="c1", side="x", value="symlog")
    editor.run_action("accept_proposal")
    assert not workspace.drawing.regions
    assert editor.get_errors() == []


def test_brush_is_saved_as_a_range_region(editor, workspace):
    editor.run_action("set_parallel_page", page=0)
    editor.run_action("brush_axis", axis=0, ends=[0.52, None])
    assert editor.state["surfaces"][" parallel"]["axes"][0]["brush"] == pytest.approx(
        [0.52, 1], 0.01
    )
    assert editor.get_text("rows").startswith("55 rows in the brush")
    editor.run_action("save_brush")
    [region] = workspace.drawing.regions
    assert (editor.state["selected"], region.range[1]) == (region.id, None)


def test_tooltip_is_sent_without_a_page_update(editor):
    editor.replies.clear()
    editor.run_action(
        "request_tooltip", quiet=True, chart="c1", point=[0, 1], tolerance=[0.2, 0.2], ticket=7
    )
    [reply] = editor.replies
    assert reply["tip"]["ticket"] == 7
    assert "<b>Row 2</b>" in reply["tip"]["html"]


def test_table_download_shows_progress_until_its_result_is_applied(app, editor):
    editor.draw_box(0.5, 3.5)
    editor.send_request("download_table", file_format="csv")
    editor.join_workers()
    editor.send_request("show_help")
    assert "Writing the table… <progress >" in editor.panels["toolbar"]
    editor.wait_until_idle()
    assert any("<progress value=" in p.get("toolbar", "") for p in editor.get_replies("panels"))
    assert "Writing the table" not in editor.panels["toolbar"]
    [download] = editor.get_replies("download")
    frame = pd.read_csv(app.server.transfers.get_path(download["ticket"]))
    assert frame["drawn_label"].count() == 9


@pytest.mark.parametrize(
    ("action", "arguments", "expected"),
    [
        ("show_best_charts", {}, "Score"),
        ("show_coordinates", {"region": "r1"}, "Coordinates of"),
        ("show_final_test", {}, "Run the test"),
        ("show_label", {"label": "low"}, "The label low"),
        ("show_row", {"row_index": 4}, "Row 5"),
        ("show_summary", {}, "Every edit is saved to rules.json"),
    ],
)
def test_dialog_opens_and_closes(editor, action, arguments, expected):
    editor.draw_box(0.5, 3.5)
    editor.run_action(action, **arguments)
    assert expected in editor.get_text("dialog")
    editor.run_action("close_dialog")
    assert editor.panels["dialog"] == ""
