"""Append the label columns to each batch of raw cells."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from drawtool.tables.export.axis_values import AxisValueReader
from drawtool.tables.export.label_counts import MAX_UNSEEN_CATEGORIES, Tally
from drawtool.tables.export.manual_rows import ManualRowFinder
from drawtool.tables.parsing.cells import format_column
from drawtool.tables.parsing.column import ColumnReader
from drawtool.tables.parsing.hints import ParsingHints
from drawtool.tables.source import Source, format_count, make_unique_name
from rules.data.columns import find_column
from rules.drawing import Drawing
from rules.errors import DataError
from rules.matching.drawn_values import compute_pattern_values, get_stored_means
from rules.matching.match import Matches, match_rows
from rules.matching.row_labels import (
    NO_LABELLED_ROWS,
    SOURCES,
    LabelledRows,
    compute_row_labels,
    compute_row_sources,
)
from rules.utils.array_types import IndexArray

# Each row may have a pattern of its own, with an entry for every region and for every label.
MAX_PATTERN_CELLS = 1 << 25


@dataclass(frozen=True)
class ExtraColumns:
    """The columns to add besides `drawn_label` and `drawn_regions`."""

    outliers: bool = False
    counts: bool = False
    filled: bool = False


class Labeller:
    """Labels batches and counts them in `tally`. `escape_formulas` is applied to added text."""

    def __init__(
        self,
        drawing: Drawing,
        source: Source,
        extra_columns: ExtraColumns,
        escape_formulas: Callable[[pa.Array], pa.Array],
    ) -> None:
        self._drawing, self._extra_columns, self._escape_formulas = (
            drawing,
            extra_columns,
            escape_formulas,
        )
        self._axis_reader = AxisValueReader(drawing, source)
        self._means = get_stored_means(drawing) if drawing.predicts_values else None
        self._manual_finder = ManualRowFinder(drawing, source)
        self._classes = pa.array(drawing.classes or [], None if drawing.classes else pa.string())
        self._target = TargetColumn.from_source(drawing, source) if extra_columns.filled else None
        empty_batch = pa.record_batch(
            [pa.nulls(0, data_type) for data_type in source.schema.types], source.schema.names
        )
        matches = match_rows(drawing, self._axis_reader.read_frame(empty_batch))
        self.tally = Tally.from_matches(matches)
        column_count = format_count(len(source.schema), "column")
        self.tally.input_summary = (
            f"{column_count} from {source.name}. {self._axis_reader.kind_summary}".strip()
        )
        self.tally.notes += [*source.notes, *self._manual_finder.notes]
        if drawing.predicts_values and drawing.regions and not self._means:
            self.tally.notes.append(
                "There is no drawn_value, as the drawing holds no values for its current regions. "
                "Open it once in the editor, with the table that it was drawn on."
            )
        self.schema = source.schema
        for name, column in self._build_added_columns(
            empty_batch, matches, NO_LABELLED_ROWS
        ).items():
            unique_name = make_unique_name(name, [*source.column_names, *self.schema.names])
            self.schema = self.schema.append(pa.field(unique_name, column.type))
            if unique_name != name:
                self.tally.notes.append(
                    f"The name {name!r} is taken, so the new column is {unique_name!r}."
                )
        if self._target:
            self.tally.notes.append(
                f"{self.schema.names[-1]!r} has the known value of {self._target.name!r} where "
                "there is one, and the drawn label elsewhere."
            )

    def label_batches(self, batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        """Yield the labelled rows of `batches`, in smaller batches if the drawing is large."""
        width = max(len(self._drawing.regions), len(self._drawing.classes), 1)
        max_row_count = max(MAX_PATTERN_CELLS // width, 1)
        for batch in batches:
            for start in range(0, batch.num_rows, max_row_count):
                yield self._label_batch(batch.slice(start, max_row_count))

    def _label_batch(self, batch: pa.RecordBatch) -> pa.RecordBatch:
        matches = match_rows(self._drawing, self._axis_reader.read_frame(batch))
        manual = self._manual_finder.find_rows(batch)
        tally = Tally.from_matches(matches, manual)
        tally.notes = self._axis_reader.notes
        if tally.abstained.total():
            tally.unseen_categories = self._axis_reader.find_unseen_categories(
                batch, MAX_UNSEEN_CATEGORIES + 1
            )
        self.tally.add_counts(tally)
        added_columns = self._build_added_columns(batch, matches, manual).values()
        return pa.RecordBatch.from_arrays([*batch.columns, *added_columns], schema=self.schema)

    def _build_added_columns(
        self, batch: pa.RecordBatch, matches: Matches, manual: LabelledRows
    ) -> dict[str, pa.Array]:
        votes, codes = matches.votes, pa.array(matches.codes)
        labels = _take_or_null(self._classes, votes.label)
        pattern_columns = {
            "drawn_label": self._escape_formulas(labels),
            "drawn_regions": self._escape_formulas(_format_region_lists(matches)),
        }
        if self._means:
            values = compute_pattern_values(matches, self._means)
            pattern_columns["drawn_value"] = pa.array(values, mask=np.isnan(values))
        if self._extra_columns.outliers:
            pattern_columns["drawn_outlier"] = pa.array(votes.region_counts < 1)
        if self._extra_columns.counts:
            counts = zip(self._drawing.classes, votes.sum_by_label(matches.inside).T, strict=True)
            pattern_columns |= {f"drawn_count_{label}": pa.array(count) for label, count in counts}
        columns = {name: _expand_to_rows(column, codes) for name, column in pattern_columns.items()}
        if self._drawing.manual_labels:
            label_indices = compute_row_labels(matches, manual)
            labels, codes = self._classes, pa.array(label_indices, mask=label_indices < 0)
            columns["drawn_label"] = _expand_to_rows(self._escape_formulas(labels), codes)
            sources = compute_row_sources(matches, manual)
            columns["drawn_source"] = _expand_to_rows(
                pa.array(SOURCES), pa.array(sources, mask=sources < 0)
            )
        if self._target:
            filled = self._target.fill_missing(batch, labels.take(codes))
            columns[f"filled_{self._target.name}"] = self._escape_formulas(filled)
        return columns


def _expand_to_rows(values: pa.Array, codes: pa.Array) -> pa.Array:
    """Return `values.take(codes)`. Text is dictionary-encoded, so that Parquet need not hash it."""
    return (values.dictionary_encode() if values.type == pa.string() else values).take(codes)


def _take_or_null(values: pa.Array, indices: IndexArray) -> pa.Array:
    return values.take(pa.array(indices, mask=indices < 0))


def _format_region_lists(matches: Matches) -> pa.Array:
    """Return, for each match pattern, the joined names (or ids) of its regions."""
    regions = matches.drawing.regions
    names = pa.array([region.name or region.id for region in regions], pa.string())
    # `inside` is column-major, so a scan by region is much faster than one by pattern.
    region_indices, patterns = np.divmod(np.flatnonzero(matches.inside.T), len(matches.inside))
    offsets = np.bincount(patterns + 1, minlength=len(matches.inside) + 1).cumsum(dtype=np.int32)
    members = names.take(region_indices[patterns.argsort(stable=True)])
    return pc.binary_join(pa.ListArray.from_arrays(offsets, members), "; ")


class TargetColumn:
    """The drawing's target column in `source`, which may be partially labelled."""

    def __init__(self, drawing: Drawing, source: Source, name: str) -> None:
        self.name, self._source, self._classes = name, source, drawing.classes
        self._column_index = source.column_names.index(name)
        self._reader = ColumnReader(source, self._column_index, ParsingHints.from_drawing(drawing))
        self._type = _find_common_type(
            source.schema.types[self._column_index], pa.array(drawing.classes)
        )

    @classmethod
    def from_source(cls, drawing: Drawing, source: Source) -> TargetColumn | None:
        names = source.column_names
        if drawing.target is None or drawing.predicts_values:
            return None
        try:
            name = find_column(drawing.target, names)
        except DataError:  # the target is optional in new data
            return None
        return cls(drawing, source, name)

    def has_missing_values(self) -> bool:
        return any(
            self._compute_missing_mask(cells).true_count
            for cells in self._source.iter_column_chunks(self._column_index)
        )

    def fill_missing(self, batch: pa.RecordBatch, drawn_labels: pa.Array) -> pa.Array:
        cells = batch.column(self._column_index)
        known_labels = format_column(cells) if self._type == pa.string() else cells.cast(self._type)
        return pc.if_else(
            self._compute_missing_mask(cells), drawn_labels.cast(self._type), known_labels
        )

    def _compute_missing_mask(self, cells: pa.Array) -> pa.Array:
        return self._reader.compute_missing_mask(cells, self._classes)


def _find_common_type(target_type: pa.DataType, classes: pa.Array) -> pa.DataType:
    """Return `target_type` if it represents all `classes` losslessly, and otherwise string."""
    data_type = target_type.value_type if pa.types.is_dictionary(target_type) else target_type
    if (
        pa.types.is_integer(data_type)
        or pa.types.is_floating(data_type)
        or pa.types.is_boolean(data_type)
    ):
        with suppress(pa.ArrowInvalid):
            if classes.cast(data_type).cast(classes.type) == classes:
                return data_type
    return classes.type if pa.types.is_null(data_type) else pa.string()
