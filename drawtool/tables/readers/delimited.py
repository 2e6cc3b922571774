"""The source for CSV and other delimited text."""

import csv
import re
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import reduce
from itertools import chain, islice, repeat, takewhile
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from drawtool.tables.column_builder import build_columns
from drawtool.tables.options import SEPARATORS, ReadOptions
from drawtool.tables.parsing.dictionaries import DICTIONARY_TYPE
from drawtool.tables.readers.footer_detection import MAX_NOTE_ROWS, FooterFilter
from drawtool.tables.readers.header_detection import HEAD_ROWS, find_header, is_number
from drawtool.tables.readers.row_blocks import iter_row_blocks
from drawtool.tables.readers.separator_detection import detect_padding, detect_separator
from drawtool.tables.readers.textfile import TextSource
from drawtool.tables.source import Batches, ReadPlan, format_count
from rules.errors import DataError
from rules.utils.parallel import map_items, prefetch_items

BLOCK_BYTES = 1 << 22

_FALLBACK_BATCH_CELLS = 1 << 19

# The `csv` module's default limit of 128 kB is too small for a cell that contains a document.
_MAX_CELL_LENGTH = 1 << 27
_FIELD_SIZE_LIMIT_LOCK = threading.Lock()

_BACKSLASH_SEQUENCE = re.compile(r'\\(["\\])?')

type _Block = tuple[int, memoryview]  # the number of header lines to skip, and whole rows


