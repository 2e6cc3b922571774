import subprocess
import sys

import numpy as np
import pandas as pd
from playwright.sync_api import expect

from drawtool.demo import PENGUINS
from rules import Drawing
from tests.browser.driver import EditorDriver, make_ellipse


def download_file(editor, button_name):
    editor["#file-menu summary"].click()
    with editor.page.expect_download() as download_info:
        editor.get_button(button_name).click()
    return download_info.value


def test_add_rename_recolour_merge_and_remove_labels(editor, grid):
    editor.page.get_by_label("New label").fill("C")
    editor.press_keys("Enter").draw_box((0.5, 0.5), (2.5, 2.5)).press_keys("2").draw_box(
        (4.5, 4.5), (7.5, 7.5)
    )
    editor.click_button("Change the label C")["#dialog"].get_by_label("Name").fill("corner")
    editor["#dialog"].get_by_label("Colour").fill("#123456")
    editor.click_button("Apply").select_option("The rest", "A")
    assert editor.drawing.colors["corner"] == "#123456"
    expect(editor["#labels .row .quiet[title]"]).to_have_text(["108", "9", "4"])

    editor.click_button("Change the label B").select_option("Merge into", "corner")
    assert "B" in editor.drawing.classes
    editor.click_button("Merge")
    assert editor.drawing.label(grid).value_counts().to_dict() == {"A": 108, "corner": 13}
    editor.click_button("Change the label corner").click_button("Remove the label")
    assert [region.label for region in editor.drawing.regions] == [None, None]
    assert editor.press_keys("Control+z", "Control+z").drawing.classes == ("A", "B", "corner")


def test_search_highlights_points_and_row_dialog_shows_full_text(editor_factory, grid):
    long_text = "A (late) Refund. " + "Then more words. " * 60 + "The end."
    texts = [long_text if index % 10 == 0 else f"note {index}" for index in range(len(grid))]
    editor = editor_factory(grid.assign(text=texts), "x", "y")
    editor.page.get_by_label("Search the text").fill("(late) refund")
    expect(editor["#rows h2"]).to_contain_text("13 rows with")
    editor["#rows tbody tr"].first.click()
    expect(editor["#dialog"]).to_contain_text(long_text)
    assert editor.evaluate_plot("[...data.alpha].filter((alpha) => alpha > 0.5).length") == 13


def test_download_equals_apply_output(server_factory, page_factory, tmp_path):
    lines = ["id,x,y,label,price", "007,1,1,NA,1.50", "1234567890123456789,5,5,,2", "3,9,9,b,"]
    (tmp_path / "rows.csv").write_text("\n".join(lines) + "\n")
    page = page_factory()
    page.goto(server_factory("draw", "rows.csv", "--labels", "low,high").url)
    editor = (
        EditorDriver(page, tmp_path / "rows.rules.json")
        .wait_until_idle()
        .select_axes("x", "y")
        .draw_box((0.7, 0.7), (6, 6))
    )
    download = download_file(editor, "Download the labelled table (CSV)")
    arguments = ["-m", "drawtool", "apply", "rows.rules.json", "rows.csv", "-o", "out.csv"]
    subprocess.run([sys.executable, *arguments], cwd=tmp_path, check=True)
    assert download.suggested_filename == "rows.labelled.csv"
    assert download.path().read_bytes() == (tmp_path / "out.csv").read_bytes()
    written = pd.read_csv(download.path(), dtype=str, keep_default_na=False).values.tolist()
    assert [",".join(row[:5]) for row in written] == lines[1:]
    assert [row[5] for row in written] == ["low", "low", ""]
    assert (
        Drawing.load(download_file(editor, "Download the drawing (JSON)").path()) == editor.drawing
    )


def test_opening_a_drawing_backs_up_current_drawing(editor, tmp_path):
    first = editor.draw_box((0.5, 0.5), (2.5, 2.5)).drawing
    first.save(tmp_path / "first.json")
    second = editor.draw_box((4.5, 4.5), (7.5, 7.5)).drawing
    (tmp_path / "broken.json").write_text('{"format": "drawn-rules", "version": 1, "charts": [7]}')
    editor["#file-menu input"].set_input_files(tmp_path / "broken.json")
    expect(editor["#notices .error"]).to_contain_text("$.charts[0]")
    editor["#file-menu input"].set_input_files(tmp_path / "first.json")
    expect(editor["#notices"]).to_contain_text("is kept as")
    assert editor.drawing == first.replace(history=first.history.replace(last_region_number=2))
    assert [Drawing.load(path) for path in tmp_path.glob("drawing0.*.json")] == [second]


