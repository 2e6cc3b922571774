"""Assigns rows to groups: by a column, by a period of a date column, or by file."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from rules.analysis.inputs.batches import Batch
from rules.analysis.inputs.table_scan import ColumnKinds, select_present
from rules.data.time_zones import parse_time_zone
from rules.data.values import to_json_value
from rules.errors import DataError, format_values
from rules.utils.array_types import IndexArray

MAX_GROUPS = 5_000
PERIOD_FREQUENCIES = {
    "hour": "h",
    "day": "D",
    "week": "W",
    "month": "M",
    "quarter": "Q",
    "year": "Y",
}
_DEFAULT_PERIOD = "month"
_QUARTER_HOUR_MILLISECONDS = 900_000  # every time zone's offset is a multiple of this


class Grouping:
    """Numbers groups in order of first occurrence. `by` is `COL`, `COL:PERIOD` or `file`.

    `names` has the name of each group so far; None is that of rows with a missing value.
    """

    def __init__(self, by: str, column_names: Sequence[str]) -> None:
        self.by = by
        self.column: str | None = by
        self.period: str | None = None
        self._indices: dict[str | None, int] = {}
        if select_present([by], column_names):
            return
        column, _, period = by.rpartition(":")
        if by == "file":
            self.column = None
        elif period in PERIOD_FREQUENCIES and column:
            self.column, self.period = column, period
        elif select_present([column], column_names):
            raise DataError(
                f"{period!r} is not a period. Choose from {format_values(PERIOD_FREQUENCIES)}."
            )

    @property
    def columns(self) -> ColumnKinds:
        return {} if self.column is None else {self.column: "dates" if self.period else None}

    @property
    def names(self) -> list[str | None]:
        return list(self._indices)

    def assign_rows(self, batch: Batch) -> IndexArray:
        """Return each row's index into `names`."""
        codes, names = self._factorize_rows(batch)
        if self.column is not None and batch.is_target(self.column):
            codes = np.where(batch.is_holdout, -1, codes)
        indices = np.zeros(len(names) + 1, np.intp)
        is_used = np.bincount(codes + 1, minlength=len(indices)) > 0
        for code in np.flatnonzero(is_used).tolist():
            name = names[code - 1] if code else None
            indices[code] = self._indices.setdefault(name, len(self._indices))
            if len(self._indices) > MAX_GROUPS:
                raise DataError(
                    f"Grouping by {self.by!r} gives more than {MAX_GROUPS:,} groups. Choose a "
                    "column with fewer values, or a longer period."
                )
        return indices.take(codes + 1)

    def sort_groups(self) -> list[int]:
        """Return the indices of `names` in ascending order: numbers by value, and None last."""
        names = pd.Series(self.names, dtype="str")
        keys = pd.DataFrame({"number": pd.to_numeric(names, errors="coerce"), "text": names})
        return keys.sort_values(["number", "text"]).index.tolist()

    def _factorize_rows(self, batch: Batch) -> tuple[IndexArray, list[str]]:
        if self.column is None:
            return np.zeros(len(batch), np.intp), [batch.source_name]
        if self.period is None and batch.data.get_series(self.column).dtype.kind == "M":
            self.period = _DEFAULT_PERIOD
        if self.period is None:
            codes, uniques = batch.data.format_times().factorize_column(self.column)
            return codes, [str(to_json_value(value)) for value in uniques.tolist()]
        steps = np.floor(batch.data.read_dates(self.column) / _QUARTER_HOUR_MILLISECONDS)
        step_codes, unique_steps = pd.factorize(steps)
        time_zone = parse_time_zone(batch.drawing.reading.resolve_column(self.column).time_zone)
        milliseconds = (unique_steps * _QUARTER_HOUR_MILLISECONDS).astype("datetime64[ms]")
        times = pd.DatetimeIndex(milliseconds, tz="UTC").tz_convert(time_zone).tz_localize(None)
        periods: Any
        codes, periods = times.to_period(PERIOD_FREQUENCIES[self.period]).factorize()
        # A week is named by its Monday.
        names = [str(period).partition("/")[0] for period in periods]
        return np.append(codes, -1).take(step_codes), names
