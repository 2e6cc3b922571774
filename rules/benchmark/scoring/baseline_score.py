"""A fast cross-validated score of one learned model, which the editor shows for reference."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd
from sklearn.model_selection import GroupKFold, KFold

from rules.benchmark.inputs.baselines import BaselineFactory
from rules.benchmark.inputs.dataset import Dataset, Subset
from rules.benchmark.inputs.features import FeatureSet
from rules.benchmark.inputs.problem import Problem
from rules.benchmark.inputs.splits import Fold
from rules.benchmark.scoring.runner import run_model
from rules.data.target import Task
from rules.data.values import find_indices
from rules.errors import DataError
from rules.model.map_reference import MapReference
from rules.model.split import Split
from rules.utils.array_types import FloatArray, IndexArray

_MIN_ROWS = 10
_MAX_ROWS = 4_000
_MIN_SAMPLE_SIZE = 500
_MIN_EMBEDDING_SAMPLE_SIZE = 2_000
_MAX_CELLS = 60_000
_RARE_SCORED_ROW_FACTOR = 10
_FOLD_COUNT = 3
_TREE_COUNT = 40


@dataclass(frozen=True)
class BaselineScore:
    """`metric` is "accuracy" or "RMSE", and `row_count` is the number of cross-validated rows.

    `rare_scores` has the out-of-fold probabilities of each rare class, for the rows of `X` at
    `indices`. Each of those stands for `weights` rows.
    """

    model: str
    metric: str
    value: float
    row_count: int
    indices: IndexArray = field(compare=False)
    weights: FloatArray = field(compare=False)
    rare_scores: Sequence[FloatArray] = field(compare=False)


def compute_baseline_score(
    X: Any,
    y: Any,
    task: Task,
    split: Split | None = None,
    rare_classes: Sequence[object] = (),
    maps: Sequence[MapReference] = (),
) -> BaselineScore:
    """Return the cross-validated score of a small forest on `X`, or on a sample if it is large.

    Pass the visible rows only. `X` may contain the target, and `y` may be its name. The groups of
    `split` stay within one fold and its id is not a feature; by time, the latest third is scored.
    Samples keep as many rows of `rare_classes` as they can. A wide `X` gets a smaller sample.
    The embedding of each of `maps` is a feature, as in `compare`.
    """
    dataset = Dataset.from_table(X, y)
    if (row_count := int(dataset.usable_mask.sum())) < _MIN_ROWS:
        raise DataError(f"A model needs at least {_MIN_ROWS} rows with a target, got {row_count}.")
    is_regression = task == "regression"
    rows = dataset.select_usable_rows(dataset.target_columns, is_regression=is_regression)

    def sample_rows(rows: Subset, max_rows: int) -> Subset:
        if rare_classes:
            return _sample_by_rarity(rows, rare_classes, max_rows)
        return rows.sample_rows(max_rows, seed=0, keep_classes=not is_regression)

    # False alarms are rare too, so more rows are scored than are trained on.
    scored_row_factor = _RARE_SCORED_ROW_FACTOR if rare_classes else 1
    rows = sample_rows(rows, _MAX_ROWS * scored_row_factor)
    exclusions = {split.columns[0]: split.by} if split and split.by in ("id", "group") else {}
    features = FeatureSet.from_table(rows.X, exclusions, maps=maps)
    min_sample_size = _MIN_EMBEDDING_SAMPLE_SIZE if maps else _MIN_SAMPLE_SIZE
    max_rows = min(max(min_sample_size, _MAX_CELLS // features.encoded_width), _MAX_ROWS)
    rows = sample_rows(rows, max_rows * scored_row_factor)
    problem = Problem.from_target(task, rows.y)
    folds = [
        Fold(
            replace(sample_rows(rows.select_rows(train), max_rows), weights=None),
            rows.select_rows(test),
        )
        for train, test in _split_rows(dataset, rows, split)
    ]
    forest = BaselineFactory(problem, features, rows, seed=0).build_forest()
    forest.estimator.set_params(model__n_estimators=_TREE_COUNT)
    predictions = run_model(forest, folds, problem, 0, with_scores=bool(rare_classes)).predictions
    tests = [fold.test for fold in folds]
    y_true = problem.encode_values(np.concatenate([test.y for test in tests]))
    weights = np.concatenate([_get_weights(test) for test in tests])
    if is_regression:
        metric, value = "RMSE", np.sqrt(np.mean((predictions.y_pred - y_true) ** 2))
    else:
        metric, value = "accuracy", np.average(predictions.y_pred == y_true, weights=weights)
    rare_scores = []
    if predictions.scores is not None:
        rare_scores = list(
            predictions.scores.T[problem.encode_values(np.array(rare_classes, object))]
        )
    indices = np.concatenate([test.source_indices for test in tests])
    return BaselineScore("forest", metric, float(value), len(rows), indices, weights, rare_scores)


def _sample_by_rarity(rows: Subset, rare_classes: Sequence[object], max_rows: int) -> Subset:
    """Give up to half of `max_rows` to `rare_classes`, with weights that undo the sampling."""
    if len(rows) <= max_rows:
        return rows
    codes, classes = rows.factorized_y
    is_rare = find_indices(classes, tuple(rare_classes)) >= 0
    class_sizes = np.bincount(codes)
    quotas = np.minimum(class_sizes, max_rows // (2 * len(rare_classes))) * is_rare
    common_sizes = class_sizes * ~is_rare
    quotas += np.ceil(common_sizes * (max_rows - quotas.sum()) / common_sizes.sum()).astype(int)
    quotas = np.minimum(quotas, class_sizes)
    rng = np.random.default_rng(0)
    samples = [
        rng.choice(np.flatnonzero(codes == code), quota, replace=False)
        for code, quota in enumerate(quotas)
    ]
    indices = np.sort(np.concatenate(samples))
    sample = rows.select_rows(indices)
    return replace(sample, weights=_get_weights(sample) * (class_sizes / quotas)[codes[indices]])


def _get_weights(rows: Subset) -> FloatArray:
    return np.ones(len(rows)) if rows.weights is None else rows.weights


def _split_rows(
    dataset: Dataset, rows: Subset, split: Split | None
) -> Iterable[tuple[IndexArray, IndexArray]]:
    """Return the training and test indices into `rows` for each fold."""
    if split is None or split.by in ("values", "id"):
        return list(KFold(_FOLD_COUNT, shuffle=True, random_state=0).split(rows.y))
    keys = dataset.columns.get_series(split.columns[0]).iloc[rows.source_indices]
    if split.by == "time":
        table = {"time": keys}
        holdout_mask = Split.plan(table, time="time", holdout=1 / _FOLD_COUNT).sealed(table)
        return [(np.flatnonzero(~holdout_mask), np.flatnonzero(holdout_mask))]
    group_codes, groups = pd.factorize(keys, use_na_sentinel=False)
    if len(groups) < 2:
        raise DataError("A model needs at least two groups among the visible rows.")
    return list(GroupKFold(min(_FOLD_COUNT, len(groups))).split(rows.y, groups=group_codes))
