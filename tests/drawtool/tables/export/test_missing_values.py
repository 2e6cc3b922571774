"""A numeric drawing without stored means gets them from its own table, in batches."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from drawtool.tables import ReadOptions, read_table, write_labelled
from drawtool.tables.readers import delimited
from drawtool.tables.recorded_options import open_source_for_drawing
from drawtool.tables.source import Source
from rules import Drawing, Split
from tests.rules.drawings import make_range_drawing

VERSION_1 = Path(__file__).parents[1] / "version_1"
RNG = np.random.default_rng(0)
FRAME = pd.DataFrame({"id": np.arange(200) + 2**60, "x": RNG.uniform(0, 10, 200).round(3)})
FRAME["group"], FRAME["y"] = RNG.integers(0, 20, 200), RNG.integers(0, 1000, 200)
DRAWING = make_range_drawing((None, 0, 5), (None, 4, 9), target="y")


@pytest.fixture
def stream_table(tmp_path, monkeypatch):
    """A function that labels a file, and fails if the whole table is read."""
    monkeypatch.setattr(delimited, "BLOCK_BYTES", 2048)

    def label_file(drawing, path):
        with monkeypatch.context() as patch:
            for source_type in (Source, type(read_table(path).source)):
                patch.setattr(source_type, "read_columns", None)
            source = open_source_for_drawing(path, ReadOptions(), drawing)
            write_labelled(drawing, source, tmp_path / "out.parquet")
        return pd.read_parquet(tmp_path / "out.parquet")

    return label_file


@pytest.mark.parametrize(
    ("frame", "options"),
    [
        (FRAME, {}),
        (FRAME, {"id": "id"}),
        (FRAME, {"group": "group"}),
        (FRAME, {"time": "group"}),
        (pd.DataFrame({"x": FRAME["x"].round(), "y": FRAME["y"] // 30}), {}),  # discrete
    ],
)
def test_means_are_those_of_the_visible_rows(stream_table, write_file, frame, options):
    drawing = DRAWING.replace(split=Split.plan(frame, target="y", **options))
    visible = frame[~drawing.split.sealed(frame)]
    expected = DRAWING.fit_values(visible).predict_values(frame)
    output = stream_table(drawing, write_file(frame.to_csv(index=False)))
    np.testing.assert_allclose(output["drawn_value"], expected, rtol=1e-12)
    other = frame.assign(x=frame["x"] + 0.25, id=np.arange(200))
    assert "drawn_value" not in stream_table(drawing, write_file(other.to_csv(index=False)))


@pytest.mark.parametrize("name", ["values", "id", "group", "time", "unsplit"])
def test_version_1_split_gives_the_means_of_the_whole_table(stream_table, name):
    released = Drawing.load(VERSION_1 / f"{name}.rules.json")
    charts = [
        chart.replace(regions=[region.replace(label=None) for region in chart.regions])
        for chart in released.charts
    ]
    drawing = released.replace(target="x", labels=(), charts=charts)
    frame = read_table(VERSION_1 / "rows.csv", drawing=drawing).frame
    output = stream_table(drawing, VERSION_1 / "rows.csv")
    expected = drawing.fit_values(frame).predict_values(frame)
    np.testing.assert_allclose(output["drawn_value"], expected, rtol=1e-12)


@pytest.mark.parametrize("target", [FRAME["y"] % 2, FRAME["y"].map("class {}".format), np.nan])
def test_target_without_numeric_values_adds_no_column(stream_table, write_file, target):
    output = stream_table(DRAWING, write_file(FRAME.assign(y=target).to_csv(index=False)))
    assert list(output)[len(FRAME.columns) :] == ["drawn_label", "drawn_regions"]
