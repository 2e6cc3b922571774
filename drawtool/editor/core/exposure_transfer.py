"""Records in a drawing's history the holdout rows that were shown outside that drawing."""

import numpy as np
import pandas as pd

from rules.data.columns import Columns
from rules.drawing import Drawing
from rules.model.history import History
from rules.model.row_sample import RowSample
from rules.model.split_planning import list_feature_columns


def record_other_drawing(drawing: Drawing, other: Drawing, frame: pd.DataFrame) -> Drawing:
    """Return `drawing` with the rows of `frame` that the page of `other` has shown."""
    if drawing.split is None:
        return drawing
    known_splits = (None, drawing.split, *drawing.history.earlier_splits)
    splits, samples = [], list(other.history.shown_rows)
    for split in (other.split, *other.history.earlier_splits):
        if split is None or split in known_splits:
            continue
        if split.find_mismatch(frame) is None:
            splits.append(split)
        elif split.visible_sample:  # a split of other data, which may share some rows
            samples.append(split.visible_sample)
    is_unsealed = other.split is None or other.history.shown_unsealed
    addition = History(is_unsealed, tuple(samples), tuple(splits))
    return drawing.replace(history=drawing.history.merge_with(addition))


def record_rereading(drawing: Drawing, before: pd.DataFrame, after: pd.DataFrame) -> Drawing:
    """Record the holdout rows of `before` that are visible in `after`, which reads them anew.

    They are recorded by their values in `before`, in case the earlier options are restored.
    """
    if drawing.split is None:
        return drawing
    old, new = drawing.split.verify_rows(before), drawing.split.verify_rows(after)
    if len(before) == len(after):
        is_exposed = old.is_holdout & ~new.is_holdout
    else:  # another header or footer has shifted the rows
        is_exposed = old.is_holdout & ~np.isin(old.unit_hashes, new.unit_hashes[new.is_holdout])
    if not is_exposed.any():
        return drawing
    data = Columns(before)
    columns = list_feature_columns(data, drawing.target)
    sample = RowSample.from_rows(data, columns, np.flatnonzero(is_exposed))
    return drawing.replace(history=drawing.history.merge_with(History(shown_rows=(sample,))))
