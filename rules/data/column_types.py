"""Infers whether a column holds numbers, dates or categories."""

from collections.abc import Callable
from typing import Any, Literal

import pandas as pd

from rules.data.columns import Columns
from rules.data.id_detection import MAX_LOW_CARDINALITY
from rules.errors import DataError

type ColumnType = Literal["number", "date", "category"]


def infer_column_type(column: pd.Series[Any], *, coerce: bool = False) -> ColumnType:
    """Return the type of `column`. By default only its dtype is read; booleans are categories.

    With `coerce=True`, a column of any other dtype is a "number" if every value converts to a
    float (booleans do) and the dtype is not categorical. Otherwise it is a "date" if it has more
    than `MAX_LOW_CARDINALITY` distinct values, all in ISO 8601. Passing only the distinct values
    gives the same result.

    >>> text = pd.Series(["1.5", "2"])
    >>> infer_column_type(text), infer_column_type(text, coerce=True)
    ('category', 'number')
    """
    if column.dtype.kind in "fiu":
        return "number"
    if column.dtype.kind == "M":
        return "date"
    if not coerce:
        return "category"
    data = Columns({"column": column})
    if not isinstance(column.dtype, pd.CategoricalDtype) and _can_read(data.read_numbers):
        return "number"
    if (
        len(column) > MAX_LOW_CARDINALITY  # the cheapest test first
        and _can_read(data.read_dates)
        and column.nunique() > MAX_LOW_CARDINALITY
    ):
        return "date"
    return "category"


def _can_read(read_column: Callable[[str], object]) -> bool:
    try:
        read_column("column")
    except DataError:
        return False
    return True
