"""An in-memory table with inferred column types."""

import os
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa

from drawtool.tables.options import DEFAULT_READ_OPTIONS, ReadOptions
from drawtool.tables.parsing.column import ColumnReader
from drawtool.tables.parsing.hints import NO_HINTS, ParsingHints
from drawtool.tables.parsing.read_planning import plan_reading
from drawtool.tables.parsing.series import convert_to_series
from drawtool.tables.readers.registry import open_source, translate_arrow_errors
from drawtool.tables.recorded_options import open_source_for_drawing, record_reading
from drawtool.tables.source import Source, format_count
from rules.data.vectors import format_vectors, is_vector_type
from rules.embeddings.images import IMAGE_DIRECTORY_KEY, has_image_paths
from rules.embeddings.inputs import expand_column_patterns
from rules.errors import DataError, format_values
from rules.model.base_drawing import BaseDrawing
from rules.model.reading import EMPTY_READING, Reading
from rules.utils.parallel import CHUNK_SIZE, map_chunks
lazy from drawtool.tables.readers.columnar import FrameSource

_MAX_REPORTED_ERRORS = 5
_DTYPE_KIND_TITLES = {
    "f": "Numbers",
    "i": "Whole numbers",
    "b": "True or false",
    "M": "Dates",
    "O": "Text",
}


@dataclass(frozen=True, eq=False)
class Table:
    """The parsed values in `frame`, and the raw cells in `source`, which an export rereads.

    `frame` has a RangeIndex and unique, stripped column names. Its dtypes are float32 or float64,
    int64 or Int64, bool or boolean, datetime64 (naive, in UTC), str, or category for repeated text.
    `reading` has the options that were given or inferred, for `Drawing.reading`.
    """

    frame: pd.DataFrame = field(repr=False)
    source: Source
    notes: tuple[str, ...] = ()
    reading: Reading = field(default=EMPTY_READING, repr=False)
    _options: ReadOptions = field(default=DEFAULT_READ_OPTIONS, repr=False)
    _hints: ParsingHints = field(default=NO_HINTS, repr=False)
    _zero_padded_columns: frozenset[str] = field(default=frozenset(), repr=False)

    @classmethod
    def from_frame(
        cls, frame: Any, name: str = "the frame", options: ReadOptions = DEFAULT_READ_OPTIONS
    ) -> Table:
        """Copy `frame`, a pandas, Polars or Arrow table. A named index becomes a column.

        >>> Table.from_frame(pd.DataFrame({"x": [1.5, 2], " kind": ["a", "b"]})).summary
        "Read 2 rows and 2 columns from the frame. Numbers: 'x'. Text: 'kind'."
        """
        return load_table(FrameSource(name, options, frame), options, NO_HINTS)

    def read_for_drawing(self, drawing: BaseDrawing | None, target: str | None = None) -> Table:
        """Return this table as `drawing` reads it, rereading the cells only if that may differ.

        A `target` such as `01`, `02` is read as text, so that the labels keep their spelling.
        """
        hints = ParsingHints.from_drawing(drawing) if drawing else self._hints
        if (name := (target or "").strip().casefold()) in self._zero_padded_columns:
            columns = [column for column in hints.reading.columns if column.name.casefold() != name]
            reading = hints.reading.replace(columns=columns)
            hints = replace(
                hints, reading=reading, verbatim_columns=hints.verbatim_columns | {name}
            )
        hints = _select_vector_columns(hints, self.source, self._hints.vector_columns)
        if hints == self._hints:
            return self
        source = self.open_source_for_drawing(drawing) if drawing else self.source
        return load_table(source, self._options, hints)

    @property
    def vector_columns(self) -> list[str]:
        """The columns of lists of numbers, which `frame` omits unless they are asked for."""
        return _list_vector_columns(self.source)

    def add_vector_columns(self, patterns: Sequence[str]) -> Table:
        """Return a table whose `frame` has the `vector_columns` that `patterns` select, as text."""
        names = expand_column_patterns(patterns, self.source.column_names)
        hints = _select_vector_columns(self._hints, self.source, names)
        return self if hints == self._hints else load_table(self.source, self._options, hints)

    def reload_if_touched(self) -> Table:
        """Return a table with a new `source` if the file was modified but has the same values."""
        if self.source.path and self.source.is_file_modified():
            with suppress(DataError):
                source = open_source(self.source.path, self.source.options, self.name)
                table = load_table(source, self._options, self._hints)
                if table.frame.equals(self.frame):
                    return table
        return self

    def open_source_for_drawing(self, drawing: BaseDrawing) -> Source:
        """Return `source`, or reopen its file if `drawing` records other options."""
        source = self.source
        if source.path is None or drawing.reading in (EMPTY_READING, self.reading):
            return source
        return open_source_for_drawing(source.path, self._options, drawing, source.name)

    @property
    def name(self) -> str:
        return self.source.name

    @property
    def summary(self) -> str:
        """A user-facing description of the shape, the column types and the assumptions made."""
        row_count, column_count = self.frame.shape
        shape = f"{format_count(row_count, 'row')} and {format_count(column_count, 'column')}"
        sentences = [f"Read {shape} from {self.name}."]
        for kind, title in _DTYPE_KIND_TITLES.items():
            if names := [name for name, dtype in self.frame.dtypes.items() if dtype.kind == kind]:
                sentences.append(f"{title}: {format_values(names)}.")
        if omitted := [name for name in self.source.column_names if name not in self.frame.columns]:
            sentences.append(f"Kept for the export only: {format_values(omitted)}.")
        return " ".join([*sentences, *self.notes])


