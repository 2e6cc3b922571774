import numpy as np

from drawtool.editor.display.coloring import RAMP

COLOR_BY_X = {"kind": "column", "column": "x"}


def record_data_changes(source):
    changes = []
    source.on_change("data", lambda attr, old, new: changes.append(new))
    return changes


def test_worker_results_are_applied_only_by_document_callbacks(editor):
    changes = record_data_changes(editor.get_data_source())
    editor.send_request("set_coloring", value=COLOR_BY_X)
    editor.join_workers()
    editor.send_request("show_help")  # renders the panels from the page's current state
    assert changes == []
    assert 'class="ramp"' not in editor.panels["strip"]
    editor.wait_until_idle()
    assert [data["code"].max() for data in changes] == [len(RAMP) - 1]
    assert 'class="ramp"' in editor.panels["strip"]


def test_stale_paint_result_is_dropped(editor):
    changes = record_data_changes(editor.get_data_source())
    editor.send_request("search_rows", text="marked", column=None)
    editor.join_workers()  # the results for 3 rows are computed, but not applied
    editor.run_action("search_rows", text="plain", column=None)
    [data] = changes
    assert np.count_nonzero(data["alpha"] == data["alpha"].max()) == 118
    assert editor.get_text("rows").startswith("118 rows")
    assert not any(
        "3 rows with" in panels.get("rows", "") for panels in editor.get_replies("panels")
    )


def test_paint_result_survives_an_unrelated_request(editor):
    changes = record_data_changes(editor.get_data_source())
    editor.send_request("set_coloring", value=COLOR_BY_X)
    editor.send_request("show_help")
    editor.run_callbacks()
    assert len(changes) == 1
    editor.wait_until_idle()
    assert len(changes) == 1


def test_paint_result_for_a_closed_chart_is_dropped(editor):
    changes = record_data_changes(editor.get_data_source())
    editor.send_request("set_coloring", value=COLOR_BY_X)
    editor.run_action("close_chart", chart="c1")
    assert (changes, editor.bridge.plots, editor.get_errors()) == ([], [], [])


def test_edit_repaints_only_if_the_colors_depend_on_it(editor):
    changes = record_data_changes(editor.get_data_source())
    editor.draw_box(0.5, 3.5)
    assert changes == []
    editor.run_action("set_coloring", value={"kind": "label"})
    editor.draw_box(5.5, 7.5)
    assert [np.bincount(data["code"]).max() for data in changes] == [121 - 9, 121 - 9 - 4]


def test_plot_is_replaced_only_if_its_axes_change(editor):
    [plot] = editor.bridge.plots
    editor.run_action("add_chart")
    assert editor.bridge.plots[0] is plot
    editor.run_action("set_axis_scale", chart="c1", side="x", value="symlog")
    assert plot not in editor.bridge.plots
    assert [len(editor.get_data_source(index).data["x"]) for index in (0, 1)] == [121, 121]


def test_histogram_is_binned_again_for_a_new_viewport(editor):
    editor.run_action("set_axis_column", chart="c1", side="y", value=None)
    [chart_id] = editor.state["surfaces"]
    assert "Tallest bar: 11 rows" in editor.get_text("charts")
    editor.run_action("set_viewport", chart=chart_id, x=[1.6, 3.4], y=[0, 1], size=[600, 400])
    assert editor.get_data_source().data["left"].tolist() == [0.5, 1.5, 2.5]
