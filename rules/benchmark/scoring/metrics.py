"""The built-in metrics, vectorised over the sample and all its bootstrap resamples."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial, wraps
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from rules.benchmark.inputs.problem import Problem
from rules.benchmark.scoring.intervals import (
    UNDEFINED_SCORE,
    Score,
    compute_mean_loss_interval,
    compute_ratio_interval,
    compute_wilson_interval,
)
from rules.benchmark.scoring.metric_names import list_metrics
from rules.benchmark.scoring.resampling import Bootstrap
from rules.benchmark.scoring.runner import Predictions
from rules.utils.array_types import BoolArray, FloatArray

_MAX_RANKING_CLASSES = 20  # with more classes, ranking metrics are computed only on request
_MAX_THRESHOLDS = 128
# The precision of a class that is never predicted is 0, as in scikit-learn.
_UNPREDICTED_CLASS_PRECISION = Score(0.0, 0.0, 1.0, is_proportion=True)


@dataclass(frozen=True)
class EvaluationData:
    """The test rows' `y_true`, encoded by `Problem.encode_values`, and their resamples.

    `fold_rows` has the rows of each fold. `cache` has the results that several metrics share.
    """

    problem: Problem
    y_true: NDArray[Any]
    bootstrap: Bootstrap
    fold_rows: Sequence[slice] = (slice(None),)
    cache: WeakKeyDictionary[Predictions, dict[object, Any]] = field(
        default_factory=WeakKeyDictionary, init=False, repr=False, compare=False
    )

    def iter_folds(self, predictions: Predictions) -> Iterator[tuple[EvaluationData, Predictions]]:
        """Yield the data and `predictions` of each fold. The folds share the resamples."""
        for rows in self.fold_rows:
            bootstrap = self.bootstrap.select_rows(rows)
            yield (
                EvaluationData(self.problem, self.y_true[rows], bootstrap),
                predictions.select_rows(rows),
            )


@dataclass(frozen=True)
class Metric:
    name: str
    title: str
    compute_score: Callable[[EvaluationData, Predictions], Score]
    higher_is_better: bool = True
    needs_scores: bool = False
    is_builtin: bool = True


def _cache_per_predictions[T](
    function: Callable[[EvaluationData, Predictions], T],
) -> Callable[[EvaluationData, Predictions], T]:
    """Keep the result of `function` in `data.cache` for the lifetime of `predictions`."""

    @wraps(function)
    def get_result(data: EvaluationData, predictions: Predictions) -> T:
        results = data.cache.setdefault(predictions, {})
        if function not in results:
            results[function] = function(data, predictions)
        result: T = results[function]
        return result

    return get_result


def compute_proportion(data: EvaluationData, condition: Any, mask: Any = True) -> Score:
    """Return the weighted fraction of the rows in `mask` for which `condition` is true."""
    mask = np.broadcast_to(mask, data.y_true.shape)
    bootstrap = data.bootstrap
    values = divide_arrays(
        bootstrap.sum_by_resample(condition & mask), bootstrap.sum_by_resample(mask)
    )
    sample_size = bootstrap.compute_effective_size(mask)
    return compute_wilson_interval(values, sample_size, bootstrap, is_binomial=True)


def compute_accuracy(data: EvaluationData, predictions: Predictions, mask: Any = True) -> Score:
    return compute_proportion(data, predictions.y_pred == data.y_true, mask)


def compute_rmse(data: EvaluationData, predictions: Predictions, mask: Any = True) -> Score:
    mse = _compute_mean_loss(data, (predictions.y_pred - data.y_true) ** 2, mask)
    value, low, high = np.sqrt([mse.value, mse.low, mse.high]).tolist()
    return Score(value, low, high, np.sqrt(np.maximum(mse.replicates, 0)))


def _compute_mae(data: EvaluationData, predictions: Predictions) -> Score:
    return _compute_mean_loss(data, np.abs(predictions.y_pred - data.y_true))


def _compute_r2(data: EvaluationData, predictions: Predictions) -> Score:
    if not np.ptp(data.y_true):
        return UNDEFINED_SCORE
    bootstrap = data.bootstrap
    squared_deviations = (data.y_true - np.average(data.y_true, weights=bootstrap.weights)) ** 2
    squared_errors = (predictions.y_pred - data.y_true) ** 2
    ratio = compute_ratio_interval(
        bootstrap.sum_by_unit(squared_errors), bootstrap.sum_by_unit(squared_deviations), bootstrap
    )
    return Score(1 - ratio.value, 1 - ratio.high, 1 - ratio.low, 1 - ratio.replicates)


def _compute_mean_loss(data: EvaluationData, losses: FloatArray, mask: Any = True) -> Score:
    bootstrap = data.bootstrap
    return compute_mean_loss_interval(
        bootstrap.sum_by_unit(losses * mask), bootstrap.sum_by_unit(mask), bootstrap
    )


def _compute_class_metric(name: str, data: EvaluationData, predictions: Predictions) -> Score:
    """Return the metric `name` for the positive class if there is one, else its macro average."""
    bootstrap, y_true, y_pred = data.bootstrap, data.y_true, predictions.y_pred
    positive = None if name == "balanced_accuracy" else data.problem.positive_index
    if positive is not None and name != "f1":
        mask = (y_pred if name == "precision" else y_true) == positive
        if name == "precision" and not mask.any():
            return _UNPREDICTED_CLASS_PRECISION
        return compute_accuracy(data, predictions, mask)
    correct, actual, predicted = _sum_by_class(data, predictions)
    denominators = {"precision": predicted, "f1": (actual + predicted) / 2}.get(name, actual)
    class_values = np.nan_to_num(divide_arrays(correct, denominators))
    if positive is not None:
        sample_size = bootstrap.compute_effective_size((y_true == positive) | (y_pred == positive))
        return compute_wilson_interval(class_values[:, positive], sample_size, bootstrap)
    is_present = (actual if name == "balanced_accuracy" else actual + predicted) > 0
    values = (class_values * is_present).sum(axis=1) / is_present.sum(axis=1)
    return compute_wilson_interval(values, _compute_macro_sample_size(y_true, bootstrap), bootstrap)


@_cache_per_predictions
def _sum_by_class(data: EvaluationData, predictions: Predictions) -> list[FloatArray]:
    """Return the weights of the correct, actual and predicted rows, by resample and class."""
    y_true, y_pred, code_count = data.y_true, predictions.y_pred, len(data.problem.classes) + 1
    return [
        data.bootstrap.sum_by_resample(mask, codes, code_count)
        for mask, codes in ((y_pred == y_true, y_true), (True, y_true), (True, y_pred))
    ]


def _compute_ranking_metric(name: str, data: EvaluationData, predictions: Predictions) -> Score:
    """Return the mean over the folds, since the scores of different fits share no scale."""
    if not (defined_areas := [areas[name] for areas in _list_fold_areas(data, predictions)]):
        return UNDEFINED_SCORE
    positive, bootstrap = data.problem.positive_index, data.bootstrap
    if positive is not None and name == "average_precision":
        sample_size = bootstrap.compute_effective_size(data.y_true == positive)
    else:
        y_true = data.y_true if positive is None else (data.y_true == positive) * 1
        sample_size = _compute_macro_sample_size(y_true, bootstrap)
    return compute_wilson_interval(average_finite(defined_areas), sample_size, bootstrap)


@_cache_per_predictions
def _list_fold_areas(data: EvaluationData, predictions: Predictions) -> list[dict[str, FloatArray]]:
    """Return the areas of each fold in which they are defined."""
    return [areas for fold in data.iter_folds(predictions) if (areas := _compute_areas(*fold))]


def _compute_areas(data: EvaluationData, predictions: Predictions) -> dict[str, FloatArray] | None:
    """Return each metric per resample: for the positive class, else the one-vs-rest average."""
    positive, bootstrap = data.problem.positive_index, data.bootstrap
    present_classes = np.flatnonzero(np.bincount(data.y_true))
    lacks_positive = positive is not None and positive not in present_classes
    if predictions.scores is None or len(present_classes) < 2 or lacks_positive:
        return None
    areas: dict[str, list[FloatArray]] = {name: [] for name in _AREA_FUNCTIONS}
    for class_index in present_classes if positive is None else [positive]:
        exact_sums, coarse_sums = _sum_by_score(
            predictions.scores[:, class_index], data.y_true == class_index, bootstrap
        )
        for name, compute_area in _AREA_FUNCTIONS.items():
            coarse = compute_area(*coarse_sums)
            areas[name].append(coarse - coarse[0] + compute_area(*exact_sums))
    return {name: average_finite(class_areas) for name, class_areas in areas.items()}


def _sum_by_score(
    scores: FloatArray, is_positive: BoolArray, bootstrap: Bootstrap
) -> tuple[list[FloatArray], list[FloatArray]]:
    """Return the weights of the positive and negative rows by bin: exact, and for each resample."""
    masks = is_positive, ~is_positive
    thresholds = np.unique(scores[is_positive])
    bins, bin_count = bin_scores(scores, thresholds)
    exact_sums = [np.bincount(bins, bootstrap.weights * mask, bin_count)[None] for mask in masks]
    # Resamples use fewer thresholds, which biases them all equally and keeps their variance.
    step = -(-len(thresholds) // _MAX_THRESHOLDS)
    if step > 1:
        bin_representatives = np.zeros(bin_count)
        bin_representatives[bins] = scores
        coarse_bins, bin_count = bin_scores(bin_representatives, thresholds[::step])
        bins = coarse_bins[bins]
    return exact_sums, [bootstrap.sum_by_resample(mask, bins, bin_count) for mask in masks]


def average_finite(arrays: Sequence[FloatArray]) -> FloatArray:
    """Return the element-wise mean of the finite values of `arrays`; NaN where there is none."""
    is_finite = np.isfinite(np.asarray(arrays))
    return divide_arrays(np.where(is_finite, arrays, 0).sum(axis=0), is_finite.sum(axis=0))


def bin_scores(scores: FloatArray, thresholds: FloatArray) -> tuple[NDArray[np.intp], int]:
    """Return the bin of each score, in descending order, and the number of bins.

    There is a bin for each of `thresholds`, and one for each open interval that they delimit.
    """
    indices = np.searchsorted(thresholds, scores)
    is_threshold = thresholds.take(indices, mode="clip") == scores
    return 2 * (len(thresholds) - indices) - is_threshold, 2 * len(thresholds) + 1


def _compute_roc_auc(positives: FloatArray, negatives: FloatArray) -> FloatArray:
    concordant = (negatives * (positives.cumsum(axis=1) - positives / 2)).sum(axis=1)
    return divide_arrays(concordant, positives.sum(axis=1) * negatives.sum(axis=1))


def _compute_average_precision(positives: FloatArray, negatives: FloatArray) -> FloatArray:
    predicted = np.maximum((positives + negatives).cumsum(axis=1), 1e-300)
    precision = positives.cumsum(axis=1) / predicted
    return divide_arrays((positives * precision).sum(axis=1), positives.sum(axis=1))


def _compute_macro_sample_size(y_true: NDArray[Any], bootstrap: Bootstrap) -> float:
    """Return the effective sample size of a macro average, which the small classes dominate."""
    weights = bootstrap.weights
    sums, squares = np.bincount(y_true, weights), np.bincount(y_true, weights**2)
    is_present = sums > 0
    return float(is_present.sum() ** 2 / (squares[is_present] / sums[is_present] ** 2).sum())


def divide_arrays(numerator: Any, denominator: Any) -> FloatArray:
    with np.errstate(invalid="ignore", divide="ignore"):
        return np.asarray(numerator / denominator)


_AREA_FUNCTIONS = {"roc_auc": _compute_roc_auc, "average_precision": _compute_average_precision}
_SCORE_FUNCTIONS: dict[str, Callable[[EvaluationData, Predictions], Score]] = {
    "accuracy": compute_accuracy,
    **{
        name: partial(_compute_class_metric, name)
        for name in ("balanced_accuracy", "precision", "recall", "f1")
    },
    **{name: partial(_compute_ranking_metric, name) for name in _AREA_FUNCTIONS},
    "rmse": compute_rmse,
    "mae": _compute_mae,
    "r2": _compute_r2,
}


def get_builtin_metrics(problem: Problem) -> dict[str, Metric]:
    return {
        name: Metric(
            name,
            title,
            _SCORE_FUNCTIONS[name],
            higher_is_better=name not in ("rmse", "mae"),
            needs_scores=name in _AREA_FUNCTIONS,
        )
        for name, title in list_metrics(problem.task)
    }


def get_default_metrics(problem: Problem, deciding_name: str) -> list[Metric]:
    """Return the metrics of a default report, the one named `deciding_name` first."""
    allows_ranking = len(problem.classes) <= _MAX_RANKING_CLASSES
    metrics = [
        metric
        for metric in get_builtin_metrics(problem).values()
        if allows_ranking or not metric.needs_scores
    ]
    return sorted(metrics, key=lambda metric: metric.name != deciding_name)
