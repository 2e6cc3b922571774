"""Calls a written rule and validates its output."""

import copy
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rules.data.columns import Columns
from rules.data.values import Value, find_indices, to_json_value
from rules.errors import DataError, format_values
from rules.estimators.class_alignment import ClassCodeError, align_labels, encode_classes
from rules.utils.array_types import FloatArray, IndexArray


def format_function_name(func: Any) -> str:
    return f"`{getattr(func, '__name__', type(func).__name__)}`"


def call_rule(func: Callable[..., Any], X: Any, params: Mapping[str, Any] | None = None) -> Any:
    """Return `func(copy_of_X, **params)`, with one entry per row in the order of `X`."""
    row_count = len(Columns(X))
    result = func(_copy_table(X), **params or {})
    if result is None or np.isscalar(result) or getattr(result, "shape", None) == ():
        raise DataError(
            f"{format_function_name(func)} must return a value for each row, got {result!r}."
        )
    value_count = result.shape[0] if hasattr(result, "shape") else len(result)
    if value_count != row_count:
        raise DataError(
            f"{format_function_name(func)} returned {value_count:,} values for {row_count:,} rows."
        )
    if isinstance(X, pd.DataFrame) and isinstance(result, pd.Series | pd.DataFrame):
        return _restore_row_order(result, X.index)
    return result


def convert_to_array(result: Any) -> NDArray[Any]:
    """Return `result` as an array, one-dimensional if it has a single column."""
    array = np.asarray(result)
    if isinstance(result, list | tuple) and array.dtype.kind == "U":
        array = np.array(result, dtype=object)  # NumPy would convert NaN among strings to "nan"
    return array[:, 0] if array.ndim == 2 and array.shape[1] == 1 else array


def convert_to_column(result: Any, func: Any) -> NDArray[Any]:
    """Return the `result` of `func` as a one-dimensional array."""
    array = convert_to_array(result)
    if array.ndim != 1:
        raise DataError(
            f"{format_function_name(func)} must return one column, got shape {array.shape}."
        )
    return array


def convert_to_floats(result: Any, func: Any) -> FloatArray:
    """Return the `result` of `func` as floats, with NaN for missing values."""
    try:
        return Columns({"result": convert_to_column(result, func)}).read_numbers("result")
    except DataError as error:
        raise DataError(
            f"{format_function_name(func)} must return a number for each row. {error}"
        ) from None


@dataclass(frozen=True)
class OutputEncoder:
    """Maps a rule's outputs to classes: `labels[i]` maps to `classes[class_indices[i]]`.

    For example, `True` maps to the class 1, and a class name maps to its rank.
    """

    classes: NDArray[Any]
    labels: tuple[Value, ...]
    class_indices: IndexArray

    @classmethod
    def from_outputs(cls, outputs: Any, y: Any, declared_labels: tuple[Value, ...] = ()) -> Self:
        """Align with `y` the training `outputs` and the `declared_labels`, which may not occur.

        Values of `y` beyond the length of `outputs` declare classes that have no training row.
        """
        observed_classes, y_codes = encode_classes(y)
        codes, uniques = pd.factorize(outputs)
        values = {*map(to_json_value, uniques), *declared_labels}
        labels = tuple(sorted(values, key=lambda value: (isinstance(value, str), value)))
        label_indices = np.append(find_indices(list(uniques), labels), -1)[codes]
        counts = np.zeros((len(labels) + 1, len(observed_classes)))
        np.add.at(counts, (label_indices, y_codes[: len(codes)]), 1)
        try:
            classes, class_indices = align_labels(
                labels, observed_classes, lambda: (counts, counts)
            )
        except ClassCodeError:
            raise
        except DataError:
            raise _make_unknown_class_error(labels, observed_classes) from None
        return cls(classes, labels, class_indices)

    def encode_outputs(self, outputs: Any) -> IndexArray:
        """Return the class index of each of `outputs`, or -1 where it is missing."""
        codes, uniques = pd.factorize(outputs)
        label_indices = find_indices(list(uniques), self.labels)
        indices = np.where(
            label_indices >= 0,
            np.append(self.class_indices, -1)[label_indices],
            find_indices(list(uniques), tuple(self.classes)),
        )
        if (indices < 0).any():
            unknown_labels = tuple(map(to_json_value, uniques[indices < 0]))
            raise _make_unknown_class_error(unknown_labels, self.classes)
        return np.asarray(np.append(indices, -1)[codes])


def _make_unknown_class_error(labels: tuple[Value, ...], classes: NDArray[Any]) -> DataError:
    return DataError(
        f"The rule returns {format_values(labels)}, but the classes of y are "
        f"{format_values(classes.tolist())}."
    )


def _copy_table(X: Any) -> Any:
    if hasattr(X, "shape"):
        return copy.copy(X)
    return pd.DataFrame(X) if isinstance(X, Mapping) else np.array(X)


def _restore_row_order(result: Any, index: pd.Index[Any]) -> Any:
    """Reorder `result` to `index`. A reset index (0, 1, ...) does not identify the input rows."""
    if result.index.equals(index) or result.index.equals(pd.RangeIndex(len(index))):
        return result
    if not result.index.isin(index).all():
        return result
    if not result.index.is_unique:
        raise DataError(
            "The function reordered the rows, and their index has duplicates, so the order "
            "cannot be restored. Use `reset_index(drop=True)` on X."
        )
    return result.loc[index]
