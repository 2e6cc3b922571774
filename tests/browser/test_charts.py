"""Charts, colours, highlights and suggestions."""

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

from drawtool.tables import read_table
from rules import InteractiveRegressor
from tests.browser.driver import make_ellipse

BILL_COLUMNS = ("bill_length_mm", "bill_depth_mm")


@pytest.fixture
def penguin_editor(editor_factory, penguins):
    return editor_factory(penguins, *BILL_COLUMNS, target="species")


def count_highlighted_points(editor, chart_index=0):
    return editor.evaluate_plot(
        "[...data.alpha].filter((alpha) => alpha > 0.5).length", chart_index
    )


def wait_until_equal(editor, get_actual, expected):
    for _ in range(200):
        if get_actual() == expected:
            return
        editor.page.wait_for_timeout(50)
    assert get_actual() == expected


def test_switching_or_closing_a_chart_keeps_its_regions(penguin_editor):
    penguin_editor.draw_box((33, 15.5), (43, 21.5))
    region, row_count = penguin_editor.drawing.regions[0], penguin_editor.count_region_rows("r1")
    penguin_editor.select_option("x axis", "body_mass_g")
    expect(penguin_editor[".shape"]).to_have_count(0)
    penguin_editor.select_option("x axis", BILL_COLUMNS[0])
    expect(penguin_editor[".shape"]).to_have_count(1)
    penguin_editor.select_option("x scale", "log").click_button("Chart")
    penguin_editor.click_button("Put the chart away", penguin_editor.get_chart_card(0))
    assert penguin_editor.drawing.regions == (region,)
    assert penguin_editor.count_region_rows("r1") == row_count
    penguin_editor["tr[data-region=r1]"].click()
    expect(penguin_editor[".handle"]).to_have_count(4)


def test_nested_chart_filters_rows_and_parent_deletion_requires_confirmation(editor_factory, grid):
    frame = grid.assign(u=grid.y, v=grid.x + 0.25)
    editor = (
        editor_factory(frame, "x", "y")
        .press_keys("0")
        .draw_box((-0.5, -0.5), (2.5, 10.5))
        .click_point((1, 5))
    )
    editor.click_button("Chart inside").press_keys("1")
    assert editor.evaluate_plot("data.x.length", 1) == 33
    editor.draw_box((-0.5, -0.3), (4.5, 10.7), chart_index=1)
    assert editor.count_region_rows("r2") == 15
    editor.get_chart_card(1).get_by_label("More").click()
    editor.select_option("Rows on this chart", "outside r1", editor.get_chart_card(1)).press_keys(
        "Escape"
    )
    assert editor.count_region_rows("r2") == editor.drawing.label(frame).notna().sum() == 40
    editor.click_point((1, 5)).press_keys("Delete")
    expect(editor["#dialog"]).to_contain_text("u vs v, with A (r2)")
    assert len(editor.drawing.regions) == 2
    assert editor.click_button("Delete them all").drawing.regions == ()
    assert len(editor.press_keys("Control+z").drawing.regions) == 2


def test_date_and_category_axes(editor_factory):
    days = pd.date_range("2026-01-01", periods=30)
    frame = pd.DataFrame(
        {"day": days, "shift": ["early", "late", "night"] * 10, "n": np.arange(30.0)}
    )
    editor = editor_factory(frame, "n", "n").select_axes("day", "shift")
    start, stop = (
        pd.Timestamp(day).timestamp() * 1000 for day in ("2026-01-03 12:00", "2026-01-12 12:00")
    )
    editor.draw_box((start, 0.5), (stop, 1.5))
    assert frame.day[editor.drawing.label(frame).notna()].dt.day.tolist() == [5, 8, 11]
    editor.page.get_by_label("More").click()
    editor.page.get_by_label("Jitter shift").uncheck()
    assert editor.count_region_rows("r1") == 3
    wait_until_equal(editor, lambda: set(editor.evaluate_plot("[...data.y]")), {0, 1, 2})


def test_selecting_a_region_or_a_confusion_cell_highlights_and_lists_its_rows(
    penguin_editor, penguins
):
    penguin_editor.draw_box((33, 15.5), (46, 21.8)).click_button("Chart").click_point((38, 18))
    is_covered = penguin_editor.drawing.label(penguins).notna()
    expect(penguin_editor["#rows h2"]).to_contain_text(f"{is_covered.sum()} rows in Adelie (r1)")
    wait_until_equal(
        penguin_editor, lambda: count_highlighted_points(penguin_editor, 1), is_covered.sum()
    )
    penguin_editor.page.get_by_title("Chinstrap, drawn as Adelie").click()
    is_misclassified = is_covered & (penguins.species == "Chinstrap")
    wait_until_equal(
        penguin_editor, lambda: count_highlighted_points(penguin_editor), is_misclassified.sum()
    )
    expect(penguin_editor["#rows tbody td:first-child"]).to_have_text(
        [str(index + 1) for index in penguins.index[is_misclassified]]
    )


