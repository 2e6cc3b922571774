import csv
import datetime as dt
import io
import os
from decimal import Decimal

import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from drawtool.demo import PENGUINS
from drawtool.tables import ReadOptions, Table, read_table, write_labelled
from drawtool.tables.export import labeller, workbook_writer
from drawtool.tables.readers.registry import open_source
from rules import InteractiveOutlierDetector, InteractivePreprocessor
from rules.drawing import Drawing
from rules.errors import DataError
from rules.model.axis import Axis
from rules.model.chart import Chart
from tests.drawtool.tables.drawings import make_box_region, make_range_drawing, make_two_box_drawing

CSV_CONTENT = """\
id,long,x,y,country,label,alpha
007,9007199254740993123,1.50,1,NA,"a, ""b""\",=1+1
008,9999999999999999999, 3 ,3e0,US,"two
lines",-0
009,1,2,2,DE,<r>x</r>,0.1
010,2,9,9,FR,,é
011,3,NA,1,,TRUE,1e5
"""
EXPECTED_ADDED_CELLS = [
    ["drawn_label", "drawn_regions"],
    ["low", "r1"],
    ["high", "r2"],
    ["", "r1; r2"],
]
EXPECTED_ADDED_CELLS += [["", ""]] * 2


def export_csv(drawing, table, **kwargs):
    stream = io.BytesIO()
    write_labelled(drawing, table, stream, **kwargs)
    return stream.getvalue().decode()


def export_column(drawing, table, name="drawn_label"):
    text = export_csv(drawing, table)
    separator = ";" if ";drawn_label" in text else ","
    return [row[name] for row in csv.DictReader(io.StringIO(text, newline=""), delimiter=separator)]


def read_cells(path):
    if path.suffix == ".parquet":
        table = pq.read_table(path)
        rows = [table.column_names, *(row.values() for row in table.to_pylist())]
    elif path.suffix == ".xlsx":
        rows = openpyxl.load_workbook(path).active.values
    else:
        text = io.TextIOWrapper(pa.input_stream(path), "utf-8", newline="")
        rows = csv.reader(text, delimiter="\t" if path.suffix == ".tsv" else ",")
    return [["" if cell is None else str(cell) for cell in row] for row in rows]


@pytest.mark.parametrize("extension", ["csv", "tsv", "csv.gz", "parquet", "xlsx"])
def test_export_preserves_all_cells_columns_and_rows(read_content, tmp_path, extension):
    table = read_content(CSV_CONTENT)
    write_labelled(make_two_box_drawing(), table, output_path := tmp_path / f"out.{extension}")
    content = CSV_CONTENT
    if extension == "xlsx":  # x and y become numbers, which have no spelling
        content = content.replace("1.50", "1.5").replace(" 3 ,3e0", "3,3")
    assert read_cells(output_path) == [
        row + added
        for row, added in zip(csv.reader(io.StringIO(content)), EXPECTED_ADDED_CELLS, strict=True)
    ]
    pd.testing.assert_frame_equal(
        read_table(output_path).frame[list(table.frame)],
        table.frame,
        check_dtype=extension != "xlsx",
    )


def test_csv_export_preserves_separator_and_quotes_minimally(read_content):
    table = read_content(" X ;y;note\n1,5;1;a, b\n2;2;é\n".encode("cp1252"))
    assert export_csv(make_two_box_drawing(), table) == (
        '\ufeff X ;y;note;drawn_label;drawn_regions\n1,5;1;a, b;low;r1\n2;2;é;;"r1; r2"\n'
    )


TYPED_TABLE = pa.table(
    {
        "x": pa.array([1, None], pa.float32()),
        "y": pa.array([1, 3], pa.int8()),
        "id": [2**63 - 1, 5],
        "sum": [0.1 + 0.2, float("inf")],
        "money": [Decimal("1.50"), Decimal("1.25")],
        "time": [dt.datetime(2026, 4, 3, 1, 2, 3), None],
        "kind": pa.array(["12", None]).dictionary_encode(),
        "vector": [[1, 2], None],
    }
)


