"""`diff_drawings`: what changed between two drawings, and its effect on a table."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import zip_longest
from typing import Any

import numpy as np
import pandas as pd

from rules.analysis.diff.changes import Change, list_changes
from rules.analysis.diff.outcomes import LabelOutcomes, RegionOutcomes, RowOutcomes
from rules.analysis.diff.report import DiffReport
from rules.analysis.inputs.batches import (
    Batch,
    BatchReader,
    describe_scans,
    has_target,
    list_scan_notes,
)
from rules.analysis.inputs.table_scan import TableScan, convert_to_scans
from rules.drawing import Drawing
from rules.errors import DataError
from rules.matching.row_labels import describe_unmatched_labels


def diff_drawings(old: Drawing, new: Drawing, data: Any = None) -> DiffReport:
    """Describe the changes from `old` to `new`, and with `data`, their effect on its rows.

    `data` is a frame, or the result of `drawtool.tables.scan_files`. Label changes are counted on
    all rows. Scores leave out the rows that either drawing seals.

    >>> from rules import Axis, Chart, Region
    >>> old, new = (
    ...     Drawing(charts=[Chart("c1", Axis("x"), regions=[Region("r1", "a", range=(0, high))])])
    ...     for high in (1, 3)
    ... )
    >>> report = diff_drawings(old, new, {"x": [1, 2, 3, 4]})
    >>> report.changes["description"].tolist(), report.changed_row_count
    (['Changed a (r1): reshaped, from 0 <= x <= 1 to 0 <= x <= 3.'], 2)
    """
    drawings = Drawing.from_data(old), Drawing.from_data(new)
    changes = pd.DataFrame(list_changes(*drawings), columns=list(Change._fields))
    if data is None:
        return DiffReport(changes)
    scans = convert_to_scans(data)
    has_labels = any(drawing.classes for drawing in drawings)
    old_outcomes, new_outcomes = (
        LabelOutcomes(drawing) if has_labels else RegionOutcomes(drawing) for drawing in drawings
    )
    transitions, holdout_count = Counter[tuple[Any, Any]](), 0
    for old_batch, new_batch in _iter_batch_pairs(drawings, scans):
        holdout_count += int(new_batch.is_holdout.sum())
        transitions.update(
            _count_transitions(old_outcomes.add_batch(old_batch), new_outcomes.add_batch(new_batch))
        )
    if not transitions:
        raise DataError(f"There are no rows in {describe_scans(scans)}.")
    changed = [(*pair, count) for pair, count in transitions.most_common() if pair[0] != pair[1]]
    changed_frame = pd.DataFrame(changed, columns=["old", "new", "row_count"], dtype=object)
    scores = pd.DataFrame(
        {"old": old_outcomes.compute_scores(), "new": new_outcomes.compute_scores()}, dtype=float
    ).rename_axis("score")
    notes = [
        describe_unmatched_labels(drawing, scan.list_columns(drawing))
        for drawing in drawings
        for scan in scans
    ]
    if holdout_count:
        notes.append(f"Sealed rows, which the scores leave out: {holdout_count:,}.")
    return DiffReport(
        changes,
        row_count=transitions.total(),
        transitions=changed_frame.astype({"row_count": np.int64}),
        compares_labels=has_labels,
        scored_row_count=max(old_outcomes.scored_count, new_outcomes.scored_count),
        scores=scores.assign(change=scores["new"] - scores["old"]),
        notes=[*list_scan_notes(scans), *dict.fromkeys(filter(None, notes))],
    )


def _iter_batch_pairs(
    drawings: Sequence[Drawing], scans: Sequence[TableScan]
) -> Iterator[tuple[Batch, Batch]]:
    """Yield the same rows as each drawing reads them, with the holdout rows of both marked."""
    marks_holdout = any(has_target(drawing, scans) for drawing in drawings)
    old_reader, new_reader = (
        BatchReader(drawing, scans, _list_key_columns(drawing, scans), marks_holdout=marks_holdout)
        for drawing in drawings
    )
    for old, new in zip_longest(old_reader, new_reader):
        if old is None or new is None or len(old) != len(new):
            raise DataError(
                f"The drawings record reading options that give different rows of "
                f"{describe_scans(scans)}. Pass the sheet, header row and footer rows to use."
            )
        is_holdout = old.is_holdout | new.is_holdout
        yield replace(old, is_holdout=is_holdout), replace(new, is_holdout=is_holdout)


def _list_key_columns(drawing: Drawing, scans: Sequence[TableScan]) -> dict[str, None]:
    """Return the columns that identify manually labelled rows, if every scan has them."""
    if not (drawing.manual_labels and drawing.row_key):
        return {}
    if any(describe_unmatched_labels(drawing, scan.list_columns(drawing)) for scan in scans):
        return {}
    return dict.fromkeys(drawing.row_key.columns)


def _count_transitions(old: RowOutcomes, new: RowOutcomes) -> Counter[tuple[Any, Any]]:
    (old_codes, old_values), (new_codes, new_values) = old, new
    keys, counts = np.unique_counts(old_codes * len(new_values) + new_codes)
    transitions = Counter[tuple[Any, Any]]()
    for key, count in zip(keys.tolist(), counts.tolist(), strict=True):
        old_code, new_code = divmod(key, len(new_values))
        transitions[old_values[old_code], new_values[new_code]] += count
    return transitions
