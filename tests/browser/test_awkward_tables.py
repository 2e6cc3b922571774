import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

from drawtool.editor.display.coloring import GREY
from tests.browser.driver import make_ellipse

COLUMN_NAMES = ["sepal length (cm)", "FSC-A", 'a"b', "größe", "<b>x</b>", "$$a$$", "color", "index"]
MARKUP = '<img src=x onerror="throw 1">$$b$$\'"'


def test_markup_in_names_labels_and_cells_is_escaped(editor_factory):
    frame = pd.DataFrame(np.random.default_rng(0).uniform(size=(40, 8)), columns=COLUMN_NAMES)
    frame[MARKUP], frame["</script>"] = [MARKUP, "plain"] * 20, MARKUP
    editor = editor_factory(frame, "<b>x</b>", "$$a$$", target=MARKUP)
    expect(editor.page.get_by_label("x axis").locator("option")).to_have_text(
        [*COLUMN_NAMES, "</script>"]
    )
    expect(editor["#rows th"]).to_have_text(["Row", "Drawn", MARKUP, *COLUMN_NAMES, "</script>"])
    editor.select_axes('a"b', "größe").draw_box((0, 0), (1, 1)).click_point((0.5, 0.5))
    editor.page.get_by_label("Name").fill(f"{MARKUP}!")
    expect(editor.press_keys("Enter")[".surface text"]).to_have_text(f"{MARKUP}!")
    editor.mouse.move(*editor.to_pixels([frame.loc[0, ['a"b', "größe"]]])[0])
    expect(editor["#tip"]).to_contain_text(MARKUP)
    editor.click_button("Best charts")[".thumbnails button"].first.wait_for()
    assert editor["img, mjx-container, svg b, th b"].count() == 0
    editor.click_button("Close").click_button("Final test").click_button("Run the test")
    report = editor.page.frame_locator(".report")
    expect(report.locator("body")).to_contain_text(MARKUP, timeout=90_000)
    assert report.locator("img").count() == 0
    assert editor.drawing.regions[0].label == MARKUP


@pytest.mark.parametrize("class_count", [1, 2, 11, 300])
def test_any_class_count_with_missing_values_and_unused_levels(editor_factory, class_count):
    rng = np.random.default_rng(0)
    levels = [f"kind {index}" for index in range(class_count + 3)]
    frame = pd.DataFrame(rng.uniform(size=(3_000, 2)), columns=["x", "y"])
    kinds = pd.Series(pd.Categorical.from_codes(np.arange(3_000) % class_count, levels))
    frame["kind"] = kinds.mask(rng.uniform(size=3_000) < 0.3)
    editor = editor_factory(frame, "x", "y", target="kind").draw_box((0.1, 0.1), (0.6, 0.6))
    assert len(editor.drawing.labels) == class_count
    fill_colors = editor.evaluate_plot(
        "[...data.code].map((code) => plot.renderers[0].glyph.fill_color.transform.palette[code])"
    )
    assert fill_colors.count(GREY) == frame.kind.isna().sum()
    labelled_rows = frame.dropna()
    accuracy = (editor.drawing.label(labelled_rows) == labelled_rows.kind.astype(str)).mean()
    expect(editor["#accuracy"]).to_have_text(f"{accuracy:.1%}")
    assert editor.page.evaluate("document.body.scrollHeight <= innerHeight")


@pytest.mark.parametrize(
    "columns",
    [{"x": [1.0], "y": [2.0]}, {"x": [3.0] * 5, "y": [1.0, 2, 3, 4, 5]}, {"x": [1.5, 2.5, 4.0]}],
    ids=["one row", "a constant column", "one column"],
)
def test_degenerate_table_supports_drawing_and_ranking(editor_factory, columns):
    editor = editor_factory(pd.DataFrame(columns))
    editor.drag_mouse(editor.to_frame_pixels(make_ellipse(0.03, 0.05, 0.02, 0.03)[:13]), steps=1)
    assert editor.count_region_rows("r1") == 0
    editor.click_button("Best charts")[".thumbnails button"].first.wait_for()


def test_label_above_max_safe_integer_is_not_rounded(editor_factory, grid):
    editor = editor_factory(grid, "x", "y", labels=[1, 1234567890123456789])
    assert (
        editor.press_keys("2").draw_box((1, 1), (3, 3)).drawing.regions[0].label
        == 1234567890123456789
    )
