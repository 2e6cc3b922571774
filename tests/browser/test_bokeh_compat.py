"""The BokehJS view internals that bokeh_compat.js depends on."""

import re

import pytest

from tests.conftest import PROJECT


def count_plot_views(editor):
    return editor.page.evaluate(
        "Bokeh.index.roots.filter((view) => view.model.renderers?.length).length"
    )


def test_surface_matches_plot_frame_after_resize(editor):
    widths = []
    for viewport_width in (1366, 1100):
        editor.page.set_viewport_size({"width": viewport_width, "height": 768})
        bounds = editor.wait_until_idle()[".surface"].bounding_box()
        expected = editor.evaluate_plot("[plot.inner_width, plot.inner_height]")
        assert [bounds["width"], bounds["height"]] == pytest.approx(expected, abs=1)
        widths.append(bounds["width"])
    assert widths[1] < widths[0]


def test_closing_a_chart_removes_its_view(editor):
    assert count_plot_views(editor.click_button("Chart")) == 2
    editor.click_button("Put the chart away", editor.get_chart_card(0))
    assert count_plot_views(editor) == 1


def test_no_other_script_uses_the_bokeh_global():
    scripts = (PROJECT / "drawtool" / "views" / "assets").rglob("*.js")
    names = [path.name for path in scripts if re.search(r"\bBokeh\.\w", path.read_text("utf-8"))]
    assert names == ["bokeh_compat.js"]
