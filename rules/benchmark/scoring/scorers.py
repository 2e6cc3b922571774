"""The `metrics` argument of `compare`: built-in names, scikit-learn scorers and functions."""

import inspect
import re
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn import config_context
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.metrics import get_scorer, get_scorer_names, make_scorer
from sklearn.utils.metaestimators import available_if

from rules.benchmark.inputs.candidates import list_named_items, make_unique_name
from rules.benchmark.inputs.problem import Problem
from rules.benchmark.scoring.intervals import UNDEFINED_SCORE, Score, compute_percentile_interval
from rules.benchmark.scoring.metrics import (
    EvaluationData,
    Metric,
    average_finite,
    get_builtin_metrics,
)
from rules.benchmark.scoring.runner import Predictions
from rules.errors import RulesError, suggest_close_match
from rules.utils.array_types import FloatArray, IndexArray

MAX_SCORER_ROWS = 20_000
_SCORER_RESAMPLE_COUNT = 250  # each resample is a call of the user's function
_LOSS_SUFFIXES = ("error", "loss", "deviance")
_SCORER_REPR_PATTERN = re.compile(r"make_scorer\(<?(?P<name>\w+)>?[,)]")
_SCORER_OPTION_PATTERN = re.compile(r", (\w+)=([^,)]*)")
# The scikit-learn functions whose value depends on which class is positive.
_ONE_VS_REST_FUNCTIONS = (
    *("f1_score", "fbeta_score", "precision_score", "recall_score", "jaccard_score"),
    *("average_precision_score", "roc_auc_score", "brier_score_loss", "d2_brier_score"),
    *("positive_likelihood_ratio", "negative_likelihood_ratio"),
)
# Means over rows: pooling the folds is exact, and also works for a fold that lacks a class.
_ROW_MEAN_FUNCTIONS = ("log_loss", "brier_score_loss", "hinge_loss", "top_k_accuracy_score")
_RESPONSE_METHODS_BY_PARAMETER = {
    "y_score": ("predict_proba", "decision_function"),
    "y_proba": ("predict_proba",),
    "y_prob": ("predict_proba",),
    "pred_decision": ("decision_function",),
}
_BINARY_PROBLEM = Problem("classification", np.arange(2), 1)
_MIN_PROBABILITY = 1e-15  # keeps log-odds finite


def resolve_metrics(metrics: Any, problem: Problem) -> list[Metric]:
    """`metrics` is one metric, a list, or a mapping by name."""
    resolved: dict[str, Metric] = {}
    for name, argument in list_named_items(metrics):
        metric = _resolve_metric(argument, problem)
        name = make_unique_name(name or metric.name, resolved)
        resolved[name] = metric if name == metric.name else replace(metric, name=name, title=name)
    if not resolved:
        raise RulesError("`metrics` must have at least one metric.")
    return list(resolved.values())


def _resolve_metric(argument: Any, problem: Problem) -> Metric:
    builtin_metrics = get_builtin_metrics(problem)
    if isinstance(argument, str) and argument in builtin_metrics:
        return builtin_metrics[argument]
    if isinstance(argument, str) and argument in get_scorer_names():
        name, scorer = argument, get_scorer(argument)
    elif isinstance(argument, str):
        hint = suggest_close_match(argument, [*builtin_metrics, *get_scorer_names()])
        raise RulesError(f"There is no metric {argument!r} for {problem.task}. {hint}")
    elif callable(argument):
        name, scorer = _get_scorer_name(argument), argument
    else:
        raise RulesError(f"A metric must be a name, a scorer or a function, got {argument!r}.")
    parameters = inspect.signature(scorer).parameters
    required_count = sum(
        p.default is p.empty and p.kind < p.VAR_POSITIONAL for p in parameters.values()
    )
    is_metric_function = required_count < 3  # (y_true, y_pred), not (estimator, X, y)
    function_name, options = _get_scorer_name(scorer), _get_scorer_options(scorer)
    positive = problem.positive_index
    is_one_vs_rest = positive is not None and _is_one_vs_rest(scorer, function_name, options)
    if is_metric_function:
        methods = next(filter(None, map(_RESPONSE_METHODS_BY_PARAMETER.get, parameters)), "predict")
        keywords = {}
        is_unset = "pos_label" in parameters and "pos_label" not in options
        if positive is not None and is_unset and not _is_from_sklearn(scorer):
            keywords["pos_label"] = problem.classes.tolist()[positive]
        scorer = make_scorer(scorer, response_method=methods, **keywords)
    adapter = _ScorerAdapter(name, scorer, is_one_vs_rest, function_name in _ROW_MEAN_FUNCTIONS)
    return Metric(
        name,
        name,
        adapter.compute_score,
        higher_is_better=not (is_metric_function and name.endswith(_LOSS_SUFFIXES)),
        needs_scores=not problem.is_regression,
        is_builtin=False,
    )


