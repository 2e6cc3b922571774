"""A classifier with a fallback for outliers and low-confidence predictions."""

from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import ClassifierMixin, clone
from sklearn.utils import Tags, get_tags
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from rules.data.columns import Columns
from rules.data.values import find_indices
from rules.errors import RulesError
from rules.estimators.table_base import TableEstimator, fit_weighted, take_rows
from rules.utils.array_types import FloatArray

_REASONS = ("outlier", "doubt")
_NO_FALLBACK, _OUTLIER, _DOUBT = -1, 0, 1


def _has_predict_proba(self: FallbackClassifier) -> bool:
    return all(hasattr(model, "predict_proba") for model in self._get_models())


class FallbackClassifier(ClassifierMixin, TableEstimator):  # type: ignore[misc]
    """Predicts with `model`, except for outliers and rows below `min_confidence`.

    Parameters
    ----------
    model : classifier
    fallback : label or classifier
        The label for those rows, or a second model. A new label is added to `classes_`.
    detector : outlier detector, optional
        Rows for which it predicts -1 fall back, and never reach `model.predict`.
    min_confidence : float, default=0
        Rows fall back where the model's highest probability is below this.

    Examples
    --------
    >>> from sklearn.linear_model import LogisticRegression
    >>> model = FallbackClassifier(LogisticRegression(), "ask", min_confidence=0.8)
    >>> model.fit([[0], [1], [9], [10]], ["a", "a", "b", "b"]).predict([[0], [5]]).tolist()
    ['a', 'ask']
    """

    def __init__(
        self, model: Any, fallback: Any, *, detector: Any = None, min_confidence: float = 0.0
    ) -> None:
        self.model = model
        self.fallback = fallback
        self.detector = detector
        self.min_confidence = min_confidence

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        self._check_parameters()
        y = self._prepare_fit(X, y)
        fitted_models = [
            fit_weighted(clone(model), X, y, sample_weight) for model in self._get_models()
        ]
        self.model_ = fitted_models[0]
        self.fallback_ = fitted_models[1] if len(fitted_models) > 1 else None
        self.detector_ = None if self.detector is None else clone(self.detector).fit(X)
        self.classes_ = np.unique(np.concatenate([model.classes_ for model in fitted_models]))
        if self.fallback_ is None and self._encode_labels([self.fallback])[0] < 0:
            self.classes_ = _add_class(self.classes_, self.fallback)
        return self

    def predict(self, X: Any) -> NDArray[Any]:
        return self._predict_rows(X, self._find_reasons(X)[0])

    @available_if(_has_predict_proba)  # type: ignore[untyped-decorator]
    def predict_proba(self, X: Any) -> FloatArray:
        reasons, _ = self._find_reasons(X)
        probabilities = np.zeros((len(reasons), len(self.classes_)))
        for model, row_indices in self._partition_rows(reasons):
            if model is None:
                probabilities[row_indices, self._encode_labels([self.fallback])] = 1
            else:
                cells = np.ix_(row_indices, self._encode_labels(model.classes_))
                probabilities[cells] = model.predict_proba(take_rows(X, row_indices))
        return probabilities

    def explain(self, X: Any) -> pd.DataFrame:
        """Return each row's `prediction`, fallback `reason` (if any) and `confidence`."""
        reasons, confidence = self._find_reasons(X)
        columns = {
            "prediction": self._predict_rows(X, reasons),
            "reason": pd.Categorical.from_codes(reasons, pd.Index(_REASONS)),
            "confidence": confidence,
        }
        return pd.DataFrame(columns, Columns(X).index)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = all(
            get_tags(model).input_tags.allow_nan for model in self._get_models()
        )
        tags.classifier_tags.poor_score = True  # a fixed label is often wrong by design
        return tags

    def _get_models(self) -> list[Any]:
        return [self.model, self.fallback] if hasattr(self.fallback, "fit") else [self.model]

    def _check_parameters(self) -> None:
        if not 0 <= self.min_confidence <= 1:
            raise RulesError(f"`min_confidence` must be from 0 to 1, got {self.min_confidence!r}.")
        if self.min_confidence and not hasattr(self.model, "predict_proba"):
            raise RulesError(
                f"min_confidence={self.min_confidence!r} needs a model that has `predict_proba`, "
                f"got {type(self.model).__name__}."
            )

    def _encode_labels(self, labels: Any) -> NDArray[np.intp]:
        codes, uniques = pd.factorize(np.asarray(labels), use_na_sentinel=False)
        return np.asarray(find_indices(uniques, tuple(self.classes_))[codes])

    def _find_reasons(self, X: Any) -> tuple[NDArray[np.intp], FloatArray]:
        check_is_fitted(self, "classes_")
        self._check_feature_count(X)
        reasons = np.full(len(Columns(X)), _NO_FALLBACK)
        if self.detector_ is not None:
            reasons[np.asarray(self.detector_.predict(X)) == -1] = _OUTLIER
        confidence = np.full(len(reasons), np.nan)
        if len(row_indices := np.flatnonzero(reasons == _NO_FALLBACK)) and hasattr(
            self.model_, "predict_proba"
        ):
            confidence[row_indices] = self.model_.predict_proba(take_rows(X, row_indices)).max(
                axis=1
            )
        reasons[confidence < self.min_confidence] = _DOUBT
        return reasons, confidence

    def _partition_rows(self, reasons: NDArray[np.intp]) -> list[tuple[Any, NDArray[np.intp]]]:
        """Pair each model (None for a fixed label) with the indices of the rows it predicts."""
        partitions = (
            (self.model_, reasons == _NO_FALLBACK),
            (self.fallback_, reasons != _NO_FALLBACK),
        )
        return [(model, np.flatnonzero(mask)) for model, mask in partitions if mask.any()]

    def _predict_rows(self, X: Any, reasons: NDArray[np.intp]) -> NDArray[Any]:
        class_indices = np.empty(len(reasons), np.intp)
        for model, row_indices in self._partition_rows(reasons):
            labels = [self.fallback] if model is None else model.predict(take_rows(X, row_indices))
            class_indices[row_indices] = self._encode_labels(labels)
        return np.asarray(self.classes_[class_indices])


def _add_class(classes: NDArray[Any], label: Any) -> NDArray[Any]:
    """Insert `label` in sorted order if its type matches `classes`, or else append it uncast."""
    are_strings = isinstance(label, str) and isinstance(classes[0], str)
    if are_strings or (type(label) is int and classes.dtype.kind in "iuf"):
        return np.unique(np.append(classes, label))
    return np.array([*classes.tolist(), label], dtype=object)