def test_parquet_export_preserves_column_types(tmp_path):
    pq.write_table(TYPED_TABLE, input_path := tmp_path / "in.parquet")
    write_labelled(
        make_two_box_drawing(0, 1), read_table(input_path), output_path := tmp_path / "out.parquet"
    )
    assert pq.read_table(output_path).select(TYPED_TABLE.column_names) == pq.read_table(input_path)
    assert pq.read_table(output_path)["drawn_label"].to_pylist() == [0, None]


def test_csv_export_formats_typed_cells_losslessly():
    assert export_csv(
        make_two_box_drawing(False, True), Table.from_frame(TYPED_TABLE)
    ).splitlines()[1:] == [
        '1,1,9223372036854775807,0.30000000000000004,1.50,2026-04-03 01:02:03,12,"[1, 2]",false,r1',
        ",3,5,inf,1.25,,,,,",
    ]


@pytest.mark.parametrize("extension", ["csv", "xlsx", "parquet"])
def test_pandas_periods_and_intervals_are_exported_as_text(tmp_path, extension):
    frame = pd.DataFrame({"month": [pd.Period("2026-04")], "bin": pd.cut([1], [0, 2])})
    table = Table.from_frame(frame)
    write_labelled(Drawing(), table, output_path := tmp_path / f"out.{extension}")
    assert table.frame.iloc[0].tolist() == ["2026-04", "(0, 2]"]
    assert read_table(output_path).frame.iloc[0].tolist()[:2] == ["2026-04", "(0, 2]"]


def test_workbook_export_preserves_typed_cells(tmp_path):
    write_labelled(
        make_two_box_drawing(), Table.from_frame(TYPED_TABLE), output_path := tmp_path / "out.xlsx"
    )
    timestamp = dt.datetime(2026, 4, 3, 1, 2, 3)
    assert list(openpyxl.load_workbook(output_path).active.values)[1:] == [
        (1, 1, str(2**63 - 1), 0.1 + 0.2, 1.5, timestamp, "12", "[1, 2]", "low", "r1"),
        (None, 3, 5, "inf", 1.25, None, None, None, None, None),
    ]


def test_tally_counts_each_row_once(read_content):
    tally = write_labelled(make_two_box_drawing(), read_content(CSV_CONTENT), io.BytesIO())
    assert tally.labels == {"low": 1, "high": 1}
    assert (tally.row_count, tally.conflict, tally.uncovered, tally.unplaceable) == (5, 1, 1, 1)
    tally = write_labelled(
        make_two_box_drawing(default_label="rest"), read_content(CSV_CONTENT), io.BytesIO()
    )
    assert (tally.row_count, tally.labels["rest"], tally.defaulted, tally.uncovered) == (5, 1, 1, 0)


def test_extra_columns_match_estimator_outputs(outside_data, tmp_path, penguins):
    drawing = Drawing.load(outside_data / "human_learn_penguins.json")
    output_path = tmp_path / "out.parquet"
    write_labelled(drawing, read_table(PENGUINS), output_path, outliers=True, counts=True)
    written = pd.read_parquet(output_path)
    assert written["drawn_label"].equals(drawing.label(penguins))
    outliers = InteractiveOutlierDetector(drawing).predict(penguins) == -1
    assert written["drawn_outlier"].tolist() == outliers.tolist()
    counts = InteractivePreprocessor(drawing).transform(penguins)
    assert written.filter(like="drawn_count_").to_numpy().tolist() == counts.tolist()


