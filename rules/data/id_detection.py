"""Detects numeric columns that only identify rows."""

import re

import numpy as np
import pandas as pd

from rules.utils.array_types import FloatArray

MAX_LOW_CARDINALITY = 20  # a column with at most this many distinct values is never an id

_ID_NAME_PATTERN = re.compile(r"(?i:(^|[\W_])(id|uuid)$|^id[\W_])|[a-z](Id|ID)$")
_ROW_NUMBER_NAME_PATTERN = re.compile(r"(?i)^index$|^unnamed: \d+$")
_HEAD_ROW_COUNT = 2_000


def has_id_name(name: str) -> bool:
    """Return whether `name` denotes an id. A row number is none: every file starts it afresh.

    >>> [has_id_name(name) for name in ("PassengerId", "order_id", "index", "valid")]
    [True, True, False, False]
    """
    return bool(_ID_NAME_PATTERN.search(name))


def is_id_column(name: str, numbers: FloatArray) -> bool:
    """Return whether `numbers` are integers with an id-like `name`, or unique and dense or sorted.

    An id correlates with the target in a sorted file, but has no predictive value for new rows.

    >>> repeating = np.arange(100.0) % 30
    >>> is_id_column("patient_id", repeating), is_id_column("air_quality_index", repeating)
    (True, False)
    """
    is_named_id = has_id_name(name) or bool(_ROW_NUMBER_NAME_PATTERN.search(name))
    for sample in (numbers[:_HEAD_ROW_COUNT], numbers):  # the first rows usually rule out an id
        non_missing = sample[~np.isnan(sample)]
        if (np.floor(non_missing) != non_missing).any():
            return False
        unique_count = len(pd.unique(non_missing))
        if unique_count < len(non_missing) and not is_named_id:
            return False
    if unique_count <= MAX_LOW_CARDINALITY:
        return False
    # Measurements that filled their range this densely would contain duplicates.
    return is_named_id or bool(
        np.ptp(non_missing) < 3 * unique_count or (np.diff(non_missing) > 0).all()
    )
