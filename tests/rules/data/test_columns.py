from datetime import date, datetime
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy import sparse

from rules import Axis, DataError
from rules.data.columns import Columns, find_column

# Each table has one column with the values 2, missing and 3.
NUMBER_TABLES = {
    "float": pd.DataFrame({"v": [2, np.nan, 3]}),
    "float32": pd.DataFrame({"v": [2, np.nan, 3]}, dtype="float32"),
    "nullable": pd.DataFrame({"v": [2, None, 3]}, dtype="Int8"),
    "nullable float": pd.DataFrame({"v": [2, None, 3]}, dtype="Float64"),
    "arrow-backed": pd.DataFrame({"v": [2, None, 3]}, dtype="uint16[pyarrow]"),
    "None": pd.DataFrame({"v": [2, None, 3.0]}, dtype=object),
    "pd.NA": pd.DataFrame({"v": [2, pd.NA, 3]}, dtype=object),
    "text": pd.DataFrame({"v": ["2", " ", "3.0 "]}),
    "categorical": pd.DataFrame({"v": pd.Categorical([2, None, 3], [9, 3, 2])}),
    "decimal objects": pd.DataFrame({"v": [Decimal("2.00"), None, Decimal(3)]}),
    "sparse column": pd.DataFrame({"v": pd.arrays.SparseArray([2, np.nan, 3])}),
    "mapping": {"v": [2, None, 3]},
    "arrow": pa.table({"v": [2, None, 3]}),
    "arrow chunks": pa.table({"v": pa.chunked_array([[2.0], [], [np.nan, 3]], pa.float64())}),
    "arrow batch": pa.record_batch({"v": [2, None, 3]}),
    "arrow decimal": pa.table({"v": [Decimal("2.00"), None, Decimal("3.00")]}),
    "arrow dictionary": pa.table({"v": pa.array([2, None, 3]).dictionary_encode()}),
    "arrow dictionaries": pa.table(
        {"v": pa.chunked_array([pa.array(v).dictionary_encode() for v in (["2", None], ["3"])])}
    ),
    "arrow string view": pa.table({"v": pa.array(["2", None, "3"], pa.string_view())}),
    "arrow half": pa.table({"v": np.array([2, np.nan, 3], np.float16)}),
    "polars": pl.DataFrame({"v": [2, None, 3]}),
    "polars NaN": pl.DataFrame({"v": [2, np.nan, 3]}, schema={"v": pl.Float32}),
    "polars text": pl.DataFrame({"v": ["2", None, "3"]}),
    "polars decimal": pl.DataFrame({"v": [Decimal("2.0"), None, Decimal("3.0")]}),
    "polars categorical": pl.DataFrame({"v": ["2", None, "3"]}, schema={"v": pl.Categorical}),
    "polars enum": pl.DataFrame({"v": ["2", None, "3"]}, schema={"v": pl.Enum(["3", "9", "2"])}),
    "array": np.array([[2], [np.nan], [3]]),
    "object array": np.array([[2], [None], ["3"]], object),
    "masked array": np.ma.masked_equal([[2], [-999], [3]], -999),
    "lists": [[2], [None], [3]],
}
DAY = datetime(2024, 3, 1)
# Each table has one column with the values `DAY` and missing.
DATE_TABLES = {
    **{unit: pd.DataFrame({"v": [DAY, None]}, dtype=f"M8[{unit}]") for unit in ("s", "ms", "ns")},
    "zoned": pd.DataFrame({"v": [pd.Timestamp("2024-03-01 09:00", tz="Asia/Tokyo"), None]}),
    "date objects": pd.DataFrame({"v": [DAY.date(), None]}),
    "datetime objects": pd.DataFrame({"v": [DAY, None]}, dtype=object),
    "categorical": pd.DataFrame({"v": pd.Categorical([DAY, None])}),
    "text": {"v": [" 2024-03-01", ""]},
    "text with an offset": {"v": ["2024-02-29T23:00:00-01:00", None]},
    "arrow date32": pa.table({"v": [DAY.date(), None]}),
    "arrow date64": pa.table({"v": pa.array([DAY.date(), None], pa.date64())}),
    "arrow nanoseconds": pa.table(
        {"v": pa.array([1709251200 * 10**9 + 1, None], pa.timestamp("ns"))}
    ),
    "arrow zoned": pa.table({"v": pa.array([1709251200, None], pa.timestamp("s", "Asia/Tokyo"))}),
    "arrow chunks": pa.table({"v": pa.chunked_array([[DAY], [None]], pa.timestamp("us"))}),
    "polars date": pl.DataFrame({"v": [DAY.date(), None]}),
    "polars datetime": pl.DataFrame({"v": [DAY, None]}),
    "array": np.array([["2024-03-01"], ["NaT"]], "M8[D]"),
}


@pytest.mark.parametrize("table_name", NUMBER_TABLES)
def test_numbers_and_categories_are_read_from_every_dtype(table_name):
    data = Columns(NUMBER_TABLES[table_name], ["v"])
    np.testing.assert_array_equal(data.read_numbers("v"), [2, np.nan, 3])
    coordinates = Axis("v", "category", categories=[3, 2]).compute_coordinates(data)
    np.testing.assert_array_equal(coordinates, [1, np.nan, 0])


