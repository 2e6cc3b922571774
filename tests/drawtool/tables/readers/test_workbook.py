import datetime as dt

import openpyxl
import pytest
import xlsxwriter

from drawtool.tables import ReadOptions, read_table, write_labelled
from rules.drawing import Drawing
from rules.errors import DataError


@pytest.fixture
def write_workbook(tmp_path):
    """A function that saves `rows` as the sheet "Data", after `other_sheets`."""

    def write_rows(rows, merged=(), formats=None, other_sheets=None):
        book = openpyxl.Workbook()
        book.remove(book.active)
        for title, sheet_rows in {**(other_sheets or {}), "Data": rows}.items():
            sheet = book.create_sheet(title)
            for row in sheet_rows:
                sheet.append(row)
        for cell_range in merged:
            sheet.merge_cells(cell_range)
        for cell_name, number_format in (formats or {}).items():
            sheet[cell_name].number_format = number_format
        book.save(path := tmp_path / "book.xlsx")
        return path

    return write_rows


def test_merged_value_fills_its_data_cells_but_not_title_or_notes(write_workbook):
    rows = [
        ["Survey"],
        ["zone", "low", "high"],
        ["north", 1, 2],
        [None, 3, None],
        [None, 5, 6],
        ["south", 7, 8],
        [],
        ["Source: field survey"],
    ]
    merged = ["B1:D1", "B3:B5", "C4:D4", "B8:D8"]
    table = read_table(write_workbook([[None, *row] for row in rows], merged))
    assert table.frame.to_dict("list") == {
        "zone": ["north", "north", "north", "south"],
        "low": [1, 3, 5, 7],
        "high": [2, 3, 6, 8],
    }
    assert "Left out 1 row of notes" in table.summary


def test_two_row_header_with_merged_names_is_read(write_workbook):
    rows = [["zone", "Size"], [None, "low", "high"], ["a", 1, 2], ["b", 3, 4]]
    frame = read_table(write_workbook(rows, ["A1:A2", "B1:C1"])).frame
    assert frame.to_dict("list") == {"zone": ["a", "b"], "low": [1, 3], "high": [2, 4]}


def test_units_row_is_dropped(write_workbook):
    frame = read_table(write_workbook([["x", "y"], ["mm", "g"], [1, 2.5]])).frame
    assert frame.to_dict("list") == {"x": [1], "y": [2.5]}


@pytest.mark.parametrize(
    "other_sheets",
    [{"Read me": [["x", "the depth"], ["y", "the mass"]]}, {"Sheet1": [["Collected in May."]]}],
)
def test_documentation_sheet_needs_no_sheet_option(write_workbook, other_sheets):
    table = read_table(write_workbook([["x", "y"], [1, 2]], other_sheets=other_sheets))
    assert table.frame.to_dict("list") == {"x": [1], "y": [2]}
    assert f"Left out {next(iter(other_sheets))!r} as documentation" in table.summary


def test_formula_without_result_is_rejected_unless_in_footer(write_workbook):
    path = write_workbook([["x", "y"], [1, 2], [3, "=A3*2"]])
    with pytest.raises(DataError, match="no saved result, in 'B3'"):
        read_table(path)
    assert read_table(path, ReadOptions(footer_rows="1")).frame["y"].tolist() == [2]


@pytest.mark.parametrize("results", [(0, 0), (0, 4)])
def test_formula_results_are_read_unless_all_are_placeholders(tmp_path, results):
    with xlsxwriter.Workbook(path := tmp_path / "book.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["x", "y"])
        for row_index, result in enumerate(results, start=1):
            sheet.write(row_index, 0, row_index)
            sheet.write_formula(row_index, 1, f"=A{row_index + 1}*4-4", None, result)
    if any(results):
        assert read_table(path).frame["y"].tolist() == [0, 4]
    else:
        with pytest.raises(DataError, match="no saved result"):
            read_table(path)


def test_elapsed_time_is_read_as_seconds_and_exported_as_duration(write_workbook, tmp_path):
    durations = [dt.timedelta(hours=30), dt.timedelta(minutes=1)]
    table = read_table(write_workbook([["elapsed"], *([value] for value in durations)]))
    assert table.frame["elapsed"].tolist() == [108_000, 60]
    write_labelled(Drawing(), table, output_path := tmp_path / "out.xlsx")
    assert [cell.value for cell in openpyxl.load_workbook(output_path).active["A"][1:]] == durations


@pytest.mark.parametrize(
    ("serial", "number_format"),
    [(-1e20, "yyyy-mm-dd"), (1e20, "[h]:mm:ss"), (5e8, "[h]:mm:ss")],
)
def test_out_of_range_serial_is_rejected(write_workbook, serial, number_format):
    with pytest.raises(DataError, match="far out of range"):
        read_table(write_workbook([["time"], [serial]], formats={"A2": number_format}))


def test_csv_export_has_byte_order_mark_for_excel(write_workbook, tmp_path):
    table = read_table(write_workbook([["name"], ["Zoë"]]))
    write_labelled(Drawing(), table, output_path := tmp_path / "out.csv")
    assert output_path.read_bytes() == "name,drawn_label,drawn_regions\nZoë,,\n".encode("utf-8-sig")
