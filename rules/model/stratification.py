"""Gives each small class its fraction of the holdout, which a hash alone leaves to chance."""

import numpy as np
import pandas as pd

from rules.utils.array_types import BoolArray, FloatArray, IndexArray

_MAX_STRATIFIED_ROW_COUNT = 400  # chance moves the holdout of a larger class by under 9% (1 SD)


def stratify_holdout(
    is_holdout: BoolArray, keys: FloatArray, class_codes: IndexArray, fraction: float
) -> BoolArray:
    """Return `is_holdout`, adjusted so that each small class has `fraction` of its rows there.

    A unit is the set of rows with one key, and moves as a whole. The rarest class chooses first,
    and takes its largest keys. A class with two or more units gets at least one on each side.
    """
    rows = np.flatnonzero((np.bincount(class_codes) <= _MAX_STRATIFIED_ROW_COUNT)[class_codes])
    if not len(rows):
        return is_holdout
    unit_keys, first_rows, row_units = np.unique(keys[rows], return_index=True, return_inverse=True)
    by_class = pd.Series(row_units).groupby(class_codes[rows])
    # Ties are broken by key, since class codes depend on the row order.
    class_units = sorted((sorted(units) for _, units in by_class), key=lambda row: (len(row), row))
    was_holdout = is_holdout[rows[first_rows]]
    unit_is_holdout, is_assigned = np.zeros((2, len(unit_keys)), np.bool_)
    remainder = 0.0  # carried from class to class, so that rounding keeps the total
    for units, sizes in map(np.unique_counts, class_units):
        is_free = ~is_assigned[units]
        free_units, free_sizes = units[is_free][::-1], sizes[is_free][::-1]
        # The class's number of holdout rows if it takes the first 0, 1, 2, ... free units.
        counts = sizes[unit_is_holdout[units]].sum() + np.cumulative_sum(
            free_sizes, include_initial=True
        )
        quota = fraction * sizes.sum()
        errors = np.abs(counts - np.clip(quota + remainder, np.floor(quota), np.ceil(quota)))
        is_one_sided = (counts == 0) | (counts == sizes.sum())
        taken_count = np.lexsort((errors, counts == sizes.sum(), is_one_sided))[0]
        unit_is_holdout[free_units[:taken_count]], is_assigned[free_units] = True, True
        remainder += quota - counts[taken_count]
    adjusted = is_holdout ^ pd.Index(keys).isin(unit_keys[unit_is_holdout != was_holdout])
    return adjusted if 0 < adjusted.sum() < len(adjusted) else is_holdout
