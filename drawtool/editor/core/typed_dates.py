"""Parses the dates that are typed as a region's coordinates, in the time zone of their axis."""

import re
from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import NamedTuple

import pandas as pd

from rules.data.time_zones import from_local_time
from rules.errors import DrawingError
from rules.model.axis import Axis
from rules.model.chart import Region, get_axis_values


class _Period(NamedTuple):
    """The first and last microsecond of a day, month or year, or twice the same instant."""

    start: float
    end: float


def parse_dates(
    axis: Axis, axis_index: int, texts: Sequence[str], previous: Region
) -> list[float | None]:
    """Return each of `texts` in data units, or None if it is empty.

    At the upper end of the region, a day, month or year without a time is included whole.
    """
    old_values = get_axis_values(previous, axis_index)
    # The text of an unchanged time may be rounded, or occur twice when clocks go back.
    exact_values = {axis.transform.format_exact_value(value): value for value in old_values}
    periods = {
        text: _Period(exact_values[text], exact_values[text])
        if ":" in text and text in exact_values
        else _parse_period(text, axis.time_zone)
        for text in texts
        if text
    }
    if previous.range is not None:
        return [periods[text][index > 0] if text else None for index, text in enumerate(texts)]
    starts = [period.start for period in periods.values()]

    def select_bound(index: int, period: _Period) -> float:
        if period.end < max(starts):
            return period.start
        # If all the vertices name one day, their previous values tell its two ends apart.
        was_upper = old_values[index : index + 1] == [max(old_values)]
        return period.end if period.start > min(starts) or was_upper else period.start

    return [select_bound(index, periods[text]) for index, text in enumerate(texts)]


def _parse_period(text: str, time_zone: str | None) -> _Period:
    try:
        if not text[0].isdecimal():  # pandas also parses "now", "today" and "NaT"
            raise ValueError(text)
        start: datetime = pd.to_datetime(text, format="ISO8601").to_pydatetime(warn=False)
        end = start
        if unit := _find_unit(text):
            end = start + pd.DateOffset(**{unit: 1}) - timedelta(microseconds=1)  # type: ignore[arg-type]
            # Where clocks go back at midnight, the day ends at the second occurrence.
            end = datetime.combine(end.date(), end.time()).replace(fold=1)
        return _Period(from_local_time(start, time_zone), from_local_time(end, time_zone))
    except ValueError, OverflowError:
        raise DrawingError(
            f"{text!r} is not a date such as 2026-04-03 or 2026-04-03 14:30."
        ) from None


def _find_unit(text: str) -> str | None:
    """Return the length of the period that `text` names, or None if it has a time."""
    patterns = {"years": r"\d{4}", "months": r"\d{4}\D\d\d?", "days": r"\d{4}\D?\d\d?\D?\d\d?"}
    return next((unit for unit, pattern in patterns.items() if re.fullmatch(pattern, text)), None)