def test_a_table_of_200_megabytes_is_uploaded_and_drawn_on(server_factory, page_factory, tmp_path):
    points = np.random.default_rng(0).normal(size=(13_200_000, 2))
    pd.DataFrame(points, columns=["x", "y"]).to_feather(
        tmp_path / "big.feather", compression="uncompressed"
    )
    assert (tmp_path / "big.feather").stat().st_size > 200 * 2**20
    page = page_factory()
    page.goto(server_factory("draw").url)
    page.get_by_label("Table").set_input_files(tmp_path / "big.feather")
    expect(page.locator("#summary")).to_contain_text(
        "13,200,000 rows and 2 columns", timeout=90_000
    )
    page.get_by_role("button", name="Start drawing").click()
    page.locator(".surface").wait_for(timeout=90_000)
    editor = EditorDriver(
        page, next(tmp_path.glob("drawtool-uploads/*/big.rules.json"))
    ).wait_until_idle()
    editor.draw_lasso(make_ellipse(0, 0, 1, 1))
    assert (
        editor.count_region_rows("r1")
        == editor.drawing.label(dict(zip("xy", points.T, strict=True))).count()
    )
    for path in tmp_path.rglob("big.feather"):
        path.unlink()


def test_ambiguous_upload_accepts_read_options_and_gets_holdout(
    server_factory, page_factory, tmp_path
):
    rows = [f"0{day}/04/2026,{day * 1.5},{'ab'[day % 2]}" for day in range(1, 9)]
    (tmp_path / "days.csv").write_text("\n".join(["day,size,kind", *rows]))
    page = page_factory()
    page.goto(server_factory("draw").url)
    page.get_by_label("Table").set_input_files(tmp_path / "days.csv")
    expect(page.locator("#problem")).to_contain_text("Choose “Date order: dmy”")
    page.get_by_text("How the file is read").click()
    page.locator("label", has_text="Date order").locator("select").select_option(label="dmy")
    page.get_by_role("button", name="Read it again").click()
    expect(page.get_by_label("Type of day").locator("option:checked")).to_have_text("dates")
    page.get_by_label("Which column").select_option(label="kind")
    page.get_by_role("button", name="Start drawing").click()
    expect(page.locator("#toolbar")).to_contain_text("6 rows + 2 sealed")


def test_start_page_opens_demo(server_factory, page_factory, tmp_path):
    page = page_factory()
    page.goto(server_factory("draw").url)
    page.get_by_role("button", name="try it on the penguins").click()
    expect(page.locator("#toolbar")).to_contain_text(PENGUINS.name)


def test_sketch_paint_undo_download_copy_and_draw_rules(server_factory, page_factory, tmp_path):
    page = page_factory()
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    page.goto(server_factory("sketch").url)
    sketch = EditorDriver(page, tmp_path / "sketch-1.rules.json").wait_until_idle()
    page.get_by_label("x to").fill("10")
    page.get_by_label("Brush").fill("10")
    sketch.click_button("Set the axes")
    page.wait_for_function("Bokeh.documents[0].roots()[0].plots[0].x_range.end == 10")
    sketch.wait_until_idle().draw_lasso([(1, 20), (4, 20)]).press_keys("2").draw_lasso(
        [(6, 80), (9, 80)]
    )
    sketch.press_keys("3").draw_lasso([(1, 50), (9, 50)]).press_keys("Control+z")
    with page.expect_download() as download_info:
        sketch.click_button("Download CSV")
    frame = pd.read_csv(download_info.value.path())
    centres = frame.groupby("label").mean()
    assert centres.index.tolist() == ["a", "b"]
    np.testing.assert_allclose(centres, [[2.5, 20], [7.5, 80]], atol=0.6)
    expect(sketch.click_button("Copy as CSV")["#notices"]).to_have_text("Copied.")
    assert page.evaluate("navigator.clipboard.readText()") == download_info.value.path().read_text()
    sketch.get_button("Draw rules on it").click()
    expect(page.locator("#toolbar")).to_contain_text("sketch-1.csv")
    assert sketch.drawing.classes == ("a", "b")
