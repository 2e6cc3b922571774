"""The source for one sheet of an Excel or OpenDocument workbook, which is loaded into memory."""

import math
import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import pyarrow as pa
from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    MergedCellsNotSupported,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from drawtool.tables.options import ReadOptions, find_sheet_name
from drawtool.tables.parsing.cells import (
    build_array,
    collect_cell_types,
    find_mixed_columns,
    format_cell,
    select_arrow_type,
)
from drawtool.tables.readers.columnar import MemorySource
from drawtool.tables.readers.footer_detection import FooterFilter
from drawtool.tables.readers.header_detection import HEAD_ROWS, find_header
from drawtool.tables.readers.sheet_scan import SheetScan, scan_sheet
from rules.errors import DataError, format_values, suggest_close_match

# The zero-based (row, column) of the first and the last cell.
type CellRange = tuple[tuple[int, int], tuple[int, int]]

_DOCUMENTATION_SHEET_NAME = re.compile(
    r"[\W_\d]*(read[ _-]?me( first)?|notes?|about|info(rmation)?|instructions?|cover|contents|"
    r"meta[ _-]?data|(data[ _-])?dictionary|code[ _-]?book|legend|licen[cs]e)[\W_]*",
    re.IGNORECASE,
)
_MAX_DOCUMENTATION_ROWS = 50


class WorkbookSource(MemorySource):
    path: Path
    encoding = "utf-8-sig"  # Excel reads an exported CSV as UTF-8 only after a byte-order mark

    def __init__(self, name: str, options: ReadOptions, path: Path) -> None:
        super().__init__(name, options, path)
        try:
            with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as workbook:
                sheet_name = self._select_sheet_name(workbook)
                scan = scan_sheet(path, sheet_name)
                sheet, merged_ranges = _load_merged_sheet(workbook, sheet_name, scan)
                rows = self._read_rows(sheet)
        except CalamineError as error:
            raise DataError(
                f"{name} cannot be read as a workbook ({error}). Save it again, without a password."
            ) from None
        self.sheet_name = sheet.name
        self.notes.append(f"The sheet is {sheet.name!r}.")
        first_column = sheet.start[1] if sheet.start else 0
        _fill_merged_down(rows, merged_ranges)
        head_rows = [
            [format_cell(cell) or "" for cell in _normalize_cells(row[first_column:])]
            for row in rows[:HEAD_ROWS]
        ]
        header = find_header(self, head_rows)
        footer = FooterFilter(self, head_rows[header.row_count :], len(header.names))
        rows_by_index = dict(
            footer.drop_footer(
                (index, row[first_column:] if any(map(_has_value, row)) else None)
                for index, row in enumerate(rows[header.row_count :], header.row_count)
            )
        )
        data_rows = list(rows_by_index.values())
        if data_rows:
            footer.check_last_row(data_rows[-1])
        last_row_number = max(rows_by_index, default=0) + 1 if options.footer_rows else math.inf
        self._reject_uncalculated_formulas(scan, header.row_count, last_row_number)
        # Last, because a title or a note that was filled across would look like a table row.
        _fill_merged_across(rows_by_index, merged_ranges, first_column)
        columns: list[Sequence[object]] = list(zip(*data_rows, strict=True)) or [()] * len(
            header.names
        )
        while len(columns) > len(header.names) and not any(map(_has_value, columns[-1])):
            columns.pop()
        names = header.names + [""] * (len(columns) - len(header.names))
        columns = list(map(_normalize_cells, columns))
        types_by_column = list(map(collect_cell_types, columns))
        self.untyped_column_indices = find_mixed_columns(types_by_column)
        data_types = map(select_arrow_type, types_by_column)
        try:
            arrays = list(map(build_array, columns, data_types, strict=True))
        except OverflowError, pa.ArrowInvalid:  # a duration of over 2**63 microseconds
            raise self._build_range_error(sheet.name) from None
        self.set_cells(pa.table(arrays, names))

    def _read_rows(self, sheet: CalamineSheet) -> list[list[Any]]:
        try:
            return sheet.to_python(skip_empty_area=False)
        except BaseException as error:
            # A Rust panic is not an `Exception`, and its class cannot be imported.
            if type(error).__name__ not in ("PanicException", "OverflowError"):
                raise
            raise self._build_range_error(sheet.name) from None

    def _build_range_error(self, sheet_name: str) -> DataError:
        return DataError(
            f"Sheet {sheet_name!r} of {self.name} has a cell that is formatted as a date or a "
            "time, but is far out of range. Correct the cell, or format it as a number."
        )

    def _reject_uncalculated_formulas(
        self, scan: SheetScan, first_row_number: int, last_row_number: float
    ) -> None:
        cell_names = [
            f"{column}{row_number}"
            for column, row_number in scan.uncalculated_cells
            if first_row_number <= row_number <= last_row_number
        ]
        if cell_names:
            raise DataError(
                f"{self.name} has formulas with no saved result, in "
                f"{format_values(cell_names, 3)}. Open it in Excel or LibreOffice, recalculate it, "
                "and save it."
            )

    def _is_documentation(self, sheet: CalamineSheet) -> bool:
        """Return whether `sheet` has a name such as "Read me", or is a short column of prose."""
        if _DOCUMENTATION_SHEET_NAME.fullmatch(sheet.name):
            return True
        if sheet.width > 1 or sheet.height > _MAX_DOCUMENTATION_ROWS:
            return False
        cells = [cell for row in self._read_rows(sheet) for cell in row]
        return all(isinstance(cell, str) for cell in cells) and any(" " in cell for cell in cells)

    def _select_sheet_name(self, workbook: CalamineWorkbook) -> str:
        names, requested = workbook.sheet_names, self.options.sheet
        if requested:
            if selected := find_sheet_name(requested, names):
                return selected
            hint = suggest_close_match(requested, names)
            raise DataError(f"{self.name} has no sheet {requested!r}. {hint}")
        candidates = [
            sheet.name
            for sheet in workbook.sheets_metadata
            if sheet.typ == SheetTypeEnum.WorkSheet and sheet.visible == SheetVisibleEnum.Visible
        ]
        if len(candidates) > 1:
            sheets = [sheet for name in candidates if (sheet := _load_sheet(workbook, name)).height]
            tables = [sheet for sheet in sheets if not self._is_documentation(sheet)]
            candidates = [sheet.name for sheet in tables or sheets]
            if skipped_names := [sheet.name for sheet in sheets if sheet.name not in candidates]:
                self.notes.append(
                    f"Left out {format_values(skipped_names)} as documentation "
                    "(--sheet changes that)."
                )
        if len(candidates) > 1:
            raise DataError(
                f"{self.name} has data on the sheets {format_values(candidates)}. "
                "Choose one with --sheet."
            )
        return (candidates or names)[0]


