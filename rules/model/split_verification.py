"""Finds the rows of a table that are known to be a split's original holdout rows."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from rules.data.columns import Columns
from rules.data.row_hash import hash_rows
from rules.errors import DataError, format_values
from rules.model.base_split import Assignment, BaseSplit
from rules.model.split_comparison import (
    SampleOverlap,
    SplitComparison,
    find_sampled_range,
    hash_as_sample,
)
from rules.utils.array_types import BoolArray, IndexArray, UInt64Array


class Verification(NamedTuple):
    """`is_verified` is the part of `is_holdout` that is known to be unseen.

    `mismatch` is why the table is not the one that was split, or None if it is.
    """

    is_holdout: BoolArray
    is_verified: BoolArray
    unit_hashes: UInt64Array
    mismatch: str | None = None


def verify_split(split: BaseSplit, data: Columns, y: pd.Series[Any] | None) -> Verification:
    try:
        assignment = split.assign_rows(data, y)
    except DataError as error:
        no_rows = np.zeros(len(data), np.bool_)
        message = f"Rows were sealed by the values of {format_values(split.columns)}. {error}"
        return Verification(no_rows, no_rows, no_rows.astype(np.uint64), message)
    unit_hashes, _, is_holdout = assignment
    comparison = SplitComparison(split)
    comparison.add_batch(data, assignment)
    if comparison.is_same_table:
        is_verified = (
            _verify_with_sample(split, data, assignment, comparison.best_overlap)
            if split.holdout_samples
            else is_holdout
        )
        return Verification(is_holdout, is_verified, unit_hashes)
    message = (
        f"The values of {format_values(split.columns)} are not those that rows were sealed by, so "
        "the rows that were seen while drawing cannot be told from the rest."
    )
    return Verification(is_holdout, np.zeros_like(is_holdout), unit_hashes, message)


def _verify_with_sample(
    split: BaseSplit, data: Columns, assignment: Assignment, overlap: SampleOverlap
) -> BoolArray:
    is_holdout = assignment.is_holdout
    if not overlap.unknown:
        return is_holdout
    indices = find_sampled_range(split, assignment)
    is_original = overlap.sample.match_hashes(
        hash_as_sample(split, overlap.sample, data, assignment, indices)
    )
    # A row added to a holdout group or period is unseen, unless it is a visible row with a new key.
    if (
        split.by in ("group", "time")
        and not overlap.missing_count
        and _verify_visible_rows(split, data, is_holdout, indices[~is_original])
    ):
        return is_holdout
    is_verified = np.zeros_like(is_holdout)
    is_verified[indices[is_original]] = True
    return is_verified


def _verify_visible_rows(
    split: BaseSplit, data: Columns, is_holdout: BoolArray, added_indices: IndexArray
) -> bool:
    """Return whether no sampled visible row was moved or copied to `added_indices`."""
    sample = split.visible_sample
    if sample is None:
        return False
    try:
        hashes = hash_rows(data, sample.columns)
    except DataError:  # a sampled column was dropped
        return False
    if split.columns[0] in sample.columns:  # a new key changes the hash, so a moved row is missing
        return not sample.count_missing(hashes[~is_holdout])
    return not sample.match_hashes(hashes[added_indices]).any()
