"""One frame gives the same labels and holdout rows in the editor, `apply` and the estimators."""

import datetime as dt
from contextlib import closing
from pathlib import Path

import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from drawtool import InteractiveCharts
from drawtool.tables import Table
from drawtool.tables.export.axis_values import AxisValueReader
from rules import Axis, Chart, DataError, Drawing, InteractiveClassifier, Region, Split, compare
from rules.data.columns import Columns
from rules.data.row_hash import hash_rows
from tests.rules.drawings import make_range_drawing

STEPS = np.arange(120)
TARGET = np.where((STEPS >= 10) & (STEPS <= 30), "a", "b")
DURATIONS = [dt.timedelta(seconds=int(step), milliseconds=100) for step in STEPS]
TIMES = [(dt.datetime(2026, 1, 1, 8) + duration).time() for duration in DURATIONS]
BASE = pd.DataFrame({"noise": np.random.default_rng(0).random(len(STEPS)), "y": TARGET})


def make_polars_frame(values, dtype=None):
    return pl.from_pandas(BASE).with_columns(pl.Series("x", values, dtype))


# Each frame has the range of `x` that contains exactly the rows of class "a".
FRAMES = {
    "duration": (BASE.assign(x=DURATIONS), (10.1, 30.1)),
    "duration objects": (BASE.assign(x=pd.Series(DURATIONS, dtype=object)), (10.1, 30.1)),
    "Polars duration": (make_polars_frame(DURATIONS), (10.1, 30.1)),
    "time objects": (BASE.assign(x=TIMES), (28810.1, 28830.1)),
    "Polars time": (make_polars_frame(TIMES), (28810.1, 28830.1)),
    "Arrow time": (pa.table(BASE.assign(x=TIMES)), (28810.1, 28830.1)),
    "named index": (BASE.assign(x=STEPS).set_index("x"), (10, 30)),
    "multi-index": (BASE.assign(x=DURATIONS).set_index(["x", "noise"]), (10.1, 30.1)),
    "Int128": (make_polars_frame(STEPS, pl.Int128), (10, 30)),
    "float32": (BASE.assign(x=(STEPS / 100).astype(np.float32)), (0.1, 0.3)),
    "large float32": (BASE.assign(x=(STEPS * 1e9).astype(np.float32)), (1e10, 3e10)),
}


@pytest.mark.parametrize(("frame", "bounds"), FRAMES.values(), ids=FRAMES)
def test_labels_and_holdout_rows_agree_in_every_path(frame, bounds, tmp_path):
    initial = make_range_drawing(("a", *bounds), default_label="b")
    with closing(InteractiveCharts(frame, "y", path=tmp_path / "a.rules.json")) as charts:
        drawing = charts.drawing.replace(charts=initial.charts, default_label="b")
        rows, table = charts._workspace.rows, charts._workspace.table
    expected = TARGET.tolist()
    matches = rows.match_drawing(drawing)
    is_inside = matches.expand_to_rows(matches.get_region_mask("r0"))
    assert (is_inside == (TARGET[rows.source_indices] == "a")).all()
    batch = next(iter(table.source.iter_batches()))
    applied = AxisValueReader(drawing, table.source).read_frame(batch)
    assert drawing.label(applied).tolist() == drawing.label(frame).tolist() == expected
    assert drawing.label(frame[30:31]).tolist() == ["a"]
    assert InteractiveClassifier(drawing).fit(frame, TARGET).predict(frame).tolist() == expected
    for split in (drawing.split, Split.plan(frame, target="y")):
        assert np.flatnonzero(~split.sealed(frame)).tolist() == rows.source_indices.tolist()
    assert compare(drawing, frame, "y", opponents=["tree"]).sealed


@pytest.mark.parametrize(
    "values",
    [
        pl.Series([dt.time(8, 30), None]),
        pl.Series([None, dt.timedelta(days=200_000)]),
        pl.Series([2**100, None], dtype=pl.Int128),
        pl.Series([2**62 + 1, None], dtype=pl.UInt128),
    ],
    ids=lambda values: str(values.dtype),
)
def test_missing_and_extreme_values_have_the_same_hashes(values):
    frame = pl.DataFrame({"x": values})
    actual, expected = (Columns(table) for table in (frame, Table.from_frame(frame).frame))
    assert hash_rows(actual, ["x"]).tolist() == hash_rows(expected, ["x"]).tolist()
    np.testing.assert_array_equal(actual.read_numbers("x"), expected.read_numbers("x"))


def test_time_matches_category_axis_as_text():
    axis = Axis("x", "category", categories=("08:30:00",))
    drawing = Drawing(charts=[Chart("c", axis, regions=[Region("r", "a", range=(-1, 1))])])
    times = {"x": [dt.time(8, 30), dt.time(9)]}
    for frame in (pd.DataFrame(times), pl.DataFrame(times)):
        assert drawing.label(frame).notna().tolist() == [True, False]


def test_named_index_is_readable_but_is_no_input_feature():
    frame, drawing = FRAMES["named index"][0], make_range_drawing(("a", 10, 30), default_label="b")
    classifier = InteractiveClassifier(drawing).fit(frame, TARGET)
    assert classifier.feature_names_in_.tolist() == ["noise", "y"]
    assert drawing.label(dd.from_pandas(frame, 2)).compute().tolist() == TARGET.tolist()


@pytest.mark.parametrize("row_count", [1, 10_000])
def test_dates_on_numeric_axis_are_rejected_unless_drawn_as_dates(row_count):
    dates = {"x": [dt.date(2026, 4, 3)] * row_count}
    frames = [pl.DataFrame(dates), pd.DataFrame(dates).astype("datetime64[s]")]
    for frame in frames:
        with pytest.raises(DataError, match=r"'x' of the data has dates, but .* numeric axis"):
            make_range_drawing(("a", 5, None)).label(frame)
        assert (make_range_drawing(("a", 1.7e12, None)).label(frame) == "a").all()
    for frame in (pd.DataFrame(dates), pd.DataFrame(dates).astype(str)):
        with pytest.raises(DataError, match="'x' must hold numbers"):
            make_range_drawing(("a", 5, None)).label(frame)


def test_version_1_drawing_keeps_its_holdout_rows(tmp_path):
    durations = [dt.timedelta(seconds=step, milliseconds=step % 2 * 100) for step in range(120)]
    columns = {
        "id": STEPS,
        "duration": durations,
        "time": [(dt.datetime(2026, 1, 1, 8) + duration).time() for duration in durations],
        "single": (STEPS * 1.1e9).astype(np.float32),
        "y": np.where(STEPS % 3, "a", "b"),
    }
    frame = pl.DataFrame(columns)
    expected = [10, 15, 17, 19, 21, 26, 31, 38, 41, 48, 49, 51, 53, 58, 62, 65, 72, 79, 80, 83]
    expected += [88, 90, 96, 97, 98, 102, 108, 109, 113, 115]
    source = Path(__file__).with_name("version_1") / "frame.rules.json"
    split = Drawing.load(source).split
    assert np.flatnonzero(split.sealed(frame)).tolist() == expected
    assert split.find_mismatch(frame) is None
    with closing(InteractiveCharts(frame, "y", path=source.copy_into(tmp_path))) as charts:
        assert np.setdiff1d(STEPS, charts._workspace.rows.source_indices).tolist() == expected
