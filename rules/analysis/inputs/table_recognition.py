"""Decides whether a scan has rows of the table that was split, from the split's samples.

A row that a sample covers is evidence either way: it is in the sample, or it is new. A small
extract of a large table may have no such row, and then cannot be told from new data.
"""

from collections.abc import Iterable
from contextlib import suppress
from enum import Enum, auto

from rules.data.columns import Columns
from rules.data.repeats import OccurrenceCounter
from rules.errors import DataError
from rules.model.base_split import Assignment
from rules.model.row_sample import RowSample
from rules.model.split import Split
from rules.model.split_comparison import find_sampled_range, hash_as_sample
from rules.utils.array_types import UInt64Array


class Origin(Enum):
    SPLIT_TABLE = auto()
    NEW_DATA = auto()  # or data in which the split would seal no row
    UNKNOWN = auto()
    UNREADABLE = auto()  # the split cannot assign the rows to a side


def find_origin(split: Split, frames: Iterable[Columns]) -> Origin:
    if not (split.holdout_samples or split.witnesses):
        return Origin.SPLIT_TABLE  # without evidence, the split applies to every table
    matcher, counter = _SampleMatcher(split), OccurrenceCounter()
    has_holdout_rows = False
    for data in frames:
        try:
            assignment = split.assign_rows(data, number_repeats=counter.number_batch)
        except DataError:
            return Origin.UNREADABLE
        if matcher.match_batch(data, assignment):
            return Origin.SPLIT_TABLE
        has_holdout_rows |= bool(assignment.is_holdout.any())
    return Origin.UNKNOWN if has_holdout_rows and not matcher.has_new_rows else Origin.NEW_DATA


class _SampleMatcher:
    """`has_new_rows` is whether a row so far is known not to be in the table that was split."""

    def __init__(self, split: Split) -> None:
        self._split, self.has_new_rows = split, False
        # A sample with few distinct rows, such as of a group and a category, matches new rows too.
        min_size = max((sample.size for sample in split.holdout_samples), default=0) / 2
        self._matched_hashes: dict[RowSample, set[int]] = {
            sample: set() for sample in split.holdout_samples if sample.size >= min_size
        }

    def match_batch(self, data: Columns, assignment: Assignment) -> bool:
        """Return whether the batches so far have rows of the table that was split."""
        split = self._split
        if split.witnesses:
            covered, is_witness = split.compare_with_witnesses(assignment.unit_hashes)
            self.has_new_rows |= bool(len(covered))
            return bool(is_witness.any())
        indices = find_sampled_range(split, assignment)
        # The sample has only the latest rows, so it cannot identify the start of the holdout.
        if split.by == "time" and len(indices) < assignment.is_holdout.sum():
            return True
        for sample in self._matched_hashes:
            with suppress(DataError):  # the column was dropped
                hashes = hash_as_sample(split, sample, data, assignment, indices)
                if self._match_sample(sample, sample.select_covered(hashes)):
                    return True
        return self._match_visible_rows(data, assignment)

    def _match_sample(self, sample: RowSample, hashes: UInt64Array) -> bool:
        is_match, matched = sample.match_hashes(hashes), self._matched_hashes[sample]
        self.has_new_rows |= not is_match.all()
        if self._split.by == "values":
            return bool(is_match.any())
        matched.update(hashes[is_match].tolist())
        # A few matches are chance, such as those of a group with a missing value.
        return bool(2 * is_match.sum() > len(hashes) or 2 * len(matched) > sample.size)

    def _match_visible_rows(self, data: Columns, assignment: Assignment) -> bool:
        """Recognise an extract among new rows by a visible row, where rows do not repeat."""
        split, sample = self._split, self._split.visible_sample
        if sample is None or split.by != "values" or split.discrete or split.frequent_rows:
            return False
        return bool(sample.match_hashes(assignment.unit_hashes).any())
