"""Decision thresholds for rare classes, which a probability of 0.5 would almost never predict."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, clone

from rules.estimators.table_base import find_weight_parameter, fit_weighted
from rules.utils.array_types import BoolArray, FloatArray

_FOLD_COUNT = 3
_SUFFICIENT_CLASS_ROWS = 100  # no further fold is fitted once each class has this many scored rows


class F1ThresholdClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Predicts each of `rare_classes` above the probability with the best cross-validated F1.

    Unlike scikit-learn's `TunedThresholdClassifierCV`, it accepts more than two classes, and a
    class with too few rows to cross-validate, which it does not tune. `X` is an array.
    """

    def __init__(self, estimator: Any, rare_classes: Sequence[Any], random_state: int = 0) -> None:
        self.estimator = estimator
        self.rare_classes = rare_classes
        self.random_state = random_state

    def fit(self, X: FloatArray, y: NDArray[Any], sample_weight: Any = None) -> Self:
        self.estimator_ = self._fit_estimator(X, y, sample_weight)
        self.classes_, codes, counts = np.unique(y, return_inverse=True, return_counts=True)
        is_tuned = np.isin(self.classes_, self.rare_classes) & (counts >= _FOLD_COUNT)
        self.thresholds_ = np.full(len(self.classes_), np.inf)
        if is_tuned.any():
            indices, probabilities = self._cross_validate(X, codes, sample_weight, is_tuned)
            weights = np.ones(len(indices)) if sample_weight is None else sample_weight[indices]
            for code in np.flatnonzero(is_tuned):
                self.thresholds_[code] = _find_best_threshold(
                    probabilities[:, code], codes[indices] == code, weights
                )
        return self

    def predict_proba(self, X: FloatArray) -> FloatArray:
        return _predict_probabilities(self.estimator_, X)

    def predict(self, X: FloatArray) -> NDArray[Any]:
        probabilities = self.predict_proba(X)
        ratios = probabilities / self.thresholds_
        untuned_codes = np.where(np.isinf(self.thresholds_), probabilities, -1).argmax(axis=1)
        codes = np.where(ratios.max(axis=1) > 1, ratios.argmax(axis=1), untuned_codes)
        return np.asarray(self.classes_[codes])

    def _fit_estimator(self, X: FloatArray, y: NDArray[Any], weights: Any) -> Any:
        weights = weights if find_weight_parameter(self.estimator) else None
        return fit_weighted(clone(self.estimator), X, y, weights)

    def _cross_validate(
        self, X: FloatArray, codes: NDArray[np.intp], weights: Any, is_tuned: BoolArray
    ) -> tuple[NDArray[np.intp], FloatArray]:
        """Return the indices of the scored rows, and their out-of-fold probabilities."""
        order = np.lexsort((np.random.default_rng(self.random_state).random(len(codes)), codes))
        probabilities = np.zeros((len(codes), len(is_tuned)))
        is_scored = np.zeros(len(codes), bool)
        for fold_index in range(_FOLD_COUNT):
            test = order[fold_index::_FOLD_COUNT]
            train = np.delete(np.arange(len(codes)), test)
            train_weights = None if weights is None else weights[train]
            model = self._fit_estimator(X[train], codes[train], train_weights)
            probabilities[np.ix_(test, model.classes_)] = _predict_probabilities(model, X[test])
            is_scored[test] = True
            scored_counts = np.bincount(codes[is_scored], minlength=len(is_tuned))
            if scored_counts[is_tuned].min() >= _SUFFICIENT_CLASS_ROWS:
                break
        return np.flatnonzero(is_scored), probabilities[is_scored]


def _predict_probabilities(model: Any, X: FloatArray) -> FloatArray:
    """Rounded, because a forest's threads sum votes in arbitrary order, which would break ties."""
    return np.asarray(model.predict_proba(X).round(12))


def _find_best_threshold(scores: FloatArray, is_positive: BoolArray, weights: FloatArray) -> float:
    """Return the midpoint between two distinct `scores` that maximises F1."""
    values, bins = np.unique(scores, return_inverse=True)
    if len(values) < 2:
        return np.inf
    true_positives = np.bincount(bins, weights * is_positive)[::-1].cumsum()[::-1]
    predicted = np.bincount(bins, weights)[::-1].cumsum()[::-1]
    index = int(np.argmax((true_positives / (predicted + true_positives[0]))[1:]))
    return float(values[index : index + 2].mean())
