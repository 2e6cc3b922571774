"""Clicks near existing regions, keys while a control has the focus, and refused values."""

import numpy as np
import pytest
from playwright.sync_api import expect


def click_points(editor, points):
    for pixel in editor.to_pixels(points):
        editor.mouse.click(*pixel)
    return editor.wait_until_idle()


def assert_last_outline(editor, expected_points):
    outline = np.array(editor.drawing.regions[-1].outline)
    assert outline == pytest.approx(np.array(expected_points), abs=0.05)


def test_selecting_click_is_a_vertex_only_if_the_polygon_closes_on_it(editor):
    editor.draw_box((0.5, 0.5), (4.5, 4.5))
    inner = [(1, 1), (2, 1), (2, 2), (1, 2)]
    assert_last_outline(click_points(editor, [*inner, inner[0]]), inner)
    crossing = [(4, 4), (6, 4), (6, 6), (4, 6)]
    assert_last_outline(click_points(editor, [*crossing, crossing[0]]), crossing)

    editor["tr[data-region=r1]"].click()
    outer = [(7, 1), (9, 1), (9, 3), (7, 3)]
    assert_last_outline(click_points(editor, outer).press_keys("Enter"), outer)
    upper = [(7, 7), (9, 7), (9, 9), (7, 9)]
    assert_last_outline(click_points(editor, [(3, 3), *upper]).press_keys("Enter"), upper)
    lower = [(3, 1), (4, 1), (4, 2), (3, 2)]  # inside the region that the first click selects
    assert_last_outline(click_points(editor, [(1, 3.5), *lower]).press_keys("Enter"), lower)
    editor.press_keys("Control+z")

    click_points(editor, [(3, 3), (8, 2), (8, 8)])  # each of these only selects
    expect(editor[".inspector h2"]).to_have_text("Region r5")
    assert [region.id for region in editor.press_keys("Delete").drawing.regions] == [
        "r1", "r2", "r3", "r4"
    ]  # fmt: skip


def test_shortcuts_work_while_a_control_has_the_focus(editor_factory, grid):
    editor = editor_factory(grid.assign(radius=grid["x"] / 3), "x", "y", labels=[0, 1])
    editor.press_keys("1").draw_box((6.5, 0.5), (9.5, 3.5))
    editor.press_keys("0").draw_box((0.5, 0.5), (3.5, 3.5))
    editor.press_keys("n").draw_box((0.5, 6.5), (3.5, 9.5))
    drawing, initial_ranges = editor.drawing, editor.get_axis_ranges()
    assert [region.label for region in drawing.regions] == [1, 0, None]

    editor["tr[data-region=r1] button"].click()
    editor.keyboard.down("Space")
    editor.drag_mouse(editor.to_pixels([(8, 2), (6, 2)])).keyboard.up("Space")
    assert editor.get_axis_ranges()[0] == pytest.approx(np.add(initial_ranges[0], 2), abs=0.05)
    editor.page.get_by_label("x axis").focus()
    assert editor.press_keys("r").get_axis_ranges() == initial_ranges
    assert editor.drawing == drawing

    priority = editor[".inspector input[type=number]"]
    for refused_text, message in [("2000000", "between -1,000,000 and"), ("1.5", "valid value")]:
        priority.fill(refused_text)
        priority.press("Enter")
        expect(editor["#notices .error"].last).to_contain_text(message)
        expect(priority).to_have_value("0")

    editor.get_button("Best charts").focus()
    editor.press_keys("Tab", "Space")  # still activates a button that was reached with Tab
    expect(editor["#parallel"]).to_be_visible()
