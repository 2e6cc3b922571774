"""Rules first, and a learned model for the rows that they leave undecided."""

from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import ClassifierMixin, RegressorMixin, clone
from sklearn.utils import Tags, get_tags
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from rules.data.columns import Columns
from rules.drawing import Drawing
from rules.estimators.case_when import CaseWhenRuler
from rules.estimators.drawing_base import DrawnEstimator
from rules.estimators.functions import FunctionEstimator
from rules.estimators.regressor import InteractiveRegressor
from rules.estimators.rule_outputs import (
    OutputEncoder,
    call_rule,
    convert_to_column,
    convert_to_floats,
)
from rules.estimators.table_base import TableEstimator, fit_weighted, name_columns, take_rows
from rules.estimators.unit_check import check_units, has_missed_classes
from rules.matching.match import match_rows
from rules.utils.array_types import BoolArray, FloatArray

_SMOOTHING = 0.001  # as in InteractiveClassifier: keeps log loss finite when a rule is wrong


class _RulesFirst(TableEstimator):
    def __init__(self, rules: Any, model: Any) -> None:
        self.rules = rules
        self.model = model

    def explain(self, X: Any) -> pd.DataFrame:
        """Return each row's `prediction`, and its source (rules or model) in the column `by`."""
        sources = pd.Categorical.from_codes(
            self._find_undecided(X) * 1, pd.Index(["rules", "model"])
        )
        return pd.DataFrame({"prediction": self.predict(X), "by": sources}, Columns(X).index)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = get_tags(self.model).input_tags.allow_nan
        return tags

    def _fit_model(self, X: Any, y: Any, weights: Any) -> NDArray[Any]:
        y = self._prepare_fit(X, y)
        self.model_ = fit_weighted(clone(self.model), X, y, weights)
        self._drawing, self._columns = None, getattr(self.rules, "columns", None)
        if isinstance(self.rules, DrawnEstimator):
            self._drawing = Drawing.from_data(self.rules.drawing)
        elif not callable(self.rules) and not isinstance(self.rules, FunctionEstimator):
            self._drawing, self._columns = Drawing.from_data(self.rules), None
        return np.asarray(y)

    def _read_columns(self, X: Any) -> Columns:
        check_is_fitted(self, "model_")
        self._check_feature_count(X)
        if self._columns is not None:
            return name_columns(X, self._columns)
        return Columns(X, getattr(self, "feature_names_in_", None))

    def _call_written_rules(self, X: Any) -> NDArray[Any]:
        if isinstance(self.rules, FunctionEstimator):
            return convert_to_column(self.rules._call_function(X), self.rules.func)
        if isinstance(self.rules, CaseWhenRuler):
            return CaseWhenRuler(np.nan, self.rules.rules).predict(X)
        return convert_to_column(call_rule(self.rules, X), self.rules)

    def _find_undecided(self, X: Any) -> BoolArray:
        raise NotImplementedError


class RulesFirstClassifier(ClassifierMixin, _RulesFirst):  # type: ignore[misc]
    """Predicts the label from `rules` for decided rows, and with `model` for the others.

    Parameters
    ----------
    rules : drawing, InteractiveClassifier, CaseWhenRuler, FunctionClassifier or function
        A row is undecided if it is in conflict, is uncovered, matches no written rule, or gets
        a missing value from a function. `model` replaces any default label.
    model : classifier
        Fitted on all rows, as the undecided ones alone may be few.
    """

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        y = self._fit_model(X, y, sample_weight)
        declared_labels = self._drawing.classes if self._drawing else ()
        self._encoder = OutputEncoder.from_outputs(self._apply_rules(X), y, declared_labels)
        self.classes_ = self._encoder.classes
        if self._drawing is not None:
            data = self._read_columns(X)
            matches = match_rows(self._drawing, data)
            classes_by_label = dict(enumerate(self.classes_[self._encoder.class_indices]))
            has_missed_rows = has_missed_classes(matches, classes_by_label, y, sample_weight)
            check_units(matches, data, has_missed_rows=has_missed_rows)
        return self

    def predict(self, X: Any) -> NDArray[Any]:
        class_indices = self._predict_class_indices(X)
        if len(undecided := np.flatnonzero(class_indices < 0)):
            class_indices[undecided] = np.searchsorted(
                self.classes_, self.model_.predict(take_rows(X, undecided))
            )
        return np.asarray(self.classes_[class_indices])

    @available_if(lambda self: hasattr(self.model, "predict_proba"))  # type: ignore[untyped-decorator]
    def predict_proba(self, X: Any) -> FloatArray:
        class_indices = self._predict_class_indices(X)
        class_count = len(self.classes_)
        probabilities = ((class_indices[:, None] == np.arange(class_count)) + _SMOOTHING) / (
            1 + class_count * _SMOOTHING
        )
        if len(undecided := np.flatnonzero(class_indices < 0)):
            model_classes = np.searchsorted(self.classes_, self.model_.classes_)
            probabilities[undecided] = 0
            probabilities[np.ix_(undecided, model_classes)] = self.model_.predict_proba(
                take_rows(X, undecided)
            )
        return np.asarray(probabilities)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.poor_score = True  # the rules are not fitted to the training data
        return tags

    def _apply_rules(self, X: Any) -> Any:
        data = self._read_columns(X)
        if self._drawing is None:
            return self._call_written_rules(X)
        return self._drawing.replace(default_label=None, manual_labels=()).label(data)

    def _predict_class_indices(self, X: Any) -> NDArray[np.intp]:
        outputs = self._apply_rules(X)
        return self._encoder.encode_outputs(outputs)

    def _find_undecided(self, X: Any) -> BoolArray:
        return self._predict_class_indices(X) < 0


class RulesFirstRegressor(RegressorMixin, _RulesFirst):  # type: ignore[misc]
    """Predicts the value from `rules` where it is finite, and with `model` for the other rows.

    Parameters
    ----------
    rules : drawing, InteractiveRegressor, CaseWhenRuler, FunctionRegressor or function
        A drawing's regions learn their values as in `InteractiveRegressor`.
    model : regressor
        Fitted on all rows.
    """

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        y = self._fit_model(X, y, sample_weight)
        if self._drawing is not None:
            regressor = InteractiveRegressor(self._drawing, columns=self._columns)
            self._region_regressor = regressor.fit(X, y, sample_weight)
        return self

    def predict(self, X: Any) -> FloatArray:
        values = self._apply_rules(X)
        if len(undecided := np.flatnonzero(~np.isfinite(values))):
            values[undecided] = self.model_.predict(take_rows(X, undecided))
        return values

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.regressor_tags.poor_score = True  # the rules are not fitted to the training data
        return tags

    def _apply_rules(self, X: Any) -> FloatArray:
        data = self._read_columns(X)
        if self._drawing is None:
            return convert_to_floats(self._call_written_rules(X), self.rules).copy()
        matches = match_rows(self._drawing, data)
        has_value = matches.votes.active & np.isfinite(
            [*self._region_regressor.region_values_.values()]
        )
        covered = matches.expand_to_rows(np.asarray(matches.inside[:, has_value].any(axis=1)))
        return np.where(covered, self._region_regressor.predict(X), np.nan)

    def _find_undecided(self, X: Any) -> BoolArray:
        return ~np.isfinite(self._apply_rules(X))
