"""The map and image options of `drawtool draw`, and the same in the notebook."""

from contextlib import closing

import pytest

from drawtool import InteractiveCharts
from drawtool.cli import draw
from rules import Drawing
from rules.errors import RulesError
from tests.map_inputs import make_images, make_numbers


@pytest.fixture(autouse=True)
def close_instead_of_serving(monkeypatch):
    monkeypatch.setattr(draw, "serve_app", lambda workspace, *_, **__: workspace.close())


def test_map_is_added_to_the_saved_drawing_once(drawtool):
    make_numbers(45).to_csv("numbers.csv", index=False)
    for options in ("", "--map n1*", "--map n1 --map n10 --map n11"):
        assert drawtool(f"draw numbers.csv {options}")[0] == 0
    first_chart, map_chart = Drawing.load("numbers.rules.json").charts
    assert (first_chart.map, map_chart.map.columns) == (None, ("n1", "n10", "n11"))


def test_images_outside_the_table_directory_are_reported(drawtool, tmp_path):
    frame = make_images(tmp_path, 3)
    (tmp_path / "tables").mkdir()
    frame.assign(path="../" + frame["path"]).to_csv("tables/a.csv", index=False)
    assert "--image-root" in drawtool("draw tables/a.csv --images path")[2]
    assert "Warning" not in drawtool("draw tables/a.csv --images path --image-root images")[2]


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ("--map text", "need a table"),
        ("a.csv --model minilm", "Name it with --map"),
        ("a.csv --map missing", "no column 'missing'"),
        ("a.csv --map topic --target topic", "cannot read the target"),
        ("a.csv --images n0", "has no image paths"),
        ("a.csv --image-root missing", "There is no directory missing"),
    ],
)
def test_bad_option_is_refused_before_anything_is_saved(drawtool, tmp_path, arguments, expected):
    make_numbers(45).to_csv("a.csv", index=False)
    assert expected in drawtool(f"draw {arguments}")[0]
    assert not (tmp_path / "a.rules.json").exists()


def test_notebook_maps_the_images_of_a_frame(tmp_path):
    frame, drawings = make_images(tmp_path / "data", 36), []
    for _ in range(2):  # the second time reads the frame again, for the saved drawing
        with closing(InteractiveCharts(frame, map="path", path=tmp_path / "a.json")) as charts:
            drawings.append(charts.drawing)
            assert charts._app._render_thumbnail("small", 0)
    assert drawings[0] == drawings[1]
    assert [chart.title for chart in drawings[0].charts] == ["Map of path"]
    with pytest.raises(RulesError, match="model='minilm' needs a column"):
        InteractiveCharts(frame, model="minilm")
