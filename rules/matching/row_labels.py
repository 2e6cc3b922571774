"""The label of each row: its manual label if it has one, and otherwise that of the regions."""

import warnings
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from rules.data.columns import Columns
from rules.errors import format_values
from rules.matching.match import Matches
from rules.matching.row_keys import find_key_indices, find_missing_key_columns
from rules.matching.votes import DECIDED
from rules.model.base_drawing import BaseDrawing
from rules.model.manual_labels import RowLabel
from rules.utils.array_types import IndexArray

SOURCES = ("region", "default", "manual")
REGION, DEFAULT, MANUAL = range(3)


class LabelledRows(NamedTuple):
    """Ascending row indices, and for each an index into `drawing.classes`, or -1 for no label."""

    rows: IndexArray
    labels: IndexArray

    @classmethod
    def from_key_indices(
        cls, drawing: BaseDrawing, row_labels: Sequence[RowLabel], key_indices: IndexArray
    ) -> LabelledRows:
        """`key_indices` has for each row an index into `row_labels`, or -1."""
        class_indices: dict[object, int] = {value: i for i, value in enumerate(drawing.classes)}
        labels = np.array([class_indices.get(item.label, -1) for item in row_labels], np.intp)
        rows = np.flatnonzero(key_indices >= 0)
        return cls(rows, labels[key_indices[rows]])


NO_LABELLED_ROWS = LabelledRows(np.empty(0, np.intp), np.empty(0, np.intp))


def describe_unmatched_labels(drawing: BaseDrawing, names: Sequence[str]) -> str | None:
    """Return why the manual labels cannot apply to a table with the columns `names`, or None."""
    if not drawing.manual_labels or drawing.row_key is None:
        return None
    if missing_columns := find_missing_key_columns(drawing.row_key, names):
        return (
            "The drawing's manual labels are not applied: the data lack "
            f"{format_values(missing_columns)}, by which a row is identified."
        )
    return None


def find_labelled_rows(
    drawing: BaseDrawing, row_labels: Sequence[RowLabel], data: Columns
) -> LabelledRows:
    """Find the rows of `data` that `row_labels`, a field of `drawing`, refer to."""
    if not row_labels or drawing.row_key is None:
        return NO_LABELLED_ROWS
    data = data.mask_missing_codes(drawing.reading.missing_codes)
    key_indices = find_key_indices(drawing.row_key, [item.key for item in row_labels], data)
    return LabelledRows.from_key_indices(drawing, row_labels, key_indices)


def find_manual_rows(drawing: BaseDrawing, data: Columns) -> LabelledRows:
    """Find the manually labelled rows. Warns if `data` lacks a column of the row key."""
    if message := describe_unmatched_labels(drawing, data.names):
        warnings.warn(message, UserWarning, stacklevel=4)
        return NO_LABELLED_ROWS
    return find_labelled_rows(drawing, drawing.manual_labels, data)


def compute_row_labels(matches: Matches, manual: LabelledRows) -> IndexArray:
    """Return each row's index into `drawing.classes`, or -1."""
    labels = matches.expand_to_rows(matches.votes.label)
    labels[manual.rows] = manual.labels
    return labels


def compute_row_sources(matches: Matches, manual: LabelledRows) -> IndexArray:
    """Return each row's index into `SOURCES`, or -1 if nothing labels it."""
    votes = matches.votes
    pattern_sources = np.select([votes.status == DECIDED, votes.label >= 0], [REGION, DEFAULT], -1)
    sources = matches.expand_to_rows(pattern_sources)
    sources[manual.rows] = MANUAL
    return sources
