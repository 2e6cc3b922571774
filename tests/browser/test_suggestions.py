import numpy as np
import pandas as pd
from playwright.sync_api import expect


def make_clusters():
    centres = np.tile([(0, 0), (9, 0), (4, 9)], (100, 1))
    return pd.DataFrame(np.random.default_rng(0).normal(centres), columns=["x", "y"])


def move_slider(editor, name, fraction):
    slider = editor.page.get_by_role("slider", name=name)
    box = slider.bounding_box()
    slider.click(position={"x": 3 + fraction * (box["width"] - 6), "y": box["height"] / 2})
    editor.wait_until_idle()


def test_numeric_target_gets_simpler_suggestions_and_tighten(editor_factory):
    frame = make_clusters().assign(price=lambda frame: frame.x + frame.y)
    editor = editor_factory(frame, "x", "y", target="price")
    editor.click_button("Suggest")[".proposal"].wait_for()
    expect(editor[".proposed"].first).to_have_css("fill-opacity", "0.025")
    assert editor[".proposed"].count() > 8
    move_slider(editor, "Simpler or more accurate", 0)
    expect(editor[".proposed"]).to_have_count(8)
    assert len(editor.click_button("Accept").drawing.regions) == 8
    editor.click_point((9, 0)).click_button("Tighten")
    expect(editor[".proposal"]).to_contain_text("Mean")


def test_clusters_are_suggested_and_tightened_without_a_target(editor_factory):
    editor = editor_factory(make_clusters(), "x", "y")
    expect(editor.click_button("Suggest")[".proposed"]).to_have_count(3)
    expect(editor[".proposal"]).to_contain_text("Cluster 3 100 rows")
    editor.click_button("Accept").click_point((9, 0)).click_button("Tighten")
    expect(editor[".proposal"]).to_contain_text("Rows 100 → 100")
    move_slider(editor, "Precise or wide", 0)
    expect(editor[".proposal"]).not_to_contain_text("→ 100")
    regions = editor.drawing.regions
    assert len(set(editor.click_button("Accept").drawing.regions) - set(regions)) == 1
