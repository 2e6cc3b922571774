"""Converting columns while a file is read gives the table that reading them as text gives."""

import csv
import io
import random
from itertools import product

import pandas as pd
import pyarrow as pa
import pyarrow.feather
import pyarrow.parquet as pq
import pytest

from drawtool.tables import ReadOptions, Table, read_table
from drawtool.tables.column_builder import build_columns
from drawtool.tables.parsing import read_planning
from drawtool.tables.parsing.column import ColumnReader
from drawtool.tables.readers import delimited
from drawtool.tables.readers.registry import open_source
from rules.errors import DataError

ROW_COUNT = 120
COLUMN_VALUES = [
    ["1.5", "-0.25", "12.75", "", "3"],
    ["1.500", "2.250", "10"],
    [".5", "12345678901234567890123"],
    ["1", "20", "300"],
    ["north", " north", "süd", "su\N{COMBINING DIAERESIS}d", "NA", "", "a, b"],
    ["US", "DE", "NA"],
    ["None", ""],
    ["$5", "$6.50"],
    ["true", "false", ""],
    ["2024-03-01", "2024-03-02"],
]
IRREGULAR_CELLS = [
    *("NA", " NA", "None", "-", "nan", "inf", "-999", " -999.0", " 2.5 ", "+2.5", "1e400", "0x1F"),
    *("007", "1,5", "1,234.5", "(2)", "5%", "1_000", "1.5d", "abc", " ", "\N{NO-BREAK SPACE}1.5"),
]
ENDINGS = ["\n\n", ",,\n", "NA,NA,NA\n", "\nSource: survey,,\n", "Total,1.5,2.5\n", '1,"2']
OPTIONS = [
    ReadOptions(missing=("-999", "north", " 3")),
    ReadOptions(decimal="comma"),
    ReadOptions(decimal="point"),
    ReadOptions(text_columns=("a",), number_columns=("b",)),
]


def read_outcome(path, options):
    try:
        table = read_table(path, options)
    except DataError as error:
        return pd.DataFrame(), str(error)
    return table.frame, (table.notes, table.reading)


@pytest.fixture
def check_planned_read(monkeypatch, small_batches):
    monkeypatch.setattr(delimited, "BLOCK_BYTES", 512)

    def check_path(path, options=ReadOptions()):  # noqa: B008
        monkeypatch.setattr(read_planning, "MIN_PLANNED_BYTES", 1 << 30)
        expected_frame, expected_details = read_outcome(path, options)
        monkeypatch.setattr(read_planning, "MIN_PLANNED_BYTES", 0)
        frame, details = read_outcome(path, options)
        assert details == expected_details
        pd.testing.assert_frame_equal(frame, expected_frame, check_exact=True)
        return frame

    return check_path


def make_csv(column_values, seed, irregular_cell=None):
    rng = random.Random(seed)
    rows = [[rng.choice(values) for values in column_values] for _ in range(ROW_COUNT)]
    if irregular_cell:
        rows[ROW_COUNT // 2][0] = irregular_cell
    csv.writer(text := io.StringIO()).writerows([list("abc"), *rows])
    return text.getvalue()


def test_csv_columns_are_converted_as_planned(write_file, monkeypatch):
    monkeypatch.setattr(read_planning, "MIN_PLANNED_BYTES", 0)
    content = make_csv([COLUMN_VALUES[index] for index in (0, 3, 4)], 0, "NA")
    source = open_source(write_file(content), ReadOptions())
    plan = read_planning.plan_reading(source, [ColumnReader(source, index) for index in range(3)])
    types = [str(cells.type).partition("<")[0] for cells in source.read_columns(plan)]
    assert types == ["double", "string", "dictionary"]


@pytest.mark.parametrize("cell", IRREGULAR_CELLS)
def test_irregular_cell_after_the_sample(check_planned_read, write_file, cell):
    path = write_file(make_csv([COLUMN_VALUES[index] for index in (0, 3, 4)], 0, cell))
    check_planned_read(path)
    check_planned_read(path, OPTIONS[0])


@pytest.mark.parametrize(("ending", "first_index"), list(product(ENDINGS, (0, 4))))
def test_irregular_last_rows(check_planned_read, write_file, ending, first_index):
    content = make_csv([COLUMN_VALUES[first_index], ["0.5"], COLUMN_VALUES[0]], 0)
    check_planned_read(write_file(content + ending))


@pytest.mark.parametrize("values", COLUMN_VALUES, ids=lambda values: values[0])
def test_each_kind_of_column_under_each_option(check_planned_read, write_file, values):
    path = write_file(make_csv([values, ["0.5", "2"], values], 1))
    for options in [ReadOptions(), *OPTIONS]:
        check_planned_read(path, options)


@pytest.mark.parametrize("suffix", ["parquet", "feather", "jsonl"])
def test_text_of_typed_formats(check_planned_read, tmp_path, suffix):
    repeated = pa.array(["b", "a", None, "", "north", "a"] * 20)
    unused = pa.DictionaryArray.from_arrays(pa.array([2, 0] * 60, pa.int8()), ["z", "unused", "y"])
    table = pa.table(
        {
            "repeated": repeated,
            "large": repeated.cast(pa.large_string()),
            "unused": unused,
            "later_distinct": ["a"] * 10 + [f"id {index}" for index in range(110)],
            "x": [0.5, None] * 60,
        }
    )
    path = tmp_path / f"data.{suffix}"
    if suffix == "parquet":
        pq.write_table(table, path, row_group_size=50)
    elif suffix == "feather":
        pyarrow.feather.write_feather(table, path, chunksize=50)
    else:
        table.to_pandas().to_json(path, orient="records", lines=True)
    frame = check_planned_read(path, OPTIONS[0])
    assert frame["repeated"].cat.categories.tolist() == ["a", "b"]
    assert frame["repeated"].cat.codes[:6].tolist() == [1, 0, -1, -1, -1, 0]
    assert frame["unused"].cat.categories.tolist() == ["y", "z"]
    assert frame["later_distinct"].dtype == "str"


@pytest.mark.parametrize("suffix", ["parquet", "feather"])
def test_numbers_keep_their_nulls_and_the_frame_is_writable(check_planned_read, tmp_path, suffix):
    expected = pd.DataFrame(
        {
            "count": pd.array([2**62 + 1, None, 3] * 40, "Int64"),
            "ratio": pd.Series([0.1, 0.2, None] * 40, dtype="float32"),
            "seen": pd.date_range("2024-03-01", periods=120, unit="us"),
            "id": range(120),
        }
    )
    path = tmp_path / f"data.{suffix}"
    if suffix == "parquet":
        expected.to_parquet(path, row_group_size=7)
    else:
        expected.to_feather(path, chunksize=7)
    frame = check_planned_read(path)
    pd.testing.assert_frame_equal(frame, expected, check_exact=True)
    frame.loc[0, "id"], frame.loc[0, "seen"] = -1, pd.NaT


def test_buffer_grows_if_the_row_count_is_underestimated():
    cells = pa.array([1, None, 3] * 10)
    batches = (([cells[start : start + 4]], 1.0) for start in range(0, 30, 4))
    assert build_columns(batches) == [pa.chunked_array([cells])]


def test_writing_to_a_frame_leaves_its_source_unchanged():
    table = Table.from_frame(pa.table({"x": [1.5, 2.5]}))
    table.frame.loc[0, "x"] = 0
    assert table.source.sample["x"].to_pylist() == [1.5, 2.5]
