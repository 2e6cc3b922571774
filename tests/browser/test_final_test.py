"""The final test dialog: class and metric, the download, and tuning on the result."""

from playwright.sync_api import expect

from drawtool.editor.core.holdout_options import HoldoutOptions
from rules import compare


def run_final_test(editor):
    editor.click_button("Run the test")
    expect(editor["#interim-scores dt"].first).to_have_text("drawing", timeout=90_000)
    editor[".report"].wait_for(timeout=90_000)
    return editor.page.frame_locator(".report").locator("body")


def test_result_after_an_edit_is_reported_as_tuned(editor_factory, penguins):
    editor = editor_factory(
        penguins,
        target="species",
        holdout_options=HoldoutOptions(),
    )
    editor.select_axes("bill_length_mm", "bill_depth_mm")
    editor.draw_box((33, 15.5), (44, 21.5)).press_keys("2").draw_box((45, 13.5), (58, 21))

    editor.click_button("Final test")
    editor.select_option("Class to find", "Chinstrap").select_option("Judge by", "recall")
    report = run_final_test(editor)
    expect(report).to_contain_text("Fair test")
    (first_test,) = editor.drawing.history.final_tests
    expected = compare(editor.drawing, penguins, positive="Chinstrap", metrics="recall")
    assert first_test.verdict == expected.verdict
    assert "Chinstrap" in first_test.verdict
    with editor.page.expect_download() as download_info:
        editor.get_button("Download the report").click()
    assert "Fair test" in download_info.value.path().read_text("utf-8")

    editor.click_button("Close", editor["#dialog"]).press_keys("Control+z")
    editor.click_button("Final test")
    expect(editor["#dialog"]).to_contain_text(first_test.verdict)
    report = run_final_test(editor)
    expect(report.get_by_role("alert")).to_contain_text(f"the first: {first_test.verdict}")
    expect(report).not_to_contain_text("Fair test")
    assert [test.regions for test in editor.drawing.history.final_tests] == [("r1", "r2"), ("r1",)]
