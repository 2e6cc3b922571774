"""The fields of a holdout split, and the side on which they put each row."""

from collections.abc import Callable
from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd

from rules.data.columns import Columns, find_column
from rules.data.repeats import ChanceRepeats, number_occurrences, truncate_hashes
from rules.data.row_hash import hash_rows, mix_bits
from rules.errors import DataError
from rules.model.base import FrozenModel, check_condition
from rules.model.row_sample import RowSample, match_fingerprints
from rules.utils.array_types import BoolArray, FloatArray, UInt64Array
from rules.utils.factorize import CACHE_CHUNK_SIZE

SplitKind = Literal["values", "id", "group", "time"]
type RepeatNumbering = Callable[[UInt64Array], UInt64Array]


class Assignment(NamedTuple):
    """Per row: the hash of its unit, its key and its side. A unit's rows share one side."""

    unit_hashes: UInt64Array
    keys: FloatArray
    is_holdout: BoolArray


class BaseSplit(FrozenModel, frozen=True):
    """Assigns rows to the holdout, whatever their order or file format.

    A row's key is its time, or else a number from 0 to 1 hashed from its `columns`. It is in the
    holdout if the key is at least `cutoff`; `exceptions` are on the other side, and a row without
    a `target` is visible. Equal rows share a key, unless the table is `discrete` or they are
    `frequent_rows`. The samples, or in format version 1 the `witnesses`, identify the table.
    """

    by: SplitKind
    columns: tuple[str, ...]
    holdout: float
    cutoff: float
    seed: int = 0
    witnesses: tuple[int, ...] = ()
    target: str | None = None
    discrete: bool = False
    frequent_rows: tuple[int, ...] = ()
    salt: int = 0
    exceptions: bytes = b""
    sample_cutoff: float | None = None
    holdout_samples: tuple[RowSample, ...] = ()
    visible_sample: RowSample | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        check_condition(
            0 < self.holdout < 1, f"`holdout` must lie between 0 and 1, got {self.holdout}"
        )
        check_condition(
            0 <= self.seed < 2**32, f"`seed` must lie from 0 to 2**32 - 1, got {self.seed}"
        )
        check_condition(self.columns, "`columns` must name at least one column")
        check_condition(
            self.by == "values" or len(self.columns) == 1,
            f"A split with by={self.by!r} needs one name in `columns`, got {len(self.columns)}",
        )
        check_condition(
            np.isfinite([self.cutoff, self.sample_cutoff or 0]).all(),
            f"`cutoff` and `sample_cutoff` must be finite, got {self.cutoff}, {self.sample_cutoff}",
        )
        check_condition(
            all(0 <= value < 2**48 for value in (*self.witnesses, *self.frequent_rows, self.salt)),
            "`salt`, `witnesses` and `frequent_rows` must lie from 0 to 2**48 - 1",
        )
        check_condition(len(self.exceptions) % 6 == 0, "`exceptions` must hold six bytes each")

    def sealed(self, X: Any) -> BoolArray:
        """Return True for each holdout row. By time, a row without a time is visible."""
        return self.assign_rows(Columns.from_data(X)).is_holdout

    def matches_any_witness(self, data: Columns) -> bool:
        """Return whether `data` shares a witness with the table of a version 1 split."""
        try:
            hashes = hash_rows(data.format_times(), self.columns)
        except DataError:
            return False
        return bool(self.compare_with_witnesses(hashes)[1].any())

    def compare_with_witnesses(self, hashes: UInt64Array) -> tuple[UInt64Array, BoolArray]:
        """Return the distinct fingerprints up to the largest witness, and which are witnesses."""
        fingerprints = truncate_hashes(hashes)
        covered = pd.unique(fingerprints[fingerprints <= max(self.witnesses, default=0)])
        return covered, np.isin(covered, np.array(self.witnesses, np.uint64))

    def assign_rows(
        self,
        data: Columns,
        y: pd.Series[Any] | None = None,
        hashes: UInt64Array | None = None,
        number_repeats: RepeatNumbering = number_occurrences,
    ) -> Assignment:
        """`y` is used if `data` lacks the target. `hashes` are those of `columns`, if known.

        For a table in batches, `number_repeats` must continue its count from batch to batch.
        """
        if self.witnesses:  # format version 1 hashed a time of day as text
            data = data.format_times()
        y = self._find_target(data, y)
        hashes = hash_rows(data, self.columns) if hashes is None else hashes
        unit_hashes = self._separate_chance_repeats(hashes, y, number_repeats)
        keys = self._read_times(data) if self.by == "time" else self._compute_keys(unit_hashes)
        is_holdout = keys >= self.cutoff
        if self.exceptions:
            is_holdout ^= match_fingerprints(unit_hashes, self.exceptions)
        if y is not None and y.hasnans:
            is_holdout &= y.notna().to_numpy()
        return Assignment(unit_hashes, keys, is_holdout)

    def _find_target(self, data: Columns, y: pd.Series[Any] | None) -> pd.Series[Any] | None:
        if self.target is None:
            return None
        try:
            return data.get_series(find_column(self.target, data.names))
        except DataError:
            if y is None and (self.discrete or self.frequent_rows):
                raise
            return y

    def _separate_chance_repeats(
        self, hashes: UInt64Array, y: pd.Series[Any] | None, number_repeats: RepeatNumbering
    ) -> UInt64Array:
        if not (self.discrete or self.frequent_rows):
            return hashes
        rows = ChanceRepeats(self.discrete, self.frequent_rows).get_mask(hashes)
        # With the target in the hash, only interchangeable rows are numbered by their order.
        target_hashes = np.uint64(0) if y is None else hash_rows(Columns({"y": y[rows]}), ["y"])
        unit_hashes = hashes.copy()
        unit_hashes[rows] = number_repeats(
            mix_bits(hashes[rows] ^ np.uint64(self.salt)) ^ target_hashes
        )
        return unit_hashes

    def _read_times(self, data: Columns) -> FloatArray:
        try:  # numbers first, so that 2024 is one time whether it is typed as text or not
            return data.read_numbers(self.columns[0])
        except DataError:
            return data.read_dates(self.columns[0])

    def _compute_keys(self, unit_hashes: UInt64Array) -> FloatArray:
        keys = np.empty(len(unit_hashes))
        for start in range(0, len(keys), CACHE_CHUNK_SIZE):
            rows = slice(start, start + CACHE_CHUNK_SIZE)
            mixed = mix_bits(unit_hashes[rows] ^ np.uint64(self.seed))
            keys[rows] = (mixed >> 11).view(np.int64) / 2.0**53
        return keys
