"""Fits a model on the training rows of each fold, and collects its test predictions."""

import pickle
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from time import perf_counter
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn import config_context
from sklearn.base import clone, is_classifier, is_outlier_detector
from sklearn.frozen import FrozenEstimator

from rules.benchmark.inputs.candidates import ModelSpec, iter_components
from rules.benchmark.inputs.dataset import Subset
from rules.benchmark.inputs.problem import Problem
from rules.benchmark.inputs.splits import Fold
from rules.errors import DataError, format_values
from rules.estimators.table_base import find_weight_parameter, fit_weighted
from rules.utils.array_types import FloatArray


@dataclass(frozen=True, eq=False)
class Predictions:
    """`y_pred` is encoded by `Problem.encode_values`. `scores` has a column per class.

    `scores` are margins unless `has_probabilities` is set, and None if they are not needed.
    """

    y_pred: NDArray[Any]
    scores: FloatArray | None = None
    has_probabilities: bool = False

    def select_rows(self, rows: Any) -> Predictions:
        scores = None if self.scores is None else self.scores[rows]
        return Predictions(self.y_pred[rows], scores, self.has_probabilities)


@dataclass(frozen=True)
class ModelResult:
    """A model's predictions, concatenated over the folds, and its mean times per fold."""

    spec: ModelSpec
    predictions: Predictions
    fitted_models: list[Any]
    train_rows: int
    fit_seconds: float
    predict_seconds: float
    size_bytes: int | None


def run_model(
    spec: ModelSpec,
    folds: Sequence[Fold],
    problem: Problem,
    seed: int,
    *,
    with_scores: bool = False,
    reused: ModelResult | None = None,
    keep_models: bool = False,
    clock: Callable[[], float] = perf_counter,
) -> ModelResult:
    reused = reused if reused and reused.fitted_models else None
    fitted_models, fold_predictions, fit_seconds, predict_seconds = [], [], 0.0, 0.0
    for index, fold in enumerate(folds):
        train = fold.train.sample_rows(
            spec.max_train_rows or len(fold.train), seed, keep_classes=not problem.is_regression
        )
        model = clone(spec.estimator)
        _set_random_states(model, seed)
        if reused:
            model.set_params(model=FrozenEstimator(reused.fitted_models[index]))
        # The benchmark's preprocessing passes arrays; the caller's pipelines may need frames.
        with config_context(transform_output="default" if spec.is_prepared else None):
            fit_start = clock()
            fit_model(model, train, use_weights=not reused)
            fit_end = clock()
            if spec.is_builtin:
                _disable_parallel_prediction(model)
            fold_predictions.append(
                predict_rows(model, fold.test.X, problem, with_scores, spec.predicts_from_scores)
            )
        fit_seconds += fit_end - fit_start
        predict_seconds += clock() - fit_end
        if keep_models:
            fitted_models.append(model)
    return ModelResult(
        spec,
        _concatenate_predictions(fold_predictions),
        fitted_models,
        train_rows=len(train),
        fit_seconds=fit_seconds / len(folds) + (reused.fit_seconds if reused else 0.0),
        predict_seconds=predict_seconds / len(folds),
        size_bytes=_measure_pickle_size(model),
    )


def fit_model(model: Any, rows: Subset, *, use_weights: bool = True) -> Any:
    if is_outlier_detector(model):
        return model.fit(rows.X)
    weights = rows.weights if use_weights and find_weight_parameter(model) else None
    return fit_weighted(model, rows.X, rows.y, weights)


