import io
import json

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import xlsxwriter

from drawtool.editor.replacement import open_drawing
from drawtool.editor.workspace import Workspace
from drawtool.tables import ReadOptions, Table, read_table, write_labelled
from drawtool.tables.export.multi_file import write_labelled_directory
from rules import Axis, Drawing, InteractiveClassifier
from rules.benchmark import comparison
from rules.errors import DataError, DrawingError
from tests.drawtool.tables.drawings import make_range_drawing

MISSING_999 = ReadOptions(missing=("-999",))


@pytest.fixture
def read_again(write_file, read_content):
    """A function that records how `first` is read, and reads `second` with that record."""

    def read_second(first, second, later_options=(), **options):
        table = read_content(first, **options)
        drawing = make_range_drawing(Axis(table.frame.columns[0]), 0, 1)
        drawing = Drawing.from_data(drawing.replace(reading=table.reading).to_data())
        assert read_table(table.source.path, drawing=drawing).frame.equals(table.frame)
        path = write_file(second, "second.csv")
        return read_table(path, ReadOptions(**dict(later_options)), drawing=drawing).frame

    return read_second


@pytest.fixture
def coded_path(write_file):
    rows = [f"{-999 if i % 4 == 0 else i},{i * 7 % 61},{'ab'[i < 40]}\n" for i in range(80)]
    return write_file("x,y,kind\n" + "".join(rows))


@pytest.fixture
def coded_drawing(coded_path):
    reading = read_table(coded_path, MISSING_999).reading
    return make_range_drawing(Axis("x"), None, 40).replace(reading=reading)


def test_empty_reading_is_omitted(read_content):
    assert "reading" not in Drawing(reading=read_content("a,b\n1,x\n").reading).to_data()
    drawing = Drawing(reading=read_content("a;b;c\n1,5;2,5;3.5\n", missing=("-9",)).reading)
    assert drawing.to_data()["reading"] == {
        "missing": ["-9"],
        "decimal": "comma",
        "columns": [{"name": "c", "decimal": "point"}],
    }


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        ("v\tk\n1.250\ta\n2,5\ta\n", "v\tk\n1.250\ta\n", 1250),
        ("v;k\n1.250;a\n2.5;a\n", "V;k\n1.250;a\n", 1.25),
        ("v;k\n2,5;a\n", "v;k\n1.250;a\n2.5;a\n", 1.25),
        ("v;k\n2.5;1.5\n", "v;k\n1.250;1,5\n", 1250),
        ("v;k\n2.5;1,5\n", "v;k\n1.250;1,5\n", 1.25),
        ("v;k\n950;1,5\n", "v;k\n1.250;1\n", 1250),
        ("v,k\n12.31.2026,a\n", "v,k\n03.04.2026,a\n", pd.Timestamp(2026, 3, 4)),
        ("v,k\n31/12/2026,a\n", "v,k\n03/04/2026,a\n", pd.Timestamp(2026, 4, 3)),
        ("v,k\n31/12/2026,a\n", "v,k\n03/04/2026,a\n12/31/2026,a\n", pd.Timestamp(2026, 3, 4)),
        ("v,k\n31/12/2026,31/1/2026\n", "v,k\n3/4/2026,1/31/2026\n", pd.Timestamp(2026, 3, 4)),
        ("v,k\n99-12-31,a\n", "v,k\n16/07/18,a\n", pd.Timestamp(2016, 7, 18)),
        ("v,k\n007,a\n", "v,k\n12,a\n", "12"),
    ],
)
def test_record_resolves_only_what_the_file_leaves_ambiguous(read_again, first, second, expected):
    assert read_again(first, second).iloc[0, 0] == expected


def test_explicit_option_overrides_record(read_again):
    frame = read_again("v;k\n2,5;a\n", "v;k\n1.250;a\n", {"decimal": "point"})
    assert frame["v"].tolist() == [1.25]
    frame = read_again("v\n1\n", "v\n-1\n-9\n2\n", {"missing": ("-1",)}, missing=("-9",))
    assert frame["v"].isna().tolist() == [True, True, False]
    frame = read_again("v\n1\n", "v\n2\n", {"number_columns": ("v",)}, text_columns=("v",))
    assert frame["v"].tolist() == [2]


def test_new_missing_code_makes_a_mixed_column_numeric(read_again):
    content, options = "v\n" + "1\n2\nlost\n" * 9, {"missing": ("lost",)}
    assert read_again(content, content, options)["v"].sum() == 27
    assert read_again(content, content, options, text_columns=("v",))["v"][0] == "1"


