"""Detection of the notes and totals below a table's data."""

import re
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from itertools import dropwhile, takewhile

from drawtool.tables.parsing.text import MISSING_VALUE_TOKENS
from drawtool.tables.readers.header_detection import is_number
from drawtool.tables.source import Source, format_count
from rules.errors import DataError

MAX_NOTE_ROWS = 100

type Row = Sequence[object]

_TOTAL = re.compile(r"(grand )?totals?:?", re.IGNORECASE)
_NOTE_LABEL = re.compile(
    r"(?i:(data )?sources?|notes?|quelle|fuente|fonte|remarks?|(generated|exported)( \w+)?) ?:"
)
_NOTE_PATTERNS = (
    re.compile(r"[^\W\d][^:]{0,40}:(\s|$)"),  # "Source: field survey"
    re.compile(r"[#*†©(\[]"),
    re.compile(r"(?i:notes?$|end of |(generated|exported|created|printed|downloaded) )"),
    re.compile(r"(\S+\s+){3}\S"),  # a sentence
)


class FooterFilter:
    """Drops `--footer-rows` rows, or else the notes that follow a blank row at the end.

    Data rows can follow a blank row too, so a note must be unlike the first cells of `head_rows`,
    the first data rows. `width` is the number of columns.
    """

    def __init__(self, source: Source, head_rows: Sequence[Sequence[str]], width: int) -> None:
        self._source, self._width = source, width
        self._is_enabled = width > 1 and not source.options.footer_rows
        self._note_count = 0
        first_block = takewhile(
            _strip_cells, dropwhile(lambda row: not _strip_cells(row), head_rows)
        )
        first_cells = [row[0].strip() for row in first_block]
        self._patterns = [
            pattern for pattern in _NOTE_PATTERNS if not any(map(pattern.match, first_cells))
        ]
        self._is_first_column_numeric = 2 * sum(map(is_number, first_cells)) > len(first_cells)

    def is_candidate(self, row: Row) -> bool:
        """Return whether the non-blank `row` has the shape of a note."""
        if not self._is_enabled or not str(row[0]).strip():
            return False
        first_cell, *other_cells = _strip_cells(row)
        # A separator in the text splits a note into several cells.
        return not other_cells or (
            any(pattern.match(first_cell) for pattern in self._patterns)
            and (len(other_cells) + 1 < self._width or not any(map(is_number, other_cells)))
            and bool(_NOTE_PATTERNS[0].match(first_cell) or first_cell.startswith("#"))
        )

    def is_note(self, row: Row) -> bool:
        """Return whether the candidate `row` cannot be a data row with missing values."""
        text = str(row[0]).strip()
        if is_number(text) or text in MISSING_VALUE_TOKENS or text in self._source.options.missing:
            return False
        return (
            len(row) < self._width
            or any(pattern.match(text) for pattern in self._patterns)
            or (self._is_first_column_numeric and " " in text and text[0].isalpha())
        )

    def drop_footer[R: Row](self, rows: Iterable[tuple[int, R | None]]) -> Iterator[tuple[int, R]]:
        """Yield the data rows of `rows`: pairs of a row number and the cells, or None if blank."""
        buffer: deque[tuple[int, R]] = deque()
        footer_row_count = int(self._source.options.footer_rows or 0)
        block_start, notes_start = None, None  # indices in `buffer`
        for number, row in rows:
            if row is None:
                block_start = len(buffer)
                continue
            buffer.append((number, row))
            if block_start is not None and len(buffer) <= MAX_NOTE_ROWS and self.is_candidate(row):
                if notes_start is None and self.is_note(row):
                    notes_start = block_start
                continue
            block_start = notes_start = None
            while len(buffer) > footer_row_count:
                yield buffer.popleft()
        if self._is_enabled:
            yield from list(buffer)[:notes_start]
        if notes_start is not None:
            self._report_notes(len(buffer) - notes_start, buffer[notes_start][1])

    def _report_notes(self, note_count: int, first_row: Row) -> None:
        self._note_count = note_count
        note = (
            f"Left out {format_count(note_count, 'row')} of notes below the data, from "
            f"{str(first_row[0]).strip()[:60]!r} on (--footer-rows 0 keeps them)."
        )
        if note not in self._source.notes:
            self._source.notes.append(note)

    def check_last_row(self, row: Row) -> None:
        """Raise if `row` contains totals or a note, which would be labelled as a data row."""
        cells = _strip_cells(row)
        if self._source.options.footer_rows or not cells:
            return
        is_note = len(cells) == 1 < self._width and _NOTE_LABEL.match(cells[0])
        if is_note or _TOTAL.fullmatch(cells[0]):
            raise DataError(
                f"The last row of {self._source.name} starts with {cells[0][:60]!r}. Pass "
                f"--footer-rows {self._note_count + 1} to skip it, or --footer-rows "
                f"{self._note_count} if it is data."
            )


def _strip_cells(row: Row) -> list[str]:
    """Return the stripped text of the non-blank cells in `row`."""
    return [text for cell in row if (text := str(cell).strip())]
