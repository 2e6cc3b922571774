"""Parses a source in batches: a drawing's axis columns, and any others that are asked for."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any, override

import pandas as pd
import pyarrow as pa

from drawtool.tables.export.axis_values import AxisValueReader
from drawtool.tables.parsing.column import ColumnReader
from drawtool.tables.parsing.hints import ParsingHints
from drawtool.tables.readers.registry import translate_arrow_errors
from drawtool.tables.source import Source
from rules.analysis.inputs.table_scan import ColumnKinds, TableScan
from rules.data.columns import Columns, find_column
from rules.data.vectors import is_vector_type
from rules.drawing import Drawing
from rules.errors import DataError
from rules.model.reading import ValueKind
from rules.utils.parallel import prefetch_items


class SourceScan(TableScan):
    """A source that is already open."""

    def __init__(self, source: Source) -> None:
        self.name, self._source = source.name, source

    @override
    def list_columns(self, drawing: Drawing) -> list[str]:
        return self._source.column_names

    @override
    def iter_frames(self, drawing: Drawing, columns: ColumnKinds) -> Iterator[Columns]:
        source = self._source
        with translate_arrow_errors(self.name):
            axis_reader = AxisValueReader(drawing, source)
            kinds = {find_column(name, source.column_names): kind for name, kind in columns.items()}
            for name in drawing.columns:
                kinds.pop(find_column(name, source.column_names), None)
            readers = [_ExtraColumn(drawing, source, *request) for request in kinds.items()]
            for batch in prefetch_items(source.iter_batches()):
                if batch.num_rows:
                    frame = axis_reader.read_frame(batch)
                    extra_columns = {reader.name: reader.read_values(batch) for reader in readers}
                    combined = pd.concat([frame, pd.DataFrame(extra_columns, frame.index)], axis=1)
                    combined.attrs = frame.attrs
                    yield Columns(combined)
        self.notes = [*source.notes, *axis_reader.notes]


class _ExtraColumn:
    """A column that no axis reads. Without a `kind`, it takes that of its first values."""

    def __init__(self, drawing: Drawing, source: Source, name: str, kind: ValueKind | None) -> None:
        self.name, self._required_kind, self._source = name, kind, source
        self._index = source.column_names.index(name)
        self._reader = ColumnReader(source, self._index, ParsingHints.from_drawing(drawing))
        is_target = name.casefold() == (drawing.target or "").casefold()
        self._labels = set(map(str, drawing.classes)) if is_target else set()
        self._kind = kind
        if is_target and any(isinstance(label, str) for label in drawing.classes):
            self._kind = kind or "text"

    def read_values(self, batch: pa.RecordBatch) -> Any:
        cells = batch.column(self._index)
        if is_vector_type(cells.type):  # a row's hash may include it
            return pd.arrays.ArrowExtensionArray(cells)
        kind = self._kind = self._kind or self._infer_kind(cells)
        try:
            values = self._reader.read_values(cells, kind or "text", known_values=self._labels)
        except DataError:
            if self._required_kind:
                self._check_sample_kind(self._required_kind)
                raise
            values = self._reader.read_values(cells, "text", known_values=self._labels)
        if values is None:
            raise DataError(f"Column {self.name!r} has type {cells.type}. Choose a scalar column.")
        if pa.types.is_floating(values.type):
            return values.to_numpy(zero_copy_only=False)
        return pd.arrays.ArrowExtensionArray(values)

    def _check_sample_kind(self, kind: ValueKind) -> None:
        """Raise if no sampled cell parses as `kind`: the column is wrong, not one of its cells."""
        sample = self._source.sample.column(self._index)
        values = self._reader.read_values(sample, kind, strict=False)
        is_unparsable = values is not None and values.null_count == len(values)
        if is_unparsable and (actual_kind := self._infer_kind(sample)):
            raise DataError(
                f"Column {self.name!r} of {self._source.name} holds {actual_kind}, not {kind}. "
                f"Choose a column of {kind}."
            )

    def _infer_kind(self, cells: pa.Array) -> ValueKind | None:
        """Return the kind that a whole table would give `cells`, or None if all are missing."""
        with suppress(DataError):
            values = self._reader.infer_values(cells)
            if values is None or values.null_count == len(values):
                return None
            if pa.types.is_timestamp(values.type):
                return "dates"
            if pa.types.is_boolean(values.type):
                return "booleans"
            if pa.types.is_integer(values.type) or pa.types.is_floating(values.type):
                return "numbers"
        return "text"