def test_ambiguous_notation_stays_text_until_an_option_resolves_it(read_again):
    content = "a;b;c\n$1,200;1.200,50 €;16-07-18\n"
    frame = read_again(content, content, {"date_order": "ymd"})
    assert frame["c"][0] == pd.Timestamp(2016, 7, 18)


@pytest.mark.parametrize(
    ("first", "options", "similar"),
    [
        ("v:k\n1:a\n", {"separator": ":"}, "v:k\n5:я\n"),
        ("p,q\nv,k\n1,a\n", {"header_row": "2"}, "r,s\nv,k\n5,я\n"),
        ("v,k\n1,a\n1,Mean\n", {"footer_rows": "1"}, "v,k\n5,я\n5,Mean\n"),
        ("v,k\n1,a\nMean,1\n", {"footer_rows": "1"}, "v,k\n5,я\nMean,5\n"),
        ("v,k\n1,a\nEnd\n", {"footer_rows": "1"}, "v,k\n5,я\nEnd\n"),
        ("v,k\n1,ж\n".encode("cp1251"), {"encoding": "cp1251"}, "v,k\n5,я\n".encode("cp1251")),
    ],
)
def test_layout_option_applies_only_to_files_that_need_it(read_again, first, options, similar):
    for second in (similar, "v,k\n5,я\n"):
        assert read_again(first, second, **options).to_dict("list") == {"v": [5], "k": ["я"]}


def test_headerless_record_reads_a_file_with_generated_names(read_again):
    for second in ("5,6\n", "column_1,column_2\n5,6\n"):
        assert read_again("1,2\n", second, header_row="0").values.tolist() == [[5, 6]]


@pytest.mark.parametrize(("first_sheets", "sheet"), [(["a", "b"], "b"), (["b"], None)])
def test_recorded_sheet_is_used_if_it_exists(tmp_path, first_sheets, sheet):
    def write_workbook(sheet_names):
        with xlsxwriter.Workbook(path := tmp_path / "data.xlsx") as workbook:
            for name in sheet_names:
                workbook.add_worksheet(name).write_column(0, 0, ["v", name, name])
        return path

    reading = read_table(write_workbook(first_sheets), ReadOptions(sheet=sheet)).reading
    for sheet_names, expected in [(["c", "b"], "b"), (["c"], "c")]:
        table = read_table(write_workbook(sheet_names), drawing=Drawing(reading=reading))
        assert table.frame["v"][0] == expected


def test_reopening_without_options_shows_the_same_rows(coded_path, tmp_path):
    rules_path = tmp_path / "rules.json"
    first = Workspace(read_table(coded_path, MISSING_999), rules_path, target="kind")
    first.close()
    content = rules_path.read_bytes()
    assert json.loads(content)["reading"] == {"missing": ["-999"]}
    for table in (read_table(coded_path), Table.from_frame(pd.read_csv(coded_path))):
        second = Workspace(table, rules_path)
        second.close()
        assert second.rows.frame["x"].equals(first.rows.frame["x"])
        assert (second.unseen_count, second.split_mismatch) == (first.unseen_count, None)
        assert rules_path.read_bytes() == content


def test_editor_rejects_drawing_that_reads_other_values(coded_path, coded_drawing, tmp_path):
    workspace = Workspace(read_table(coded_path), tmp_path / "rules.json")
    with pytest.raises(DrawingError, match="other reading options for the column 'x'"):
        open_drawing(workspace, coded_drawing)
    workspace.close()


def test_zero_padded_target_keeps_its_spelling(read_content, tmp_path):
    table = read_content("x,code\n" + "".join(f"{i},0{1 + i % 2}\n" for i in range(40)))
    for target in ("code", None):
        workspace = Workspace(table, tmp_path / "rules.json", target=target)
        workspace.close()
        assert workspace.drawing.classes == ("01", "02")


def test_export_uses_recorded_missing_codes(coded_path, coded_drawing, tmp_path):
    tally = write_labelled(coded_drawing, read_table(coded_path), io.BytesIO())
    assert (tally.labels["in"], tally.unplaceable) == (30, 20)
    assert "as the drawing records: '-999'" in str(tally)
    tally = write_labelled_directory(coded_drawing, tmp_path / "*.csv", tmp_path / "out")
    assert (tally.labels["in"], tally.unplaceable) == (30, 20)


