import pandas as pd
from playwright.sync_api import expect


def test_correct_a_row_and_review_a_sample_with_keys(editor_factory):
    frame = pd.DataFrame({"x": range(30), "y": range(30), "id": range(30)})
    frame["text"] = [f"<b>message</b> number {index} " * 200 for index in range(30)]
    editor = editor_factory(frame, "x", "y")
    editor.draw_box((9.5, 9.5), (20.5, 20.5))
    editor.click_point((12, 18))
    editor["#rows tbody tr"].first.click()
    expect(editor["#roles"]).to_contain_text("decides it")
    expect(editor["#dialog figure circle"]).to_be_visible()
    for key, title in [
        ("ArrowRight", "Row 12, drawn: A"),
        ("2", "Row 12, manual: B"),
        ("Backspace", "Row 12, drawn: A"),
        ("Control+z", "Row 12, manual: B"),
    ]:
        editor.press_keys(key)
        expect(editor["#dialog-title"]).to_have_text(title)
    editor.press_keys("Escape")
    editor.click_button("Review")
    expect(editor["#dialog .prose"]).to_contain_text("<b>message</b>")
    expect(editor["#dialog .label-buttons"]).to_be_in_viewport(ratio=1)
    for count, key in enumerate("1110", start=1):
        editor.press_keys(key)
        expect(editor["#sample-count"]).to_have_text(str(count))
    expect(editor["#share-right"]).to_have_text("75.0%")
    assert [answer.label for answer in editor.drawing.review_answers] == ["A", "A", "A", None]
    assert len(editor.drawing.regions) == 1