def test_formulas_in_added_columns_are_escaped(read_content, tmp_path):
    regions = [
        make_box_region("r1", "=1+1", 0, 2, name="@cmd"),
        make_box_region("r2", "-1", 2, 4, name=" +x"),
    ]
    drawing = Drawing("=t", charts=[Chart("c1", Axis("x"), Axis("y"), regions=regions)])
    table = read_content("x,y,=t\n1,1,\n3,3,=1+1\n")
    assert export_csv(drawing, table).splitlines() == [
        "x,y,=t,drawn_label,drawn_regions,filled_=t",
        "1,1,,'=1+1,'@cmd,'=1+1",
        "3,3,=1+1,-1,' +x,'=1+1",
    ]
    write_labelled(drawing, table, output_path := tmp_path / "out.xlsx")
    sheet = openpyxl.load_workbook(output_path).active
    assert sheet["D2"].value == "=1+1"
    assert "f" not in {cell.data_type for row in sheet for cell in row}


def test_added_columns_do_not_overwrite_existing_columns(read_content):
    table = read_content("x,y,Drawn_Label,drawn_regions\n1,1,mine,ours\n")
    assert export_csv(make_two_box_drawing(), table).splitlines() == [
        "x,y,Drawn_Label,drawn_regions,drawn_label_2,drawn_regions_2",
        "1,1,mine,ours,low,r1",
    ]


def test_duplicate_names_are_preserved_in_csv_and_numbered_in_parquet(read_content, tmp_path):
    table = read_content("x,y,a,a\n1,1,2,3\n", duplicate_names="number")
    assert export_csv(make_two_box_drawing(), table).startswith("x,y,a,a,")
    write_labelled(make_two_box_drawing(), table, output_path := tmp_path / "out.parquet")
    assert read_cells(output_path)[0][:4] == ["x", "y", "a", "a_2"]


def test_known_labels_are_never_overwritten(read_content, small_batches):
    table = read_content("x,y,kind\n" + "1,1,high\n" * 200 + "1,1,NA\n9,9,\n")
    drawing = make_two_box_drawing(target="Kind")
    assert export_column(drawing, table, "filled_kind")[-3:] == ["high", "low", ""]
    assert export_column(drawing, table, "kind")[-3:] == ["high", "NA", ""]
    assert export_column(drawing, table)[-3:] == ["low", "low", ""]


@pytest.mark.parametrize(
    ("known", "labels", "expected"),
    [
        ([1.0, float("nan")], (0, 1), [1.0, 0.0]),
        (pd.array([True, None]), (False, True), [True, False]),
        (pd.Categorical(["b", None]), ("a", "b"), ["b", "a"]),
        (pd.array([5, None], "Int8"), (300, 1), ["5", "300"]),
        (pd.array([5, None]), ("a", "b"), ["5", "a"]),
        ([None, None], (0, 1), [0, 0]),
    ],
)
def test_filled_column_keeps_target_type_when_lossless(tmp_path, known, labels, expected):
    table = Table.from_frame(pd.DataFrame({"x": 1, "y": 1, "t": known}))
    write_labelled(
        make_two_box_drawing(*labels, target="t"), table, output_path := tmp_path / "out.parquet"
    )
    assert repr(pq.read_table(output_path)["filled_t"].to_pylist()) == repr(expected)


@pytest.mark.parametrize("content", ["x,y,kind\n1,1,a\n", "x,y\n1,1\n"])
def test_complete_or_absent_target_adds_no_filled_column(read_content, content):
    assert "filled" not in export_csv(make_two_box_drawing(target="kind"), read_content(content))


DATE_MILLISECONDS = pd.Timestamp(2026, 4, 3).timestamp() * 1000