class DelimitedSource(TextSource):
    """Parses with Arrow, and falls back to the `csv` module from the first irregular block.

    The fallback is slower, but tolerates harmless irregularities and reports the line number of a
    malformed row.
    """

    separator: str

    def __init__(self, name: str, options: ReadOptions, path: Path) -> None:
        super().__init__(name, options, path)
        lines = list(islice(self.iter_lines(), HEAD_ROWS))
        self.separator = options.separator_character or detect_separator(lines)
        if self.separator not in ",\t" and not options.separator:
            separator_name = next(
                key for key, value in SEPARATORS.items() if value == self.separator
            )
            self.notes.append(
                f"Split the lines at each {separator_name} (--separator changes that)."
            )
        self._padding = detect_padding(lines, self.separator)
        if self._padding:
            self.notes.append(f"Left out the {self._padding!r} at the end of the lines.")
        # `a, "b, c"` has a space before a quoted cell. Tab-separated files often use no quoting.
        self._skips_initial_space = self.separator == " " or _has_space_before_quote(
            lines, self.separator
        )
        self._uses_quoting = (
            self.separator != "\t"
            or _has_valid_tsv_quoting(lines)
            or _has_valid_tsv_quoting([_BACKSLASH_SEQUENCE.sub("x", line) for line in lines])
        )
        numbered_rows = _read_rows(self._iter_numbered_rows(), HEAD_ROWS)
        head_rows = [row for _, row in numbered_rows]
        if self._has_row_names(head_rows, lines):
            head_rows[0].insert(0, "")
            self.notes.append(
                "The header is one cell short, so the first column is read as row names."
            )
        header = find_header(self, head_rows)
        self.schema = pa.schema([(name, pa.string()) for name in header.names])
        self.untyped_column_indices = range(len(header.names))
        self._header_line_count = numbered_rows[header.row_count - 1][0] if header.row_count else 0
        first_row = next(filter(None, head_rows[header.row_count :]), [])
        self._cells_per_row = max(len(first_row), len(header.names))
        self._footer = FooterFilter(self, head_rows[header.row_count :], len(header.names))

    def _has_row_names(self, head_rows: list[list[str]], lines: list[str]) -> bool:
        """Return whether each row has a unique name with no header cell, as R writes them."""
        names, *rows = head_rows or [[]]
        rows = [row for row in rows if row]
        if not rows or int(self.options.header_row or 1) != 1:
            return False
        if any(len(row) != len(names) + 1 for row in rows) or not all(map(str.strip, names)):
            return False
        if len({row[0] for row in rows}) < len(rows) or not any(row[-1].strip() for row in rows):
            return False
        # A title above a header, or a decimal comma, also makes the first row one cell short.
        if len(names) > 1 or self.separator == " ":
            if lines[0].startswith('"') and lines[1].startswith(f'"{rows[0][0]}"'):
                return self.separator == " " or any(map(is_number, rows[0]))
            numbers = [cell for row in rows for cell in row if is_number(cell)]
            has_decimal_point = any("." in number for number in numbers)
            return any(map(is_number, rows[0])) and (self.separator != "," or has_decimal_point)
        return False

    @property
    def _has_regular_layout(self) -> bool:
        return not (
            self._skips_initial_space or self._padding or int(self.options.footer_rows or 0)
        )

    def read_columns(self, plan: ReadPlan | None) -> list[pa.ChunkedArray]:
        """Convert the blocks in parallel. If one is irregular, read the file again as text."""
        if plan and self._has_regular_layout:
            with suppress(pa.ArrowInvalid, UnicodeError):
                return self._read_planned_columns(plan)
        return super().read_columns(plan)

    def _read_planned_columns(self, plan: ReadPlan) -> list[pa.ChunkedArray]:
        def convert_block(item: tuple[_Block, float]) -> list[tuple[list[pa.Array], float]]:
            block, fraction_read = item
            return [(batch.columns, fraction_read) for batch in self._parse_block(*block, plan)]

        last_block: _Block = 0, memoryview(b"")
        items = ((last_block := block, self.fraction_read) for block in self._iter_blocks())
        columns = build_columns(chain.from_iterable(map_items(convert_block, items)))
        last_rows = [
            [cells[-1].as_py() for cells in batch.columns]
            for batch in self._parse_block(*last_block, ReadPlan())
            if batch.num_rows
        ]
        if not last_rows or self._footer.is_candidate(last_rows[-1]):
            raise pa.ArrowInvalid("the last rows may be notes")
        self._footer.check_last_row(last_rows[-1])
        return columns

    def iter_batches(self) -> Batches:
        last_batch = None
        for batch in self._iter_batches_with_fallback():
            if batch.num_rows:
                last_batch = batch
                yield batch
        if last_batch is not None:
            self._footer.check_last_row([column[-1].as_py() for column in last_batch.columns])

    def _iter_batches_with_fallback(self) -> Batches:
        rows_read = 0
        if self._has_regular_layout:
            try:
                for batch in self._withhold_notes(self._iter_arrow_batches()):
                    rows_read += batch.num_rows
                    yield batch
                return
            except pa.ArrowInvalid, UnicodeError:
                pass
        rows = islice(self._iter_validated_rows(), rows_read, None)
        while batch_rows := _read_rows(rows, 1 + _FALLBACK_BATCH_CELLS // len(self.schema)):
            yield pa.record_batch(list(zip(*batch_rows, strict=True)), schema=self.schema)

    def _withhold_notes(self, batches: Batches) -> Batches:
        """Yield `batches`, but raise before any rows at the end that may be notes.

        Arrow skips blank lines, so only the fallback can tell whether one precedes those rows.
        """
        withheld = pa.RecordBatch.from_pylist([], self.schema)
        rows: list[list[str]] = []  # the cells of `withheld`
        for batch in batches:
            batch = pa.concat_batches([withheld, batch]) if rows else batch
            last_rows = (
                [cells[index].as_py() for cells in batch.columns]
                for index in range(len(batch))[::-1][:MAX_NOTE_ROWS]
            )
            rows = list(takewhile(self._footer.is_candidate, last_rows))
            withheld = batch[len(batch) - len(rows) :]
            yield batch[: len(batch) - len(rows)]
        if any(map(self._footer.is_note, rows)):
            raise pa.ArrowInvalid("the last rows may be notes")
        yield withheld

    def _iter_blocks(self) -> Iterator[_Block]:
        chunks = self.iter_utf8_blocks(BLOCK_BYTES)
        blocks = iter_row_blocks(chunks, self.separator, self._uses_quoting, BLOCK_BYTES)
        return zip(chain([self._header_line_count], repeat(0)), blocks, strict=False)

    def _iter_arrow_batches(self) -> Batches:
        for skip_rows, block in prefetch_items(self._iter_blocks()):
            yield from self._parse_block(skip_rows, block, ReadPlan())

    def _parse_block(self, skip_rows: int, block: memoryview, plan: ReadPlan) -> Batches:
        names = [str(index) for index in range(self._cells_per_row)]
        column_types = dict.fromkeys(names, pa.string())
        column_types |= {names[index]: DICTIONARY_TYPE for index in plan.dictionary_columns}
        column_types |= {names[index]: pa.float64() for index in plan.float_columns}
        blank_characters = f" \t{self.separator}"
        cells = pyarrow.csv.read_csv(
            pa.BufferReader(block),
            pyarrow.csv.ReadOptions(
                column_names=names,
                skip_rows=skip_rows,
                block_size=len(block) + 1,
                use_threads=False,
            ),
            pyarrow.csv.ParseOptions(
                delimiter=self.separator,
                quote_char='"' if self._uses_quoting else False,
                newlines_in_values=True,
                invalid_row_handler=lambda row: (
                    "error" if row.text.strip(blank_characters) else "skip"
                ),
            ),
            pyarrow.csv.ConvertOptions(column_types=column_types, null_values=plan.null_tokens),
        )
        width = len(self.schema)
        for batch in cells.to_batches():
            if not all(
                pc.all(_match_blank_cells(extra)).as_py() for extra in batch.columns[width:]
            ):
                raise pa.ArrowInvalid("a value lies beyond the last column")
            rows = _drop_blank_rows(pa.record_batch(batch.columns[:width], self.schema.names))
            if plan.float_columns and len(rows) < len(batch):
                raise pa.ArrowInvalid("a row of nulls may be blank, or may have missing values")
            yield rows

    def _iter_numbered_rows(self) -> Iterator[tuple[int, list[str]]]:
        """Yield each row's last line number and cells.

        From the first row that is invalid as standard CSV, a backslash escapes a quote.
        """
        line_number = 0
        for escape_character in (None, "\\"):
            skipped_count = line_number
            lines: Iterator[str] = islice(self.iter_lines(), skipped_count, None)
            if self._padding:
                lines = (line.rstrip("\r\n").rstrip(self._padding) + "\n" for line in lines)
            reader = csv.reader(
                map(_escape_literal_backslashes, lines) if escape_character else lines,
                delimiter=self.separator,
                escapechar=escape_character,
                skipinitialspace=self._skips_initial_space,
                quoting=csv.QUOTE_MINIMAL if self._uses_quoting else csv.QUOTE_NONE,
                strict=True,
            )
            with suppress(csv.Error):
                for row in reader:
                    line_number = skipped_count + reader.line_num
                    yield line_number, row
                return
        raise DataError(
            f"Line {line_number + 1:,} of {self.name} opens a quote that does not close at the "
            'end of a cell. Close it, and write a quote inside a quoted cell as "".'
        )

    def _iter_validated_rows(self) -> Iterator[list[str]]:
        width = len(self.schema)
        data_rows = (
            (line_number, row if "".join(row).strip() else None)
            for line_number, row in self._iter_numbered_rows()
            if line_number > self._header_line_count
        )
        for line_number, row in self._footer.drop_footer(data_rows):
            if len(row) < width or "".join(row[width:]).strip():
                raise DataError(
                    f"Line {line_number:,} of {self.name} has {format_count(len(row), 'cell')} "
                    f"where the header has {width}: {self.separator.join(row)[:80]!r}. Correct the "
                    "line, or set the layout with --separator, --header-row or --footer-rows."
                )
            yield row[:width]


@contextmanager
def _override_field_size_limit() -> Iterator[None]:
    """Set the process-wide `csv.field_size_limit` to `_MAX_CELL_LENGTH`, and then restore it.

    The lock stops one thread from restoring the limit while another is parsing.
    """
    with _FIELD_SIZE_LIMIT_LOCK:
        previous_limit = csv.field_size_limit(_MAX_CELL_LENGTH)
        try:
            yield
        finally:
            csv.field_size_limit(previous_limit)


def _read_rows[Row](rows: Iterator[Row], max_count: int) -> list[Row]:
    """Read up to `max_count` of `rows`, an iterator that is backed by a `csv.reader`."""
    with _override_field_size_limit():
        return list(islice(rows, max_count))


def _escape_literal_backslashes(line: str) -> str:
    """Double each backslash that escapes no quote or backslash, since R leaves those single."""
    return _BACKSLASH_SEQUENCE.sub(lambda match: match[0] if match[1] else 2 * match[0], line)


def _has_space_before_quote(lines: Iterable[str], separator: str) -> bool:
    cells = (cell for row in csv.reader(lines, delimiter=separator) for cell in row)
    with _override_field_size_limit():
        return separator != "\t" and any(cell.startswith(' "') for cell in cells)


def _has_valid_tsv_quoting(lines: list[str]) -> bool:
    text = re.sub(r'(?<![^\t\r\n])"(?:[^"]++|"")*+"(?![^\t\r\n])', "x", "".join(lines))
    # If the file is longer than `lines`, the last quoted cell may close after them.
    invalid_pattern = r'"[^"]*+"' if len(lines) == HEAD_ROWS else '"'
    return not re.search(rf"(?<![^\t\r\n]){invalid_pattern}(?!\")", text)


def _match_blank_cells(cells: pa.Array) -> pa.Array:
    if cells.type == pa.float64():
        return cells.is_null()
    if cells.type == DICTIONARY_TYPE:
        return _match_blank_cells(cells.dictionary).take(cells.indices)
    return pc.or_(pc.equal(pc.binary_length(cells), 0), pc.utf8_is_space(cells))


def _drop_blank_rows(batch: pa.RecordBatch) -> pa.RecordBatch:
    blank_masks = []
    for cells in batch.columns:
        blank_masks.append(_match_blank_cells(cells))
        if not blank_masks[-1].true_count:
            return batch
    return batch.filter(pc.invert(reduce(pc.and_, blank_masks)))
