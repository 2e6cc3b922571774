"""Decides whether a table is the one that was split, batch by batch in bounded memory."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from rules.data.columns import Columns
from rules.data.repeats import truncate_hashes
from rules.errors import DataError
from rules.model.base_split import Assignment, BaseSplit
from rules.model.row_sample import RowSample, hash_subset
from rules.utils.array_types import IndexArray, UInt64Array

_MAX_REPLACED_FRACTION = 0.25  # beyond this, the unchanged rows no longer represent the table
_MAX_MISSING_DISCRETE_FRACTION = 0.05


@dataclass
class SampleOverlap:
    """The fingerprints that are in `sample`, and at least `sample.size` of any that are not."""

    sample: RowSample
    matched: set[int] = field(default_factory=set)
    unknown: set[int] = field(default_factory=set)

    @property
    def missing_count(self) -> int:
        return self.sample.size - len(self.matched)

    def add_hashes(self, hashes: UInt64Array) -> None:
        is_match, fingerprints = self.sample.match_hashes(hashes), truncate_hashes(hashes)
        self.matched.update(pd.unique(fingerprints[is_match]).tolist())
        if len(self.unknown) < self.sample.size:
            self.unknown.update(pd.unique(fingerprints[~is_match])[: self.sample.size].tolist())


class SplitComparison:
    """Compares consecutive batches with the holdout samples or the witnesses of `split`."""

    def __init__(self, split: BaseSplit) -> None:
        self._split = split
        self._overlaps = [SampleOverlap(sample) for sample in split.holdout_samples]
        self._small_fingerprints: set[int] = set()  # those up to the largest witness

    def add_batch(self, data: Columns, assignment: Assignment) -> None:
        split = self._split
        if split.holdout_samples:
            indices = find_sampled_range(split, assignment)
            for overlap in list(self._overlaps):
                try:
                    hashes = hash_as_sample(split, overlap.sample, data, assignment, indices)
                except DataError:  # the column was dropped
                    self._overlaps.remove(overlap)
                else:
                    overlap.add_hashes(hashes)
        elif split.witnesses:
            small, is_witness = split.compare_with_witnesses(assignment.unit_hashes)
            # `is_same_table` tells only none, one and several other fingerprints apart.
            self._small_fingerprints.update(small[is_witness].tolist())
            if len(self._small_fingerprints.difference(split.witnesses)) < 2:
                self._small_fingerprints.update(small[~is_witness][:2].tolist())

    @property
    def best_overlap(self) -> SampleOverlap:
        """The sample that matches best, so that a column beside the key can be corrected."""
        return min(self._overlaps, key=lambda overlap: overlap.missing_count / overlap.sample.size)

    @property
    def is_same_table(self) -> bool:
        if not self._split.holdout_samples:
            return self._match_witnesses()
        if not self._overlaps:
            return False
        overlap = self.best_overlap
        size, missing_count = overlap.sample.size, overlap.missing_count
        # Equal rows are numbered, so removing visible rows renumbers seen rows as holdout rows.
        if self._split.discrete and missing_count > _MAX_MISSING_DISCRETE_FRACTION * size:
            return False
        replaced_count = min(missing_count, len(overlap.unknown))
        return bool(overlap.matched) and replaced_count <= _MAX_REPLACED_FRACTION * size

    def _match_witnesses(self) -> bool:
        """Check a version 1 split, which cannot tell an added row from an edited one."""
        expected, actual = set(self._split.witnesses), self._small_fingerprints
        if not expected:
            return True
        if self._split.by == "values":
            return bool(actual) and actual <= expected
        return bool(expected & actual) and min(len(expected - actual), len(actual - expected)) <= 1


def find_sampled_range(split: BaseSplit, assignment: Assignment) -> IndexArray:
    """Return the indices of the holdout rows whose keys the holdout samples cover."""
    min_key = -np.inf if split.sample_cutoff is None else split.sample_cutoff
    return np.flatnonzero(assignment.is_holdout & (assignment.keys >= min_key))


def hash_as_sample(
    split: BaseSplit, sample: RowSample, data: Columns, assignment: Assignment, indices: IndexArray
) -> UInt64Array:
    """Return the hashes by which the holdout `sample` would hold the rows at `indices`."""
    if split.by == "values":
        return assignment.unit_hashes[indices]
    return hash_subset(data, sample.columns, indices)
