"""Fingerprints of rows: evidence of which rows a table had, without their values."""

from collections.abc import Sequence
from typing import Self

import numpy as np
import pandas as pd

from rules.data.columns import Columns
from rules.data.repeats import truncate_hashes
from rules.data.row_hash import hash_rows
from rules.model.base import FrozenModel, check_condition
from rules.utils.array_types import BoolArray, IndexArray, UInt64Array

SAMPLE_SIZE = 2_048
_FINGERPRINT_BYTES = 6


class RowSample(FrozenModel, frozen=True):
    """The 48-bit hashes of `columns` for up to 2,048 out of `row_count` rows.

    `fingerprints` holds the distinct hashes in ascending order, as six big-endian bytes each.
    """

    columns: tuple[str, ...]
    row_count: int
    fingerprints: bytes

    def __post_init__(self) -> None:
        super().__post_init__()
        check_condition(
            self.fingerprints and len(self.fingerprints) % _FINGERPRINT_BYTES == 0,
            f"`fingerprints` must hold a positive multiple of {_FINGERPRINT_BYTES} bytes",
        )
        check_condition(self.row_count > 0, f"`row_count` must be positive, got {self.row_count}")

    @classmethod
    def from_hashes(cls, columns: Sequence[str], row_count: int, hashes: UInt64Array) -> Self:
        return cls(tuple(columns), row_count, pack_fingerprints(hashes, SAMPLE_SIZE))

    @classmethod
    def from_rows(cls, data: Columns, columns: Sequence[str], indices: IndexArray) -> Self:
        """Sample the rows at `indices` at a fixed stride, so that few are hashed."""
        sampled = indices[:: -(-len(indices) // SAMPLE_SIZE)]
        return cls.from_hashes(columns, len(indices), hash_subset(data, columns, sampled))

    @property
    def size(self) -> int:
        return len(self.fingerprints) // _FINGERPRINT_BYTES

    @property
    def is_complete(self) -> bool:
        return self.row_count <= SAMPLE_SIZE

    def match_hashes(self, hashes: UInt64Array) -> BoolArray:
        """Return True for each of the row `hashes` that is in the sample."""
        return match_fingerprints(hashes, self.fingerprints)

    def select_covered(self, hashes: UInt64Array) -> UInt64Array:
        """Return those row `hashes` that were not cut off: a full sample keeps the smallest."""
        if self.size < SAMPLE_SIZE:
            return hashes
        max_fingerprint = int.from_bytes(self.fingerprints[-_FINGERPRINT_BYTES:])
        return hashes[truncate_hashes(hashes) <= max_fingerprint]

    def count_missing(self, hashes: UInt64Array) -> int:
        """Return the number of sampled rows that are not among the row `hashes`."""
        return self.size - len(np.unique(truncate_hashes(hashes[self.match_hashes(hashes)])))


def pack_fingerprints(hashes: UInt64Array, max_count: int | None = None) -> bytes:
    fingerprints = np.unique(truncate_hashes(hashes))[:max_count].astype(">u8")
    return fingerprints.view(np.uint8).reshape(-1, 8)[:, -_FINGERPRINT_BYTES:].tobytes()


def match_fingerprints(hashes: UInt64Array, packed: bytes) -> BoolArray:
    """Return True for each of the row `hashes` whose fingerprint is in `packed`."""
    octets = np.frombuffer(packed, np.uint8).reshape(-1, _FINGERPRINT_BYTES)
    fingerprints = np.pad(octets, [(0, 0), (8 - _FINGERPRINT_BYTES, 0)]).view(">i8").ravel()
    # Unlike `np.isin`, this uses a hash table and does not sort the rows.
    rows = pd.Index(truncate_hashes(hashes).view(np.int64), copy=False)
    return rows.isin(fingerprints.astype(np.int64))


def hash_subset(data: Columns, columns: Sequence[str], indices: IndexArray) -> UInt64Array:
    """Return the row hashes of `columns` for the rows at `indices`."""
    subset = {name: data.get_series(name).take(indices).reset_index(drop=True) for name in columns}
    return hash_rows(Columns(subset), columns)
