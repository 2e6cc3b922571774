"""Fits a tree whose size is chosen by cross-validation."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from drawtool.editor.suggest.detail import Detail
from drawtool.editor.suggest.sample import assign_folds
from drawtool.editor.suggest.tree.growth import ChartProposer, grow_tree
from drawtool.editor.suggest.tree.nodes import Split, TreeChart, generate_leaf_indices
from drawtool.editor.suggest.tree.refinement import refine_tree
from drawtool.editor.suggest.tree.synthetic_rows import add_synthetic_rows
from drawtool.editor.suggest.tree.training_set import TrainingSet, sum_by_bin
from rules.utils.array_types import FloatArray, IndexArray

_FOLD_COUNT = 3
_FOLD_EFFORT = 0.35
_MIN_SECOND_TREE_ROWS = 1_000  # with fewer, training accuracy does not identify the better tree
_R2_TOLERANCE = 0.003
_MIN_SCORE_FRACTIONS = {"rare": 0.97, "classes": 0.9}  # of the best score
_MIN_PRECISION_LIFT = 1.5  # over the prevalence


@dataclass(frozen=True)
class FittedTree:
    """`splits` refer to `data`, whose first rows are the real ones."""

    data: TrainingSet
    splits: list[Split]


def select_tree_size(
    data: TrainingSet, detail: Detail, propose_charts: ChartProposer
) -> tuple[int, FloatArray]:
    """Return a number of splits whose cross-validated score is close to the best.

    Also return the out-of-fold prediction of each row's targets, at the size with the best score.
    """
    predictions = _cross_validate(data, detail, propose_charts)
    scores = np.array([_score_predictions(data, p) for p in predictions])
    return _find_sufficient_size(data, scores), predictions[scores.argmax()]


def fit_tree(
    data: TrainingSet, detail: Detail, propose_charts: ChartProposer, size: int
) -> FittedTree:
    """Return a tree of up to `size` splits. If that is 0, one region covers its whole chart."""
    padded, rows = add_synthetic_rows(data, np.arange(len(data)))
    splits = grow_tree(padded, rows, detail, propose_charts, max(size, 1))
    if splits and size:
        splits = refine_tree(padded, rows, splits)
        if data.kind == "classes" and len(data) >= _MIN_SECOND_TREE_ROWS:
            # Growth undervalues a chart of projections, which gains most from refinement.
            proposer = partial(_propose_projections, propose_charts)
            if second := grow_tree(padded, rows, detail, proposer, size):
                trees = splits, refine_tree(padded, rows, second)
                splits = max(trees, key=partial(sum_correct_weights, padded))
    elif splits:
        splits = [replace(splits[0], edges=np.eye(len(splits[0].chart) + 1)[-1:])]
    return FittedTree(padded, splits)


def _propose_projections(
    propose_charts: ChartProposer, data: TrainingSet, rows: IndexArray
) -> list[TreeChart]:
    """Return the first proposed chart of a projection, or all charts if there is none."""
    charts = list(propose_charts(data, rows))
    return [chart for chart in charts if chart[0].weights is not None][:1] or charts


def sum_correct_weights(data: TrainingSet, splits: list[Split]) -> float:
    """Return the weight of the rows that have the most frequent class of their leaf."""
    *_, leaves = generate_leaf_indices(splits, len(data))
    return float(sum_by_bin(leaves[None], data.statistics[1:], len(splits) + 1).max(axis=0).sum())


def _find_sufficient_size(data: TrainingSet, scores: FloatArray) -> int:
    """Return the number of splits, given the score for each number from 0."""
    if data.kind == "numeric" or scores.max() <= 0:
        return int(np.argmax(scores >= scores.max() - _R2_TOLERANCE))
    if data.kind == "rare" and scores.max() < _MIN_PRECISION_LIFT * scores[0]:
        return 1
    # These scores are noisy, and the final tree has more rows and is refined, so it can be larger.
    return int(np.flatnonzero(scores >= _MIN_SCORE_FRACTIONS[data.kind] * scores.max())[-1])


def _cross_validate(data: TrainingSet, detail: Detail, propose_charts: ChartProposer) -> FloatArray:
    """Return out-of-fold predictions of shape (split counts from 0, targets, rows)."""
    strata = data.targets[0] if data.kind == "numeric" else data.targets.argmax(axis=0)
    folds = assign_folds(strata, _FOLD_COUNT)
    predictions = np.zeros((detail.max_regions + 1, *data.targets.shape))
    for fold in np.unique(folds):
        train, test = np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)
        padded, rows = add_synthetic_rows(data, train, _FOLD_EFFORT)
        splits = grow_tree(padded, rows, detail, propose_charts, detail.max_regions)
        for size, leaves in enumerate(generate_leaf_indices(splits, len(padded))):
            sums = sum_by_bin(leaves[None, rows], padded.statistics[:, rows], size + 1)[:, 0]
            predictions[size:, :, test] = (sums[1:] / sums[0])[:, leaves[test]]
    return predictions


def _score_predictions(data: TrainingSet, predictions: FloatArray) -> float:
    """Return the average precision of a rare class, and otherwise R² (the Brier skill score)."""
    weights, targets = data.statistics[0], data.targets
    if data.kind == "rare":
        ranks: IndexArray = np.unique(-predictions[1], return_inverse=True)[1]
        totals, _, positives = sum_by_bin(ranks[None], data.statistics, int(ranks.max()) + 1)[:, 0]
        return float(positives @ (positives.cumsum() / totals.cumsum()) / positives.sum())
    means = np.average(targets, axis=1, weights=weights, keepdims=True)
    error, variance = (((targets - values) ** 2 @ weights).sum() for values in (predictions, means))
    return float(1 - error / variance)
