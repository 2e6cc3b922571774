import numpy as np
import pandas as pd
from playwright.sync_api import expect


def test_rare_class_leads_with_its_alerts_and_shows_which_regions_to_keep(editor_factory):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.uniform(0, 10, (4_000, 2)), columns=["x", "y"])
    is_fraud = rng.random(4_000) < np.where((frame["x"] < 2) & (frame["y"] < 2), 0.8, 0.01)
    frame["kind"] = np.where(is_fraud, "fraud", "ok")
    editor = editor_factory(frame, "x", "y", target="kind")
    editor.draw_box((0.2, 0.2), (2, 2))
    editor.draw_box((5, 5), (8, 8))
    is_alert = (editor.drawing.label(frame) == "fraud").to_numpy()
    expect(editor["#alert-count"]).to_have_text(f"{is_alert.sum()}")
    expect(editor["#precision"]).to_have_text(f"{is_fraud[is_alert].mean():.1%}")
    expect(editor["#recall"]).to_have_text(f"{is_alert[is_fraud].mean():.1%}")
    expect(editor["#regions .gain.harmful"]).to_have_count(1)
    expect(editor[".model-point"]).to_contain_text("recall", timeout=60_000)
    editor["#alerts summary"].click()
    expect(editor["#alert-curve circle"]).to_have_count(2)
    editor.page.get_by_label("Alerts at most").fill("5%")
    editor.press_keys("Enter")
    expect(editor["#regions tr.dropped"]).to_have_attribute("data-region", "r2")
    editor.select_option("Weight by", "x")
    expect(editor["#totals"]).to_contain_text("recall by x")


def test_codes_can_be_switched_to_classes_and_labelled(editor_factory, grid):
    frame = grid.assign(code=101 + np.arange(len(grid)) % 30)
    editor = editor_factory(frame, "x", "y", target="code")
    editor.select_option("Target has", "classes")
    editor.page.locator("#labels .row", has_text="103").click()
    editor.drag_mouse(editor.to_frame_pixels([(0.2, 0.2), (0.6, 0.2), (0.6, 0.6), (0.2, 0.6)]))
    assert [region.label for region in editor.drawing.regions] == [103]
    editor.select_option("Target has", "values")
    expect(editor["#error"]).to_be_visible()
    assert editor.drawing.predict_values(frame).between(101, 130).all()
