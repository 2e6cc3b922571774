"""Distinguishes rows that are equal by chance from copies of one observation.

Equal rows in a table of ratings are independent observations. Equal rows in a table of
measurements are copies, and must not be on both sides of a split.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from rules.data.columns import Columns
from rules.data.row_hash import hash_rows, mix_bits
from rules.utils.array_types import BoolArray, IndexArray, UInt64Array

_MIN_REPEATED_FRACTION = 0.05  # below this, keeping equal rows together biases no score
_MIN_CHANCE_RATIO = 1 / 3  # repeats after a permutation, relative to those observed
_MAX_LEVEL_COUNT = 20
_MIN_FREQUENT_COUNT, _MIN_FREQUENT_FRACTION, _MIN_FREQUENT_RATIO = 20, 0.01, 10


class ChanceRepeats(NamedTuple):
    """Either all equal rows are independent (`is_discrete`), or those in `frequent_hashes`."""

    is_discrete: bool = False
    frequent_hashes: tuple[int, ...] = ()

    def get_mask(self, hashes: UInt64Array) -> BoolArray:
        """Return True for each row that is independent of the rows with the same hash."""
        if self.is_discrete or not self.frequent_hashes:
            return np.full(len(hashes), self.is_discrete)
        return np.isin(truncate_hashes(hashes), np.array(self.frequent_hashes, np.uint64))


def find_chance_repeats(
    data: Columns, columns: Sequence[str], hashes: UInt64Array
) -> ChanceRepeats:
    """Classify the repeats in `hashes`, the row hashes of `columns`, whatever the row order."""
    ordered = np.sort(hashes)
    if (ordered[1:] != ordered[:-1]).all():
        return ChanceRepeats()
    uniques, counts = np.unique_counts(ordered)
    repeated_fraction = _compute_repeated_fraction(counts)
    if (
        repeated_fraction >= _MIN_REPEATED_FRACTION
        and not any(_identifies_rows(data, name, len(uniques)) for name in columns)
        and _simulate_repeated_fraction(data, columns) >= _MIN_CHANCE_RATIO * repeated_fraction
    ):
        return ChanceRepeats(is_discrete=True)
    # A continuous table can still have a common row, such as all zeros.
    min_count = max(
        _MIN_FREQUENT_COUNT,
        _MIN_FREQUENT_FRACTION * len(hashes),
        _MIN_FREQUENT_RATIO * float(np.median(counts)),
    )
    return ChanceRepeats(False, tuple(truncate_hashes(uniques[counts >= min_count]).tolist()))


class OccurrenceCounter:
    """`number_occurrences` for a table that is passed in consecutive batches."""

    def __init__(self) -> None:
        self._counts: pd.Series[Any] = pd.Series([], pd.Index([], dtype=np.uint64), dtype=np.uint64)

    def number_batch(self, hashes: UInt64Array) -> UInt64Array:
        earlier_counts = self._counts.reindex(hashes, fill_value=0).to_numpy(np.uint64)
        batch_counts = pd.Series(hashes).value_counts(sort=False)
        self._counts = self._counts.add(batch_counts, fill_value=0).astype(np.uint64)
        return number_occurrences(hashes, earlier_counts)


def number_occurrences(hashes: UInt64Array, earlier_counts: UInt64Array | int = 0) -> UInt64Array:
    """Return a distinct hash for each row. Reordering the rows gives the same set of hashes."""
    occurrences = pd.Series(hashes).groupby(hashes, sort=False).cumcount().to_numpy(np.uint64)
    return mix_bits(mix_bits(hashes) + occurrences + earlier_counts)


def truncate_hashes(hashes: UInt64Array) -> UInt64Array:
    """Return the leading 48 bits, which any JSON reader keeps exact."""
    return hashes >> np.uint64(16)


def _compute_repeated_fraction(counts: IndexArray) -> float:
    return float(counts[counts > 1].sum() / counts.sum())


def _identifies_rows(data: Columns, name: str, unique_row_count: int) -> bool:
    """Return whether the column alone tells most distinct rows apart, as a measurement does."""
    _, uniques = data.factorize_column(name)
    if len(uniques) <= max(_MAX_LEVEL_COUNT, unique_row_count / 2):
        return False
    has_fractions = uniques.dtype.kind == "f" and bool((np.asarray(uniques, float) % 1).any())
    return has_fractions or len(uniques) > len(data) / 5


def _simulate_repeated_fraction(data: Columns, columns: Sequence[str]) -> float:
    """Return the fraction of rows that repeat when half of the columns are permuted together.

    This destroys copies, but keeps the correlations within each half.
    """
    left, right = (np.sort(hash_rows(data, columns[start::2])) for start in (0, 1))
    np.random.default_rng(0).shuffle(right)
    return _compute_repeated_fraction(np.unique_counts(mix_bits(left) ^ right).counts)