def _get_scorer_name(scorer: Any) -> str:
    """Return the name of the function that `scorer` is or wraps, or "score" if it has none."""
    function = scorer.func if isinstance(scorer, partial) else scorer
    if hasattr(function, "__name__"):
        return str(function.__name__).strip("<>")
    # A scikit-learn scorer exposes its function's name only in its repr, which raises without one.
    with suppress(AttributeError):
        if match := _SCORER_REPR_PATTERN.match(repr(scorer)):
            return match["name"]
    return "score"


def _get_scorer_options(scorer: Any) -> dict[str, str]:
    """Return the keyword arguments that a partial function or a scorer fixes, as text."""
    if isinstance(scorer, partial):
        return {name: str(value) for name, value in scorer.keywords.items()}
    with suppress(AttributeError):
        return dict(_SCORER_OPTION_PATTERN.findall(repr(scorer)))
    return {}


def _is_from_sklearn(scorer: Any) -> bool:
    function = scorer.func if isinstance(scorer, partial) else scorer
    return str(getattr(function, "__module__", "")).startswith("sklearn.")


def _is_one_vs_rest(scorer: Any, function_name: str, options: dict[str, str]) -> bool:
    """Return whether `scorer` scores one class, and leaves the choice of that class open."""
    return (
        function_name in _ONE_VS_REST_FUNCTIONS
        and _is_from_sklearn(scorer)
        and options.keys().isdisjoint(("pos_label", "labels", "multi_class"))
        and options.get("average", "binary") == "binary"
    )