@pytest.mark.parametrize(
    "column",
    [
        pd.Series([-999, 1]),
        pd.Series([-999, 1], dtype="float32"),
        pd.Series([-999, 1], dtype="Int16"),
        pd.Series([-999, 1], dtype="category"),
        pd.Series([-999.0, "1"], dtype=object),
        pd.Series([" -999", "1"]),
        pl.Series([-999, 1]),
        pl.Series(["-999", "1"], dtype=pl.Categorical),
    ],
)
def test_label_masks_missing_codes_in_any_dtype(coded_drawing, column):
    frame = column.to_frame("x") if isinstance(column, pd.Series) else pl.DataFrame({"x": column})
    assert coded_drawing.explain(frame)["unplaceable"].tolist() == [True, False]
    assert coded_drawing.label(frame[:1]).isna().all()
    assert float(frame["x"][0]) == -999


def test_estimator_treats_missing_code_as_missing(coded_path, coded_drawing):
    frame = pd.read_csv(coded_path)
    y = np.where(frame["x"].between(0, 40), "in", "out")
    classifier = InteractiveClassifier(coded_drawing).fit(frame, y)
    assert classifier.predict(frame).tolist() == y.tolist()


@pytest.mark.parametrize("convert", [pd.DataFrame, pl.from_pandas, pa.table])
def test_compare_verifies_holdout_of_raw_frame(coded_path, tmp_path, convert):
    table = read_table(coded_path, MISSING_999)
    workspace = Workspace(table, tmp_path / "rules.json", target="kind")
    workspace.close()
    region = make_range_drawing(Axis("x"), None, 40).regions[0].replace(label="b")
    chart = make_range_drawing(Axis("x"), 0, 1).charts[0].replace(regions=[region])
    drawing = workspace.drawing.replace(charts=[chart])
    raw, parsed = (
        comparison.compare(drawing, frame, opponents=[])
        for frame in (convert(pd.read_csv(coded_path)), table.frame)
    )
    assert raw.sealed
    assert raw.to_json() == parsed.to_json()


def test_two_digit_years_follow_the_drawing(read_content):
    table = read_content("born\n6/17/47\n")
    for year in (1947, 2047):  # no reading is recorded, as in format version 1
        milliseconds = pd.Timestamp(year, 6, 17).timestamp() * 1000
        drawing = make_range_drawing(Axis("born", "date"), milliseconds, milliseconds)
        tally = write_labelled(drawing, table, io.BytesIO())
        assert tally.labels["in"] == 1
        assert "Two-digit years in 'born'" in str(tally)
    drawing = drawing.replace(reading=read_content("born\n6/17/47\n", first_year="2000").reading)
    assert write_labelled(drawing, table, io.BytesIO()).labels["in"] == 1


@pytest.mark.parametrize("name", ["data.csv", "data.parquet"])
def test_dates_on_numeric_axis_are_rejected(write_file, tmp_path, name):
    write_file("v\n2026-04-03\n")
    pd.DataFrame({"v": [pd.Timestamp(2026, 4, 3)]}).to_parquet(tmp_path / "data.parquet")
    table = read_table(tmp_path / name)
    with pytest.raises(DataError, match=r"'v' of data.* has dates, but .* numeric axis"):
        write_labelled(make_range_drawing(Axis("v"), 5, None), table, io.BytesIO())
    human_learn_drawing = make_range_drawing(Axis("v"), 1.7e12, 1.8e12)
    assert write_labelled(human_learn_drawing, table, io.BytesIO()).labels["in"] == 1


@pytest.mark.parametrize("suffix", [".csv", ".parquet", ".xlsx"])
def test_export_keeps_spelling_of_parsed_notations(read_content, tmp_path, suffix):
    cells = {"a": "$1,200.50", "b": "12%", "c": "08:30", "d": "01", "e": "16-07-18"}
    table = read_content(pd.DataFrame([cells]).to_csv(index=False), date_order="ymd")
    axis = Axis(weights=[(name, 1) for name in cells])
    total = 1200.5 + 0.12 + 30600 + 1 + pd.Timestamp(2016, 7, 18).timestamp() * 1000
    drawing = make_range_drawing(axis, total - 0.01, total + 0.01).replace(reading=table.reading)
    write_labelled(drawing, table, path := tmp_path / f"out{suffix}")
    output = read_table(path, ReadOptions(text_columns=tuple(cells))).frame
    assert output.iloc[0].tolist() == [*cells.values(), "in", "r1"]
