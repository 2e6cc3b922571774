"""Identifies the visible rows, and edits their manual labels and review answers."""

from collections.abc import Sequence

from drawtool.editor.core.instance_cache import cache_per_instance
from drawtool.editor.core.visible_rows import VisibleRows
from rules.data.columns import Columns
from rules.data.values import Value
from rules.drawing import Drawing
from rules.errors import DrawingError, format_values
from rules.matching.row_keys import (
    choose_row_key,
    compute_keys,
    find_hash_indices,
    find_key_indices,
    find_missing_key_columns,
    hash_row_keys,
)
from rules.matching.row_labels import NO_LABELLED_ROWS, LabelledRows
from rules.model.manual_labels import RowKey, RowLabel
from rules.model.split import Split
from rules.utils.array_types import IndexArray, UInt64Array


def get_row_key(drawing: Drawing, rows: VisibleRows) -> RowKey:
    """Return the key that `drawing` has in use, or else the one that suits `rows`."""
    if drawing.row_key is None or not (drawing.manual_labels or drawing.review_answers):
        return _choose_row_key(rows, drawing.split)
    if missing_columns := find_missing_key_columns(drawing.row_key, list(rows.frame.columns)):
        raise DrawingError(
            f"This drawing identifies rows by {format_values(missing_columns)}, which the table "
            "lacks. To label single rows, open it with the table that it was made on."
        )
    return drawing.row_key


def compute_row_key(drawing: Drawing, rows: VisibleRows, row_index: int) -> int | str:
    """Return the id or the hash of one row."""
    return _compute_key(rows, get_row_key(drawing, rows), row_index)


def find_visible_rows(
    drawing: Drawing,
    row_labels: Sequence[RowLabel],
    rows: VisibleRows,
    subset: Sequence[int] | None = None,
) -> LabelledRows:
    """Find the rows of `row_labels`. With `subset`, only in those rows, and as indices into it."""
    row_key = drawing.row_key
    if not (row_labels and row_key) or find_missing_key_columns(row_key, list(rows.frame.columns)):
        return NO_LABELLED_ROWS
    keys = tuple(item.key for item in row_labels)
    if subset is None:
        key_indices = _find_key_indices(rows, row_key, keys)
    else:
        key_indices = find_key_indices(row_key, keys, Columns(rows.frame.take(list(subset))))
    return LabelledRows.from_key_indices(drawing, row_labels, key_indices)


def set_manual_label(drawing: Drawing, key: int | str, label: Value | None) -> Drawing:
    return drawing.replace(manual_labels=_upsert_label(drawing.manual_labels, RowLabel(key, label)))


def remove_manual_label(drawing: Drawing, key: int | str) -> Drawing:
    return drawing.replace(manual_labels=[row for row in drawing.manual_labels if row.key != key])


def add_review_answer(drawing: Drawing, key: int | str, label: Value | None) -> Drawing:
    """Record the answer, which also becomes the row's manual label."""
    answer = RowLabel(key, label)
    return drawing.replace(
        manual_labels=_upsert_label(drawing.manual_labels, answer),
        review_answers=_upsert_label(drawing.review_answers, answer),
    )


@cache_per_instance(maxsize=1)
def get_row_hashes(rows: VisibleRows, row_key: RowKey) -> UInt64Array:
    return hash_row_keys(row_key, Columns(rows.frame))


def _upsert_label(row_labels: Sequence[RowLabel], new: RowLabel) -> list[RowLabel]:
    return list(({item.key: item for item in row_labels} | {new.key: new}).values())


@cache_per_instance(maxsize=1)
def _choose_row_key(rows: VisibleRows, split: Split | None) -> RowKey:
    return choose_row_key(Drawing(target=rows.target, split=split), rows.frame)


@cache_per_instance(maxsize=8)
def _compute_key(rows: VisibleRows, row_key: RowKey, row_index: int) -> int | str:
    return compute_keys(row_key, Columns(rows.frame.take([row_index])))[0]


@cache_per_instance(maxsize=2)  # an edit of a region changes no key
def _find_key_indices(
    rows: VisibleRows, row_key: RowKey, keys: tuple[int | str, ...]
) -> IndexArray:
    if row_key.by == "values":
        return find_hash_indices(keys, get_row_hashes(rows, row_key))
    return find_key_indices(row_key, keys, Columns(rows.frame))
