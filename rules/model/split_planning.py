"""Chooses the fields of a new split for a table."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from rules.data.columns import Columns
from rules.data.repeats import ChanceRepeats, find_chance_repeats
from rules.data.row_hash import hash_rows
from rules.data.target import infer_task
from rules.errors import DataError, format_values
from rules.model.base_split import Assignment, BaseSplit
from rules.model.row_sample import SAMPLE_SIZE, RowSample, hash_subset, pack_fingerprints
from rules.model.stratification import stratify_holdout
from rules.utils.array_types import BoolArray, FloatArray, IndexArray

_MAX_ANCHOR_COUNT = 3
_MAX_ANCHOR_CANDIDATES = 64


def list_feature_columns(data: Columns, *excluded: str | None) -> tuple[str, ...]:
    """Return the sorted columns that identify a row: all but `excluded` and nested ones."""
    names = (name for name in data.names if name not in excluded)
    return tuple(sorted(name for name in names if not _is_nested(data.get_series(name))))


def fit_split[T: BaseSplit](split: T, data: Columns) -> T:
    """Return `split` with the cutoff, the exceptions and the samples for `data`."""
    hashes = hash_rows(data, split.columns)
    if split.by == "values":
        repeats = find_chance_repeats(data, split.columns, hashes)
        if repeats != ChanceRepeats():
            # Without a salt, every table with these values would get the same sampling error.
            all_columns = (*split.columns, *filter(None, [split.target]))
            salt = int(hash_rows(data, all_columns).sum()) >> 16
            split = split.replace(
                discrete=repeats.is_discrete, frequent_rows=repeats.frequent_hashes, salt=salt
            )
    unit_hashes, keys, _ = split.assign_rows(data, hashes=hashes)
    y = None if split.target is None else data.get_series(split.target)
    is_eligible = np.isfinite(keys) if y is None else np.isfinite(keys) & y.notna().to_numpy()
    cutoff = _choose_cutoff(split, keys[is_eligible])
    is_holdout = is_eligible & (keys >= cutoff)
    exceptions = b""
    if y is not None and split.by != "time" and infer_task(y) == "classification":
        rows: Any = slice(None) if is_eligible.all() else is_eligible
        class_codes = y.factorize()[0][rows]
        stratified = stratify_holdout(is_holdout[rows], keys[rows], class_codes, split.holdout)
        exceptions = pack_fingerprints(unit_hashes[rows][stratified != is_holdout[rows]])
        is_holdout[rows] = stratified
    split = split.replace(cutoff=cutoff, exceptions=exceptions)
    return _add_samples(split, data, Assignment(unit_hashes, keys, is_holdout))


def _choose_cutoff(split: BaseSplit, keys: FloatArray) -> float:
    """Return the key that holds out `split.holdout` of the rows, and leaves some on each side."""
    min_key = keys.min(initial=np.inf)
    if not (keys > min_key).any():
        subject = "two" if split.target is None else f"two with a {split.target!r}"
        raise DataError(
            f"Rows cannot be sealed: there must be at least {subject} that differ in "
            f"{format_values(split.columns)}."
        )
    index = len(keys) - max(1, round(len(keys) * split.holdout))
    keys.partition(index)
    return float(keys[index] if keys[index] > min_key else keys[keys > min_key].min())


def _add_samples[T: BaseSplit](split: T, data: Columns, assignment: Assignment) -> T:
    unit_hashes, keys, is_holdout = assignment
    holdout_rows, sample_cutoff = _select_largest_keys(keys, is_holdout)
    visible_rows, _ = _select_largest_keys(keys, ~is_holdout)
    holdout_count = int(is_holdout.sum())
    features = list_feature_columns(data, split.target)
    if split.by == "values":
        samples = [RowSample.from_hashes(features, holdout_count, unit_hashes[holdout_rows])]
    else:
        others = [name for name in features if name not in split.columns]
        anchors = _choose_anchors(data, others, holdout_rows)
        samples = [
            RowSample.from_hashes(pair, holdout_count, hash_subset(data, pair, holdout_rows))
            for pair in [(*split.columns, anchor) for anchor in anchors] or [split.columns]
        ]
        # Without the key column, a visible row is recognised after it has been renumbered.
        if others and _compute_collision_rate(data, others, visible_rows) < 2 / len(visible_rows):
            features = tuple(others)
    visible_hashes = hash_subset(data, features, visible_rows)
    return split.replace(
        sample_cutoff=sample_cutoff,
        holdout_samples=samples,
        visible_sample=RowSample.from_hashes(features, len(data) - holdout_count, visible_hashes),
    )


def _select_largest_keys(keys: FloatArray, mask: BoolArray) -> tuple[IndexArray, float | None]:
    """Return about SAMPLE_SIZE rows of `mask`, and their lowest key unless they are all rows."""
    indices = np.flatnonzero(mask)
    if len(indices) <= SAMPLE_SIZE:
        return indices, None
    candidates = np.nan_to_num(keys[indices], copy=False, nan=np.finfo(float).min)
    min_key = np.partition(candidates, -SAMPLE_SIZE)[-SAMPLE_SIZE]
    return indices[candidates >= min_key], float(min_key)


def _choose_anchors(data: Columns, names: Sequence[str], indices: IndexArray) -> list[str]:
    """Return the most varied columns. Paired with the key column, each detects renumbered keys."""
    rates = {
        name: _compute_collision_rate(data, [name], indices)
        for name in names[:_MAX_ANCHOR_CANDIDATES]
    }
    ranked = sorted(rates, key=rates.__getitem__)[:_MAX_ANCHOR_COUNT]
    return ranked[:1] + [name for name in ranked[1:] if rates[name] < 0.5]


def _compute_collision_rate(data: Columns, columns: Sequence[str], indices: IndexArray) -> float:
    """Return the probability that two rows drawn from `indices` are equal in `columns`."""
    counts = np.unique_counts(hash_subset(data, columns, indices)).counts
    return float(counts @ counts / len(indices) ** 2)


def _is_nested(column: pd.Series[Any]) -> bool:
    if isinstance(column.dtype, pd.ArrowDtype):
        return bool(pa.types.is_nested(column.dtype.pyarrow_dtype))
    is_mixed = column.dtype == object and pd.api.types.infer_dtype(column).startswith("mixed")
    return is_mixed and any(map(pd.api.types.is_list_like, column))