@pytest.mark.parametrize(
    ("first_cell", "last_cell", "axis", "span", "expected"),
    [
        ("1", "1.5", Axis("v"), (1.2, 2), ["", "in"]),
        ("", "1,5", Axis("v"), (1.2, 2), ["", "in"]),
        ("1,234", "1,5", Axis("v"), (1.2, 1.3), ["in", ""]),
        ("1.234", "1.234,5", Axis("v"), (1000, 2000), ["in", "in"]),
        ("true", "FALSE", Axis("v"), (1, 1), ["in", ""]),
        (
            "03/04/2026",
            "13/04/2026",
            Axis("v", "date"),
            (DATE_MILLISECONDS, DATE_MILLISECONDS),
            ["in", ""],
        ),
        (
            "04/03/2026",
            "04/13/2026",
            Axis("v", "date"),
            (DATE_MILLISECONDS, DATE_MILLISECONDS),
            ["in", ""],
        ),
        ("007", "7", Axis("v", "category", categories=["007", "7"]), (0, 0), ["in", ""]),
        ("B", " A1", Axis("v", "category", categories=["A1", "B"]), (0, 0), ["", "in"]),
        ("1,50", "2,0", Axis("v", "category", categories=[1.5, 2]), (0, 1), ["in", "in"]),
        ("US", "NA", Axis("v", "category", categories=["NA", "US"]), (0, 0), ["", "in"]),
    ],
)
def test_batched_labels_match_whole_table_when_last_row_changes_format(
    read_content, small_batches, first_cell, last_cell, axis, span, expected
):
    table = read_content("k;v\n" + f"k;{first_cell}\n" * 300 + f"k;{last_cell}\n")
    drawing = make_range_drawing(axis, *span)
    labels = export_column(drawing, table)
    assert labels == expected[:1] * 300 + expected[1:]
    assert labels == drawing.label(table.frame).fillna("").tolist()


def test_invalid_cell_fails_export_only_in_axis_column(write_file, small_batches):
    valid_rows = "x,y,other\n" + "1,1,1\n" * 300
    source = open_source(write_file(valid_rows + "1,1,oops\n"), ReadOptions())
    assert export_csv(make_two_box_drawing(), source).endswith("1,1,oops,low,r1\n")
    source = open_source(write_file(valid_rows + "oops,1,1\n"), ReadOptions())
    output_path = write_file("earlier work", "out.csv")
    with pytest.raises(DataError, match=r"'x'.*--missing 'oops'"):
        write_labelled(make_two_box_drawing(), source, output_path)
    assert output_path.read_text() == "earlier work"
    assert sorted(path.name for path in output_path.parent.iterdir()) == ["data.csv", "out.csv"]


@pytest.mark.parametrize("extension", ["csv", "parquet", "xlsx"])
def test_export_accepts_empty_table_and_empty_drawing(read_content, tmp_path, extension):
    output_path = tmp_path / f"out.{extension}"
    write_labelled(make_two_box_drawing(), read_content("x,y\n"), output_path)
    assert read_cells(output_path) == [["x", "y", "drawn_label", "drawn_regions"]]
    assert write_labelled(Drawing(), read_content("x,y\n1,1\n"), output_path).uncovered == 1


def test_input_file_is_rejected_as_output(read_content, tmp_path):
    table = read_content(CSV_CONTENT)
    (link := tmp_path / "link.csv").symlink_to(table.source.path)
    for output_path in (table.source.path, link):
        with pytest.raises(DataError, match="is the input"):
            write_labelled(make_two_box_drawing(), table, output_path)
    assert link.read_text("utf-8") == CSV_CONTENT


def test_export_rejects_file_modified_after_reading(read_content, write_file):
    table = read_content(CSV_CONTENT)
    write_file("x,y\n1,1\n")
    with pytest.raises(DataError, match="has changed"):
        export_csv(make_two_box_drawing(), table)


def test_workbook_export_rejects_data_beyond_excel_limits(read_content, tmp_path, monkeypatch):
    output_path = tmp_path / "out.xlsx"
    with pytest.raises(DataError, match=r"Row 1 of column 'text'.*32,767"):
        write_labelled(
            make_two_box_drawing(), read_content("x,y,text\n1,1," + "a" * 200_000), output_path
        )
    monkeypatch.setattr(workbook_writer, "MAX_SHEET_ROWS", 4)
    with pytest.raises(DataError, match="does not fit"):
        write_labelled(make_two_box_drawing(), read_content(CSV_CONTENT), output_path)
    assert not output_path.exists()


