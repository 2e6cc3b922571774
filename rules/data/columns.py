"""Uniform column access for every supported data frame and array type."""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from typing import Any, cast

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray
lazy import narwhals as nw

from rules.data.float32 import widen_float32
from rules.data.frames import convert_temporal_series, convert_to_arrow, list_index_columns
from rules.data.missing_codes import MissingCodes
from rules.errors import DataError, suggest_close_match
from rules.utils.array_types import FloatArray

# Private to pandas, and therefore optional: without it, columns are read through a series.
_get_column_array = getattr(pd.DataFrame, "_get_column_array", None)


def find_column(name: str, available: Iterable[str]) -> str:
    """Return `name` from `available`, or else its match ignoring case and outer whitespace."""
    names = list(available)
    matches = [candidate for candidate in names if candidate == name]
    matches = matches or [
        candidate for candidate in names if _normalize_name(candidate) == _normalize_name(name)
    ]
    if len(matches) > 1:
        raise DataError(
            f"The data have {len(matches)} columns called {name!r}. Rename all but one."
        )
    if not matches:
        hint = suggest_close_match(name, map(str, names))
        raise DataError(f"The data have no column {name!r}. {hint}")
    return matches[0]


def _normalize_name(name: object) -> str:
    return str(name).strip().casefold()


