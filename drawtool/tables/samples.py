"""Several files as one table. Each file is a sample, and is parsed as `drawtool apply` does."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple, override

import numpy as np
import pandas as pd

from drawtool.tables.export.multi_file import has_several_files, list_input_files
from drawtool.tables.options import DEFAULT_READ_OPTIONS, ReadOptions
from drawtool.tables.parsing.hints import ParsingHints
from drawtool.tables.source import Source, format_count
from drawtool.tables.table import Table, load_table, read_table
from rules.data.float32 import widen_float32
from rules.embeddings.images import IMAGE_DIRECTORY_KEY
from rules.embeddings.inputs import expand_column_patterns
from rules.errors import DataError, format_values
from rules.model.base_drawing import BaseDrawing
from rules.model.reading import EMPTY_READING, ColumnReading, Reading


class Sample(NamedTuple):
    source: Source
    row_count: int


@dataclass(frozen=True, eq=False)
class SampleTable(Table):
    """The rows of `samples` in order, in the columns that all of them have.

    `frame` has no column for the file: a drawing that used one could not be applied to a file.
    `source` is that of the first sample.
    """

    samples: tuple[Sample, ...] = field(default=(), repr=False)
    input_paths: tuple[Path, ...] = ()
    root: Path = Path()

    @property
    @override
    def name(self) -> str:
        return f"{self.root.resolve().name} ({format_count(len(self.samples), 'file')})"

    @override
    def read_for_drawing(self, drawing: BaseDrawing | None, target: str | None = None) -> Table:
        is_zero_padded = (target or "").strip().casefold() in self._zero_padded_columns
        hints = ParsingHints.from_drawing(drawing) if drawing else self._hints
        if hints == self._hints and not is_zero_padded:
            return self
        if drawing is None and hints.reading != EMPTY_READING:
            drawing = BaseDrawing(reading=hints.reading)
        return read_tables(self.input_paths, self._options, drawing, target)

    @override
    def add_vector_columns(self, patterns: Sequence[str]) -> Table:
        selected = expand_column_patterns(patterns, self.source.column_names)
        names = [name for name in self.vector_columns if name in selected]
        if set(names) <= set(self.frame.columns):
            return self
        hints = ParsingHints(self.reading, vector_columns=frozenset(map(str.casefold, names)))
        tables = [load_table(source, self._options, hints) for source, _ in self.samples]
        return replace(
            self, frame=self.frame.assign(**_concatenate_frames(tables)[0].filter(names))
        )


def get_input_paths(table: Table) -> tuple[Path, ...]:
    """Return the paths from which `read_tables` gives `table`; none for a frame in memory."""
    if isinstance(table, SampleTable):
        return table.input_paths
    return (table.source.path,) if table.source.path else ()


def read_tables(
    input_paths: Sequence[Path],
    options: ReadOptions = DEFAULT_READ_OPTIONS,
    drawing: BaseDrawing | None = None,
    target: str | None = None,
) -> Table:
    """Read one file as a `Table`, or several files, directories or globs as a `SampleTable`."""

    def read_file(path: Path, name: str | None, drawing: BaseDrawing | None) -> Table:
        table = read_table(path, options, name=name, drawing=drawing)
        return table.read_for_drawing(drawing, target)

    if not has_several_files(input_paths):
        return read_file(input_paths[0], None, drawing)
    root, paths = list_input_files(input_paths)
    names = {path: str(path.relative_to(root)) for path in paths}
    tables, errors = {}, []
    for path, name in names.items():
        try:
            tables[path] = read_file(path, name, drawing)
        except DataError as error:  # another file may resolve an ambiguity, such as 03/04/2026
            errors.append(error)
    if not tables:
        raise errors[0]
    zero_padded_columns = frozenset({*table._zero_padded_columns for table in tables.values()})
    text_columns: list[str] = []
    for _ in range(2 if errors else 1):  # a file that failed is compared in the second pass
        text_columns += _find_conflicting_columns(list(tables.values()))
        reading = _merge_readings([tables[p].reading for p in paths if p in tables], text_columns)
        # The drawing records one reading for all files, so the page must show what that one gives.
        recording = (drawing or BaseDrawing()).replace(reading=reading)
        for path, name in names.items():
            if path not in tables or tables[path].reading != reading:
                tables[path] = read_file(path, name, recording)
    ordered = [tables[path] for path in paths]
    frame, notes = _concatenate_frames(ordered)
    if text_columns:
        notes.append(f"Read as text, since the files disagree: {format_values(text_columns)}.")
    return SampleTable(
        frame,
        ordered[0].source,
        tuple(dict.fromkeys([*notes, *(*table.notes for table in ordered)])),
        reading,
        options,
        ParsingHints.from_drawing(drawing),
        zero_padded_columns,
        tuple(Sample(table.source, len(table.frame)) for table in ordered),
        tuple(input_paths),
        root,
    )


def _find_conflicting_columns(tables: list[Table]) -> list[str]:
    """Return the columns whose values are of different kinds in different `tables`."""
    names: dict[str, str] = {}
    kinds: dict[str, set[str]] = {}
    for table in tables:
        for name, column in table.frame.items():
            if column.notna().any():
                first_name = names.setdefault(str(name).casefold(), str(name))
                key = str(name) if first_name in table.frame.columns else first_name
                kinds.setdefault(key, set()).add(column.dtype.kind.replace("i", "f"))
    return [name for name, column_kinds in kinds.items() if len(column_kinds) > 1]


def _merge_readings(readings: list[Reading], text_columns: list[str]) -> Reading:
    """Return the first of `readings`, completed with what only the others have inferred."""
    columns: dict[str, ColumnReading] = {}
    for reading in readings:
        for column in reading.columns:
            columns.setdefault(column.name.casefold(), column)
    for name in text_columns:
        columns[name.casefold()] = ColumnReading(name, "text")
    conventions = {
        option: next(filter(None, (getattr(reading, option) for reading in readings)), None)
        for option in ("decimal", "date_order")
    }
    return readings[0].replace(columns=list(columns.values()), **conventions)


def _concatenate_frames(tables: list[Table]) -> tuple[pd.DataFrame, list[str]]:
    """Return the rows of `tables` in their common columns, matched in any case, and notes."""
    names = list(tables[0].frame.columns)
    spellings = {name.casefold(): name for name in names} | {name: name for name in names}
    frames = [
        table.frame.rename(
            columns=lambda name: spellings.get(name, spellings.get(name.casefold(), name))
        )
        for table in tables
    ]
    omitted: dict[str, None] = {}
    for table, frame in zip(tables, frames, strict=True):
        common = [name for name in names if name in frame.columns]
        if not common or frame.columns.has_duplicates:
            raise DataError(
                f"{table.name} has the columns {format_values(table.frame.columns, 4)}, and the "
                f"files before it have {format_values(names, 4)}. Choose files with the same "
                "columns."
            )
        omitted |= dict.fromkeys(name for name in (*names, *frame.columns) if name not in common)
        names = common
    columns = {name: _concatenate_columns([frame[name] for frame in frames]) for name in names}
    notes = [f"Left out, since not every file has them: {format_values(omitted)}."]
    frame = pd.DataFrame(columns, copy=False)
    if directories := {table.frame.attrs.get(IMAGE_DIRECTORY_KEY) for table in tables} - {None}:
        frame.attrs[IMAGE_DIRECTORY_KEY] = directories.pop() if len(directories) == 1 else None
    return frame, notes if omitted else []


def _concatenate_columns(parts: list[pd.Series[Any]]) -> pd.Series[Any]:
    """Join `parts`, which have one kind of value. A part with no values takes that kind."""
    dtypes = [part.dtype for part in parts if part.notna().any()] or [parts[0].dtype]
    dtype: Any = dtypes[0]
    has_missing = any(part.hasnans for part in parts)
    if any(other.kind == "f" for other in dtypes):
        dtype = np.float32 if all(other == np.float32 for other in dtypes) else np.float64
    elif dtype.kind == "i":
        dtype = "Int64" if has_missing else "int64"
    elif dtype.kind == "b":
        dtype = "boolean" if has_missing else "bool"
    elif dtype.kind == "O":
        dtype = "str"
    converted = []
    for part in parts:
        if not part.notna().any():
            part = pd.Series(index=part.index, dtype=dtype)
        elif part.dtype == np.float32 and dtype is np.float64:
            part = pd.Series(widen_float32(part.to_numpy()))  # the values that an axis reads
        converted.append(part.astype(dtype))
    column = pd.concat(converted, ignore_index=True)
    is_repetitive = any(isinstance(other, pd.CategoricalDtype) for other in dtypes)
    return column.astype("category") if is_repetitive else column
