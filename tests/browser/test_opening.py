"""Opening tables without a terminal."""

from contextlib import closing

import numpy as np
import pandas as pd
from playwright.sync_api import expect

from drawtool.editor.opening import open_choice
from drawtool.editor.table_choice import TableChoice
from drawtool.views.app import App
from server.access import Address
from tests.browser.driver import EditorDriver


def make_frame(seed, row_count=200):
    x, y = np.random.default_rng(seed).uniform(0, 10, (2, row_count)).round(3)
    return pd.DataFrame({"x": x, "y": y, "side": np.where(x + y < 10, "near", "far")})


def submit_form(page, button_name):
    with page.expect_navigation():
        page.get_by_role("button", name=button_name).click()
    return EditorDriver(page).wait_until_idle()


def test_preview_settings_and_recent_work(page_factory, tmp_path):
    with pd.ExcelWriter(tmp_path / "survey.xlsx") as writer:
        may = make_frame(0)
        may.assign(y=may["y"].mask(may.index < 8, -999)).to_excel(
            writer, sheet_name="May", index=False
        )
        make_frame(1, 80).to_excel(writer, sheet_name="June", index=False)
    page = page_factory()
    with closing(App(None, Address(port=0), tmp_path)) as app:
        page.goto(app.server.url)
        page.get_by_label("Table").set_input_files(tmp_path / "survey.xlsx")
        page.get_by_role("button", name="May").click()
        page.get_by_label("Which column").select_option(label="side")
        page.get_by_label("Labels to start with").fill("unsure")
        page.get_by_role("button", name="Treat -999 as missing?").click()
        expect(page.locator("#columns")).to_contain_text("8 missing")
        editor = submit_form(page, "Start drawing")
        expect(editor["#toolbar"]).to_contain_text("150 rows + 50 sealed")
        expect(editor["#labels"]).to_contain_text("unsure")
        editor.draw_box((1, 1), (4, 4))

        editor["#file-menu summary"].click()
        editor.click_button("Table settings…")
        page.get_by_label("Rows to seal").select_option(label="10%")
        expect(editor[".caution"]).to_contain_text("cannot be unseen")
        editor = submit_form(page, "Continue drawing")
        expect(editor["#toolbar"]).to_contain_text("180 rows + 20 sealed")

        editor["#file-menu summary"].click()
        editor.click_button("Table settings…").click_button("June")
        expect(editor["#summary"]).to_contain_text("80 rows")
        editor = submit_form(page, "Start drawing")
        expect(editor["#regions"]).to_contain_text("None yet")
        expect(editor["#banner"]).to_be_empty()  # the tab's edits of May are not replayed
        page.close()

    page = page_factory()
    with closing(App(None, Address(port=0), tmp_path)) as app:
        page.goto(app.server.url)
        expect(page.locator("#recent button")).to_have_count(2)
        editor = submit_form(page, "May · side")
        expect(editor["#toolbar"]).to_contain_text("180 rows + 20 sealed")
        expect(editor["[data-region]"].first).to_be_attached()


def test_file_switcher_keeps_its_file_while_drawing(page_factory, tmp_path):
    frames = {"before.csv": make_frame(0), "after.csv": make_frame(1, 60)}
    for name, frame in frames.items():
        frame.to_csv(tmp_path / name, index=False)
    page = page_factory()
    with closing(App(open_choice(TableChoice((tmp_path,))), Address(port=0), tmp_path)) as app:
        page.goto(app.server.url)
        editor = EditorDriver(page).wait_until_idle().select_axes("x", "y")
        editor.select_option("File to show", "after.csv").draw_box((1, 1), (6, 6))
        editor.wait_for_plot("data.x.length == 60")
        counts = [app.content.drawing.label(frame).count() for frame in frames.values()]
        expect(editor["#sample-scores td"]).to_have_text([str(counts[1]), f"{counts[1] / 60:.1%}"])
        editor.click_button("By file")
        expect(editor["#sample-counts"]).to_contain_text(f"{counts[0]} {counts[0] / 200:.1%}")
        editor.click_button("before.csv").wait_for_plot("data.x.length == 200")