@dataclass(frozen=True)
class _ScorerAdapter:
    """Evaluates `scorer`. If `is_one_vs_rest`, it gets 1 for the positive class and else 0."""

    name: str
    scorer: Any
    is_one_vs_rest: bool
    is_row_mean: bool

    def compute_score(self, data: EvaluationData, predictions: Predictions) -> Score:
        if self.is_one_vs_rest:
            data, predictions = _binarize_classes(data, predictions)
        try:
            # With routing, a scorer rejects weights that it has not requested.
            with config_context(enable_metadata_routing=False):
                if self._needs_fold_average(data, predictions):
                    values = self._average_folds(data, predictions)
                else:
                    values = self._score_resamples(data, predictions)
        except (AttributeError, ValueError, TypeError) as error:
            if isinstance(error, AttributeError) and "predict_proba" in str(error):
                return UNDEFINED_SCORE
            lacks_class = len(pd.unique(data.y_true)) < len(data.problem.classes)
            if isinstance(error, ValueError) and lacks_class:
                return UNDEFINED_SCORE
            raise RulesError(f"The metric {self.name!r} failed: {error}") from error
        return compute_percentile_interval(float(values[0]), values[1:])

    def _needs_fold_average(self, data: EvaluationData, predictions: Predictions) -> bool:
        """Return whether the scorer reads class scores, which different fits scale differently."""
        if len(data.fold_rows) == 1 or data.problem.is_regression or self.is_row_mean:
            return False
        estimator = _PrecomputedClassifier(data.problem, predictions)
        self._score_rows(estimator, data, np.arange(len(data.y_true)))
        return estimator.were_scores_read

    def _average_folds(self, data: EvaluationData, predictions: Predictions) -> FloatArray:
        """Return the mean of `_score_resamples` over the folds that have every class."""
        class_count = len(pd.unique(data.y_true))
        fold_values = [
            self._score_resamples(fold_data, fold_predictions)
            for fold_data, fold_predictions in data.iter_folds(predictions)
            if len(pd.unique(fold_data.y_true)) == class_count
        ]
        return average_finite(fold_values) if fold_values else np.array([np.nan])

    def _score_resamples(self, data: EvaluationData, predictions: Predictions) -> FloatArray:
        """Return the score of the original sample, then that of each resample."""
        problem, bootstrap, row_count = data.problem, data.bootstrap, len(data.y_true)
        estimator_class = _PrecomputedRegressor if problem.is_regression else _PrecomputedClassifier
        score_rows = partial(self._score_rows, estimator_class(problem, predictions), data)
        value = score_rows(np.arange(row_count))

        # Above MAX_SCORER_ROWS, resample a subset of the units and rescale the deviations.
        units = np.unique(bootstrap.unit_codes)
        subset_units = units[: max(2, len(units) * MAX_SCORER_ROWS // row_count)]
        subset = np.flatnonzero(bootstrap.unit_codes <= subset_units[-1])
        subset_value = value if len(subset) == row_count else score_rows(subset)
        class_count = None if problem.is_regression else len(pd.unique(data.y_true[subset]))
        replicates = np.full(_SCORER_RESAMPLE_COUNT, np.nan)
        for index, counts in enumerate(bootstrap.draw_counts[1 : _SCORER_RESAMPLE_COUNT + 1]):
            resample = np.repeat(subset, counts[bootstrap.unit_codes[subset]].astype(np.intp))
            # Many scorers are undefined for a resample that lacks a class.
            if len(resample) > 1 and class_count in (None, len(pd.unique(data.y_true[resample]))):
                replicates[index] = score_rows(resample)
        deviations = (replicates - subset_value) * np.sqrt(len(subset) / row_count)
        return np.append(value, value + deviations)

    def _score_rows(self, estimator: Any, data: EvaluationData, indices: IndexArray) -> float:
        problem, bootstrap, y_true = data.problem, data.bootstrap, data.y_true[indices]
        options = {"sample_weight": bootstrap.weights[indices]} if bootstrap.is_weighted else {}
        y_true = y_true if problem.is_regression else problem.classes[y_true]
        return float(self.scorer(estimator, indices[:, None], y_true, **options))


def _binarize_classes(
    data: EvaluationData, predictions: Predictions
) -> tuple[EvaluationData, Predictions]:
    """Return `data` and `predictions` with class 1 for the positive class, and 0 for the rest."""
    positive, scores = data.problem.positive_index, predictions.scores
    if scores is not None:
        scores = scores[:, positive]
        scores = np.column_stack([1 - scores if predictions.has_probabilities else -scores, scores])
    return (
        replace(data, problem=_BINARY_PROBLEM, y_true=(data.y_true == positive) * 1),
        replace(predictions, y_pred=(predictions.y_pred == positive) * 1, scores=scores),
    )


class _PrecomputedEstimator(BaseEstimator):  # type: ignore[misc]
    """Adapts stored `predictions` to a scorer. `X` is one column of row indices into them."""

    def __init__(self, problem: Problem, predictions: Predictions) -> None:
        self.problem = problem
        self.predictions = predictions


class _PrecomputedRegressor(RegressorMixin, _PrecomputedEstimator):  # type: ignore[misc]
    def predict(self, X: IndexArray) -> FloatArray:
        y_pred: FloatArray = self.predictions.y_pred[X[:, 0]]
        return y_pred


class _PrecomputedClassifier(ClassifierMixin, _PrecomputedEstimator):  # type: ignore[misc]
    were_scores_read = False

    @property
    def classes_(self) -> NDArray[Any]:
        return self.problem.classes

    def predict(self, X: IndexArray) -> NDArray[Any]:
        classes = self.classes_
        if len(classes) in (y_pred := self.predictions.y_pred[X[:, 0]]):
            unknown_label = "(other)" if classes.dtype.kind in "UO" else int(classes.max()) + 1
            classes = np.append(classes, unknown_label)
        return np.asarray(classes[y_pred])

    @available_if(lambda self: self.predictions.has_probabilities)  # type: ignore[untyped-decorator]
    def predict_proba(self, X: IndexArray) -> FloatArray:
        return self._get_scores(X)

    def decision_function(self, X: IndexArray) -> FloatArray:
        """Probabilities become log-odds, which are the margins of a logistic model."""
        scores = self._get_scores(X)
        if self.predictions.has_probabilities:
            scores = np.log(np.maximum(scores, _MIN_PROBABILITY))
            scores = scores - scores[:, :1] if len(self.classes_) == 2 else scores
        return scores[:, 1] if len(self.classes_) == 2 else scores

    def _get_scores(self, X: IndexArray) -> FloatArray:
        self.were_scores_read = True
        scores: FloatArray = np.asarray(self.predictions.scores)[X[:, 0]]
        return scores
