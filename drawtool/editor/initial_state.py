"""What a workspace starts with: its table as the drawing reads it, and the adapted drawing."""

from collections.abc import Sequence
from typing import NamedTuple

from drawtool.editor import loading
from drawtool.editor.core.exposure import HoldoutStatus, check_holdout, record_shown_rows
from drawtool.editor.core.holdout_options import HoldoutOptions
from drawtool.editor.core.snapshot import Snapshot
from drawtool.editor.core.stored_values import create_snapshot
from drawtool.editor.core.visible_rows import VisibleRows
from drawtool.editor.maps import map_charts
from drawtool.editor.maps.map_charts import MapOptions
from drawtool.editor.maps.thumbnails import ImageFiles
from drawtool.tables import Table
from rules.data.values import Value
from rules.drawing import Drawing
from rules.model.reading import EMPTY_READING, ColumnReading, Reading


class InitialState(NamedTuple):
    """`needs_save` means that a reopening would not match unless the drawing is saved at once."""

    table: Table
    images: ImageFiles
    snapshot: Snapshot
    holdout_status: HoldoutStatus
    needs_save: bool


def load_initial_state(
    table: Table,
    saved: Drawing | None,
    *,
    target: str | None,
    labels: Sequence[Value],
    holdout_options: HoldoutOptions,
    add_first_chart: bool,
    map_options: MapOptions,
) -> InitialState:
    """Adapt `saved`, or a new drawing, to `table`. Raise `RulesError` if they do not fit."""
    table = table.read_for_drawing(saved, target)
    table = map_charts.add_vector_columns(table, target, map_options.patterns)
    images = ImageFiles.from_table(table, map_options.image_column, map_options.image_root)
    drawing = loading.choose_drawing(table.frame, saved, target, holdout_options)
    drawing = drawing.replace(reading=table.reading)
    rows = VisibleRows(table.frame, drawing)
    has_new_codes = saved is not None and saved.reading.missing != table.reading.missing
    if has_new_codes and rows.target and not _is_other_table(drawing, table):
        drawing = drawing.replace(values=None)  # a code may have been counted as a target value
    drawing = loading.align_labels(drawing, rows, labels)
    drawing = map_charts.add_initial_map(drawing, rows, map_options, images)
    for reference in drawing.maps:
        reference.compute_points(rows.columns, map_options.on_progress)
    if add_first_chart:
        drawing = loading.ensure_first_chart(drawing, rows)
    status = (
        HoldoutStatus(rows.holdout_count)  # a new split needs no second pass
        if saved is None
        else check_holdout(drawing, table.frame, rows)
    )
    snapshot = create_snapshot(record_shown_rows(drawing, rows, status), rows)
    snapshot.matches  # noqa: B018 - rejects incompatible data before any save
    needs_save = saved is None or _has_new_settings(snapshot.drawing, saved, table)
    return InitialState(table, images, snapshot, status, needs_save)


def _has_new_settings(drawing: Drawing, saved: Drawing, table: Table) -> bool:
    if (drawing.split, drawing.maps) != (saved.split, saved.maps):
        return True
    if drawing.values != saved.values:
        return not _is_other_table(drawing, table)
    # Opening a file that records no options does not rewrite it, unless codes would be lost.
    is_recorded = saved.reading != EMPTY_READING or bool(drawing.reading.missing)
    return is_recorded and _omit_conventions(drawing.reading) != _omit_conventions(saved.reading)


def _is_other_table(drawing: Drawing, table: Table) -> bool:
    return bool(drawing.split and drawing.split.find_mismatch(table.frame))


def _omit_conventions(reading: Reading) -> Reading:
    """Omit each column's decimal mark and date order, which another file's values override."""
    columns = (column.replace(decimal=None, date_order=None) for column in reading.columns)
    kept = (column for column in columns if column != ColumnReading(column.name))
    return reading.replace(columns=sorted(kept, key=lambda column: column.name))
