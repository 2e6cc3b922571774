"""Validates a saved or new drawing against a table, and adapts it to that table."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import pandas as pd

from drawtool.editor.core import edits
from drawtool.editor.core.exposure import record_split_change
from drawtool.editor.core.holdout_options import HoldoutOptions
from drawtool.editor.core.visible_rows import VisibleRows, create_drawing
from drawtool.editor.suggest.ranking import rank_charts
from drawtool.tables import Table
from rules.data.columns import Columns, find_column
from rules.data.values import Value, find_indices
from rules.drawing import Drawing
from rules.errors import DataError, DrawingError, format_values
from rules.formats import drawing_json
from rules.model.reading import EMPTY_READING


def load_uploaded_drawing(path: Path, map_directory: Path) -> Drawing:
    """Load the archive at `path`, or the JSON there and its maps from `map_directory`."""
    content = drawing_json.read_bytes(path)
    location = path if content.startswith(b"PK") else map_directory / path.name
    return drawing_json.load_content(content, location, Drawing, source=path.name)


def choose_drawing(
    frame: pd.DataFrame, saved: Drawing | None, target: str | None, holdout_options: HoldoutOptions
) -> Drawing:
    """Return the drawing to edit, with its target and split fixed before any row is displayed."""
    if saved is None:
        return create_drawing(frame, target, holdout_options)
    target_name = saved.target if target is None else find_column(target, frame.columns)
    conflict = _describe_conflict(saved, target_name, holdout_options)
    if conflict and saved.has_regions_or_row_labels:
        raise DrawingError(f"{conflict} To start afresh, choose another file with --rules.")
    check_columns(saved, frame)
    with suppress(DataError):  # a drawing made with a target may be opened on unlabelled data
        target_name = target_name and find_column(target_name, frame.columns)
    if not saved.has_regions_or_row_labels:  # so the split can still be replaced
        if target_name != saved.target:
            return record_split_change(
                saved, create_drawing(frame, target_name, holdout_options), frame
            )
        if target_name in frame.columns and (
            conflict or (saved.split and saved.split.find_mismatch(frame))
        ):
            split = create_drawing(frame, target_name, holdout_options).split
            return record_split_change(saved, saved.replace(split=split), frame)
    return saved.replace(target=target_name)


def _describe_conflict(
    saved: Drawing, target: str | None, holdout_options: HoldoutOptions
) -> str | None:
    """Return a message if `target` or `holdout_options` contradicts `saved`, else None."""
    if saved.target and target and saved.target.strip().casefold() != target.casefold():
        return f"The saved drawing was made for the target {saved.target!r}, not {target!r}."
    split = saved.split
    requested = {
        by: getattr(holdout_options, by)
        for by in ("id", "group", "time")
        if getattr(holdout_options, by)
    }
    recorded: dict[str, str] = {split.by: split.columns[0].casefold()} if split else {}
    same_fraction = holdout_options.holdout in (None, split.holdout if split else 0)
    if same_fraction and all(recorded.get(by) == name.casefold() for by, name in requested.items()):
        return None
    description = (
        f"{split.holdout:.0%} of the rows sealed by {split.by}" if split else "no rows sealed"
    )
    return (
        f"The saved drawing was made with {description}, and rows that were seen cannot be sealed."
    )


def check_columns(drawing: Drawing, frame: pd.DataFrame) -> None:
    """Raise `DrawingError` if `frame` cannot supply a column that `drawing` reads."""
    first_rows, first_row = Columns(frame.head(1000)), Columns(frame.head(1))
    try:
        for chart in drawing.charts:
            for axis in chart.axes:
                axis.compute_coordinates(first_row if axis.map else first_rows)
        for column in drawing.split.columns if drawing.split else ():
            find_column(column, frame.columns)
    except DataError as error:
        raise DrawingError(f"The saved drawing was made for other data. {error}") from None


def check_reading(drawing: Drawing, table: Table) -> None:
    """Raise `DrawingError` if `drawing` reads other values from the cells than `table` has."""
    if drawing.reading in (EMPTY_READING, table.reading):
        return
    frame = table.read_for_drawing(drawing).frame
    for column in drawing.columns:
        name = find_column(column, table.frame.columns)
        if name not in frame or not table.frame[name].equals(frame[name]):
            raise DrawingError(
                f"That drawing records other reading options for the column {name!r}, such as "
                "missing codes. Start again, and open the table together with that drawing."
            )


def align_labels(drawing: Drawing, rows: VisibleRows, labels: Sequence[Value] = ()) -> Drawing:
    """Add `rows.classes` and `labels` to `drawing`, converting labels to the target's type."""
    if rows.target in drawing.columns:
        raise DrawingError(
            f"The saved drawing reads {rows.target!r}, so that cannot be the target."
        )
    if rows.classes:
        class_indices = find_indices(list(drawing.classes), rows.classes)
        template = edits.add_labels(Drawing(), rows.classes[:1])
        replacements = {
            old: rows.classes[index] if index >= 0 else edits.parse_label(template, str(old))
            for old, index in zip(drawing.classes, class_indices, strict=True)
        }
        if any(repr(old) != repr(new) for old, new in replacements.items()):
            drawing = edits.rename_labels(drawing, replacements)
        drawing = edits.add_labels(drawing, rows.classes)
    if labels and rows.has_numeric_target:
        raise DataError(
            f"The target {rows.target!r} holds numbers, so it takes no labels: "
            f"{format_values(labels)}."
        )
    if drawing.labels:
        labels = [edits.parse_label(drawing, str(label)) for label in labels]
    drawing = edits.add_labels(drawing, labels)
    if drawing.labels or drawing.regions or rows.has_numeric_target:
        return drawing
    return edits.add_labels(drawing, edits.DEFAULT_LABELS)


def ensure_first_chart(drawing: Drawing, rows: VisibleRows) -> Drawing:
    """Add the top-ranked chart if `drawing` has none, so that the first drag draws a region."""
    if drawing.charts or not rows.plottable_columns:
        return drawing
    best_chart = rank_charts(rows.features, rows.y_true, count=1)[0]
    return edits.add_chart(drawing, best_chart.x, best_chart.y)