class Columns:
    """Reads columns by name from a pandas, Polars or Arrow frame, a mapping, or an array.

    Unnamed columns get `names`, or `x0`, `x1`, ... as in scikit-learn, and can also be selected
    by their integer keys. Each column is converted on access: durations and times become seconds.
    `names` ends with the named levels of a pandas index, which `feature_names` omits.
    """

    _missing_codes = MissingCodes()
    _formats_times = False
    _check_date_column: Callable[[str], None] | None = None

    def __init__(self, data: Any, names: Sequence[str] | None = None) -> None:
        self._table = _convert_to_table(data)
        self._keys = _get_column_keys(self._table)
        self.has_names = any(isinstance(key, str) for key in self._keys)
        index_keys = []
        if isinstance(self._table, pd.DataFrame) and (self.has_names or not self._keys):
            index_keys = list_index_columns(self._table)
            self.has_names |= bool(index_keys)
        if self.has_names:
            names = self._keys
        elif names is None:
            names = [f"x{column_index}" for column_index in range(len(self._keys))]
        elif len(names) != len(self._keys):
            raise DataError(f"Got {len(names)} column names for {len(self._keys)} columns.")
        self.feature_names = [*map(str, names)]
        self.names = [*self.feature_names, *map(str, index_keys)]
        self._keys += index_keys
        self._results: dict[Hashable, Any] = {}

    @classmethod
    def from_data(cls, data: Any) -> Columns:
        return data if isinstance(data, Columns) else cls(data)

    def mask_missing_codes(self, codes: MissingCodes) -> Columns:
        """Return a view of these columns in which `codes` are missing values."""
        return self._create_view(_missing_codes=codes) if codes else self

    def format_times(self) -> Columns:
        """Return a view of these columns in which times of day are text, such as `08:30:00`."""
        return self._create_view(_formats_times=True)

    def restrict_dates(self, check_column: Callable[[str], None]) -> Columns:
        """Return a view whose `read_axis_numbers` passes a date column's name to `check_column`."""
        return self._create_view(_check_date_column=check_column)

    def _create_view(self, **attributes: Any) -> Columns:
        view = object.__new__(Columns)  # `copy.copy` would add 1% to a one-row prediction
        view.__dict__ = self.__dict__ | attributes
        return view

    def compute_once[T](self, key: Hashable, compute: Callable[[], T]) -> T:
        """Return the result of `compute`, cached under `key` for these columns and their views."""
        key = (key, self._missing_codes)
        if key not in self._results:
            self._results[key] = compute()
        return cast(T, self._results[key])

    @property
    def attributes(self) -> Mapping[Hashable, Any]:
        """The `attrs` of a pandas frame."""
        return self._table.attrs if isinstance(self._table, pd.DataFrame) else {}

    def __len__(self) -> int:
        return len(self._table)

    @property
    def index(self) -> pd.Index[Any]:
        """The pandas index for a result that has one entry per row."""
        if isinstance(self._table, pd.DataFrame):
            return self._table.index
        return pd.RangeIndex(len(self))

    def get_series(self, name: str) -> pd.Series[Any]:
        column = self._get_raw_series(name)
        column = convert_temporal_series(column, formats_times=self._formats_times)
        return self._missing_codes.mask_series(column) if self._missing_codes else column

    def is_float32(self, name: str) -> bool:
        if isinstance(self._table, nw.DataFrame):  # converting the column may copy it
            return self._table.schema[self._keys[self._find_column_index(name)]] == nw.Float32
        numbers = self.get_number_array(name)
        return _is_float32(self._get_raw_series(name) if numbers is None else numbers)

    def _get_raw_series(self, name: str) -> pd.Series[Any]:
        column_index = self._find_column_index(name)
        if isinstance(self._table, np.ndarray):
            return pd.Series(self._table[:, column_index], copy=False)
        if isinstance(self._table, pd.DataFrame):
            if column_index >= len(self.feature_names):
                index = self._table.index
                return pd.Series(index.get_level_values(self._keys[column_index]), index)
            # Lookup by key is faster than `iloc`, but returns a frame if the key is duplicated.
            column = self._table[self._keys[column_index]]
            return column if isinstance(column, pd.Series) else self._table.iloc[:, column_index]
        arrow_array = convert_to_arrow(self._table.get_column(self._keys[column_index]))
        return pd.Series(pd.arrays.ArrowExtensionArray(arrow_array), copy=False)

    def read_numbers(self, name: str) -> FloatArray:
        """Return column `name` as floats, NaN where missing. Dates become epoch milliseconds."""
        if (numbers := self.get_number_array(name)) is not None:
            return np.asarray(numbers, np.float64)
        return self._convert_to_numbers(name, self.get_series(name))

    def read_axis_numbers(self, name: str, *, exact: bool = True) -> FloatArray:
        """Like `read_numbers`, but if `exact`, a float32 is its shortest decimal, as in a CSV."""
        if (numbers := self.get_number_array(name)) is not None:
            if exact and _is_float32(numbers):
                return widen_float32(np.asarray(numbers, np.float32))
            return np.asarray(numbers, np.float64)
        column = self.get_series(name)
        if column.dtype.kind == "M" and self._check_date_column:
            self._check_date_column(name)
        if exact and _is_float32(column):
            return widen_float32(column.to_numpy(np.float32, na_value=np.nan))
        return self._convert_to_numbers(name, column)

    def get_number_array(self, name: str) -> NDArray[Any] | None:
        """Return a read-only view of column `name` if it is stored as NumPy numbers, else None.

        This avoids a series, whose creation takes a quarter of the time of a short prediction.
        """
        table, column_index = self._table, self._find_column_index(name)
        if self._missing_codes.tokens or column_index >= len(self.feature_names):
            return None
        if isinstance(table, np.ndarray):
            column = table[:, column_index]
        elif _get_column_array and isinstance(table, pd.DataFrame):
            column = _get_column_array(table, column_index)
        else:
            return None
        if type(column) is not np.ndarray or column.dtype.kind not in "fiub":
            return None
        column = column.view()
        column.setflags(write=False)
        return column

    def _convert_to_numbers(self, name: str, column: pd.Series[Any]) -> FloatArray:
        if column.dtype.kind in "fiub":
            if isinstance(column.dtype, np.dtype):
                return np.asarray(column.values, dtype=np.float64)
            return column.to_numpy(dtype=np.float64, na_value=np.nan)
        if column.dtype.kind == "M":
            return to_epoch_milliseconds(column)
        codes, uniques = self.factorize_column(name)
        return np.array([*(_parse_number(name, cell) for cell in uniques.tolist()), np.nan])[codes]

    def read_dates(self, name: str) -> FloatArray:
        """Return column `name` as UTC epoch milliseconds, NaN where missing. Parses ISO 8601."""
        column = self.get_series(name)
        if column.dtype.kind == "M":
            return to_epoch_milliseconds(column)
        codes, uniques = self.factorize_column(name)
        text = pd.Series(uniques).astype(str).str.strip()
        parsed = pd.to_datetime(text, format="ISO8601", errors="coerce", utc=True)
        # pandas also parses "now" and "today", which are not fixed timestamps.
        invalid = text[(parsed.isna() | text.str.isalpha()) & (text != "")]
        if len(invalid):
            raise DataError(
                f"Column {name!r} must hold dates, but holds {invalid.iloc[0]!r}. "
                "Convert it to dates, or write them as 2026-04-03."
            )
        return np.asarray(np.append(to_epoch_milliseconds(parsed), np.nan)[codes])

    def factorize_column(self, name: str) -> tuple[NDArray[np.intp], pd.Index[Any]]:
        """Return a code for each row of column `name` (-1 if missing), and its distinct values."""
        column = self.get_series(name)
        if isinstance(column.dtype, pd.ArrowDtype) and column.dtype.kind == "O":
            column = _cast_to_signed_codes(column, column.dtype.pyarrow_dtype)
        try:
            codes, uniques = column.factorize()
        except TypeError, pa.ArrowNotImplementedError:
            raise DataError(f"Column {name!r} holds lists or objects, not single values.") from None
        return codes, pd.Index(uniques, copy=False)

    def _find_column_index(self, name: str) -> int:
        if self.names.count(name) == 1:
            return self.names.index(name)
        if not self.has_names and name.isdecimal() and int(name) in self._keys:
            return self._keys.index(int(name))
        try:
            return self.names.index(find_column(name, self.names))
        except DataError as error:
            if self.has_names:
                raise
            raise DataError(
                f"{error} An array has no column names: pass a data frame, or name its "
                "columns with the `columns` parameter."
            ) from None