@pytest.mark.parametrize(
    "table_name", [name for name, table in NUMBER_TABLES.items() if type(table) is pd.DataFrame]
)
def test_single_row_fast_path_matches_batch(table_name):
    rows = [
        Columns(NUMBER_TABLES[table_name][index : index + 1]).read_numbers("v")
        for index in range(3)
    ]
    np.testing.assert_array_equal(rows, [[2], [np.nan], [3]])


@pytest.mark.parametrize("table_name", DATE_TABLES)
def test_dates_are_read_from_every_dtype(table_name):
    dates = Columns(DATE_TABLES[table_name], ["v"]).read_dates("v")
    np.testing.assert_array_equal(dates, [1709251200000, np.nan])


@pytest.mark.parametrize("create_frame", [pd.DataFrame, pl.DataFrame, pa.table])
def test_booleans_null_columns_and_empty_tables_are_read(create_frame):
    data = Columns(create_frame({"flag": [True, None, False], "empty": [None] * 3}))
    np.testing.assert_array_equal(data.read_numbers("flag"), [1, np.nan, 0])
    assert np.isnan([data.read_numbers("empty"), data.read_dates("empty")]).all()
    empty_data = Columns(create_frame({"v": []}))
    assert empty_data.read_numbers("v").shape == empty_data.read_dates("v").shape == (0,)


def test_decimal_converts_to_nearest_float():
    digits = ["0.10", "0.30", "1.15", "4.35", "1234567.89"]
    table = pa.table({"v": [Decimal(text) for text in digits]})
    assert Columns(table).read_numbers("v").tolist() == [float(text) for text in digits]


def test_date_category_matches_iso_string():
    axis = Axis("v", "category", categories=[date(2024, 3, 1)])
    assert axis.compute_coordinates(Columns({"v": ["2024-03-01"]})).tolist() == [0]


@pytest.mark.parametrize(
    ("cells", "read_column", "message"),
    [
        (["1", "n/a?"], Columns.read_numbers, r"'v' must hold numbers, but holds 'n/a\?'"),
        ([1j], Columns.read_numbers, "must hold numbers"),
        ([pd.Period("2026-04")], Columns.read_numbers, "must hold numbers"),
        (["03/04/2026"], Columns.read_dates, "'v' must hold dates, but holds '03/04/2026'"),
        (["today"], Columns.read_dates, "holds 'today'"),
        ([1709251200], Columns.read_dates, "must hold dates"),
        ([[1, 2]], Columns.read_numbers, "'v' holds lists"),
    ],
)
def test_conversion_error_names_column_and_value(cells, read_column, message):
    with pytest.raises(DataError, match=message):
        read_column(Columns({"v": cells}), "v")


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (np.zeros(3), "Reshape your data"),
        (pd.Series([1, 2]), "Reshape your data"),
        ("rows.csv", "pass a data frame"),
        (sparse.eye_array(2), "sparse"),
        (pl.LazyFrame({"v": [1]}), "Collect"),
    ],
)
def test_unsupported_input_raises_data_error(data, message):
    with pytest.raises(DataError, match=message):
        Columns(data)


def test_find_column_ignores_case_and_whitespace_but_prefers_exact_match():
    assert find_column("mass", [0, "id", " Mass "]) == " Mass "
    assert find_column("mass", ["Mass", "mass"]) == "mass"


def test_missing_column_error_suggests_close_match():
    with pytest.raises(DataError, match=r"no column 'bill_length_mm'\. Did you mean 'bill_len'"):
        Columns({"bill_len": [1], "year": [2]}).read_numbers("bill_length_mm")


def test_duplicate_column_name_raises_only_on_access():
    data = Columns(pd.DataFrame([[1, 2, 3]], columns=["a", "a", "b"]))
    assert data.read_numbers("b").tolist() == [3]
    with pytest.raises(DataError, match="2 columns called 'a'"):
        data.read_numbers("a")


def test_unnamed_columns_are_selected_by_given_name_default_name_or_key():
    X = np.array([[5, 6]])
    assert Columns(X, ["a", "b"]).read_numbers("b") == Columns(X).read_numbers("x1") == [6]
    assert Columns(pd.DataFrame(X, columns=[7, 1])).read_numbers("7") == [5]
    with pytest.raises(DataError, match="`columns` parameter"):
        Columns(X).read_numbers("b")
    with pytest.raises(DataError, match="1 column names for 2 columns"):
        Columns(X, ["a"])


@pytest.mark.parametrize("dtype", [np.float64, np.float32, np.int16, np.bool_])
def test_numbers_are_equal_without_private_pandas_method(dtype, monkeypatch):
    data = Columns(pd.DataFrame({"x": np.array([0, 1.1, 7]).astype(dtype)}))
    expected = data.read_numbers("x"), data.read_axis_numbers("x"), data.is_float32("x")
    assert not data.get_number_array("x").flags.writeable
    monkeypatch.setattr("rules.data.columns._get_column_array", None)
    actual = data.read_numbers("x"), data.read_axis_numbers("x"), data.is_float32("x")
    np.testing.assert_equal(actual, expected)
