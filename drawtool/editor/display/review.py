"""What the Review dialog shows: the next row of each queue, and the measured precision."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from drawtool.editor.core.instance_cache import cache_per_instance
from drawtool.editor.core.manual_labels import (
    compute_row_key,
    find_visible_rows,
    get_row_hashes,
    get_row_key,
)
from drawtool.editor.core.snapshot import Snapshot
from drawtool.editor.core.visible_rows import VisibleRows
from drawtool.editor.display.row_table import TableRow, format_rows
from rules.analysis.label_audit import LabelAudit, Precision, compute_priorities
from rules.data.values import Value
from rules.matching.row_labels import compute_row_labels
from rules.model.manual_labels import RowKey
from rules.utils.array_types import UInt64Array
lazy from rules.analysis.label_errors import LabelError, find_label_errors

_PREVIEW_ROW_COUNT = 12
_EXPORTED_COLUMN_PREFIXES = ("drawn_", "filled_")

# An alias is evaluated lazily, whereas a dataclass's field would import scikit-learn at once.
type ErrorEntry = tuple[TableRow, LabelError]


@dataclass(frozen=True)
class SampleView:
    """`row` is the next row to review, without its drawn label, or None if none is left."""

    row: TableRow | None
    key: int | str | None
    overall: Precision
    precisions: dict[Value, Precision]
    pending_count: int


@dataclass(frozen=True)
class ErrorQueueView:
    """`entries` are the first of the `row_count` rows that are left. `key` is the first one's."""

    entries: list[ErrorEntry]
    key: int | str | None
    row_count: int


@cache_per_instance(maxsize=1)
def build_sample_view(snapshot: Snapshot) -> SampleView:
    drawing, rows, matches = snapshot.drawing, snapshot.rows, snapshot.matches
    audit = LabelAudit.from_answers(
        matches.expand_to_rows(matches.votes.label),
        len(drawing.classes),
        _get_priorities(rows, get_row_key(drawing, rows)),
        find_visible_rows(drawing, drawing.review_answers, rows),
    )
    row = key = None
    if audit.next_row is not None:
        row = _hide_drawn_label(format_rows(snapshot, [audit.next_row])[0])
        key = compute_row_key(drawing, rows, audit.next_row)
    precisions = {
        label: audit.estimate_precision(index)
        for index, label in enumerate(drawing.classes)
        if audit.row_counts[index]
    }
    return SampleView(row, key, audit.estimate_precision(), precisions, audit.pending_count)


def find_likely_errors(snapshot: Snapshot) -> list[LabelError]:
    """Rank the visible rows whose label, drawn or manual, a model disagrees with. Slow."""
    labels = compute_row_labels(snapshot.matches, snapshot.manual_rows)
    return find_label_errors(snapshot.drawing, snapshot.rows.features, labels)


def build_error_queue_view(snapshot: Snapshot, errors: Sequence[LabelError]) -> ErrorQueueView:
    """List those of `errors` whose rows have no manual label yet."""
    is_done = np.isin([error.row_index for error in errors], snapshot.manual_rows.rows)
    remaining = [error for error, done in zip(errors, is_done, strict=True) if not done]
    if not (preview := remaining[:_PREVIEW_ROW_COUNT]):
        return ErrorQueueView([], None, 0)
    table_rows = format_rows(snapshot, [error.row_index for error in preview])
    key = compute_row_key(snapshot.drawing, snapshot.rows, preview[0].row_index)
    return ErrorQueueView(list(zip(table_rows, preview, strict=True)), key, len(remaining))


def _hide_drawn_label(row: TableRow) -> TableRow:
    """Also drop the columns that an earlier export added, which give the label away."""
    cells = {
        name: cell
        for name, cell in row.cells.items()
        if not name.startswith(_EXPORTED_COLUMN_PREFIXES)
    }
    return replace(row, prediction="", color=None, is_manual=False, cells=cells)


@cache_per_instance(maxsize=1)
def _get_priorities(rows: VisibleRows, row_key: RowKey) -> UInt64Array:
    return compute_priorities(get_row_hashes(rows, row_key))
