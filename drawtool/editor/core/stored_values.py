"""Keeps the means that a numeric drawing stores, and refits them only when its rules change."""

from drawtool.editor.core.regression_scores import get_regression_fit
from drawtool.editor.core.snapshot import Snapshot
from drawtool.editor.core.visible_rows import VisibleRows
from rules.drawing import Drawing
from rules.matching.drawn_values import get_stored_means, store_means


def create_snapshot(drawing: Drawing, rows: VisibleRows) -> Snapshot:
    """Store any missing means, so that the saved file predicts what the page shows."""
    snapshot = Snapshot(drawing, rows)
    if rows.has_numeric_target and drawing.regions:
        if get_stored_means(drawing) is None:
            snapshot.drawing = store_means(drawing, get_regression_fit(snapshot).means)
    elif rows.target and drawing.values:
        snapshot.drawing = drawing.replace(values=None)
    return snapshot


def restore_values(drawing: Drawing, earlier: Drawing) -> Drawing:
    """Return `drawing` with the means of `earlier`, if those are for the same rules."""
    restored = drawing.replace(values=earlier.values) if earlier.values else drawing
    return restored if get_stored_means(restored) else drawing