def read_table(
    path: str | os.PathLike[str],
    options: ReadOptions = DEFAULT_READ_OPTIONS,
    *,
    name: str | None = None,
    drawing: BaseDrawing | None = None,
) -> Table:
    """Read a CSV, TSV, JSON Lines, Parquet, Feather or Excel file.

    `name` replaces the file name in messages. An ambiguous file raises a `DataError` that names
    the option that resolves the ambiguity. The options that `drawing` records apply where neither
    `options` nor the file shows another choice.
    """
    source = open_source_for_drawing(Path(path), options, drawing, name)
    return load_table(source, options, ParsingHints.from_drawing(drawing))


def load_table(source: Source, options: ReadOptions, hints: ParsingHints) -> Table:
    hints = _select_vector_columns(hints, source)
    readers = [
        ColumnReader(source, index, hints, keeps_dictionaries=True)
        for index in range(len(source.schema))
    ]
    with translate_arrow_errors(source.name):
        raw_columns = dict(enumerate(source.read_columns(plan_reading(source, readers))))
        row_count = len(raw_columns.get(0, ()))
        columns = _parse_columns(
            readers, raw_columns, row_count, hints.vector_columns, source.retains_cells
        )
    pa.default_memory_pool().release_unused()
    frame = pd.DataFrame(columns, pd.RangeIndex(row_count), copy=False)
    # pandas stores an unnamed index in Parquet under this name; it is not data.
    frame = frame.drop(columns="__index_level_0__", errors="ignore")
    if source.image_directory and any(has_image_paths(cells) for _, cells in frame.items()):
        frame.attrs[IMAGE_DIRECTORY_KEY] = source.image_directory
    column_notes = (reader.note for reader in readers if reader.note)
    return Table(
        frame,
        source,
        (*source.notes, *hints.notes, *column_notes),
        record_reading(source, options, readers, hints.reading),
        options,
        hints,
        frozenset(reader.name.casefold() for reader in readers if reader.is_zero_padded),
    )


def _list_vector_columns(source: Source) -> list[str]:
    columns = zip(source.column_names, source.schema.types, strict=True)
    return [name for name, data_type in columns if is_vector_type(data_type)]


def _select_vector_columns(
    hints: ParsingHints, source: Source, added_names: Iterable[str] = ()
) -> ParsingHints:
    """Add `added_names` to `hints.vector_columns`, and keep those that `source` has as lists."""
    names = hints.vector_columns | {name.strip().casefold() for name in added_names}
    available_names = {name.casefold() for name in _list_vector_columns(source)}
    return replace(hints, vector_columns=names & available_names)


def _parse_columns(
    readers: list[ColumnReader],
    raw_columns: dict[int, pa.Array],
    row_count: int,
    vector_columns: frozenset[str],
    is_shared: bool,
) -> dict[str, pd.Series[Any]]:
    """Parse the plottable columns, emptying `raw_columns`; in parallel if `row_count` is large."""
    columns, errors = {}, dict[int, str]()

    def parse_chunk(chunk: slice) -> None:
        for index in range(len(readers))[chunk]:
            if len(errors) >= _MAX_REPORTED_ERRORS and max(errors.copy()) < index:
                return
            is_vector = readers[index].name.casefold() in vector_columns
            parse_cells = format_vectors if is_vector else readers[index].infer_values
            try:
                if (values := parse_cells(raw_columns.pop(index))) is not None:
                    columns[index] = convert_to_series(values, is_shared)
            except DataError as error:
                errors[index] = str(error)

    map_chunks(parse_chunk, len(readers), 1 if row_count >= CHUNK_SIZE else len(readers) + 1)
    if errors:  # reported together, so that one retry can resolve them all
        raise DataError("\n".join(errors[index] for index in sorted(errors)[:_MAX_REPORTED_ERRORS]))
    return {readers[index].name: columns[index] for index in sorted(columns)}
