"""Suggests nested charts, or nested regions on one chart, by fitting a tree of regions."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd

from drawtool.editor.suggest.detail import Detail
from drawtool.editor.suggest.projections import find_numeric_columns
from drawtool.editor.suggest.ranking import rank_by_separation
from drawtool.editor.suggest.sample import Sample, TargetArray, is_numeric_target
from drawtool.editor.suggest.tree.chart_search import propose_charts
from drawtool.editor.suggest.tree.conversion import convert_tree
from drawtool.editor.suggest.tree.fitting import (
    FittedTree,
    fit_tree,
    select_tree_size,
    sum_correct_weights,
)
from drawtool.editor.suggest.tree.nodes import Split, TreeAxis, TreeChart, generate_leaf_indices
from drawtool.editor.suggest.tree.training_set import TargetKind, TrainingSet, sum_by_bin
from rules.data.values import Value
from rules.model.axis import Axis
from rules.model.chart import Chart, Region
from rules.utils.array_types import FloatArray, IndexArray

TREE_SAMPLE_SIZE = 12_000

_KNOWN_PAIR_COUNT = 5
_MIN_SPLIT_GAIN = 1.5  # in rows, including synthetic ones


@dataclass(frozen=True)
class TreeSuggestion:
    charts: list[Chart]
    default_label: Value | None = None


def suggest_tree(
    frame: pd.DataFrame,
    axes: list[Axis],
    y_true: TargetArray,
    sample: Sample,
    labels: list[Value],
    kind: TargetKind,
    detail: Detail,
    accuracy_to_exceed: float,
) -> TreeSuggestion:
    """Fit a tree to the rows of `sample`, whose class codes index `labels`.

    A tree of classes has no charts unless it cross-validates above `accuracy_to_exceed`.
    """
    coordinates = sample.compute_coordinates(frame, axes)
    ranked = rank_by_separation(axes, coordinates, sample.class_codes, _KNOWN_PAIR_COUNT)
    pairs = [(axes.index(pair.x), axes.index(pair.y)) for pair in ranked if pair.y]
    data = TrainingSet.from_coordinates(
        kind,
        axes,
        coordinates.T,
        y_true[sample.row_indices] if is_numeric_target(y_true) else sample.class_codes,
        # Oversampling leaves the ranking unchanged, and gives rare rows their full evidence.
        np.ones(len(sample)) if kind == "rare" else sample.weights,
        find_numeric_columns(frame, axes),
    )
    proposer = partial(propose_charts, known_pairs=pairs)
    size, out_of_fold = select_tree_size(data, detail, proposer)
    is_correct = out_of_fold.argmax(axis=0) == sample.class_codes
    if kind == "classes" and np.average(is_correct, weights=sample.weights) <= accuracy_to_exceed:
        return TreeSuggestion([])
    tree = fit_tree(data, detail, proposer, size)
    if kind == "numeric":
        charts = convert_tree(
            tree.data, tree.splits, [None] * (len(tree.splits) + 1), detail.max_vertices
        )
        return TreeSuggestion(charts)
    if kind == "classes":
        tree = replace(tree, splits=_remove_redundant_splits(tree.data, tree.splits))
    codes = _choose_leaf_classes(tree, sample.weights)
    leaf_labels = [labels[code] for code in codes]
    charts = convert_tree(tree.data, tree.splits, leaf_labels, detail.max_vertices)
    return TreeSuggestion(charts, labels[codes[0]])


def fit_value_regions(
    chart: Chart, coordinates: FloatArray, values: FloatArray, detail: Detail
) -> list[Region]:
    """Return regions that cover `chart`, and whose means predict `values` in least squares."""
    if (values == values[0]).all():
        return []
    data = TrainingSet.from_coordinates(
        "numeric", list(chart.axes), coordinates.T, values, np.ones(len(values)), []
    )

    def propose_chart(data: TrainingSet, rows: IndexArray) -> list[TreeChart]:
        return [tuple(TreeAxis.from_index(data, index) for index in range(len(chart.axes)))]

    limits = detail._replace(max_charts=1, max_regions=detail.max_regions - 1)
    size, _ = select_tree_size(data, limits, propose_chart)
    tree = fit_tree(data, limits, propose_chart, size)
    charts = convert_tree(
        tree.data, tree.splits, [None] * detail.max_regions, detail.max_vertices, cover_root=True
    )
    return [region for chart in charts for region in chart.regions]


def _choose_leaf_classes(tree: FittedTree, weights: FloatArray) -> IndexArray:
    """Return each leaf's most frequent class; a rare class gets the leaves that maximise its F1."""
    data, leaf_count = tree.data, len(tree.splits) + 1
    *_, leaves = generate_leaf_indices(tree.splits, len(data))
    if data.kind != "rare":
        return np.asarray(sum_by_bin(leaves[None], data.statistics, leaf_count)[1:, 0].argmax(0))
    statistics = data.targets[:, : len(weights)] * weights
    negatives, positives = sum_by_bin(leaves[None, : len(weights)], statistics, leaf_count)[:, 0]
    totals = negatives + positives
    order = 1 + np.argsort(-positives[1:] / (totals[1:] + 1e-9), kind="stable")
    f1_scores = positives[order].cumsum() / (totals[order].cumsum() + positives.sum())
    codes = np.zeros(leaf_count, np.intp)
    codes[order[: 1 + f1_scores.argmax()] if len(order) else []] = 1
    return codes


def _remove_redundant_splits(data: TrainingSet, splits: list[Split]) -> list[Split]:
    """Remove each split, except the last remaining one, that corrects almost no row."""
    for leaf in range(len(splits), 0, -1):
        if len(splits) > 1 and all(split.leaf != leaf for split in splits):
            remaining = [
                replace(split, leaf=split.leaf - (split.leaf > leaf))
                for split in splits[: leaf - 1] + splits[leaf:]
            ]
            gain = sum_correct_weights(data, splits) - sum_correct_weights(data, remaining)
            if gain < _MIN_SPLIT_GAIN:
                splits = remaining
    return splits
