"""Matches cell values to the categories of an axis."""

import re
import unicodedata
from collections import Counter
from collections.abc import Hashable, Sequence
from decimal import Decimal
from functools import lru_cache

import numpy as np

from rules.data.values import Value, normalize_value, to_json_value
from rules.utils.array_types import IndexArray

_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d{1,3})?", re.ASCII)


def find_category_indices(values: Sequence[object], categories: tuple[Value, ...]) -> IndexArray:
    """Return the index in `categories` of each of `values`, or -1 if it is unseen or ambiguous.

    The strictest comparison that finds a match decides: equality; equality without outer spaces;
    `normalize_value`; and equality as a number, or else without case.

    >>> find_category_indices(["SOUTH ", "North ", "NORTH", 1], ("north", "North", "south", "01"))
    array([ 2,  1, -1,  3])
    """
    tables = _build_tables(categories)

    def find_index(value: Value) -> int:
        for compute_key, table in zip(_KEY_FUNCTIONS, tables, strict=True):
            if (index := table.get(compute_key(value))) is not None:
                return index
        return -1

    return np.fromiter(map(find_index, map(to_json_value, values)), np.intp, len(values))


def _strip_spaces(value: Value) -> Hashable:
    return value.strip() if isinstance(value, str) else value


def _compute_loose_key(value: Value) -> Hashable:
    text = unicodedata.normalize("NFC", normalize_value(value).casefold())
    return Decimal(text) if _NUMBER.fullmatch(text) else text


_KEY_FUNCTIONS = (to_json_value, _strip_spaces, normalize_value, _compute_loose_key)


@lru_cache(maxsize=64)
def _build_tables(categories: tuple[Value, ...]) -> list[dict[Hashable, int]]:
    """Return the index of each key for each key function, with -1 if categories share the key."""
    tables = []
    for compute_key in _KEY_FUNCTIONS:
        keys = list(map(compute_key, categories))
        counts = Counter(keys)
        tables.append({key: index if counts[key] == 1 else -1 for index, key in enumerate(keys)})
    return tables
