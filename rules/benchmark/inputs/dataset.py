"""The input table, split into features, target and sample weights."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import narwhals as nw
import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rules.data.columns import Columns, find_column
from rules.data.frames import list_index_columns
from rules.data.target import encode_target
from rules.errors import DataError
from rules.estimators.table_base import take_rows
from rules.utils.array_types import FloatArray, IndexArray

_MAX_TARGET_MAGNITUDE = 1e38  # trees compute in 32-bit floats
_MAX_FIXED_WIDTH_LENGTH = 32


@dataclass(frozen=True)
class Subset:
    """The rows at `source_indices` of a table. `X` keeps the type of that table."""

    X: Any
    y: NDArray[Any]
    weights: FloatArray | None
    source_indices: IndexArray

    def __len__(self) -> int:
        return len(self.y)

    @cached_property
    def factorized_y(self) -> tuple[IndexArray, NDArray[Any]]:
        """A code for each row, and the distinct values of `y` that the codes index."""
        return pd.factorize(self.y)

    def select_rows(self, indices: IndexArray) -> Subset:
        weights = None if self.weights is None else self.weights[indices]
        X = take_rows(self.X, indices)
        return Subset(X, self.y[indices], weights, self.source_indices[indices])

    def sample_rows(self, max_rows: int, seed: int, *, keep_classes: bool) -> Subset:
        """Return `max_rows` random rows. `keep_classes` adds one row of each unsampled class."""
        if len(self) <= max_rows:
            return self
        order = np.random.default_rng(seed).permutation(len(self))
        selected = np.arange(len(self)) < max_rows
        if keep_classes:
            selected |= ~pd.Series(self.factorized_y[0][order]).duplicated().to_numpy()
        return self.select_rows(np.sort(order[selected]))


@dataclass(frozen=True)
class Dataset:
    """The unmodified input table with its target, which may have missing values, and weights.

    `target_columns` are the columns of `table` that have the name or the values of `target`.
    """

    table: Any
    target: pd.Series[Any]
    weights: FloatArray | None
    target_columns: tuple[str, ...]
    weight_column: str | None = None

    @classmethod
    def from_table(
        cls, X: Any, y: Any, weights: Any = None, column_names: Sequence[str] | None = None
    ) -> Dataset:
        """`y` and `weights` are each a column name or one value per row."""
        table = _convert_table(X, column_names)
        columns = Columns(table)
        name_counts = pd.Series(columns.names).value_counts()
        if duplicates := [name for name, count in name_counts.items() if count > 1]:
            raise DataError(f"The table has several columns named {duplicates[0]!r}. Rename them.")
        target = resolve_column(columns, y, "y")
        target_columns = tuple(
            name
            for name in columns.names
            if name == target.name or _equals_target(columns.get_series(name), target)
        )
        if weights is None:
            return cls(table, target, None, target_columns)
        weight_series = resolve_column(columns, weights, "sample_weight")
        values = Columns({"sample_weight": weight_series}).read_numbers("sample_weight")
        if not (np.isfinite(values) & (values >= 0)).all() or not values.any():
            raise DataError("Weights must be finite, non-negative, and not all zero.")
        weight_column = str(weight_series.name) if isinstance(weights, str) else None
        return cls(table, target, values / values.mean(), target_columns, weight_column)

    @property
    def columns(self) -> Columns:
        return Columns(self.table)

    @property
    def usable_mask(self) -> NDArray[np.bool_]:
        """True for each row that has a target value and a nonzero weight."""
        has_target = self.target.notna().to_numpy()
        return has_target if self.weights is None else has_target & (self.weights > 0)

    def select_usable_rows(self, excluded_columns: Iterable[str], *, is_regression: bool) -> Subset:
        indices = np.flatnonzero(self.usable_mask)
        X = _drop_columns(self.table, set(excluded_columns))
        X = X if len(indices) == len(self.target) else take_rows(X, indices)
        target = self.target.iloc[indices]
        y = _read_numeric_target(target) if is_regression else _read_class_target(target)
        return Subset(X, y, None if self.weights is None else self.weights[indices], indices)


def resolve_column(columns: Columns, argument: Any, parameter: str) -> pd.Series[Any]:
    """Return `argument`, a column name or one value per row, as a series with a default index."""
    if isinstance(argument, str):
        name = find_column(argument, columns.names)
        return columns.get_series(name).reset_index(drop=True).rename(name)
    if isinstance(argument, pd.DataFrame) and argument.shape[1] == 1:
        argument = argument.iloc[:, 0]
    if not isinstance(argument, pd.Series):
        values = np.asarray(argument, dtype=object if isinstance(argument, list) else None)
        if values.ndim == 0 or values.size != len(values):
            raise DataError(
                f"`{parameter}` must be a column name or one value per row, "
                f"got shape {values.shape}."
            )
        argument = pd.Series(values.ravel(), name=getattr(argument, "name", None)).infer_objects()
    if len(argument) != len(columns):
        raise DataError(
            f"`{parameter}` has {len(argument):,} values, but X has {len(columns):,} rows."
        )
    series: pd.Series[Any] = argument.reset_index(drop=True)
    return series


def _convert_table(X: Any, column_names: Sequence[str] | None) -> Any:
    if isinstance(X, Mapping):
        return pd.DataFrame(X)
    columns = Columns(X, column_names)
    if columns.has_names:
        return X
    if column_names is not None:
        return pd.DataFrame(np.asarray(X), columns=columns.names)
    return X if isinstance(X, pd.DataFrame) else np.asarray(X)


def _equals_target(column: pd.Series[Any], target: pd.Series[Any]) -> bool:
    """Return whether `column` equals `target` in every row where `target` is not missing."""
    for rows in (slice(200), slice(None)):  # nearly every column differs in the first rows
        has_target = target.iloc[rows].notna().to_numpy()
        column_values, target_values = (
            series.iloc[rows].to_numpy(object, na_value=np.nan) for series in (column, target)
        )
        try:
            if not np.array_equal(column_values[has_target], target_values[has_target]):
                return False
        except ValueError:  # a cell is an array, which has no truth value
            return False
    return bool(has_target.any())


def _drop_columns(table: Any, names: set[str]) -> Any:
    columns = Columns(table)
    indices = [index for index, name in enumerate(columns.names) if name in names]
    if not indices:
        return table
    if not columns.has_names:  # unnamed columns are addressed by index, so they are zeroed instead
        table = table.copy()
        (table.iloc if isinstance(table, pd.DataFrame) else table)[:, indices] = 0
        return table
    if isinstance(table, pd.DataFrame):
        levels = [name for name in list_index_columns(table) if str(name) in names]
        column_indices = [index for index in indices if index < len(table.columns)]
        table = table.drop(columns=table.columns[column_indices])
        return table.reset_index(levels, drop=True) if levels else table
    return nw.from_native(table).drop([columns.names[index] for index in indices]).to_native()


def _read_numeric_target(target: pd.Series[Any]) -> FloatArray:
    name = "y" if target.name is None else str(target.name)
    values = Columns({name: target}).read_numbers(name)
    if not (np.abs(values) < _MAX_TARGET_MAGNITUDE).all():
        raise DataError(
            f"The target {name!r} has values that are blank, infinite or of magnitude "
            f"{_MAX_TARGET_MAGNITUDE:g} or more. Drop those rows."
        )
    return values


def _read_class_target(target: pd.Series[Any]) -> NDArray[Any]:
    """Return `target` in a native dtype, which scikit-learn sorts much faster than objects."""
    codes, classes, _ = encode_target(target, max_classes=None)  # `Problem` checks the limit
    if isinstance(classes[0], int):
        return np.asarray(np.array(classes).take(codes))
    text = [str(label) for label in classes]  # classifiers reject non-integer floats
    dtype = str if max(map(len, text)) <= _MAX_FIXED_WIDTH_LENGTH else object
    return np.asarray(np.array(text, dtype=dtype).take(codes))
