"""Suggests a whole drawing: one chart if that is accurate enough, or else a tree of charts."""

from dataclasses import replace

import numpy as np
import pandas as pd

from drawtool.editor.core.edits import add_chart, append_regions
from drawtool.editor.suggest.cross_validation import select_chart
from drawtool.editor.suggest.detail import DEFAULT_DETAIL, Detail
from drawtool.editor.suggest.features import select_feature_axes
from drawtool.editor.suggest.ranking import select_best_axes
from drawtool.editor.suggest.regions import (
    MAX_SUGGESTED_CLASSES,
    REGION_SAMPLE_SIZE,
    create_region_tags,
    fit_class_regions,
)
from drawtool.editor.suggest.sample import (
    Sample,
    TargetArray,
    is_numeric_target,
    sample_chart_rows,
    sample_rows,
)
from drawtool.editor.suggest.tree.training_set import TargetKind
from drawtool.editor.suggest.tree_search import TREE_SAMPLE_SIZE, suggest_tree
from rules.data.target import find_rare_classes
from rules.drawing import Drawing
from rules.errors import DataError
from rules.model.chart import Chart

_MARGIN_SCALE = 2.0  # wider than in the editor, where the user can extend regions for new rows
_MAX_SINGLE_CHART_CLASSES = 5
_SUFFICIENT_ERROR_RATIO = 0.1  # of the error of always predicting the most frequent class


def suggest_drawing(
    frame: pd.DataFrame,
    y_true: TargetArray | None,
    drawing: Drawing,
    detail: Detail = DEFAULT_DETAIL,
) -> Drawing:
    """Add charts to an empty `drawing`. Codes in `y_true` index `drawing.classes`.

    The charts and their number of regions are selected by cross-validation within `frame`.
    """
    if y_true is None:
        raise DataError("A whole drawing needs a target. Name one with --target.")
    if drawing.charts:
        raise DataError(f"`drawing` must be empty, but it has {len(drawing.charts)} chart(s).")
    split = drawing.split
    split_columns = split.columns if split and split.by in ("id", "group") else ()
    axes = select_feature_axes(frame)
    axes = [axis for axis in axes if axis.column not in split_columns] or axes
    sample = sample_rows(len(frame), y_true, TREE_SAMPLE_SIZE)
    if len(np.unique(sample.class_codes)) < 2:
        raise DataError("The target needs at least two different values in the visible rows.")
    kind, sample, class_codes = _encode_target(y_true, sample)
    indices = select_best_axes(axes, sample.compute_coordinates(frame, axes), sample.class_codes)
    axes = [axes[index] for index in indices]
    labels = [] if kind == "numeric" else [drawing.classes[code] for code in class_codes]

    chart, accuracy = None, -1.0
    if kind == "classes" and len(labels) <= _MAX_SINGLE_CHART_CLASSES:
        chart, accuracy = select_chart(frame, y_true, axes)
    baseline_error = np.average(sample.class_codes > 0, weights=sample.weights)
    if 1 - accuracy > _SUFFICIENT_ERROR_RATIO * baseline_error:
        tree = suggest_tree(frame, axes, y_true, sample, labels, kind, detail, accuracy)
        if tree.charts:
            return drawing.replace(charts=tree.charts, default_label=tree.default_label)
    if chart:
        drawing = _add_outlined_chart(frame, y_true, drawing, chart, detail)
    if not drawing.regions:
        raise DataError("No region stands out on any chart. More rows with a target may help.")
    return drawing


def _encode_target(y_true: TargetArray, sample: Sample) -> tuple[TargetKind, Sample, list[int]]:
    """Return the kind, `sample` with the frequent classes recoded, and their original codes."""
    if is_numeric_target(y_true):
        return "numeric", sample, []
    # The sample has too many rare rows to rank the classes by frequency.
    counts = np.bincount(sample.class_codes, sample.weights)
    retained = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)][
        :MAX_SUGGESTED_CLASSES
    ]
    codes = pd.Index(retained).get_indexer(pd.Index(sample.class_codes))
    is_rare = len(retained) == 2 and find_rare_classes(counts[retained])
    recoded = replace(sample, class_codes=codes)[codes >= 0]
    return "rare" if is_rare else "classes", recoded, retained.tolist()


def _add_outlined_chart(
    frame: pd.DataFrame, y_true: TargetArray, drawing: Drawing, chart: Chart, detail: Detail
) -> Drawing:
    sample, coordinates = sample_chart_rows(frame, y_true, chart, REGION_SAMPLE_SIZE)
    tags = create_region_tags(y_true, drawing.classes)
    regions = fit_class_regions(chart, coordinates, sample, tags, detail, _MARGIN_SCALE)
    drawing = add_chart(drawing, chart.x, chart.y)
    return append_regions(drawing, drawing.charts[0].id, regions)
