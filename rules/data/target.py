"""Infers the task from a target column, and encodes a classification target."""

from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import DTypeLike, NDArray

from rules.data.values import Value, to_json_value
from rules.errors import DataError

Task = Literal["classification", "regression"]

MAX_CLASSES = 2_000
_MAX_INTEGER_CLASSES = 20
MAX_CLASSES_WITH_POSITIVE = 10  # with more classes, no single one decides by default
_RARE_FRACTION = 0.4  # of an equal split: below 20% of the rows with two classes, 10% with four
_HEAD_ROW_COUNT = 10_000


class EncodedTarget(NamedTuple):
    """A classification target as indices into its sorted classes."""

    codes: NDArray[np.signedinteger[Any]]  # per row: an index into `classes`, or -1 if missing
    classes: tuple[Value, ...]  # sorted and of one type, as a drawing stores its labels
    original_classes: Any  # per class: its value in `y`, as an array or index of `y`'s dtype


def infer_task(y: Any, *, has_labels: bool = False) -> Task:
    """Return "regression" if `y` has a non-integer number or more than 20 distinct integers.

    Strings, booleans and categoricals always give "classification", as does `has_labels=True`
    (the drawing has labels). Missing values are ignored.

    >>> infer_task(["a", "b"]), infer_task([0.0, 1.0, None]), infer_task([0.5, 1.0])
    ('classification', 'classification', 'regression')
    """
    if has_labels:
        return "classification"
    column = y if isinstance(y, pd.Series) else pd.Series(np.asarray(y).ravel())
    if isinstance(column.dtype, pd.CategoricalDtype):
        return "classification"
    values = column.dropna().infer_objects()
    if values.dtype.kind not in "fiuM":
        return "classification"
    # The first rows usually detect regression, which avoids hashing a long column.
    for sample in (values.iloc[:_HEAD_ROW_COUNT], values):
        uniques = np.asarray(sample.unique())
        has_fractions = uniques.dtype.kind == "f" and (np.floor(uniques) != uniques).any()
        if has_fractions or len(uniques) > _MAX_INTEGER_CLASSES:
            return "regression"
    return "classification"


def find_rare_classes(counts: NDArray[Any]) -> list[int]:
    """Return the indices of the rare classes, the most frequent first."""
    if not len(counts):
        return []
    order = np.argsort(-counts, kind="stable")
    return list(order[counts[order] < _RARE_FRACTION * counts.mean()].tolist())


def encode_target(
    y: Any, *, max_classes: int | None = MAX_CLASSES, code_dtype: DTypeLike = np.intp
) -> EncodedTarget:
    """Encode `y`, a series or one-dimensional array, with codes of the signed `code_dtype`.

    Integer-valued floats become integers. If the classes then differ in type, all become strings.
    Raises `DataError` if `y` has more than `max_classes` distinct values; None means no limit.

    >>> codes, classes, original_classes = encode_target(np.array([2.5, 1.0, np.nan, 2.5]))
    >>> codes.tolist(), classes, original_classes.tolist()
    ([1, 0, -1, 1], ('1', '2.5'), [1.0, 2.5])
    """
    codes, uniques = pd.factorize(y)
    if max_classes is not None and len(uniques) > max_classes:
        name = getattr(y, "name", None)
        raise DataError(
            f"The target {'y' if name is None else name!r} has {len(uniques):,} different values; "
            f"the limit is {max_classes:,}. Choose a column that holds classes or numbers."
        )
    # `tolist` would turn a NumPy datetime64[ns] into an integer.
    is_datetime = uniques.dtype.kind == "M"
    values = [
        to_json_value(value) for value in (pd.Index(uniques) if is_datetime else uniques).tolist()
    ]
    if len(set(map(type, values))) > 1:
        values = [str(value) for value in values]
    unique_indices = {value: index for index, value in enumerate(values)}
    classes = tuple(sorted(unique_indices))
    class_indices = {value: index for index, value in enumerate(classes)}
    code_table = np.array([*(class_indices[value] for value in values), -1], code_dtype)
    original_classes = uniques[np.array([unique_indices[value] for value in classes], np.intp)]
    return EncodedTarget(code_table[codes], classes, original_classes)