def test_progress_increases_monotonically_to_one(read_content, small_batches):
    fractions = []
    export_csv(
        make_two_box_drawing(), read_content("x,y\n" + "1,1\n" * 999), progress=fractions.append
    )
    assert fractions == sorted(fractions)
    assert fractions[0] < 0.5 < fractions[-1] == 1


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["4.098", "8,03"], [4098, 8.03]),
        (["1.460", "2.5", "NA", ""], [1.46, 2.5, "NA", None]),
        (["1"] * 300 + ["1.234,5"], [1] * 300 + [1234.5]),
        (["12"] * 300 + ["007"], ["12"] * 300 + ["007"]),
        (["12", "1234567890123456"], ["12", "1234567890123456"]),
        (["4.098", "north", "south"], ["4.098", "north", "south"]),
        (["4.098", "1.250"], ["4.098", "1.250"]),  # the decimal mark is unknown
        (["$1.50", "$2.25"], ["$1.50", "$2.25"]),
    ],
)
def test_workbook_export_converts_whole_column_or_none(
    write_file, tmp_path, small_batches, cells, expected
):
    path = write_file("k;v\n" + "".join(f"k;{cell}\n" for cell in cells))
    output_path = tmp_path / "out.xlsx"
    write_labelled(Drawing(), open_source(path, ReadOptions()), output_path)
    assert [cell.value for cell in openpyxl.load_workbook(output_path).active["B"][1:]] == expected


def test_workbook_cell_limit_counts_utf16_code_units(read_content, tmp_path):
    text, output_path = "\N{PENGUIN}" * 16_383, tmp_path / "out.xlsx"
    write_labelled(Drawing(), read_content(f"text\n{text}a\n"), output_path)
    assert read_cells(output_path)[1][0] == f"{text}a"
    with pytest.raises(DataError, match="32,767"):
        write_labelled(Drawing(), read_content(f"text\n{text}ab\n"), output_path)


@pytest.mark.parametrize(
    "timestamps",
    [
        pa.array([dt.datetime(9999, 12, 31), dt.datetime(1, 1, 1), None]),
        pa.array([1_700_000_000_123_456_789, None], pa.timestamp("ns")),
    ],
)
def test_int96_timestamps_are_exported_unchanged(tmp_path, timestamps):
    input_path, output_path = tmp_path / "in.parquet", tmp_path / "out.parquet"
    pq.write_table(
        pa.table({"time": timestamps}),
        input_path,
        use_deprecated_int96_timestamps=True,
        store_schema=False,
    )
    write_labelled(Drawing(), read_table(input_path), output_path)
    assert pq.read_table(output_path)["time"].combine_chunks() == timestamps


def test_export_accepts_touched_file_but_not_edit_of_same_size(read_content, write_file):
    table = read_content("x,y\n1,1\n")
    os.utime(table.source.path, (0, 0))
    assert export_column(make_two_box_drawing(), table) == ["low"]
    write_file("x,y\n3,3\n")
    os.utime(table.source.path, (1, 1))
    with pytest.raises(DataError, match="has changed"):
        export_csv(make_two_box_drawing(), table)


def test_large_drawing_is_labelled_in_smaller_batches(read_content, tmp_path, monkeypatch):
    drawing, table, path = make_two_box_drawing(), read_content(CSV_CONTENT), tmp_path / "a.parquet"
    expected_tally = write_labelled(drawing, table, path, counts=True)
    expected = pq.read_table(path)
    monkeypatch.setattr(labeller, "MAX_PATTERN_CELLS", 4)
    assert write_labelled(drawing, table, path, counts=True) == expected_tally
    assert pq.read_table(path) == expected
    assert pq.read_metadata(path).num_row_groups == 3


def test_more_than_255_votes_do_not_overflow(read_content):
    regions = [make_box_region(f"r{index}", "many", 0, 2) for index in range(256)]
    regions.append(make_box_region("last", "one", 0, 2))
    drawing = Drawing(charts=[Chart("c1", Axis("x"), Axis("y"), regions=regions)])
    assert "\n1,1,many,r0; r1; r2; " in export_csv(drawing, read_content("x,y\n1,1\n"))
