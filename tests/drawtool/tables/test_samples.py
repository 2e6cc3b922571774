"""Several files read as one table."""

import numpy as np
import pandas as pd
import pytest

from drawtool.tables.samples import read_tables
from rules import Drawing
from rules.errors import DataError


def write_files(directory, **texts):
    for name, text in texts.items():
        (directory / f"{name}.csv").write_text(text)
    return [directory]


def test_directory_glob_and_file_list_give_the_same_table(tmp_path):
    write_files(tmp_path, b="x,kind\n3.5,b\n", a="Kind,X\na,1\n,2\n")
    Drawing().save(tmp_path / "all-files.rules.json")
    listed = [*sorted(tmp_path.iterdir(), reverse=True), tmp_path / "a.csv"]
    for paths in ([tmp_path], [tmp_path / "*"], listed):
        table = read_tables(paths)
        assert table.frame.fillna("").to_dict("list") == {"Kind": ["a", "", "b"], "X": [1, 2, 3.5]}
        assert [(s.source.name, s.row_count) for s in table.samples] == [("a.csv", 2), ("b.csv", 1)]


def test_one_file_resolves_the_ambiguity_of_another(tmp_path):
    table = read_tables(write_files(tmp_path, a="day,x\n03/04/2026,1\n", b="day,x\n25/04/2026,2\n"))
    assert table.frame["day"].dt.month.tolist() == [4, 4]
    assert table.reading.date_order == "dmy"


def test_columns_of_different_kinds_are_text_and_partial_ones_are_left_out(tmp_path):
    paths = write_files(tmp_path, a="code,x,extra\n1,1,0\n2,2,0\n", b="code,x\nA,3\nB,4\n")
    table = read_tables(paths)
    assert table.frame.to_dict("list") == {"code": ["1", "2", "A", "B"], "x": [1, 2, 3, 4]}
    assert "disagree: 'code'" in table.summary
    assert "not every file has them: 'extra'" in table.summary
    assert read_tables(paths, drawing=Drawing(reading=table.reading)).frame.equals(table.frame)


def test_empty_column_takes_the_kind_of_the_other_files(tmp_path):
    header = "x,day,flag,count,name\n"
    paths = write_files(tmp_path, a=f"{header}1,,,,\n", b=f"{header}2,2026-01-02,true,7,b\n")
    frame = read_tables(paths).frame
    assert [dtype.kind for dtype in frame.dtypes] == list("iMbiO")
    assert frame.isna().sum().tolist() == [0, 1, 1, 1, 1]


def test_float32_beside_float64_keeps_the_value_that_an_axis_reads(tmp_path):
    pd.DataFrame({"x": np.float32([0.3])}).to_parquet(tmp_path / "a.parquet")
    assert read_tables(write_files(tmp_path, b="x,y\n0.3,1\n")).frame["x"].tolist() == [0.3, 0.3]


@pytest.mark.parametrize(
    ("text", "message"), [("u,v\n1,2\n", "b.csv has the columns 'u', 'v'"), ("", "b.csv")]
)
def test_file_that_does_not_fit_is_named(tmp_path, text, message):
    with pytest.raises(DataError, match=message):
        read_tables(write_files(tmp_path, a="x,y\n1,2\n", b=text))


def test_file_that_needed_another_is_compared_with_it_too(tmp_path):
    paths = write_files(tmp_path, a="day,code\n03/04/2026,1\n", b="day,CODE\n25/04/2026,B\n")
    assert read_tables(paths).frame["code"].tolist() == ["1", "B"]


def test_zero_padded_target_keeps_its_spelling(tmp_path):
    paths = write_files(tmp_path, a="x,month\n1,01\n2,02\n", b="x,month\n3,11\n4,12\n")
    table = read_tables(paths)
    assert table.frame["month"].tolist() == [1, 2, 11, 12]
    assert table.read_for_drawing(None, "month").frame["month"].tolist() == ["01", "02", "11", "12"]
