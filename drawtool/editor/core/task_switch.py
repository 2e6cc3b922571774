"""The edit that treats a numeric target as classes or as values."""

from drawtool.editor.core.edits import add_labels
from drawtool.editor.core.visible_rows import VisibleRows
from rules.data.target import Task, encode_target
from rules.drawing import Drawing
from rules.errors import DataError


def switch_task(drawing: Drawing, rows: VisibleRows, task: Task) -> Drawing:
    """Regions keep their labels, which values ignore, so that switching back loses nothing."""
    if task == rows.task:
        return drawing
    if not rows.can_switch_task:
        raise DataError(f"The target {rows.target!r} cannot be treated as both classes and values.")
    if task == "regression":
        return drawing.replace(task=task)
    return add_labels(drawing.replace(task=task), encode_target(rows.frame[rows.target]).classes)
