from concurrent.futures import ThreadPoolExecutor

import pytest

from drawtool.editor.sketch import Sketch
from tests.drawtool.views.page_client import PageClient

STROKE = {"points": [[40, 50], [60, 50]], "pixel_size": [0.1, 0.1]}


@pytest.fixture
def app(start_app):
    return start_app(Sketch())


@pytest.fixture
def client(app):
    return PageClient(app)


def test_stroke_is_painted_with_the_active_label_and_can_be_undone(client):
    client.run_action("select_sketch_label", index=2)
    client.run_action("add_stroke", **STROKE)
    assert set(client.get_data_source().data["code"]) == {2}
    client.run_action("undo_edit")
    assert len(client.get_data_source().data["code"]) == 0


def test_new_bounds_replace_the_plot(client):
    client.run_action("set_sketch_bounds", x=["-1", "1"], y=["0", "5"])
    [plot] = client.bridge.plots
    surface = client.state["surfaces"]["sketch"]
    assert (surface["plot"], surface["home"]) == (plot.id, [[-1, 1], [0, 5]])


def test_empty_sketch_cannot_be_exported(client):
    client.run_action("download_sketch")
    assert client.get_errors() == ["Paint some points first."]


def test_sketch_opens_in_the_editor(app, client, tmp_path):
    for index in (0, 1):
        client.run_action("select_sketch_label", index=index)
        client.run_action("add_stroke", **STROKE)
    client.run_action("copy_sketch")
    client.run_action("open_sketch_in_editor")
    assert client.get_replies("copy") == [(tmp_path / "sketch-1.csv").read_text()]
    assert client.get_replies("reload") == [True]
    assert list(app.content.drawing.classes) == ["a", "b"]


def test_concurrent_strokes_and_undos_keep_the_sketch_consistent():
    sketch = Sketch()

    def paint(label):
        for _ in range(40):
            sketch.add_stroke(label, STROKE["points"], STROKE["pixel_size"], 24)
            sketch.add_stroke(label, STROKE["points"], STROKE["pixel_size"], 24)
            sketch.undo()
            sketch.to_frame()

    with ThreadPoolExecutor(4) as executor:
        list(executor.map(paint, range(4)))
    # A stroke's points are seeded by its index, so two that raced would have the same points.
    assert len({points.tobytes() for _, points in sketch.strokes}) == len(sketch.strokes) == 160
