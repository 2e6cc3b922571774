"""Records the reading options of a table, and opens another file with them."""

import re
import zlib
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import combinations
from pathlib import Path
from typing import Any

import pyarrow as pa

from drawtool.tables.options import ReadOptions
from drawtool.tables.parsing.column import ColumnReader
from drawtool.tables.readers.registry import open_source, translate_arrow_errors
from drawtool.tables.readers.textfile import TextSource
from drawtool.tables.source import Source, format_count
from rules.data.columns import find_column
from rules.errors import DataError
from rules.model.base_drawing import BaseDrawing
from rules.model.reading import ColumnReading, Reading

_LAYOUT_OPTIONS = ("sheet", "encoding", "separator", "header_row", "duplicate_names")


def record_reading(
    source: Source, options: ReadOptions, readers: Sequence[ColumnReader], recorded: Reading
) -> Reading:
    """Merge the given `options`, then `recorded`, then what the `readers` inferred."""
    columns = {column.name.casefold(): column for column in recorded.columns}
    for reader in readers:
        columns.pop(reader.name.casefold(), None)
    used_columns = [reader.record_reading() for reader in readers]
    changes: dict[str, Any] = {
        name: int(value) if name.endswith(("_row", "_rows")) else value
        for name in (*_LAYOUT_OPTIONS, "footer_rows")
        if (value := getattr(options, name))
    }
    changes.setdefault("sheet", recorded.sheet or source.sheet_name)
    if row_count := changes.get("footer_rows"):
        changes["footer_pattern"] = _compute_footer_pattern(source, row_count)
    for name in ("decimal", "date_order"):
        changes[name] = (
            getattr(options, name)
            or getattr(recorded, name)
            or _find_mode(getattr(column, name) for column in used_columns)
        )
    exceptions = (
        _omit_defaults(column, changes["decimal"], changes["date_order"]) for column in used_columns
    )
    return recorded.replace(
        **changes,
        missing=tuple(dict.fromkeys((*recorded.missing, *options.missing))),
        columns=[*filter(None, exceptions), *columns.values()],
    )


def _find_mode(values: Iterable[str | None]) -> str | None:
    counts = Counter(filter(None, values))
    return max(counts, key=counts.__getitem__, default=None)


def _omit_defaults(column: ColumnReading, decimal: str, date_order: str) -> ColumnReading | None:
    """Return `column` without the table's `decimal` and `date_order`; None if nothing is left."""
    own_decimal = None if column.decimal == decimal else column.decimal
    own_order = None if column.date_order == date_order else column.date_order
    if not (column.kind or own_decimal or own_order):
        return None
    return column.replace(decimal=own_decimal, date_order=own_order)


def open_source_for_drawing(
    path: Path, options: ReadOptions, drawing: BaseDrawing | None, name: str | None = None
) -> Source:
    """Open `path` with `options`, and with those layout options of `drawing` that fit the file."""
    if drawing is None:
        return open_source(path, options, name)
    reading = drawing.reading
    layout = {
        option: str(value)
        for option in _LAYOUT_OPTIONS
        if (value := getattr(reading, option)) is not None and not getattr(options, option)
    }
    if "encoding" in layout and _is_unicode_text(path, options):
        del layout["encoding"]
    has_footer_option = reading.footer_rows is not None and not options.footer_rows
    column_names = drawing.columns or (drawing.split.columns if drawing.split else ())
    if not has_footer_option:
        return _open_with_layout(path, options, name, layout, column_names)
    # The footer may be too irregular to open the file with it.
    row_count = reading.footer_rows or 0
    with suppress(DataError):
        trimmed_options = replace(options, footer_rows=str(row_count))
        source = _open_with_layout(path, trimmed_options, name, layout, column_names)
        if not row_count:
            return source
        if _compute_footer_pattern(source, row_count) == reading.footer_pattern:
            source.notes.append(
                f"Left out the last {format_count(row_count, 'row')}, as the drawing records "
                "(--footer-rows changes that)."
            )
            return source
    return _open_with_layout(path, options, name, layout, column_names)


def _open_with_layout(
    path: Path,
    options: ReadOptions,
    name: str | None,
    layout: dict[str, Any],
    column_names: Sequence[str],
) -> Source:
    """Open `path` with as much of `layout` as gives the columns `column_names`."""
    for size in range(len(layout), 0, -1):
        for subset in combinations(layout.items(), size):
            with suppress(DataError):
                source = open_source(path, replace(options, **dict(subset)), name)
                for column_name in column_names:
                    find_column(column_name, source.column_names)
                if not _has_unread_header(source):
                    return source
    return open_source(path, options, name)


def _has_unread_header(source: Source) -> bool:
    """Return whether the first row has a generated name, as the export of a headerless file has."""
    if source.options.header_row != "0":
        return False
    with translate_arrow_errors(source.name):
        return bool(source.sample.column(0)[:1].to_pylist() == source.column_names[:1])


def _is_unicode_text(path: Path, options: ReadOptions) -> bool:
    """Return whether `path` is UTF-16, or has non-ASCII text that is valid UTF-8."""
    with suppress(DataError):
        source = open_source(path, options)
        if isinstance(source, TextSource) and source.encoding.startswith("utf"):
            with translate_arrow_errors(source.name):
                return source.encoding != "utf-8" or not all(map(str.isascii, source.iter_lines()))
    return False


def _compute_footer_pattern(source: Source, row_count: int) -> str:
    """Hash the first word and the cell kinds of the first of the file's last `row_count` rows."""
    if source.path is None:
        return ""
    try:
        untrimmed = open_source(source.path, replace(source.options, footer_rows="0"))
        tail = untrimmed.schema.empty_table()
        with translate_arrow_errors(source.name):
            for batch in untrimmed.iter_batches():
                tail = pa.concat_tables([tail, pa.Table.from_batches([batch])])
                tail = tail.slice(max(len(tail) - row_count, 0))
    except DataError:
        return "irregular"
    first_row = [column[0].as_py() for column in tail.columns if len(column)]
    cells = ["" if cell is None else str(cell).strip() for cell in first_row]
    first_word = re.search(r"[^\W\d]+|$", " ".join(cells).casefold())
    kinds = [cell and ("text" if re.search(r"[^\W\d]", cell) else "number") for cell in cells]
    return f"{zlib.crc32(repr((first_word and first_word[0], kinds)).encode()):08x}"
