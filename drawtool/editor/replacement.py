"""Replaces a workspace's drawing or its file with another version, and keeps a backup."""

from pathlib import Path

from drawtool.editor import loading
from drawtool.editor.workspace import Workspace
from rules.drawing import Drawing


def overwrite_external_change(workspace: Workspace) -> Path | None:
    """Back up the externally changed file, overwrite it, and return the backup's path."""
    with workspace.lock:
        backup_path = workspace.autosave.save_backup()
        workspace.save()
        return backup_path


def load_external_change(workspace: Workspace, client_id: str = "") -> Path | None:
    """Load the externally changed file, and return the previous drawing's backup path."""
    with workspace.lock:
        external, content = workspace.autosave.read_drawing() or (workspace.drawing, None)
        adapted = _adapt_drawing(workspace, external)
        workspace.autosave.accept_content(content)
        if adapted != external:
            workspace.autosave.save_backup()
        return _replace_drawing(workspace, adapted, client_id)


def open_drawing(workspace: Workspace, drawing: Drawing, client_id: str = "") -> Path | None:
    """Make `drawing` current, and return the previous drawing's backup path."""
    with workspace.lock:
        return _replace_drawing(workspace, _adapt_drawing(workspace, drawing), client_id)


def _adapt_drawing(workspace: Workspace, other: Drawing) -> Drawing:
    current, table, rows = workspace.drawing, workspace.table, workspace.rows
    loading.check_columns(other, table.frame)
    loading.check_reading(other, table)
    other = other.replace(
        target=current.target,
        task=current.task,
        values=other.values if other.target == current.target else None,
        # With a different split, the author of `other` may have seen this holdout set.
        split=other.split if other.split == current.split else None,
        reading=table.reading,
    )
    other = loading.ensure_first_chart(loading.align_labels(other, rows), rows)
    rows.match_drawing(other)
    return other


def _replace_drawing(workspace: Workspace, drawing: Drawing, client_id: str) -> Path | None:
    """Return the backup path of the current drawing, or None if it is blank."""
    current = workspace.drawing
    needs_backup = current.has_regions_or_row_labels
    backup_path = workspace.autosave.save_backup(current) if needs_backup else None
    workspace.apply_edit(lambda _: drawing, client_id)
    workspace.save()
    return backup_path
