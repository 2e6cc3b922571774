"""Parsing of the columns that a drawing's axes use, one batch at a time.

The axes determine each column's kind, so a batch is parsed as it would be in the whole table,
independently of the other batches.
"""

from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from drawtool.tables.parsing import dates, numbers
from drawtool.tables.parsing.cells import format_column
from drawtool.tables.parsing.column import ColumnReader
from drawtool.tables.parsing.hints import ParsingHints
from drawtool.tables.source import Source
from rules.data.columns import Columns, find_column
from rules.data.values import to_json_value
from rules.data.vectors import is_vector_type
from rules.drawing import Drawing
from rules.embeddings.images import IMAGE_DIRECTORY_KEY
from rules.errors import DataError, format_values
from rules.matching.date_check import check_date_column
from rules.model.reading import ValueKind


class AxisValueReader:
    def __init__(self, drawing: Drawing, source: Source) -> None:
        hints = ParsingHints.from_drawing(drawing)
        self._columns = {
            name: _AxisColumn(source, name, drawing, hints) for name in drawing.columns
        }
        self._hint_notes = hints.notes
        has_images = any(reference.kind == "image" for reference in drawing.maps)
        self._image_directory = source.path.parent if has_images and source.path else None

    @property
    def notes(self) -> list[str]:
        """What was assumed about the batches that were read so far."""
        return [*self._hint_notes, *filter(None, (c.reader.note for c in self._columns.values()))]

    @property
    def kind_summary(self) -> str:
        """A user-facing list of the column names, grouped by kind."""
        names_by_kind: dict[str, list[str]] = {}
        for column in self._columns.values():
            kind: str = "categories" if column.is_category else column.kind
            kind = "vectors" if column.is_vector else kind
            names_by_kind.setdefault(kind, []).append(column.name)
        return " ".join(
            f"{kind.capitalize()}: {format_values(names)}." for kind, names in names_by_kind.items()
        )

    def read_frame(self, batch: pa.RecordBatch) -> pd.DataFrame:
        columns = {name: column.read_values(batch) for name, column in self._columns.items()}
        frame = pd.DataFrame(columns, pd.RangeIndex(batch.num_rows), copy=False)
        if self._image_directory:
            frame.attrs[IMAGE_DIRECTORY_KEY] = str(self._image_directory)
        return frame

    def find_unseen_categories(self, batch: pa.RecordBatch, limit: int) -> dict[str, list[str]]:
        """Return, by column, the first `limit` distinct cells that a category axis lacks."""
        return {
            column.name: values
            for column in self._columns.values()
            if (values := column.find_unseen_categories(batch, limit))
        }


class _AxisColumn:
    def __init__(self, source: Source, name: str, drawing: Drawing, hints: ParsingHints) -> None:
        try:
            self._column_index = source.column_names.index(find_column(name, source.column_names))
        except DataError as error:
            raise DataError(" ".join([f"{source.name}: {error}", *source.notes])) from None
        self.reader = ColumnReader(source, self._column_index, hints)
        self.name = self.reader.name
        axes = [
            axis
            for chart in drawing.charts
            for axis in chart.axes
            if chart.regions and name in axis.columns
        ]
        self._category_axes = [axis for axis in axes if axis.transform.is_categorical]
        self._categories = {str(value) for axis in axes for value in axis.categories}
        # An unparsable cell is an unseen category on a category axis, and an error on any other.
        self.is_category = len(self._category_axes) == len(axes)
        recorded_kind = hints.reading.resolve_column(name).kind
        map_kinds = {axis.map.kind for axis in axes if axis.map} - {"numbers"}
        self.is_vector = "vector" in map_kinds
        self.kind: ValueKind = "text"
        if map_kinds:
            return
        if any(axis.transform.is_temporal for axis in axes):
            self.kind = "dates"
        elif not self.is_category:
            self.kind = self._infer_numeric_kind(source, recorded_kind)
            if self.kind == "dates":
                check_date_column(drawing, name, source.name)
        elif self.reader.forced_kind != "text" and (not source.is_typed or recorded_kind):
            self.kind = _infer_category_kind(sorted(self._categories))

    def _infer_numeric_kind(self, source: Source, recorded_kind: ValueKind | None) -> ValueKind:
        if self.reader.is_text:
            kind = self.reader.infer_kind(source.sample[self._column_index])
            if kind != "text":
                return kind
            return "dates" if recorded_kind == "dates" else "numbers"  # 16-07-18 in a projection
        data_type = source.schema.types[self._column_index]
        is_date = pa.types.is_timestamp(data_type) or pa.types.is_date(data_type)
        return "dates" if is_date else "numbers"

    def read_values(self, batch: pa.RecordBatch) -> Any:
        cells = batch.column(self._column_index)
        if self.is_vector and is_vector_type(cells.type):
            return pd.arrays.ArrowExtensionArray(cells)
        return self._parse_cells(cells)

    def find_unseen_categories(self, batch: pa.RecordBatch, limit: int) -> list[str]:
        if not self._category_axes:
            return []
        cells = pc.unique(batch.column(self._column_index))
        values = self._parse_cells(cells)
        is_unseen = np.logical_or.reduce(
            [
                np.isnan(axis.read_values(Columns({axis.columns[0]: values})))
                for axis in self._category_axes
            ]
        )
        is_missing = self.reader.compute_missing_mask(cells, self._category_axes[0].categories)
        unseen = cells.filter(pc.and_not(pa.array(is_unseen), is_missing))[:limit]
        return list(format_column(unseen).to_pylist())

    def _parse_cells(self, cells: pa.Array) -> Any:
        values = self.reader.read_values(
            cells, self.kind, strict=not self.is_category, known_values=self._categories
        )
        if values is None:
            raise DataError(
                f"Column {self.name!r} has type {cells.type}, which no axis supports. "
                "Split it into scalar columns."
            )
        if pa.types.is_floating(values.type):
            return values.to_numpy(zero_copy_only=False)
        return pd.arrays.ArrowExtensionArray(values)


def _infer_category_kind(categories: list[str]) -> ValueKind:
    """Return numbers or dates if all `categories` are serialised as such, and otherwise text."""
    text = pa.array(categories, pa.string())
    parsed = numbers.cast_to_numbers(text)
    if parsed and [str(to_json_value(number)) for number in parsed.to_pylist()] == categories:
        return "numbers"
    parsed = dates.cast_to_timestamps(text)
    return "dates" if parsed and list(map(str, parsed.to_pylist())) == categories else "text"
