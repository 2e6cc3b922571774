"""Finds the test rows that the author of a drawing, or a model, may have seen."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np
import pandas as pd

from rules.benchmark.inputs.dataset import Dataset
from rules.data.columns import Columns
from rules.data.repeats import find_chance_repeats, number_occurrences
from rules.data.row_hash import hash_rows, mix_bits
from rules.drawing import Drawing
from rules.errors import DataError
from rules.model.row_sample import RowSample
from rules.model.split_planning import list_feature_columns
from rules.utils.array_types import BoolArray, UInt64Array

_MIN_EXPECTED_MATCHES = 30  # an overlap of 10% then goes unnoticed with probability 5%
_MIN_UNIQUE_FRACTION = 0.99


def describe_tuning(drawing: Drawing) -> str:
    verdict = drawing.history.final_tests[0].verdict
    return (
        "The drawing was edited after a final test, so this score is tuned to the sealed rows and "
        f"is not a fair test. The fair result is the first: {verdict}"
    )


def find_seen_test_rows(
    drawings: Sequence[Drawing], train: Dataset, test: Dataset
) -> tuple[BoolArray, list[str]]:
    """Return the mask of `test` rows that are known to be seen, and warnings about the others."""
    features = list_feature_columns(train.columns, *train.target_columns, train.weight_column)
    is_seen, warnings = _find_copies(train.columns, test.columns, features), []
    is_seen = is_seen | _find_edited_test_rows(train.columns, test.columns, features)
    for drawing in drawings:
        if (is_shown := _find_shown_rows(drawing, train.columns, test.columns)) is None:
            warnings.append(
                "The test table may hold rows that were shown while drawing, so this is not a fair "
                "test. Pass the whole table that was drawn on as the training table."
            )
        else:
            is_seen |= is_shown
        if drawing.is_tuned and drawing.split:
            holdout = drawing.split.verify_rows(test.columns, test.target)
            if (holdout.is_verified & ~is_seen).any():
                warnings.append(describe_tuning(drawing))
    return is_seen, warnings


def find_edited_copies(
    data: Columns, columns: Sequence[str], is_test: BoolArray, is_visible: BoolArray
) -> BoolArray:
    """Return True for each test row that a visible row equals in all `columns` but one."""
    hashes = _hash_without_each_column(data, columns)
    distinct_count = len(pd.unique(hash_rows(data, columns)[is_test]))
    has_copy = np.zeros(len(data), np.bool_)
    has_copy[is_test] = _match_partial_hashes(hashes, is_test, is_visible, is_test, distinct_count)
    return has_copy


def hash_units(data: Columns) -> UInt64Array:
    """Return a hash for each row that only copies of one observation share."""
    columns = list_feature_columns(data)
    hashes = hash_rows(data, columns)
    is_independent = find_chance_repeats(data, columns, hashes).get_mask(hashes)
    hashes[is_independent] = number_occurrences(hashes[is_independent])
    return hashes


def _hash_without_each_column(data: Columns, columns: Sequence[str]) -> Iterator[UInt64Array]:
    """Yield, for each of `columns`, the row hashes of the other columns."""

    def hash_column(index: int) -> UInt64Array:
        return mix_bits(hash_rows(data, [columns[index]]) + np.uint64(index))

    row_hashes = sum(map(hash_column, range(len(columns))), np.zeros(len(data), np.uint64))
    for index in range(len(columns)):
        yield row_hashes - hash_column(index)


def _find_edited_test_rows(train: Columns, test: Columns, columns: Sequence[str]) -> BoolArray:
    """Return the result of `find_edited_copies` for two tables, as a mask of `test`."""
    pairs = zip(*(_hash_without_each_column(data, columns) for data in (train, test)), strict=True)
    is_train = np.arange(len(train) + len(test)) < len(train)
    hashes = map(np.concatenate, pairs)
    return _match_partial_hashes(hashes, ~is_train, is_train, is_train, len(train))


def _match_partial_hashes(
    partial_hashes: Iterable[UInt64Array],
    is_test: BoolArray,
    is_seen: BoolArray,
    is_reference: BoolArray,
    distinct_count: int,
) -> BoolArray:
    """Return whether each test row shares one of `partial_hashes` with a seen row.

    A hash that does not identify the `distinct_count` reference rows matches by chance, and is
    skipped.
    """
    has_copy = np.zeros(is_test.sum(), np.bool_)
    for hashes in partial_hashes:
        if len(pd.unique(hashes[is_reference])) >= _MIN_UNIQUE_FRACTION * distinct_count:
            has_copy |= _is_member(hashes[is_test], hashes[is_seen])
    return has_copy


def _find_copies(train: Columns, test: Columns, columns: Sequence[str]) -> BoolArray:
    """Return True for each `test` row that equals a `train` row, other than by chance."""
    train_hashes, test_hashes = hash_rows(train, columns), hash_rows(test, columns)
    if np.array_equal(np.sort(train_hashes), np.sort(test_hashes)):
        return np.ones(len(test), np.bool_)
    is_chance = find_chance_repeats(train, columns, train_hashes).get_mask(test_hashes)
    return _is_member(test_hashes, train_hashes) & ~is_chance


def _find_shown_rows(drawing: Drawing, train: Columns, test: Columns) -> BoolArray | None:
    """Return True for each `test` row that was shown while drawing; None if that is unknown."""
    is_shown, samples = np.zeros(len(test), np.bool_), list(drawing.history.shown_rows)
    for split in filter(None, (drawing.split, *drawing.history.earlier_splits)):
        if split.visible_sample:
            samples.append(split.visible_sample)
        elif split.matches_any_witness(test):
            is_shown |= ~split.sealed(test)
    for sample in samples:
        if (is_match := _match_sampled_rows(sample, train, test)) is None:
            return None
        is_shown |= is_match
    return is_shown


def _match_sampled_rows(sample: RowSample, train: Columns, test: Columns) -> BoolArray | None:
    """Find the `test` rows among those that `sample` was taken from; None if that is unknown."""
    try:
        train_hashes, test_hashes = (hash_rows(data, sample.columns) for data in (train, test))
    except DataError:
        return None
    repeats = find_chance_repeats(train, sample.columns, train_hashes)
    is_match = sample.match_hashes(test_hashes) & ~repeats.get_mask(test_hashes)
    if sample.is_complete and not repeats.is_discrete:
        return is_match
    if len(train) >= sample.row_count and not sample.count_missing(train_hashes):
        return _find_copies(train, test, sample.columns)  # `train` has all the shown rows
    is_conclusive = len(test) * sample.size / sample.row_count >= _MIN_EXPECTED_MATCHES
    return is_match if is_conclusive and not (repeats.is_discrete or is_match.any()) else None


def _is_member(hashes: UInt64Array, others: UInt64Array) -> BoolArray:
    return pd.Index(hashes, copy=False).isin(others)
