"""Values such as -999 that denote a missing value, in a column of any dtype."""

import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
lazy import narwhals as nw

from rules.utils.array_types import BoolArray

_GROUPED_NUMBER = re.compile(r"[-+]?[1-9]\d{0,2}(,\d{3})+(\.\d*)?")
_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d([T ][\d:]+)?")


@dataclass(frozen=True)
class MissingCodes:
    """The `tokens` as typed, and the `numbers` and `dates` that they denote."""

    tokens: tuple[str, ...] = ()
    numbers: tuple[float, ...] = ()
    dates: tuple[datetime, ...] = ()

    @staticmethod
    @lru_cache(maxsize=32)
    def from_tokens(tokens: tuple[str, ...], has_decimal_comma: bool = False) -> MissingCodes:
        """Parse `tokens`.

        >>> MissingCodes.from_tokens(("-999", "9.999", "-9,5", "lost"), True).numbers
        (-999.0, 9999.0, -9.5)
        """
        numbers, dates = [], []
        for token in tokens:
            text = token.translate(str.maketrans(",.", ".,")) if has_decimal_comma else token
            with suppress(ValueError):
                if _ISO_DATE.fullmatch(token):
                    dates.append(datetime.fromisoformat(token))
                else:
                    is_grouped = _GROUPED_NUMBER.fullmatch(text)
                    numbers.append(float(text.replace(",", "" if is_grouped else ".")))
        return MissingCodes(tokens, tuple(numbers), tuple(dates))

    def __bool__(self) -> bool:
        return bool(self.tokens)

    def mask_series(self, column: pd.Series[Any]) -> pd.Series[Any]:
        """Return `column` with a missing value for every code."""
        is_code = self._match_series(column)
        if not is_code.any():
            return column
        if _is_arrow_dictionary(column):
            column = column.astype(object)
        if isinstance(column.dtype, np.dtype) and column.dtype.kind in "iu":
            column = column.convert_dtypes()  # float64 would round large integers
        return column.mask(is_code)

    def mask_frame(self, table: Any) -> Any:
        """Return a pandas, Polars or Arrow `table` without the codes, and any other unchanged."""
        if not self:
            return table
        if isinstance(table, pd.DataFrame):
            masked = table.copy(deep=False)
            for index, (_, column) in enumerate(table.items()):
                masked.isetitem(index, self.mask_series(column).array)
            return masked
        frame = nw.from_native(table, pass_through=True)
        if not isinstance(frame, nw.DataFrame):
            return table
        for series in list(frame.iter_columns()):
            is_code = self._match_series(pd.Series(series.to_arrow().to_pandas()))
            if is_code.any():
                is_kept = nw.new_series("is_kept", ~is_code, backend=frame.implementation)
                frame = frame.with_columns(
                    nw.when(is_kept).then(nw.col(series.name)).alias(series.name)
                )
        return frame.to_native()

    def _match_series(self, column: pd.Series[Any]) -> BoolArray:
        kind = column.dtype.kind
        if kind in "fiu":
            # At the column's precision, so that -999.9 matches in float32.
            is_single = kind == "f" and getattr(column.dtype, "itemsize", 8) == 4
            dtype = np.float32 if is_single else np.float64
            with np.errstate(over="ignore"):
                codes = np.array(self.numbers, dtype)
            return np.isin(column.to_numpy(dtype, na_value=np.nan), codes)
        if kind == "M" and self.dates:
            timestamps = pd.to_datetime(column, utc=True).dt.tz_localize(None)
            return np.asarray(timestamps.isin(self.dates), np.bool_)
        if kind not in "OU":
            return np.zeros(len(column), np.bool_)
        try:
            indices, uniques = (
                column.astype(object) if _is_arrow_dictionary(column) else column
            ).factorize()
        except TypeError, pa.ArrowNotImplementedError:  # lists or records
            return np.zeros(len(column), np.bool_)
        return np.array([*map(self._match_value, uniques), False])[indices]

    def _match_value(self, value: Any) -> bool:
        if str(value).strip() in self.tokens:
            return True
        with suppress(TypeError, ValueError, OverflowError):
            return not isinstance(value, bool) and float(value) in self.numbers
        return False


def _is_arrow_dictionary(column: pd.Series[Any]) -> bool:
    """pandas can neither mask nor factorize a dictionary with the unsigned indices of Polars."""
    dtype = column.dtype
    return isinstance(dtype, pd.ArrowDtype) and bool(pa.types.is_dictionary(dtype.pyarrow_dtype))
