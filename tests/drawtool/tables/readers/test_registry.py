import datetime as dt
import subprocess
import sys
from decimal import Decimal

import openpyxl
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from drawtool.demo import PENGUINS
from drawtool.tables import ReadOptions, Table, read_table
from rules.errors import DataError

WRITERS = {
    "parquet": lambda frame, path: frame.to_parquet(path),
    "feather": lambda frame, path: frame.to_feather(path),
    "jsonl": lambda frame, path: frame.to_json(path, orient="records", lines=True),
    "jsonl.gz": lambda frame, path: frame.to_json(path, orient="records", lines=True),
    "xlsx": lambda frame, path: frame.to_excel(path, index=False),
    "polars.feather": lambda frame, path: pl.from_pandas(frame).write_ipc(path),
    "polars.parquet": lambda frame, path: pl.from_pandas(frame).write_parquet(path),
    "tsv": lambda frame, path: frame.to_csv(path, index=False, sep="\t"),
}


@pytest.mark.parametrize("extension", WRITERS)
def test_all_formats_give_same_frame(tmp_path, extension):
    expected = read_table(PENGUINS).frame
    WRITERS[extension](expected, path := tmp_path / f"penguins.{extension}")
    pd.testing.assert_frame_equal(read_table(path).frame, expected, check_exact=True)


@pytest.mark.parametrize("convert", [lambda frame: frame, pl.from_pandas, pa.table])
def test_in_memory_frame_matches_file(convert):
    expected = read_table(PENGUINS).frame
    pd.testing.assert_frame_equal(Table.from_frame(convert(expected)).frame, expected)


def test_from_frame_copies_data_and_preserves_named_index_and_text():
    frame = pd.DataFrame({0: [1.5, 2.5], " code ": ["1", "NA"], "mixed": [1, "a"]})
    table = Table.from_frame(frame.set_axis(pd.Index([7, 9], name="id")))
    frame.iloc[0, 0] = 99
    assert table.frame.to_dict("list") == {
        "id": [7, 9],
        "0": [1.5, 2.5],
        "code": ["1", "NA"],
        "mixed": ["1", "a"],
    }


def test_missing_code_applies_to_typed_numbers():
    table = Table.from_frame(pa.table({"a": [1, -999]}), options=ReadOptions(missing=("-999", "x")))
    assert table.frame["a"].tolist() == [1, pd.NA]


def test_from_frame_rejects_non_frame():
    with pytest.raises(DataError, match="but got list"):
        Table.from_frame([1, 2])


def test_arrow_types_are_normalized():
    table = Table.from_frame(
        pa.table(
            {
                "small": pa.array([1], pa.uint8()),
                "huge": pa.array([2**64 - 1], pa.uint64()),
                "single": pa.array([0.5], pa.float32()),
                "money": [Decimal("1.10")],
                "day": [dt.date(2026, 4, 3)],
                "zoned": [pd.Timestamp("2026-04-03 02:00", tz="Europe/Paris")],
                "seconds": [dt.timedelta(minutes=1)],
                "vector": [[1.0, 2.0]],
            }
        )
    )
    day = pd.Timestamp(2026, 4, 3)
    assert table.frame.iloc[0].tolist() == [1, str(2**64 - 1), 0.5, 1.1, day, day, 60]
    assert table.summary.endswith("Kept for the export only: 'vector'.")


def test_unnamed_pandas_index_in_parquet_is_dropped(tmp_path, penguins):
    penguins.dropna().to_parquet(path := tmp_path / "a.parquet")
    assert list(read_table(path).frame) == list(penguins)


def test_json_lines_schema_includes_keys_and_types_of_last_line(read_content, small_batches):
    lines = '{"a": 1, "b": null}\n' * 100 + '\n{"a": 1.5, "b": "x", "c": [1], "d": NaN}\n'
    assert read_content(lines, "a.jsonl").frame.iloc[-1].tolist()[:3] == [1.5, "x", "[1]"]


@pytest.fixture
def workbook(tmp_path):
    book = openpyxl.Workbook()
    book.active.title = "Empty"
    sheet = book.create_sheet("Sizes")
    day = dt.date(2026, 4, 3)
    for row in (["Report"], [], ["id", " size", "day"], ["007", 1.5, day], [], ["8", "n/a", day]):
        sheet.append([None, *row])
    book.save(path := tmp_path / "book.xlsx")
    return book, path


def test_only_non_empty_sheet_is_read_without_title_rows(workbook):
    frame = read_table(workbook[1]).frame.fillna({"size": -1})
    day = pd.Timestamp(2026, 4, 3)
    assert frame.to_dict("list") == {"id": ["007", "8"], "size": [1.5, -1], "day": [day, day]}


def test_multiple_non_empty_sheets_require_sheet_option(workbook):
    book, path = workbook
    book.create_sheet("Other").append(["note"])
    book.save(path)
    with pytest.raises(DataError, match=r"'Sizes', 'Other'.*--sheet"):
        read_table(path)
    with pytest.raises(DataError, match="Did you mean 'Sizes'"):
        read_table(path, ReadOptions(sheet="Sises"))
    assert list(read_table(path, ReadOptions(sheet="other")).frame) == ["note"]
    assert len(read_table(path, ReadOptions(sheet="2")).frame) == 2


@pytest.mark.parametrize(
    ("extension", "expected_modules"),
    [("tsv", {"pyarrow.csv"}), ("parquet", {"pyarrow.parquet"})],
)
def test_read_table_imports_only_library_of_file_format(
    tmp_path, penguins, extension, expected_modules
):
    WRITERS[extension](penguins, path := tmp_path / f"penguins.{extension}")
    code = f"""if True:
        import sys, drawtool.tables, drawtool.cli.apply
        assert not {{"pandas", "numpy", "pyarrow"}} & set(sys.modules)
        drawtool.tables.read_table({str(path)!r})
        libraries = {{"chardet", "pyarrow.csv", "pyarrow.parquet", "python_calamine", "sklearn"}}
        assert libraries & set(sys.modules) == {expected_modules!r}
    """
    subprocess.run([sys.executable, "-c", code], check=True)