def read_sheet_names(path: Path) -> tuple[str, ...]:
    """Return the names of all sheets; none if `path` is unreadable, which opening it reports."""
    with (
        suppress(CalamineError, OSError),
        path.open("rb") as file,
        CalamineWorkbook.from_filelike(file) as workbook,
    ):
        return tuple(workbook.sheet_names)
    return ()


def _load_sheet(workbook: CalamineWorkbook, name: str) -> CalamineSheet:
    return workbook.get_sheet_by_name(name, load_merged_cells=False)


def _load_merged_sheet(
    workbook: CalamineWorkbook, name: str, scan: SheetScan
) -> tuple[CalamineSheet, list[CellRange]]:
    if scan.may_have_merged_cells:  # calamine parses the sheet a second time to find them
        with suppress(MergedCellsNotSupported):  # OpenDocument
            sheet = workbook.get_sheet_by_name(name, load_merged_cells=True)
            return sheet, sheet.merged_cell_ranges
    return _load_sheet(workbook, name), []


def _fill_merged_down(rows: list[list[Any]], merged_ranges: list[CellRange]) -> None:
    """Copy the value of each range down its first column, except into blank rows."""
    for (top, left), (bottom, _) in merged_ranges:
        for row in rows[top + 1 : bottom + 1]:
            if left < len(row) and any(map(_has_value, row)):
                row[left] = rows[top][left]


def _fill_merged_across(
    rows_by_index: dict[int, list[Any]], merged_ranges: list[CellRange], first_column: int
) -> None:
    """Copy the first column of each range to its others. The rows start at `first_column`."""
    for (top, left), (bottom, right) in merged_ranges:
        if left < first_column:
            continue
        start, stop = left - first_column, right - first_column + 1
        for row in filter(None, map(rows_by_index.get, range(top, bottom + 1))):
            row[start:stop] = row[start : start + 1] * len(row[start:stop])


def _has_value(cell: object) -> bool:
    return not isinstance(cell, str) or bool(cell.strip())


def _normalize_cells(cells: Sequence[object]) -> list[object]:
    """Convert each integral float to int, and each empty string (an empty cell) to None."""
    return [
        (int(cell) if cell.is_integer() and abs(cell) < 2**53 else cell)
        if type(cell) is float
        else (None if cell == "" else cell)
        for cell in cells
    ]
