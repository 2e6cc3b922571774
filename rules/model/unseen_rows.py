"""Decides which holdout rows of a table the author of a drawing is known not to have seen."""

from typing import Any

import numpy as np
import pandas as pd

from rules.data.columns import Columns
from rules.data.repeats import ChanceRepeats
from rules.data.row_hash import hash_rows
from rules.errors import DataError
from rules.model.base_drawing import BaseDrawing
from rules.model.row_sample import RowSample
from rules.model.split import Split
from rules.model.split_verification import Verification
from rules.utils.array_types import BoolArray


def find_unseen_rows(
    drawing: BaseDrawing, data: Columns, y: pd.Series[Any] | None = None
) -> Verification | None:
    """Verify the drawing's split against `data` and its history. Return None without a split."""
    if drawing.split is None:
        return None
    result = drawing.split.verify_rows(data, y)
    if result.mismatch:
        return result
    is_unseen = result.is_verified & (not drawing.history.shown_unsealed)
    for split in drawing.history.earlier_splits:
        is_unseen &= split.verify_rows(data, y).is_verified
    for sample in drawing.history.shown_rows:
        is_unseen &= ~_match_shown_rows(sample, drawing.split, data, is_unseen)
    if is_unseen.any():
        return result._replace(is_verified=is_unseen)
    options = "with none sealed" if drawing.history.shown_unsealed else "with other rows sealed"
    mismatch = f"The table has been shown {options}."
    return result._replace(is_verified=is_unseen, mismatch=mismatch)


def _match_shown_rows(
    sample: RowSample, split: Split, data: Columns, is_candidate: BoolArray
) -> BoolArray:
    """Return True for each candidate row that may be among those that `sample` was taken from."""
    try:
        hashes = hash_rows(data, sample.columns)
    except DataError:  # the sample is of a table with other columns
        return np.zeros(len(data), np.bool_)
    is_chance = ChanceRepeats(split.discrete, split.frequent_rows).get_mask(hashes)
    is_match = sample.match_hashes(hashes) & is_candidate & ~is_chance
    return is_candidate if is_match.any() and not sample.is_complete else is_match
