"""The core gestures in Firefox, in one test because its start takes several seconds."""

import shutil
from contextlib import closing

import numpy as np
import pytest
from marionette_driver.keys import Keys

from drawtool.editor.workspace import Workspace
from drawtool.tables import Table
from drawtool.views.app import App
from rules import Axis, Chart, Drawing
from server.access import Address
from tests.browser.clipping import CLIPPED_TEXT_SCRIPT
from tests.browser.driver import make_ellipse
from tests.browser.firefox_driver import FirefoxDriver, launch_firefox

# Marionette leaves a socket open for each attempt to connect while Firefox starts.
pytestmark = pytest.mark.filterwarnings("ignore:unclosed <socket:ResourceWarning")


@pytest.fixture
def editor(grid, tmp_path, monkeypatch):
    if not (executable := shutil.which("firefox-esr")):
        pytest.skip("needs Debian's firefox-esr")
    monkeypatch.setenv("MOZ_DISABLE_NONLOCAL_CONNECTIONS", "1")
    path, drawing = tmp_path / "rules.json", Drawing(charts=[Chart("c1", Axis("x"), Axis("y"))])
    workspace = Workspace(Table.from_frame(grid), path, initial_drawing=drawing)
    with (
        closing(App(workspace, Address(port=0), tmp_path)) as app,
        launch_firefox(executable, tmp_path) as session,
    ):
        yield FirefoxDriver(session, app.server.url, path)


def count_region_rows(editor, region):
    return int(editor.find_element(f"tr[data-region={region}] .size").text)


def test_draw_edit_pan_and_zoom(editor):
    editor.drag_mouse([(1.5, 1.5), (4.5, 4.5)], Keys.SHIFT)
    editor.press_chord("2")
    editor.drag_mouse(make_ellipse(8, 8, 1.25, 1.25, steps=14))
    polygon = [(3.5, 3.5), (6.5, 3.5), (6.5, 5.5), (3.5, 5.5)]  # starts inside the box
    editor.click_points(*polygon, polygon[0])
    assert [count_region_rows(editor, region) for region in ("r1", "r2", "r3")] == [9, 5, 6]
    assert [region.label for region in editor.drawing.regions] == ["A", "B", "B"]

    editor.click_points((2, 2))
    editor.drag_mouse([(2, 2), (2, 6)])
    editor.drag_mouse([(1.5, 5.5), (0.5, 4.5)])
    expected_outline = np.array([(0.5, 4.5), (4.5, 5.5), (4.5, 8.5), (1.5, 8.5)])
    assert np.array(editor.drawing.regions[0].outline) == pytest.approx(expected_outline, abs=0.1)
    editor.press_chord(Keys.DELETE)
    assert len(editor.drawing.regions) == 2
    editor.press_chord(Keys.CONTROL, "z")
    assert len(editor.drawing.regions) == 3

    initial_ranges, drawing = editor.get_axis_ranges(), editor.drawing
    editor.click_element("[data-home]")
    editor.drag_mouse([(8, 2), (6, 2)], " ")
    assert editor.get_axis_ranges()[0] == pytest.approx(np.add(initial_ranges[0], 2), abs=0.1)
    editor.scroll_wheel((5, 5), -250)
    editor.wait_until("() => Bokeh.index.roots.at(-1).model.y_range.end < 9")
    editor.call_function("() => document.querySelector('select.column').focus()")
    editor.press_chord("r")
    assert (editor.get_axis_ranges(), editor.drawing) == (initial_ranges, drawing)

    editor.click_element("#strip [data-do=add_chart]")
    editor.drag_mouse([(2.5, 0.5), (4.5, 0.5)])
    assert count_region_rows(editor, "r4") == 22
    assert editor.call_function(CLIPPED_TEXT_SCRIPT) == []
