"""Zooming, enlarging and scrolling charts, the row table's height, and clipped text."""

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

from rules import Axis, Chart, Drawing
from tests.browser.clipping import find_clipped_text


def count_visible_table_rows(editor):
    return editor["#rows tbody tr"].evaluate_all(
        "(rows) => rows.filter((row) => row.getBoundingClientRect().bottom <= innerHeight).length"
    )


def test_zoom_one_axis_reset_to_every_vertex_and_resize_row_table(editor):
    editor.page.set_viewport_size({"width": 1366, "height": 650})
    initial_x, initial_y = editor.wait_until_idle().get_axis_ranges()
    editor.mouse.move(*editor.to_frame_pixels([(0.5, 1.03)])[0])
    editor.mouse.wheel(0, 300)
    zoomed_x, y_range = editor.wait_for_plot("plot.x_range.end > 14").get_axis_ranges()
    assert y_range == initial_y
    editor.mouse.move(*editor.to_frame_pixels([(-0.015, 0.5)])[0])
    editor.mouse.wheel(0, 300)
    assert editor.wait_for_plot("plot.y_range.end > 14").get_axis_ranges()[0] == zoomed_x

    (left, right), (bottom, top) = (
        editor.draw_box((5, -4), (14, 5)).press_keys("r").get_axis_ranges()
    )
    assert (left, top) == (initial_x[0], initial_y[1])
    assert 14.1 < right < 15
    assert -5 < bottom < -4.1

    assert count_visible_table_rows(editor) <= 4
    box = editor[".splitter"].bounding_box()
    editor.drag_mouse([(600, box["y"] + 4), (600, box["y"] - 150)])
    row_count = count_visible_table_rows(editor)
    assert row_count >= 10
    editor[".splitter"].press("ArrowDown")
    assert count_visible_table_rows(editor) == row_count - 2


def test_no_text_is_clipped_and_charts_scroll_into_view(editor_factory, penguins, tmp_path):
    chart = Chart("c1", Axis("bill_length_mm"), Axis("flipper_length_mm"))
    editor = editor_factory(penguins, initial_drawing=Drawing(target="species", charts=[chart]))
    editor.page.set_viewport_size({"width": 1280, "height": 800})

    def assert_no_clipping(name):
        editor.wait_until_idle().page.screenshot(path=tmp_path / f"{name}.png")
        assert find_clipped_text(editor.page) == []

    assert_no_clipping("one_chart")
    editor.draw_box((33, 173), (44, 200)).click_button("Chart")
    for word in editor[".suggest summary span"].all():
        assert word.bounding_box()["width"] > 40
    editor["tr[data-region=r1]"].click()
    editor.click_button("Tighten")
    expect(editor[".proposal"]).to_contain_text("recall")
    assert_no_clipping("two_charts")
    editor.click_button("Reject").press_keys("Escape")
    for _ in range(3):
        editor.click_button("Chart")
    assert_no_clipping("five_charts")

    first_card, last_card = editor.get_chart_card(0), editor.get_chart_card(4)
    expect(last_card).to_be_in_viewport(ratio=0.99)
    expect(first_card).not_to_be_in_viewport(ratio=0.5)
    editor["tr[data-region=r1]"].click()
    expect(first_card).to_be_in_viewport(ratio=0.99)

    width = last_card.bounding_box()["width"]
    editor.click_button("Enlarge the chart", last_card)
    assert last_card.bounding_box()["width"] > 2 * width
    expect(last_card).to_be_in_viewport(ratio=0.99)
    editor.drag_mouse(editor.to_frame_pixels([(0.2, 0.2), (0.8, 0.2), (0.5, 0.8)], 4))
    assert len(editor.drawing.charts[4].regions) == 1
    editor.click_button("Show all charts")
    assert last_card.bounding_box()["width"] == width

    # The check itself can fail: for a dropdown, an ellipsis and a hidden overflow.
    editor.page.add_style_tag(
        content=""".axis select { max-width: 40px } #labels .name { max-width: 40px }
        #confusion h2 { height: 8px; overflow: hidden }"""
    )
    expected = {"flipper_length_mm", "Chinstrap", "True class and drawn label"}
    assert expected <= set(find_clipped_text(editor.page))


def test_parallel_coordinates_name_every_axis_and_list_every_brush(editor_factory):
    names = [f"long_measurement_name_{index}" for index in range(10)]
    frame = pd.DataFrame(np.random.default_rng(0).uniform(size=(40, 10)), columns=names)
    editor = editor_factory(frame, *names[:2]).click_button("Parallel")
    expect(editor[".axis-names span"]).to_have_text(names[:8])
    last_name = editor[".axis-names span"].last.bounding_box()
    [(axis_x, _)] = editor.to_pixels([(7, 0)], 1)
    assert last_name["x"] + last_name["width"] / 2 == pytest.approx(axis_x, abs=2)
    assert find_clipped_text(editor.page) == []

    editor.drag_mouse(editor.to_pixels([(0, 0.2), (0, 0.8)], 1)).click_button("Later columns")
    editor.drag_mouse(editor.to_pixels([(1, 0.2), (1, 0.8)], 1))
    expect(editor[".brushes .badge"]).to_contain_text([names[0], names[9]])
    editor[".brushes button"].first.click()
    expect(editor[".brushes .badge"]).to_have_count(1)
    editor.click_button("Keep as a rule for A")
    assert editor.drawing.columns == (names[9],)
