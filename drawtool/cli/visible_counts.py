"""The counts that the editor shows for a table, which leave out its holdout rows."""

from pathlib import Path

from drawtool.editor.core.scores import get_scores
from drawtool.editor.core.snapshot import Snapshot
from drawtool.editor.core.visible_rows import VisibleRows
from drawtool.tables import read_table
from drawtool.tables.options import ReadOptions
from rules.drawing import Drawing
from rules.errors import DataError

MAX_CELLS = 5_000_000  # the table is read whole, and the memory use of `apply` must stay bounded


def describe_visible_counts(
    drawing: Drawing, path: Path, options: ReadOptions, shape: tuple[int, int]
) -> str | None:
    """Return the page's counts if the file at `path`, of `shape`, is the table that was split."""
    split, (row_count, column_count) = drawing.split, shape
    if split is None:
        return None
    # Format version 1 has no samples. Otherwise the row count rules out new data without a read.
    samples = [*split.holdout_samples[:1], *filter(None, [split.visible_sample])]
    if samples and sum(sample.row_count for sample in samples) != row_count:
        return None
    if row_count * column_count > MAX_CELLS:
        return "These counts include any sealed rows, which the page leaves out."
    try:
        frame = read_table(path, options, drawing=drawing).frame
        if split.find_mismatch(frame):
            return None
        rows = VisibleRows(frame, drawing)
    except DataError:  # a column that labelling does not need is unreadable
        return None
    scores = get_scores(Snapshot(drawing, rows))
    counts = [f"{count:,} {label!r}" for label, count in scores.label_counts.items()]
    counts.append(f"{scores.uncovered_count:,} uncovered")
    if not rows.has_numeric_target:
        counts.append(f"{scores.conflict_count:,} in conflict")
    return (
        f"The page shows the {len(rows):,} rows that are not sealed, and counts "
        f"{', '.join(counts)}."
    )
