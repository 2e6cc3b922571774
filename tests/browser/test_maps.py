"""Labelling texts and images on a map."""

from playwright.sync_api import expect

from tests.browser.driver import make_ellipse
from tests.map_inputs import TOPICS, make_images, make_texts

IMAGE_WIDTH_SCRIPT = "(image) => image.decode().then(() => image.naturalWidth)"


def test_texts_are_labelled_on_a_map(editor_factory):
    editor = editor_factory(make_texts(120)[["text"]])
    keyword = editor[".keyword"].first
    first_word, box = keyword.text_content().split(", ")[0], keyword.bounding_box()
    [vocabulary] = [text.split() for text in TOPICS.values() if first_word in text.split()]
    centre = (box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
    editor.drag_mouse(make_ellipse(*centre, 60, 40), steps=1)
    expect(editor[".surface .title"]).to_have_text("A")
    editor.mouse.click(*centre)

    word = editor["#region-words button"].first
    text = word.inner_text()
    assert text in vocabulary
    word.click()
    expect(editor["#rows h2"]).to_contain_text(f"with “{text}”")
    editor.click_button("Find similar")
    expect(editor["#rows h2"]).to_contain_text(f"50 rows most like “{text}”")


def test_added_map_of_images_shows_thumbnails(editor_factory, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    frame = make_images(tmp_path, 45).assign(a=range(45), b=range(45), c=range(45))
    editor = editor_factory(frame)
    editor.click_button("Add a map")
    expect(editor[".numeric-columns"]).to_be_hidden()
    editor.click_button("Make the map")
    expect(editor[".map-title"]).to_have_text("Map of path", timeout=60_000)
    editor.wait_until_idle()

    [point] = editor.to_pixels([editor.evaluate_plot("[data.x[0], data.y[0]]", 1)], 1)
    editor.mouse.move(*point)
    assert editor["#tip img"].evaluate(IMAGE_WIDTH_SCRIPT) == 32
    editor.drag_mouse(make_ellipse(*point, 25, 25), steps=1).mouse.click(*point)
    expect(editor[".image-grid .badge"].first).to_have_text("typical")
    assert editor[".image-grid img"].first.evaluate(IMAGE_WIDTH_SCRIPT) == 32
    editor[".image-grid button"].first.click()
    assert editor["#dialog img"].evaluate(IMAGE_WIDTH_SCRIPT) == 32
    editor.click_button("Close")
    expect(editor["#dialog"]).to_be_hidden()
    editor.click_button("Review")
    assert editor["#dialog .cells img"].evaluate(IMAGE_WIDTH_SCRIPT) == 32
