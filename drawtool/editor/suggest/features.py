"""Selection of the columns that suggestions may use."""

import pandas as pd

from drawtool.editor.core.axis_selection import choose_axis, find_plottable_columns
from rules.data.columns import Columns
from rules.data.id_detection import is_id_column
from rules.errors import DataError
from rules.model.axis import Axis

_MIN_TEXT_ID_COUNT = 10


def select_feature_axes(frame: pd.DataFrame) -> list[Axis]:
    """Return the default axis of each plottable column, excluding ids unless all are ids."""
    axes = [choose_axis(frame, column) for column in find_plottable_columns(frame)]
    if not axes:
        raise DataError("No column holds numbers, dates or categories to draw on.")
    columns = Columns(frame)
    return [axis for axis in axes if not _is_id_axis(columns, axis)] or axes


def _is_id_axis(columns: Columns, axis: Axis) -> bool:
    (name,) = axis.columns
    if axis.transform.is_categorical:
        return len(axis.categories) == columns.get_series(name).count() >= _MIN_TEXT_ID_COUNT
    return not axis.transform.is_temporal and is_id_column(name, columns.read_numbers(name))
