"""Opens a workspace on a table that may have other drawings, and keeps every history true."""

from collections.abc import Mapping, Sequence
from contextlib import closing, suppress
from pathlib import Path

from drawtool.editor import loading
from drawtool.editor.autosave import Autosave
from drawtool.editor.core.exposure import record_split_change
from drawtool.editor.core.exposure_transfer import record_other_drawing, record_rereading
from drawtool.editor.core.holdout_options import DEFAULT_HOLDOUT, HoldoutOptions
from drawtool.editor.core.visible_rows import create_drawing
from drawtool.editor.maps.map_charts import MapOptions, StepCallback
from drawtool.editor.maps.thumbnails import ImageFiles
from drawtool.editor.table_choice import TableChoice
from drawtool.editor.table_preview import TablePreview, load_preview
from drawtool.editor.workspace import Workspace
from drawtool.tables import Table
from drawtool.tables.samples import read_tables
from rules.drawing import Drawing
from rules.errors import DataError, DrawingError, RulesError


def split_labels(text: str) -> list[str]:
    return [name.strip() for name in text.split(",") if name.strip()]


def get_holdout_options(choice: TableChoice, preview: TablePreview) -> HoldoutOptions:
    """Return the chosen holdout, or else the saved drawing's, or else another drawing's."""
    if preview.target is None:
        return HoldoutOptions()
    if choice.holdout_options:
        return choice.holdout_options
    if preview.saved and preview.saved.target:
        return HoldoutOptions.from_split(preview.saved.split)
    # With the same id, group or time, the two drawings seal nearly the same rows.
    splits = (drawing.split for drawing in preview.files.drawings.values() if drawing.split)
    split = next((s for s in splits if s.by == "values" or preview.target not in s.columns), None)
    return HoldoutOptions.from_split(split) if split else HoldoutOptions(DEFAULT_HOLDOUT)


def open_choice(
    choice: TableChoice,
    preview: TablePreview | None = None,
    on_progress: StepCallback | None = None,
) -> Workspace:
    """Open the workspace of `choice`. `preview` saves reading the table again.

    `on_progress` is called while a map is fitted or its rows are placed.
    """
    preview = load_preview(choice, preview)  # the saved drawing may have been edited since
    if preview.table is None:
        raise DataError(preview.error)
    target, saved = preview.target, preview.saved
    table, holdout_options = preview.table, get_holdout_options(choice, preview)
    path = preview.saved_path or preview.files.choose_new_path(target)
    if choice.uploaded_drawing and saved:
        ImageFiles.from_table(table).check_maps(saved, table.frame)
    if saved:
        saved = _apply_changes(saved, choice, table, holdout_options)
        if saved.target is None and saved.regions:
            holdout_options = HoldoutOptions()  # it takes the target, but its rows were seen
    else:
        table = table.read_for_drawing(None, target)
    return open_workspace(
        table,
        path,
        preview.files.drawings,
        saved,
        target=target,
        labels=split_labels(choice.labels),
        holdout_options=holdout_options,
        map_options=MapOptions(on_progress=on_progress),
    )


def open_workspace(
    table: Table,
    path: Path,
    drawings: Mapping[Path, Drawing],
    saved: Drawing | None,
    *,
    target: str | None,
    labels: Sequence[str],
    holdout_options: HoldoutOptions,
    map_options: MapOptions = MapOptions(),  # noqa: B008 - immutable
) -> Workspace:
    """Open `saved` or a new drawing at `path`. `drawings` are all those of `table`, by path.

    A row that one drawing shows is no longer unseen for any other, so each records the others.
    """
    others = {other_path: other for other_path, other in drawings.items() if other_path != path}
    drawing = saved
    if others:
        drawing = loading.choose_drawing(table.frame, saved, target, holdout_options)
        drawing = drawing if saved else drawing.replace(reading=table.reading)
        for other in others.values():
            drawing = record_other_drawing(drawing, other, table.frame)
    workspace = Workspace(
        table,
        path,
        target=target,
        labels=labels,
        holdout_options=holdout_options,
        map_options=map_options,
        replacement=None if drawing == drawings.get(path) else drawing,
    )
    for other_path in others:
        # A drawing that is locked or read-only records this one when it is next opened.
        with suppress(RulesError, OSError):
            _record_in_file(other_path, workspace)
    return workspace


def _record_in_file(path: Path, workspace: Workspace) -> None:
    with closing(Autosave(path)) as autosave:
        if loaded := autosave.read_drawing():
            saved, content = loaded
            drawing = record_other_drawing(saved, workspace.drawing, workspace.table.frame)
            if drawing != saved:
                autosave.accept_content(content)
                autosave.save(drawing)


def _apply_changes(
    saved: Drawing, choice: TableChoice, table: Table, holdout_options: HoldoutOptions
) -> Drawing:
    """Return `saved` with the reading of `table` and a split for `holdout_options`."""
    drawing, frame = saved, table.frame
    is_split_outdated = holdout_options != HoldoutOptions.from_split(saved.split)
    if choice.has_reading_changes:
        with suppress(DataError):  # the earlier options cannot read the file, so showed no row
            earlier_frame = read_tables(choice.input_paths, drawing=saved).frame
            drawing = record_rereading(drawing, earlier_frame, frame)
        drawing = drawing.replace(reading=table.reading)
        if drawing.reading != saved.reading and drawing.target in frame:
            drawing = drawing.replace(values=None)
        try:
            loading.check_columns(drawing, frame)
        except DrawingError as error:
            if drawing.regions:
                raise DrawingError(
                    f"{error} Restore the reading options, or tick “Start a new drawing”."
                ) from None
            drawing, is_split_outdated = drawing.replace(charts=()), True
    if saved.target and is_split_outdated:
        split = create_drawing(frame, saved.target, holdout_options).split
        if split != saved.split:
            resplit = drawing.replace(split=split, values=None)
            drawing = record_split_change(drawing, resplit, frame)
    return drawing