def predict_rows(
    model: Any, X: Any, problem: Problem, with_scores: bool, from_scores: bool = False
) -> Predictions:
    """With `from_scores`, derive `y_pred` from the scores, which saves a call of `predict`."""
    if is_outlier_detector(model):
        return _predict_outliers(model, X, problem, from_scores)
    if is_classifier(model) == problem.is_regression and hasattr(model, "classes_"):
        raise DataError("It is a classifier, but the task is regression.")
    scores = _compute_class_scores(model, X, problem) if with_scores else None
    if from_scores and scores is not None and np.allclose(scores.sum(axis=1), 1):
        return Predictions(scores.argmax(axis=1), scores, has_probabilities=True)
    y_pred = problem.encode_values(np.asarray(model.predict(X)).reshape(-1))
    if problem.is_regression and not np.isfinite(y_pred).all():
        raise DataError("It predicts values that are not finite.")
    if (
        not problem.is_regression
        and (y_pred == len(problem.classes)).all()
        and not is_classifier(model)
    ):
        raise DataError(
            f"It predicts none of the classes {format_values(problem.classes.tolist())}."
        )
    if with_scores and scores is None:
        is_predicted = y_pred[:, None] == np.arange(len(problem.classes))
        return Predictions(y_pred, np.where(is_predicted, 1.0, -1.0))
    return Predictions(y_pred, scores, hasattr(model, "predict_proba"))


def _concatenate_predictions(folds: Sequence[Predictions]) -> Predictions:
    scores = [fold.scores for fold in folds if fold.scores is not None]
    return Predictions(
        np.concatenate([fold.y_pred for fold in folds]),
        np.concatenate(scores) if scores else None,
        folds[0].has_probabilities,
    )


def _compute_class_scores(model: Any, X: Any, problem: Problem) -> FloatArray | None:
    """Return a column per class of `problem`, including those that `model` was not fitted on."""
    if hasattr(model, "predict_proba"):
        raw_scores, fill_value = model.predict_proba(X), 0.0
    elif hasattr(model, "decision_function"):
        raw_scores, fill_value = model.decision_function(X), np.finfo(np.float64).min
        if raw_scores.ndim == 1:
            raw_scores = np.column_stack([-raw_scores, raw_scores])
    else:
        return None
    scores = np.full((len(raw_scores), len(problem.classes) + 1), fill_value)
    scores[:, problem.encode_values(model.classes_)] = raw_scores
    return scores[:, :-1]


def _predict_outliers(model: Any, X: Any, problem: Problem, from_scores: bool) -> Predictions:
    positive_index = problem.positive_index
    if problem.task != "outliers" or positive_index is None:
        raise DataError("It is an outlier detector: set `task` to 'outliers'.")
    has_scores = hasattr(model, "decision_function")
    inlier_scores = np.asarray(
        model.decision_function(X) if has_scores else model.predict(X), np.float64
    )
    is_outlier = (
        inlier_scores < 0 if from_scores or not has_scores else np.asarray(model.predict(X)) == -1
    )
    scores = np.column_stack(
        [inlier_scores, -inlier_scores] if positive_index else [-inlier_scores, inlier_scores]
    )
    return Predictions(np.where(is_outlier, positive_index, 1 - positive_index), scores)


def _set_random_states(model: Any, seed: int) -> None:
    """Set each `random_state` in `model` that is None to `seed`."""
    unseeded = [
        name
        for name, value in model.get_params().items()
        if name.rpartition("__")[2] == "random_state" and value is None
    ]
    model.set_params(**dict.fromkeys(unseeded, seed))


def _disable_parallel_prediction(model: Any) -> None:
    """A forest's threads sum votes in arbitrary order, so rounding can break ties differently."""
    for component in iter_components(getattr(model, "model_", model)):
        if hasattr(component, "estimators_"):
            component.set_params(n_jobs=None)


class _ByteCounter:
    byte_count = 0

    def write(self, data: Any) -> None:
        self.byte_count += memoryview(data).nbytes


def _measure_pickle_size(model: Any) -> int | None:
    """Return the size in bytes, or None if `model` cannot be pickled, as with a lambda."""
    counter = _ByteCounter()
    try:
        pickle.dump(model, counter, protocol=5)
    except pickle.PicklingError, AttributeError, TypeError:
        return None
    return counter.byte_count
