"""Finds the manually labelled rows in each batch of raw cells."""

import pandas as pd
import pyarrow as pa

from drawtool.tables.parsing.column import ColumnReader
from drawtool.tables.parsing.hints import ParsingHints
from drawtool.tables.source import Source
from rules.data.columns import Columns, find_column
from rules.data.vectors import is_vector_type
from rules.drawing import Drawing
from rules.matching.row_labels import (
    NO_LABELLED_ROWS,
    LabelledRows,
    describe_unmatched_labels,
    find_labelled_rows,
)
from rules.model.reading import ValueKind


class ManualRowFinder:
    """Parses the row key's columns as the kinds that it records, whatever the batch holds."""

    def __init__(self, drawing: Drawing, source: Source) -> None:
        self._drawing = drawing
        self._columns: dict[str, tuple[int, ColumnReader, ValueKind]] = {}
        note = describe_unmatched_labels(drawing, source.column_names)
        self.notes = [note] if note else []
        if drawing.manual_labels and drawing.row_key and not note:
            hints = ParsingHints.from_drawing(drawing)
            for name, kind in zip(drawing.row_key.columns, drawing.row_key.kinds, strict=True):
                index = source.column_names.index(find_column(name, source.column_names))
                self._columns[name] = index, ColumnReader(source, index, hints), kind

    def find_rows(self, batch: pa.RecordBatch) -> LabelledRows:
        if not (self._columns and batch.num_rows):
            return NO_LABELLED_ROWS
        columns = {}
        for name, (index, reader, kind) in self._columns.items():
            cells = batch.column(index)
            is_vector = is_vector_type(cells.type)
            values = cells if is_vector else reader.read_values(cells, kind, strict=False)
            if values is None:  # a nested column, where the labelled table had a scalar one
                return NO_LABELLED_ROWS
            columns[name] = pd.arrays.ArrowExtensionArray(values)
        data = Columns(pd.DataFrame(columns, copy=False))
        return find_labelled_rows(self._drawing, self._drawing.manual_labels, data)
