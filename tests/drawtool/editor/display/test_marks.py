import numpy as np
import pandas as pd
import pytest

from drawtool.editor.core.holdout_options import HoldoutOptions
from drawtool.editor.core.snapshot import Snapshot
from drawtool.editor.core.visible_rows import VisibleRows, create_drawing
from drawtool.editor.display.coloring import ColorBy, compute_coloring
from drawtool.editor.display.marks import Marks, Viewport
from rules import Axis, Chart

VIEWPORT = Viewport((0, 10), (0, 10), 300, 300)  # ten bins per unit


@pytest.fixture(scope="module")
def snapshot():
    """A dense square with five rows of a rare class at its centre, and one outlier."""
    points = np.random.default_rng(0).uniform(1, 2, size=(200_000, 2))
    frame = pd.DataFrame(points, columns=["x", "y"]).assign(kind="common")
    frame.loc[:4] = 1.55, 1.55, "rare"
    frame.loc[5, ["x", "y"]] = 8.05, 9.05
    frame.loc[6, "x"] = np.nan
    drawing = create_drawing(frame, "kind", HoldoutOptions(holdout=0))
    return Snapshot(drawing, VisibleRows(frame, drawing))


def build_marks(snapshot, *columns):
    chart = Chart("c1", *map(Axis, columns))
    return Marks(snapshot.rows, chart, compute_coloring(snapshot, ColorBy("target")))


def test_image_shows_rare_class_and_isolated_row(snapshot):
    rgba = build_marks(snapshot, "x", "y").build_image(VIEWPORT).view(np.uint8).reshape(100, 100, 4)
    common, rare = ([*bytes.fromhex(snapshot.drawing.colors[k][1:])] for k in ("common", "rare"))
    assert rgba[12, 12, :3].tolist() == rgba[90, 80, :3].tolist() == common
    assert rgba[15, 15, :3].tolist() == pytest.approx(rare, abs=5)
    assert rgba[90, 80, 3] > 128
    assert np.count_nonzero(rgba[..., 3]) == 10 * 10 + 1


def test_find_nearest_row_respects_tolerance(snapshot):
    marks = build_marks(snapshot, "x", "y")
    assert marks.find_nearest_row((8, 9), (0.1, 0.1)) == 5
    assert marks.find_nearest_row((7, 9), (0.1, 0.1)) is None
    frame = snapshot.rows.frame
    for x, y in [(1.2, 1.7), (0.95, 1.5), (2.02, 2.02)]:
        assert (
            marks.find_nearest_row((x, y), (0.1, 0.1))
            == np.hypot(frame.x - x, frame.y - y).idxmin()
        )


def test_bars_count_every_row(snapshot):
    data, max_count = build_marks(snapshot, "x").build_bars(VIEWPORT)
    counts, edges = np.histogram(snapshot.rows.frame.x.dropna(), 25, (0, 10))
    assert max_count == counts.max()
    assert np.unique(data["left"]) == pytest.approx(edges[:-1][counts > 0])
