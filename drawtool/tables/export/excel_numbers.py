"""Selection of the text and decimal cells that an Excel output stores as numbers."""

import re

import pyarrow as pa
import pyarrow.compute as pc

from drawtool.tables.parsing.column import ColumnReader
from drawtool.tables.parsing.hints import ParsingHints
from drawtool.tables.parsing.text import trim_whitespace
from drawtool.tables.source import Source
from rules.errors import DataError

MAX_DIGITS = 15  # Excel's precision

_PLAIN_NUMBER = re.compile(r"0|-?[1-9][0-9]*|-?(0|[1-9][0-9]*)\.[0-9]*[1-9]")
# An Excel number would lose the last digits of a long identifier, or a unit such as $ or %.
_LOSSY_PATTERN = rf"^\D?\d{{{MAX_DIGITS + 1},}}$|[^-+\d\pZ.,'()eE\x{{2019}}\x{{2212}}]"
_LEADING_ZERO_PATTERN = r"^[-+]?0\d"


class NumberConverter:
    """Converts one column of `source`: either all of its numbers, or none of them.

    Pass every batch to `scan_cells` before the first call of `convert_cells`.
    """

    def __init__(self, source: Source, column_index: int, hints: ParsingHints) -> None:
        self._reader = ColumnReader(source, column_index, hints)
        self._is_numeric = self._reader.forced_kind != "text"
        # In a workbook or JSON, a column can have number cells between its text cells.
        self._has_typed_cells = self._reader.is_text and source.separator is None

    def scan_cells(self, cells: pa.Array) -> None:
        self._is_numeric = self._is_numeric and self._is_lossless(cells)

    def convert_cells(self, cells: pa.Array) -> list[object]:
        values = cells.to_pylist()
        if self._is_numeric:
            numbers = self._parse_cells(cells).to_pylist()
            return [
                _convert_plain_number(value) if number is None else number
                for value, number in zip(values, numbers, strict=True)
            ]
        return list(map(_convert_plain_number, values) if self._has_typed_cells else values)

    def _parse_cells(self, cells: pa.Array) -> pa.Array:
        """Return the finite numbers in `cells` as float64, with null for every other cell."""
        if self._reader.is_text:
            cells = self._reader.read_values(cells, "numbers")
        else:  # via strings, because the direct cast of a decimal rounds incorrectly
            cells = cells.cast(pa.string())
        numbers = cells.cast(pa.float64(), safe=False)
        return pc.if_else(pc.is_finite(numbers), numbers, None)

    def _is_lossless(self, cells: pa.Array) -> bool:
        try:
            numbers = self._parse_cells(cells)
        except DataError:  # a cell is not a number, or the decimal mark is ambiguous
            return False
        text = trim_whitespace(cells).filter(numbers.is_valid())
        if not self._reader.is_text:
            digits = pc.utf8_trim(pc.replace_substring_regex(text, r"\D", ""), "0")
            return (pc.max(pc.utf8_length(digits)).as_py() or 0) <= MAX_DIGITS
        pattern = _LOSSY_PATTERN
        if self._reader.forced_kind != "numbers":
            pattern += f"|{_LEADING_ZERO_PATTERN}"
        return not pc.match_substring_regex(text, pattern).true_count


def _convert_plain_number(value: object) -> object:
    """Return `value` as a float if it is text that round-trips through an Excel number."""
    if not isinstance(value, str) or not _PLAIN_NUMBER.fullmatch(value):
        return value
    if "." in value:
        return float(value) if repr(float(value)) == value else value
    return float(value) if len(value.lstrip("-")) <= MAX_DIGITS else value
