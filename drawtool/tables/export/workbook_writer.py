"""Write batches as an Excel workbook, in which no string is written as a formula."""

import datetime as dt
import io
import math
import traceback
from contextlib import suppress
from tempfile import TemporaryDirectory

import pyarrow as pa
import xlsxwriter
from xlsxwriter.exceptions import FileCreateError

from drawtool.tables.export.excel_numbers import MAX_DIGITS, NumberConverter
from drawtool.tables.export.writers import MAX_SHEET_ROWS, Writer
from drawtool.tables.parsing.cells import format_cell, format_column
from rules.errors import DataError

MAX_COLUMNS = 16_384
MAX_CELL_LENGTH = 32_767  # in UTF-16 code units

_DATE_FORMATS = {
    dt.date: "yyyy-mm-dd",
    dt.datetime: "yyyy-mm-dd hh:mm:ss",
    dt.time: "hh:mm:ss",
    dt.timedelta: "[h]:mm:ss",
}


class _RoundTripFloat(float):
    """Overrides XlsxWriter's 16-digit format, since a float64 needs up to 17 to round-trip."""

    def __format__(self, _: str) -> str:
        return float.__repr__(self).removesuffix(".0")


class WorkbookWriter(Writer):
    def write_header(self) -> None:
        self._converters = {
            index: NumberConverter(self.source, index, self.hints)
            for index, data_type in enumerate(self.source.schema.types)
            if index in self.source.untyped_column_indices or pa.types.is_decimal(data_type)
        }
        self._scan_source()
        # In memory, so that a full disk fails one write and leaves no half-closed ZIP archive.
        self._archive = io.BytesIO()
        self._temporary_directory = TemporaryDirectory()
        options = {
            "constant_memory": True,
            "tmpdir": self._temporary_directory.name,
            "use_zip64": True,
        }
        self._workbook = xlsxwriter.Workbook(self._archive, options)
        self._sheet = self._workbook.add_worksheet()
        self._sheet.freeze_panes(1, 0)
        self._formats = {
            value_type: self._workbook.add_format({"num_format": pattern})
            for value_type, pattern in _DATE_FORMATS.items()
        }
        self._row_index = 0
        for column_index, field in enumerate(self.schema):
            self._write_text(column_index, field.name)
            if pa.types.is_temporal(field.type):  # a date in a narrow column shows as ####
                self._sheet.set_column(column_index, column_index, 19)

    def _scan_source(self) -> None:
        """Check the sheet's limits, and let each converter see its whole column."""
        row_count = 0
        for batch in self.source.iter_batches():
            if (row_count := row_count + len(batch)) > MAX_SHEET_ROWS:
                break
            for index, converter in self._converters.items():
                converter.scan_cells(batch.column(index))
        if row_count > MAX_SHEET_ROWS or len(self.schema) > MAX_COLUMNS:
            raise DataError(
                f"{self.source.name} does not fit an Excel sheet of {MAX_SHEET_ROWS:,} rows and "
                f"{MAX_COLUMNS:,} columns. Write .csv or .parquet instead."
            )

    def write_batch(self, batch: pa.RecordBatch) -> None:
        columns = (
            self._converters[index].convert_cells(cells)
            if index in self._converters
            else _convert_to_list(cells)
            for index, cells in enumerate(batch.columns)
        )
        for row in zip(*columns, strict=True):
            self._row_index += 1
            for column_index, value in enumerate(row):
                self._write_cell(column_index, value)

    def finalize_file(self) -> None:
        try:
            self._workbook.close()
        except FileCreateError as error:
            # Frees the open `ZipFile` now: at exit, its buffer may be finalised before it.
            traceback.clear_frames(error.args[0].__traceback__)
            raise error.args[0] from None  # the `OSError`
        self.file.write(self._archive.getvalue())

    def __exit__(self, error_type: object = None, *_: object) -> None:
        with self._temporary_directory:
            try:
                if error_type is None:  # compressing a sheet that is discarded takes seconds
                    self.finalize_file()
            finally:
                for temporary_file in (self._sheet.row_data_fh, self._sheet.fh):
                    with suppress(OSError):
                        temporary_file.close()

    def _write_cell(self, column_index: int, value: object) -> None:
        if value is None or value == "" or value != value:
            return
        if isinstance(value, bool):
            self._sheet.write_boolean(self._row_index, column_index, value)
        elif (isinstance(value, float) and math.isfinite(value)) or (
            isinstance(value, int) and abs(value) < 10**MAX_DIGITS
        ):
            self._sheet.write_number(self._row_index, column_index, _RoundTripFloat(value))
        elif isinstance(value, dt.date | dt.time | dt.timedelta) and _is_excel_datetime(value):
            value_type = next(base for base in type(value).__mro__ if base in self._formats)
            self._sheet.write_datetime(
                self._row_index, column_index, value, self._formats[value_type]
            )
        else:
            self._write_text(column_index, format_cell(value) or "")

    def _write_text(self, column_index: int, text: str) -> None:
        if 2 * len(text) > MAX_CELL_LENGTH and len(text.encode("utf-16-le")) > 2 * MAX_CELL_LENGTH:
            raise DataError(
                f"Row {self._row_index:,} of column {self.schema.names[column_index][:60]!r} "
                f"exceeds Excel's limit of {MAX_CELL_LENGTH:,} characters per cell. Write .csv or "
                ".parquet instead."
            )
        if text.startswith("<r>") and text.endswith("</r>"):  # XlsxWriter would write it as raw XML
            self._sheet.write_rich_string(self._row_index, column_index, text[0], text[1], text[2:])
        else:
            self._sheet.write_string(self._row_index, column_index, text)


def _convert_to_list(column: pa.Array) -> list[object]:
    data_type = column.type.value_type if pa.types.is_dictionary(column.type) else column.type
    return list(
        (format_column(column) if isinstance(data_type, pa.ExtensionType) else column).to_pylist()
    )


def _is_excel_datetime(value: dt.date | dt.time | dt.timedelta) -> bool:
    """Return whether Excel can store `value`: naive, after 1900, in whole milliseconds."""
    if isinstance(value, dt.timedelta):
        return not value % dt.timedelta(milliseconds=1)
    return not (
        getattr(value, "tzinfo", None)
        or getattr(value, "year", 2000) <= 1900
        or getattr(value, "microsecond", 0) % 1000
        or getattr(value, "nanosecond", 0)
    )
