"""Decides whether a numeric axis may read a column of dates as epoch milliseconds."""

from rules.errors import DataError
from rules.model.base_drawing import BaseDrawing
from rules.model.chart import get_axis_values
from rules.model.reading import EMPTY_READING

_MIN_EPOCH_MILLISECONDS = 1e11  # March 1973


def check_date_column(drawing: BaseDrawing, name: str, table_name: str = "the data") -> None:
    """Raise `DataError` unless the column `name` had dates when it was drawn on numeric axes."""
    if not _expects_dates(drawing, name):
        raise DataError(
            f"Column {name!r} of {table_name} has dates, but the drawing has it on a numeric axis. "
            "Convert it to the numbers that were drawn on, or draw it again on a date axis."
        )


def _expects_dates(drawing: BaseDrawing, name: str) -> bool:
    """Return whether the column `name` had dates when it was drawn on its numeric axes.

    A projection can include dates, and human-learn draws them as epoch milliseconds.
    """
    if drawing.reading != EMPTY_READING:
        return drawing.reading.resolve_column(name).kind == "dates"
    for chart in drawing.charts:
        for axis_index, axis in enumerate(chart.axes):
            for region in chart.regions if name in axis.columns else ():
                magnitude = max(map(abs, get_axis_values(region, axis_index)), default=0)
                if axis.weights or magnitude >= _MIN_EPOCH_MILLISECONDS:
                    return True
    return False
