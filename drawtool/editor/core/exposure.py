"""Records in a drawing's history what the page shows, for the benchmark to read."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from drawtool.editor.core.visible_rows import VisibleRows
from rules.data.columns import Columns
from rules.drawing import Drawing
from rules.model.history import FinalTest, History
from rules.model.row_sample import RowSample
from rules.model.split_planning import list_feature_columns
from rules.model.unseen_rows import find_unseen_rows


class HoldoutStatus(NamedTuple):
    """`unseen_count` rows can be scored fairly. If none can, `mismatch` may say why."""

    unseen_count: int = 0
    mismatch: str | None = None


def check_holdout(drawing: Drawing, frame: pd.DataFrame, rows: VisibleRows) -> HoldoutStatus:
    unseen = find_unseen_rows(drawing, Columns(frame))
    if unseen is None:
        return HoldoutStatus()
    is_unseen = unseen.is_verified.copy()
    is_unseen[rows.source_indices] = False  # version 1 also seals rows without a target
    return HoldoutStatus(int(is_unseen.sum()), unseen.mismatch)


def record_shown_rows(drawing: Drawing, rows: VisibleRows, status: HoldoutStatus) -> Drawing:
    """Record the visible `rows`, unless the split describes them or they have no target."""
    is_described = drawing.split is not None and status.unseen_count == rows.holdout_count > 0
    if is_described or rows.target is None:
        return drawing
    # The split's columns leave out its id if they can, which recognises renumbered rows.
    sample = drawing.split.visible_sample if drawing.split else None
    columns = sample.columns if sample and set(sample.columns) <= set(rows.frame) else None
    shown_rows = _sample_rows(rows.frame, rows.target, columns)
    return _extend_history(drawing, History(shown_rows=shown_rows))


def record_split_change(saved: Drawing, drawing: Drawing, frame: pd.DataFrame) -> Drawing:
    """Return `drawing`, which replaces `saved`, with all that was shown of `frame` before.

    Unless it has regions, it loses its maps, which were fitted on rows that may now be sealed.
    """
    if not drawing.regions:
        drawing = drawing.replace(charts=[chart for chart in drawing.charts if not chart.map])
    drawing = drawing.replace(history=saved.history)
    if saved.split:
        return _extend_history(drawing, History(earlier_splits=(saved.split,)))
    return _extend_history(drawing, History(True, _sample_rows(frame, drawing.target)))


def add_final_test(
    drawing: Drawing, tested: Drawing, verdict: str, replaced_verdict: str = ""
) -> Drawing:
    """Return `drawing` with a record of the final test of `tested`, an earlier state of it.

    The record replaces the last one of those rules that has `replaced_verdict`, if there is one.
    """
    region_ids = tuple(region.id for region in tested.regions)
    final_test = FinalTest(tested.compute_rules_digest(), region_ids, verdict)
    final_tests = list(drawing.history.final_tests)
    replaced = final_test.replace(verdict=replaced_verdict)
    index = max(
        (i for i, test in enumerate(final_tests) if test == replaced), default=len(final_tests)
    )
    final_tests[index : index + 1] = [final_test]
    return drawing.replace(history=drawing.history.replace(final_tests=final_tests))


def _extend_history(drawing: Drawing, addition: History) -> Drawing:
    return drawing.replace(history=drawing.history.merge_with(addition))


def _sample_rows(
    frame: pd.DataFrame, target: str | None, columns: Sequence[str] | None = None
) -> tuple[RowSample, ...]:
    data = Columns(frame)
    columns = columns or list_feature_columns(data, target)
    return (RowSample.from_rows(data, columns, np.arange(len(frame))),) if columns else ()
