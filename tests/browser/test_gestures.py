"""Creating and editing regions. `SQUARE` contains nine rows of the `grid` fixture."""

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

from rules import Axis
from tests.browser.driver import make_ellipse

SQUARE = [(1.5, 1.5), (4.5, 1.5), (4.5, 4.5), (1.5, 4.5)]


def get_outline(editor, index=0):
    return np.array(editor.drawing.regions[index].outline)


def approx_points(points):
    return pytest.approx(np.array(points), abs=0.05)


@pytest.fixture
def square_editor(editor):
    """An editor in which the region `SQUARE` is selected."""
    return editor.draw_box(SQUARE[0], SQUARE[2]).click_point((3, 3))


def test_overshooting_lasso_is_simplified_without_holes(editor):
    spiral = [
        (5 + (x - 5) * (1 - index / 150), 5 + (y - 5) * (1 - index / 150))
        for index, (x, y) in enumerate(make_ellipse(5, 5, 3.4, 3.4, 1.4, 60))
    ]
    editor.draw_lasso(spiral)
    assert 6 <= len(get_outline(editor)) <= 25
    assert editor.drawing.label({"x": [5, 7.6, 5], "y": [5, 5.5, 7.5]}).tolist() == ["A"] * 3


def test_delay_after_mouse_down_still_draws_lasso(editor):
    first_pixel, *remaining_pixels = editor.to_pixels(SQUARE)
    editor.mouse.move(*first_pixel)
    editor.mouse.down()
    editor.page.wait_for_timeout(600)
    for pixel in remaining_pixels:
        editor.mouse.move(*pixel, steps=4)
    editor.mouse.up()
    assert editor.count_region_rows("r1") == 9


@pytest.mark.parametrize("close_gesture", ["first vertex", "double click", "Enter"])
def test_rapid_clicks_add_every_vertex(editor, close_gesture):
    pixels = editor.to_pixels(SQUARE)
    for pixel in pixels[:-1]:
        editor.mouse.click(*pixel)
    editor.mouse.click(*pixels[-1], click_count=2 if close_gesture == "double click" else 1)
    if close_gesture == "first vertex":
        editor.mouse.dblclick(pixels[0][0] + 3, pixels[0][1])
    elif close_gesture == "Enter":
        editor.press_keys("Enter")
    assert get_outline(editor) == approx_points(SQUARE)
    expect(editor[".handle"]).to_have_count(0)


def test_click_starts_draft_polygon_and_escape_cancels_it(editor):
    editor.click_point((2, 2))
    editor.mouse.move(*editor.to_pixels([(6, 6)])[0])
    expect(editor[".handle"]).to_have_count(1)
    assert len(editor["polyline.draft"].get_attribute("points").split()) == 2
    editor.click_point((6, 6)).click_point((2, 6)).press_keys("Backspace")
    expect(editor[".handle"]).to_have_count(2)
    editor.press_keys("Escape", "Enter")
    expect(editor[".handle, .draft"]).to_have_count(0)
    assert editor.drawing.regions == ()


def test_escape_cancels_lasso_and_zero_area_drag_shows_error(editor):
    first_pixel, *remaining_pixels = editor.to_pixels(SQUARE)
    editor.mouse.move(*first_pixel)
    editor.mouse.down()
    for pixel in remaining_pixels:
        editor.mouse.move(*pixel)
    editor.keyboard.press("Escape")
    editor.mouse.up()
    editor.drag_mouse(editor.to_pixels(SQUARE[:2]))
    expect(editor["#notices .error"]).to_contain_text("encloses nothing")
    assert editor.drawing.regions == ()


def test_self_intersecting_polygon_uses_even_odd_rule_for_fill_and_labels(editor, grid):
    for vertex in [(5, 9.8), (2, 1), (9.8, 7.2), (0.2, 7.2), (8, 1)]:
        editor.click_point(vertex)
    editor.press_keys("Enter")
    frame_pixels = [
        [x - editor.to_frame_pixels([(0, 0)])[0][0], y - editor.to_frame_pixels([(0, 0)])[0][1]]
        for x, y in editor.to_pixels([(5, 6), (5, 8)])
    ]
    filled = editor["[data-region=r1].shape"].evaluate(
        "(shape, pixels) => pixels.map(([x, y]) => shape.isPointInFill(new DOMPoint(x, y)))",
        frame_pixels,
    )
    assert (
        filled == editor.drawing.label({"x": [5, 5], "y": [6, 8]}).notna().tolist() == [False, True]
    )
    assert editor.count_region_rows("r1") == editor.drawing.label(grid).notna().sum()


def test_move_region_then_move_insert_and_delete_vertex(square_editor):
    square_editor.drag_mouse(square_editor.to_pixels([(3, 3), (7, 4)]))
    moved = get_outline(square_editor)
    assert moved == approx_points(np.add(SQUARE, (4, 1)))

    square_editor.drag_mouse(square_editor.to_pixels([moved[2], (9.5, 9.5)]))
    assert get_outline(square_editor)[2] == approx_points((9.5, 9.5))
    assert (get_outline(square_editor)[[0, 1, 3]] == moved[[0, 1, 3]]).all()

    original_outline = get_outline(square_editor)
    square_editor.drag_mouse(square_editor.to_pixels([(7, 2.5), (7, 0.5)]))
    assert get_outline(square_editor)[1] == approx_points((7, 0.5))
    square_editor.mouse.dblclick(*square_editor.to_pixels([(7, 0.5)])[0])
    assert (get_outline(square_editor) == original_outline).all()


