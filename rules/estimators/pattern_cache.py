"""Caches an estimator's result for each combination of regions."""

from collections.abc import Callable, Hashable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rules.matching.match import Matches

_MAX_KEY_SIZE = 4_096  # patterns times layers of a call; with more, array operations are faster
_MAX_CACHE_SIZE = 200_000  # numbers, in keys and results


class PatternCache:
    """A bounded cache for one function of one drawing. Its copies and pickles are empty.

    It is thread-safe without a lock, because each access is one dictionary operation.
    """

    def __init__(self) -> None:
        self._results: dict[Hashable, Any] = {}

    def __reduce__(self) -> tuple[type, tuple[()]]:
        return type(self), ()

    def get_table(
        self, matches: Matches, compute_table: Callable[[Matches], NDArray[Any]]
    ) -> NDArray[Any]:
        """Return `compute_table(matches)`: intp or float64, in C order, with a row per pattern."""
        key_size = matches.pattern_count * len(matches.layers)
        if not 0 < key_size <= _MAX_KEY_SIZE:
            return np.ascontiguousarray(compute_table(matches))
        keys = matches.list_pattern_keys()
        rows = [*map(self._results.get, keys)]
        if None not in rows:
            return np.array(rows)
        table = np.ascontiguousarray(compute_table(matches))
        capacity = _MAX_CACHE_SIZE // (len(matches.layers) + table[0].size)
        if len(self._results) + len(keys) > capacity:
            self._results.clear()
        self._results.update(zip(keys, table[:capacity].tolist(), strict=False))
        return table
