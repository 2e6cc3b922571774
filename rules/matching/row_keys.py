"""Chooses the key that identifies a row, and finds the rows that have given keys."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

from rules.data.columns import Columns, find_column
from rules.data.id_detection import has_id_name
from rules.data.row_hash import hash_rows
from rules.data.values import normalize_value, to_json_value
from rules.errors import DataError
from rules.model.base_drawing import BaseDrawing
from rules.model.manual_labels import RowKey
from rules.model.reading import ValueKind
from rules.model.split_planning import list_feature_columns
from rules.utils.array_types import IndexArray, UInt64Array

_KINDS_BY_DTYPE: dict[str, ValueKind] = {
    **dict.fromkeys("iuf", "numbers"),
    "b": "booleans",
    "M": "dates",
}


def choose_row_key(drawing: BaseDrawing, X: Any) -> RowKey:
    """Return a key by the id column of `X` if it has one, and otherwise by all but the target."""
    data = Columns.from_data(X)
    names = list_feature_columns(data, drawing.target)
    kinds = {name: _KINDS_BY_DTYPE.get(data.get_series(name).dtype.kind, "text") for name in names}
    split_ids = drawing.split.columns if drawing.split and drawing.split.by == "id" else ()
    for name in (*split_ids, *filter(has_id_name, names)):
        if name in kinds and _is_unique_id(data.get_series(name)):
            return RowKey("id", (name,), (kinds[name],))
    return RowKey("values", names, tuple(kinds.values()))


def _is_unique_id(column: pd.Series[Any]) -> bool:
    return column.dtype.kind in "iOU" and not column.hasnans and column.is_unique


def find_missing_key_columns(row_key: RowKey, names: Sequence[str]) -> list[str]:
    """Return the columns of `row_key` that are not in `names`."""
    missing_columns = dict.fromkeys(row_key.columns)
    for name in row_key.columns:
        with suppress(DataError):
            find_column(name, names)
            del missing_columns[name]
    return list(missing_columns)


def hash_row_keys(row_key: RowKey, data: Columns) -> UInt64Array:
    return hash_rows(data, row_key.columns, wide_text_hash=True)


def compute_keys(row_key: RowKey, data: Columns) -> list[int | str]:
    """Return the key of each row of `data`, as a drawing stores it."""
    if row_key.by == "values":
        return [f"{row_hash:016x}" for row_hash in hash_row_keys(row_key, data).tolist()]
    ids = data.get_series(row_key.columns[0])
    if ids.hasnans:
        raise DataError(f"A row with a missing {row_key.columns[0]!r} cannot be labelled manually.")
    if row_key.kinds == ("text",):
        return [str(to_json_value(value)) for value in ids]
    keys = [_parse_integer(value) for value in ids]
    if None in keys:
        raise DataError(f"The id column {row_key.columns[0]!r} must have whole numbers.")
    return [key for key in keys if key is not None]


def find_key_indices(row_key: RowKey, keys: Sequence[int | str], data: Columns) -> IndexArray:
    """Return for each row of `data` the index of its key in `keys`, or -1."""
    if row_key.by == "values":
        return find_hash_indices(keys, hash_row_keys(row_key, data))
    column = data.get_series(row_key.columns[0])
    is_text_key, is_text_column = row_key.kinds == ("text",), column.dtype.kind in "OU"
    if is_text_key and isinstance(column.dtype, pd.StringDtype | pd.ArrowDtype) and is_text_column:
        return _look_up_keys(pd.Series(keys).astype(column.dtype), column)
    if not is_text_key and column.dtype.kind == "i" and not column.hasnans:
        return _look_up_keys(np.array(keys, np.int64), column.to_numpy(np.int64))
    codes, ids = column.factorize()
    key_indices: dict[object, int] = {key: index for index, key in enumerate(keys)}
    row_keys = (str(to_json_value(id)) if is_text_key else _parse_integer(id) for id in ids)
    return np.array([*(key_indices.get(key, -1) for key in row_keys), -1], np.intp)[codes]


def find_hash_indices(keys: Sequence[int | str], hashes: UInt64Array) -> IndexArray:
    """Return for each of `hashes` its index in the hexadecimal `keys`, or -1."""
    return _look_up_keys(np.array([int(str(key), 16) for key in keys], np.uint64), hashes)


def _look_up_keys(keys: Any, values: Any) -> IndexArray:
    return np.asarray(pd.Index(keys).get_indexer(values))


def _parse_integer(value: object) -> int | None:
    text = normalize_value(value)
    return int(text) if text.removeprefix("-").isdecimal() and len(text) <= 20 else None