def test_every_color_mode_has_legend_and_hover_shows_row(penguin_editor):
    for choice, legend in [
        ("right or wrong", "rightwrongconflictuncovered"),
        ("drawn label", "AdelieChinstrapGentoono label"),
        ("sex", "femalemalemissing"),
    ]:
        expect(penguin_editor.select_option("Colour by", choice)[".legend"]).to_have_text(legend)
    expect(penguin_editor.select_option("Colour by", "body_mass_g")[".ramp"]).to_be_visible()
    penguin_editor.mouse.move(*penguin_editor.to_pixels([(59.6, 17)])[0])
    expect(penguin_editor["#tip"]).to_contain_text("Row 186")
    expect(penguin_editor["#tip"]).to_contain_text("6050")


def test_numeric_target_shows_regressor_rmse(editor_factory, grid):
    frame = grid.assign(price=grid.x * 1.5 + grid.y / 7)
    editor = editor_factory(frame, "x", "y", target="price").draw_box((-0.5, -0.5), (4.5, 10.5))
    predicted = InteractiveRegressor(editor.drawing).fit(frame, frame.price).predict(frame)
    expect(editor["#error"]).to_have_text(f"{np.sqrt(np.mean((predicted - frame.price) ** 2)):.4g}")
    expect(editor[".ramp"]).to_be_visible()


def test_projection_and_ratio_charts_can_be_added_and_undone(penguin_editor):
    penguin_editor.click_button("Best charts")[".thumbnails button"].filter(has_text="LDA").click()
    expect(
        penguin_editor.wait_until_idle().get_chart_card(1).get_by_label("x axis")
    ).to_contain_text("LDA 1: ")
    penguin_editor.click_button("Best charts").click_button("Add the chart")
    _, lda, ratio = penguin_editor.drawing.charts
    assert (len(lda.x.weights) > 2, ratio.x.ratio) == (True, BILL_COLUMNS)
    assert len(penguin_editor.press_keys("Control+z", "Control+z").drawing.charts) == 1


def test_suggestions_require_acceptance_and_are_one_undo_step(penguin_editor):
    def request_suggestions():
        penguin_editor.page.get_by_text("Suggest").click()
        penguin_editor.click_button("Regions for every label")[".proposal"].wait_for()

    request_suggestions()
    assert penguin_editor.click_button("Reject").drawing.regions == ()
    request_suggestions()
    proposed_count = penguin_editor[".proposed"].count()
    penguin_editor.get_button("Reject this one").last.click()
    regions = penguin_editor.click_button("Accept").drawing.regions
    assert [region.suggested for region in regions] == [True] * (proposed_count - 1)
    assert penguin_editor.press_keys("Control+z").drawing.regions == ()


def test_tighten_previews_precision_and_recall(penguin_editor, penguins):
    def compute_precision():
        return (penguins.species[penguin_editor.drawing.label(penguins).notna()] == "Adelie").mean()

    penguin_editor.draw_lasso(make_ellipse(40, 18, 8.5, 3.8)).click_point((38, 18))
    initial_precision = compute_precision()
    preview = penguin_editor.click_button("Tighten")[".proposal"].inner_text()
    assert compute_precision() == initial_precision
    penguin_editor.click_button("Accept")
    assert compute_precision() > initial_precision
    assert f"Precision{initial_precision:.1%}→{compute_precision():.1%}" in "".join(preview.split())


def test_parallel_coordinates_brush_is_saved_as_nested_ranges(editor_factory, grid):
    editor = editor_factory(grid, "x", "y").click_button("Parallel")
    editor.drag_mouse(editor.to_pixels([(0, 0.54), (0, 1.03)], 1))  # x above 5.5
    editor.drag_mouse(editor.to_pixels([(1, 0.2), (1, 0.37)], 1))  # y from 1.5 to 3.5
    expect(editor["#rows h2"]).to_contain_text("10 rows in the brush")
    labelled = grid[editor.click_button("Keep as a rule for A").drawing.label(grid).notna()]
    assert labelled.equals(grid[(grid.x > 5) & grid.y.isin([2, 3])])


def test_million_rows_are_rasterized_with_exact_counts(editor_factory, tmp_path):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(1_000_000, 2)), columns=["x", "y"])
    frame.loc[7] = 9, 9
    editor = editor_factory(frame, "x", "y").draw_lasso(make_ellipse(0.5, 0.5, 1.5, 1))
    expected_count = editor.drawing.label(frame).notna().sum()
    assert editor.count_region_rows("r1") == expected_count

    editor.mouse.move(*editor.to_pixels([(9, 9)])[0])
    expect(editor["#tip"]).to_contain_text("Row 8 ")
    width = editor.evaluate_plot("data.width[0]")
    editor.mouse.wheel(0, -300)
    wait_until_equal(editor, lambda: editor.evaluate_plot("data.width[0]") < 0.7 * width, True)

    editor["#file-menu summary"].click()
    with editor.page.expect_download() as download:
        editor.get_button("Download the labelled table (Parquet)").click()
    download.value.save_as(tmp_path / "out.parquet")
    assert read_table(tmp_path / "out.parquet").frame.drawn_label.notna().sum() == expected_count
