"""The score of a drawing with each chart or region removed in turn."""

from collections.abc import Iterator
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone

from rules.benchmark.inputs.dataset import Subset
from rules.benchmark.inputs.splits import Fold
from rules.benchmark.scoring.intervals import Score, compute_difference
from rules.benchmark.scoring.metrics import EvaluationData, Metric
from rules.benchmark.scoring.runner import fit_model, predict_rows
from rules.drawing import Drawing
from rules.estimators.drawing_base import DrawnEstimator
from rules.estimators.table_base import take_rows
from rules.matching.match import match_rows

MAX_ABLATIONS = 100


def compute_ablation(
    model: DrawnEstimator, fold: Fold, data: EvaluationData, metric: Metric, full_score: Score
) -> pd.DataFrame:
    """Return a row per chart and region: the refitted score without it, and the change."""
    drawing = Drawing.from_data(model.drawing)
    # Rows in the same regions get the same prediction in every ablation, so one represents all.
    train = _aggregate_by_pattern(drawing, fold.train, data.problem.is_regression)
    _, first_indices, pattern_codes = np.unique(
        match_rows(drawing, fold.test.X).codes, return_index=True, return_inverse=True
    )
    X_test = take_rows(fold.test.X, first_indices)
    records = []
    for kind, element_id, title, ablated in islice(_iter_ablations(drawing), MAX_ABLATIONS):
        matches = match_rows(ablated, train.X)
        if not matches.inside[matches.codes].any():
            ablated = ablated.replace(charts=())  # same predictions, but no warning about scalers
        refitted = fit_model(clone(model).set_params(drawing=ablated), train)
        predictions = predict_rows(refitted, X_test, data.problem, metric.needs_scores)
        score = metric.compute_score(data, predictions.select_rows(pattern_codes))
        change = compute_difference(score, full_score, data.bootstrap)
        records.append(
            (kind, element_id, title, score.value, change.value, change.low, change.high)
        )
    return pd.DataFrame(records, columns=["kind", "id", "title", "value", "change", "low", "high"])


def _iter_ablations(drawing: Drawing) -> Iterator[tuple[str, str, str, Drawing]]:
    """Yield the kind, id and title of each chart and region, and `drawing` without it."""
    for chart in drawing.charts:
        if chart.regions:
            region_ids = {region.id for region in chart.regions}
            yield "chart", chart.id, chart.title, drawing.delete_regions(region_ids)
    for region in drawing.regions:
        yield "region", region.id, region.title, drawing.delete_regions({region.id})


def _aggregate_by_pattern(drawing: Drawing, rows: Subset, is_regression: bool) -> Subset:
    """Return one weighted row per match pattern and class, or per pattern with its mean target."""
    keys: Any = match_rows(drawing, rows.X).codes.astype(np.intp)
    if not is_regression:
        class_codes, classes = rows.factorized_y
        keys = keys * len(classes) + class_codes
    _, first_indices, key_codes = np.unique(keys, return_index=True, return_inverse=True)
    weights = np.ones(len(rows)) if rows.weights is None else rows.weights
    weight_sums = np.bincount(key_codes, weights).astype(np.float64)
    if is_regression:
        y = np.bincount(key_codes, weights * rows.y) / weight_sums
    else:
        y = rows.y[first_indices]
    X = take_rows(rows.X, first_indices)
    return Subset(X, y, weight_sums, rows.source_indices[first_indices])