def test_undo_removes_stale_handles(square_editor):
    square_editor.click_point((3, 1.5))
    expect(square_editor[".handle"]).to_have_count(5)
    square_editor.press_keys("Control+z")
    expect(square_editor[".handle"]).to_have_count(4)
    square_editor.drag_mouse(square_editor.to_pixels([SQUARE[1], (6, 1)]))
    assert get_outline(square_editor) == approx_points([SQUARE[0], (6, 1), *SQUARE[2:]])
    square_editor.press_keys("Control+z", "Control+z")
    expect(square_editor[".handle, .shape"]).to_have_count(0)
    square_editor.press_keys("Control+Shift+z")
    assert get_outline(square_editor) == approx_points(SQUARE)


def test_delete_keys_remove_region_only_outside_text_inputs(square_editor):
    square_editor.page.get_by_label("Name").click()
    square_editor.keyboard.type("left 12x")
    square_editor.press_keys("Backspace")
    square_editor.page.get_by_label("Note").fill("seen twice")
    square_editor.press_keys("Escape").select_option("Label", "B", square_editor[".inspector"])
    (region,) = square_editor.drawing.regions
    assert (region.name, region.note, region.label) == ("left 12", "seen twice", "B")
    square_editor.mouse.move(5, 5)
    assert square_editor.press_keys("Delete").drawing.regions == ()


def test_duplicate_region_accepts_typed_coordinates(square_editor):
    square_editor.press_keys("Control+d").click_button("Coordinates")
    for text_input, text in zip(
        square_editor["#dialog input"].all(), ["0", "0", "2", "0", "", "", "0", "two"], strict=False
    ):
        text_input.fill(text)
    square_editor.click_button("Apply")
    expect(square_editor["#notices .error"]).to_contain_text("'two' is not a number")
    square_editor["#dialog input"].nth(7).fill("2")
    square_editor.click_button("Apply")
    assert get_outline(square_editor, 1).tolist() == [[0, 0], [2, 0], [0, 2]]
    assert square_editor.count_region_rows("r1") == 9
    assert square_editor.count_region_rows("r2") == 6  # includes the rows on its edges


def test_coordinates_are_correct_after_zoom_and_pan(editor):
    initial_ranges = editor.get_axis_ranges()
    editor.mouse.move(*editor.to_pixels([(3, 3)])[0])
    editor.mouse.wheel(0, -250)
    editor.page.wait_for_timeout(200)
    zoomed_ranges = editor.wait_until_idle().get_axis_ranges()
    assert np.diff(zoomed_ranges).max() < 0.7 * np.diff(initial_ranges).min()
    editor.drag_mouse(editor.to_pixels([(3, 3), (3.5, 3)]), button="right")
    assert editor.get_axis_ranges()[0] == approx_points(np.subtract(zoomed_ranges[0], 0.5))
    editor.draw_box(SQUARE[0], SQUARE[2])
    assert get_outline(editor) == approx_points(SQUARE)
    assert editor.click_button("Reset the zoom").get_axis_ranges() == initial_ranges


def test_gestures_work_in_pixels_at_any_scale(editor_factory, grid):
    scale_factors = np.array([1e-7, 1e8])
    editor = editor_factory(grid * scale_factors, "x", "y")
    for vertex in [*SQUARE, SQUARE[0]]:
        editor.click_point(np.multiply(vertex, scale_factors))
    editor.draw_lasso(np.multiply(make_ellipse(8, 8, 1.25, 1.25), scale_factors))
    assert (editor.count_region_rows("r1"), editor.count_region_rows("r2")) == (9, 5)
    editor.click_point(np.multiply((3, 3), scale_factors))
    editor.drag_mouse(editor.to_pixels(np.multiply([SQUARE[2], (5.5, 5.5)], scale_factors)))
    assert get_outline(editor)[2] / scale_factors == approx_points((5.5, 5.5))


def test_edges_and_translation_use_scaled_space_on_log_axes(editor_factory):
    frame = pd.DataFrame({"x": [0.5, 2000, 100, 10, 0, -1], "y": [0.5, 2000, 100, 10, 5, 5]})
    editor = editor_factory(frame, Axis("x", "log"), Axis("y", "log"))
    expect(editor[".unplaced"]).to_have_text("2 rows not placed")
    editor.click_point((0, 0)).click_point((3, 0)).click_point((0, 3)).press_keys("Enter")
    assert editor.drawing.label(frame).notna().tolist() == [False, False, False, True, False, False]
    editor.click_point((1, 1)).drag_mouse(editor.to_pixels([(1, 1), (1.3, 1)]))
    assert np.log10(get_outline(editor)) == approx_points([(0.3, 0), (3.3, 0), (0.3, 3)])


def test_histogram_range_can_be_unbounded_and_resized(editor_factory, grid):
    editor = editor_factory(grid, "x")
    editor.drag_mouse([*editor.to_pixels([(7.5, 0.5)]), *editor.to_frame_pixels([(1.02, 0.5)])])
    assert editor.drawing.regions[0].range == (pytest.approx(7.5, abs=0.05), None)
    editor.click_point((9, 0.5)).drag_mouse(editor.to_pixels([(7.5, 0.2), (5.5, 0.2)]))
    assert editor.count_region_rows("r1") == 55
    assert editor.drawing.label({"x": [1e12]}).tolist() == ["A"]


def test_controls_are_focusable_and_shortcuts_are_listed(editor):
    editor.press_keys("?")
    expect(editor["#dialog"]).to_contain_text("Shift + drag")
    editor.press_keys("Escape")
    expect(editor["#dialog"]).to_be_hidden()
    focused_actions = set()
    for _ in range(30):
        editor.keyboard.press("Tab")
        focused_actions.add(editor.page.evaluate("document.activeElement.dataset.do"))
    expected = {"set_active_label", "add_chart", "set_coloring", "set_axis_column", "close_chart"}
    assert expected <= focused_actions
