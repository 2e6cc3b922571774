"""Precision and recall when every model raises the same number of alerts."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from rules.benchmark.inputs.splits import Fold
from rules.benchmark.scoring.criterion import Criterion
from rules.benchmark.scoring.intervals import UNDEFINED_SCORE, Score, compute_wilson_interval
from rules.benchmark.scoring.metrics import EvaluationData, Metric, bin_scores, divide_arrays
from rules.benchmark.scoring.runner import Predictions
from rules.data.budget import AlertBudget
from rules.errors import RulesError, format_values
from rules.utils.array_types import FloatArray

_THRESHOLDS_PER_SIDE = 32


def apply_budget(
    budget: AlertBudget,
    criterion: Criterion,
    metrics: list[Metric],
    folds: Sequence[Fold],
    *,
    has_metric: bool,
) -> tuple[Criterion, list[Metric]]:
    """Add the metrics at `budget`. Unless the caller named `metrics`, its recall decides."""
    problem = criterion.problem
    if problem.is_regression:
        raise RulesError("An alert budget needs classes, but the target is numeric.")
    if problem.positive_index is None:
        raise RulesError(
            "An alert budget needs one class to find. Choose the positive class from "
            f"{format_values(problem.classes.tolist())}."
        )
    if has_metric:
        return criterion, [*metrics, *build_budget_metrics(budget)]
    row_count = sum(len(fold.test) for fold in folds)
    alert_count = round(budget.compute_fraction(row_count) * row_count, 1)
    reason = (
        f"Every model raises {alert_count:,.12g} alerts for "
        f"{problem.format_class(problem.positive_index)}, and rows with equal scores share them."
    )
    # The other default metrics would score each model at its own number of alerts.
    ranking_metrics = [metric for metric in metrics if metric.needs_scores]
    return replace(criterion, reason=reason), [*build_budget_metrics(budget), *ranking_metrics]


def build_budget_metrics(budget: AlertBudget) -> list[Metric]:
    return [
        Metric(
            f"{name}_at_budget",
            f"{name} at {budget}",
            partial(_compute_budget_metric, name, budget),
            needs_scores=True,
        )
        for name in ("recall", "precision")
    ]


def _compute_budget_metric(
    name: str, budget: AlertBudget, data: EvaluationData, predictions: Predictions
) -> Score:
    """Each fold spends its part of `budget`, since the scores of different fits share no scale."""
    fraction = budget.compute_fraction(len(data.y_true))
    true_alerts, alerts = np.sum(
        [_sum_alerts(fraction, *fold) for fold in data.iter_folds(predictions)], axis=0
    )
    bootstrap, is_positive = data.bootstrap, data.y_true == data.problem.positive_index
    if not is_positive.any():
        return UNDEFINED_SCORE
    if name == "precision":
        values, sample_size = divide_arrays(true_alerts, alerts), fraction * len(is_positive)
    else:
        values = divide_arrays(true_alerts, bootstrap.sum_by_resample(is_positive))
        sample_size = bootstrap.compute_effective_size(is_positive)
    return compute_wilson_interval(values, sample_size, bootstrap)


def _sum_alerts(
    fraction: float, data: EvaluationData, predictions: Predictions
) -> tuple[FloatArray, FloatArray]:
    """Return, per resample, the weight of the true alerts and of all alerts.

    The alerts are the `fraction` of rows with the highest scores. Rows tied at the cutoff share
    the remaining alerts equally, which is the expected result of breaking the tie at random.
    """
    positive, bootstrap = data.problem.positive_index, data.bootstrap
    assert predictions.scores is not None
    scores = predictions.scores[:, positive]
    # The cutoff has a bin of its own, so the value is exact. Its neighbours serve the resamples.
    offsets = np.arange(-_THRESHOLDS_PER_SIDE, _THRESHOLDS_PER_SIDE + 1) / _THRESHOLDS_PER_SIDE
    alert_count = fraction * len(scores)
    ranks = np.ceil(alert_count + offsets * 5 * np.sqrt(alert_count)).astype(np.intp)
    thresholds = np.unique(np.sort(scores).take(len(scores) - ranks, mode="clip"))
    bins, bin_count = bin_scores(scores, thresholds)
    counts = bootstrap.count_by_resample(bins, bin_count)
    remaining = fraction * counts.sum(axis=1, keepdims=True) - (counts.cumsum(axis=1) - counts)
    alert_fractions = np.clip(remaining / np.maximum(counts, 1), 0, 1)
    true_alerts, alerts = (
        (alert_fractions * bootstrap.sum_by_resample(mask, bins, bin_count)).sum(axis=1)
        for mask in (data.y_true == positive, True)
    )
    return true_alerts, alerts