def to_epoch_milliseconds(dates: pd.Series[Any]) -> FloatArray:
    """Convert `dates` of any unit at microsecond precision. Timezone-naive values are UTC."""
    if isinstance(dates.dtype, pd.ArrowDtype):
        timestamps = pa.array(dates).to_numpy(zero_copy_only=False).astype("datetime64[us]")
    else:
        timestamps = dates.to_numpy(dtype="datetime64[us]")
    milliseconds: FloatArray = timestamps.view(np.int64) / 1000
    milliseconds[np.isnat(timestamps)] = np.nan
    return milliseconds


def _is_float32(column: pd.Series[Any] | NDArray[Any]) -> bool:
    return column.dtype.kind == "f" and getattr(column.dtype, "itemsize", 8) == 4


def _convert_to_table(data: Any) -> Any:
    """Return `data` as a pandas frame, a narwhals frame or a two-dimensional array."""
    if isinstance(data, pd.DataFrame):
        return data
    if hasattr(data, "toarray"):
        raise DataError("A sparse matrix is not supported. Pass a data frame or a dense array.")
    if isinstance(data, Mapping):
        return pd.DataFrame(data, copy=False)
    frame = nw.from_native(data, pass_through=True)
    if isinstance(frame, nw.LazyFrame):
        raise DataError("A lazy frame is not supported here. Collect or compute it first.")
    if isinstance(frame, nw.DataFrame):
        return frame
    array = np.asarray(data)
    if array.ndim != 2:
        raise DataError(
            f"Expected a table of rows and columns, got an array of shape {array.shape}. "
            "Reshape your data, or pass a data frame."
        )
    if array.dtype.kind == "c":
        raise DataError("Complex data not supported. Pass real numbers.")
    if np.ma.is_masked(data):
        return np.where(data.mask, None, array)  # type: ignore[call-overload]
    # NumPy converts a list that mixes strings and numbers to a string array.
    return np.asarray(data, dtype=object) if array.dtype.kind == "U" else array


def _get_column_keys(table: Any) -> list[Any]:
    if isinstance(table, np.ndarray):
        return list(range(table.shape[1]))
    if not isinstance(table, pd.DataFrame):
        return list(table.columns)
    keys: Any = table.columns.values
    if isinstance(keys, pd.arrays.ArrowStringArray):
        names: list[Any] = keys.__arrow_array__().to_pylist()  # 5 times as fast as `tolist`
        if None not in names:
            return names
    return table.columns.tolist()


def _cast_to_signed_codes(column: pd.Series[Any], arrow_type: Any) -> pd.Series[Any]:
    """Cast dictionary indices to int64: Polars uses unsigned ones, and pandas needs -1 for null."""
    if not pa.types.is_dictionary(arrow_type):
        return column
    return column.astype(pd.ArrowDtype(pa.dictionary(pa.int64(), arrow_type.value_type)))


def _parse_number(column_name: str, cell: Any) -> float:
    try:
        return np.nan if isinstance(cell, str) and not cell.strip() else float(cell)
    except TypeError, ValueError, OverflowError:
        raise DataError(f"Column {column_name!r} must hold numbers, but holds {cell!r}.") from None
