"""Fits the region means of a numeric target in one pass over a table of any size."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from rules.analysis.inputs.holdout import list_recognition_columns
from rules.analysis.inputs.table_scan import TableScan, select_present
from rules.data.columns import Columns
from rules.data.repeats import OccurrenceCounter
from rules.data.target import infer_task
from rules.drawing import Drawing
from rules.errors import DataError
from rules.matching.drawn_values import store_means
from rules.matching.match import match_rows
from rules.matching.region_means import RegionMeans, sum_by_region
from rules.model.split_comparison import SplitComparison


def fit_values_in_batches(drawing: Drawing, scan: TableScan) -> Drawing | None:
    """Return `drawing.fit_values` of `scan`.

    Return None if `scan` has no numeric target, or is not the table that was split.
    """
    names = select_present([drawing.target], scan.list_columns(drawing))
    if not names:
        return None
    if split := drawing.split:
        names += list_recognition_columns(drawing, split, scan)
    frames = scan.iter_frames(drawing, dict.fromkeys(names))
    try:
        means = _fit_means(drawing, names[0], frames)
    except DataError:  # labelling needs neither the target nor the columns of the split
        return None
    fitted = means and store_means(drawing, means)
    return fitted if fitted and fitted.values else None


def _fit_means(drawing: Drawing, target_name: str, frames: Iterable[Columns]) -> RegionMeans | None:
    split, counter = drawing.split, OccurrenceCounter()
    comparison = SplitComparison(split) if split else None
    totals = np.zeros((2, len(drawing.regions) + 2))
    is_regression, distinct_targets = drawing.task == "regression", np.empty(0)
    for raw_data in frames:
        data = raw_data.mask_missing_codes(drawing.reading.missing_codes)
        column = data.get_series(target_name)
        if not is_regression and column.dtype.kind not in "fiuM" and column.notna().any():
            return None
        target = data.read_numbers(target_name)
        is_used = np.isfinite(target)
        if split and comparison:
            assignment = split.assign_rows(data, number_repeats=counter.number_batch)
            comparison.add_batch(data, assignment)
            is_used &= ~assignment.is_holdout
        if not is_regression:
            distinct_targets = pd.unique(np.append(distinct_targets, target[is_used]))
            is_regression = infer_task(distinct_targets) == "regression"
        matches = match_rows(drawing, data)
        counts, sums = (matches.count_rows(weights=np.where(is_used, w, 0.0)) for w in (1, target))
        totals += sum_by_region(matches.votes, counts, sums)
    if not is_regression or (comparison and not comparison.is_same_table):
        return None
    return RegionMeans.from_totals(*totals)
