"""Plain functions as estimators, with their keyword arguments as parameters."""

import inspect
from collections.abc import Callable, Iterable, Sequence
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import ClassifierMixin, OutlierMixin, RegressorMixin, TransformerMixin
from sklearn.utils import Tags, check_array
from sklearn.utils.validation import check_is_fitted

from rules.data.columns import Columns
from rules.data.values import Value, to_json_value
from rules.errors import DataError, RulesError, format_values, suggest_close_match
from rules.estimators.class_alignment import encode_classes
from rules.estimators.rule_outputs import (
    OutputEncoder,
    call_rule,
    convert_to_array,
    convert_to_column,
    convert_to_floats,
    format_function_name,
)
from rules.estimators.table_base import TableEstimator, validate_weights
from rules.utils.array_types import FloatArray


class FunctionEstimator(TableEstimator):
    """Calls `func(X, **params)` on a copy of `X`."""

    def __init__(self, func: Callable[..., Any], **params: Any) -> None:
        self.func = func
        self._params = params

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """Return `func` and its keyword arguments, including their defaults."""
        defaults = {
            name: default
            for name, default in _get_keyword_defaults(self.func).items()
            if default is not inspect.Parameter.empty
        }
        return {**defaults, **self._params, "func": self.func}

    def set_params(self, **params: Any) -> Self:
        func = params.pop("func", self.func)
        _check_parameter_names(func, params)
        if func is not self.func:
            # A clone holds the old function's defaults, which must not override the new one's.
            old_defaults = _get_keyword_defaults(self.func)
            self._params = {
                name: value
                for name, value in self._params.items()
                if name not in old_defaults or value is not old_defaults[name]
            }
        self.func, self._params = func, self._params | params
        return self

    def partial_fit(self, X: Any, y: Any = None) -> Self:
        """Fit on one batch, which has the same columns as the earlier batches."""
        self._check_feature_count(X)
        self.fit(X, y)
        return self

    def _call_function(self, X: Any) -> Any:
        if not callable(self.func):
            raise RulesError(f"`func` must be a function, got {self.func!r}.")
        _check_parameter_names(self.func, self._params)
        self._check_feature_count(X)
        return call_rule(self.func, X, self._params)

    def _reject_missing(self, is_missing: NDArray[np.bool_]) -> None:
        if is_missing.any():
            raise DataError(
                f"{format_function_name(self.func)} returned a missing or non-finite value for "
                f"{is_missing.sum():,} rows, first at index {is_missing.argmax()}. Return a "
                "default, or predict those rows with RulesFirstClassifier or RulesFirstRegressor."
            )


class FunctionClassifier(ClassifierMixin, FunctionEstimator):  # type: ignore[misc]
    """A function that returns a class for each row, or probabilities.

    Probabilities are a frame with a column named for each class, an array with columns in sorted
    class order, or one column for the second of two classes. A returned class has probability 1.

    Examples
    --------
    >>> def paid_more(passengers, fare=10):
    ...     return passengers["fare"] > fare
    >>> X = {"fare": [5, 20, 80]}
    >>> FunctionClassifier(paid_more).set_params(fare=50).fit(X, [0, 0, 1]).predict(X)
    array([0, 0, 1])
    """

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Set `classes_`, from the function's outputs if `y` is None.

        `sample_weight` has no effect, but weighted ensembles pass it.
        """
        return self._fit_classes(X, y, sample_weight)

    def partial_fit(
        self, X: Any, y: Any = None, classes: Any = None, sample_weight: Any = None
    ) -> Self:
        """Fit on one batch. `classes_` includes `classes` and the classes of earlier batches."""
        self._check_feature_count(X)
        known_classes = [] if classes is None else [np.asarray(classes)]
        if not hasattr(self, "classes_"):
            return self._fit_classes(X, y, sample_weight, known_classes)
        known_classes.append(self.classes_)
        return self._fit_classes(X, y, sample_weight, known_classes, self._encoder.labels)

    def predict_proba(self, X: Any) -> FloatArray:
        check_is_fitted(self, "classes_")
        return self._convert_to_probabilities(self._call_function(X))

    def predict(self, X: Any) -> NDArray[Any]:
        class_indices = self.predict_proba(X).argmax(axis=1)
        return np.asarray(self.classes_[class_indices])

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.poor_score = True  # the rule is not fitted to the training data
        return tags

    def _fit_classes(
        self,
        X: Any,
        y: Any,
        sample_weight: Any,
        known_classes: Sequence[NDArray[Any]] = (),
        known_labels: tuple[Value, ...] = (),
    ) -> Self:
        self._record_features(X)
        row_count = len(Columns(X))
        y = None if y is None else np.asarray(self._validate_target(y, row_count))
        validate_weights(sample_weight, row_count)
        result = self._call_function(X)
        outputs = convert_to_array(result)
        has_probabilities = _are_probabilities(outputs)
        names = _get_class_names(result) if has_probabilities else ()
        if names:
            outputs = np.asarray(pd.Series(names).take(outputs.argmax(axis=1)))
        if y is None and has_probabilities and not names:
            y = (
                known_classes[0]
                if known_classes
                else np.arange(outputs.shape[1] if outputs.ndim > 1 else 2)
            )
        elif y is None:
            self._reject_missing(pd.isna(outputs))
            y = np.append(outputs, [False, True]) if outputs.dtype == bool else outputs
            y = np.append(y, names) if names else y
        y = np.concatenate([y, *known_classes])
        if has_probabilities and not names:
            self._encoder = OutputEncoder(encode_classes(y)[0], (), np.empty(0, np.intp))
        else:
            self._encoder = OutputEncoder.from_outputs(outputs, y, (*names, *known_labels))
        self.classes_ = self._encoder.classes
        self._convert_to_probabilities(result)
        return self

    def _convert_to_probabilities(self, result: Any) -> FloatArray:
        outputs = convert_to_array(result)
        probabilities = np.zeros((len(outputs), len(self.classes_)))
        if not _are_probabilities(outputs):
            class_indices = self._encoder.encode_outputs(outputs)
            self._reject_missing(class_indices < 0)
            probabilities[np.arange(len(class_indices)), class_indices] = 1
            return probabilities
        raw_probabilities = (
            np.column_stack([1 - outputs, outputs]) if outputs.ndim == 1 else outputs
        )
        raw_probabilities = raw_probabilities.astype(np.float64)
        self._reject_missing(~np.isfinite(raw_probabilities).all(axis=1))
        if (raw_probabilities < 0).any() or not np.allclose(
            raw_probabilities.sum(axis=1), 1, atol=1e-4
        ):
            raise DataError(
                f"{format_function_name(self.func)} must return classes, or probabilities "
                "from 0 to 1 that sum to 1 in each row."
            )
        if names := _get_class_names(result):
            np.add.at(
                probabilities.T, self._encoder.encode_outputs(pd.Series(names)), raw_probabilities.T
            )
            return probabilities
        if raw_probabilities.shape != probabilities.shape:
            raise DataError(
                f"{format_function_name(self.func)} returned probabilities for "
                f"{raw_probabilities.shape[1]} classes, but y has "
                f"{format_values(self.classes_.tolist())}. Return a frame with one "
                "column per class."
            )
        return raw_probabilities


class FunctionRegressor(RegressorMixin, FunctionEstimator):  # type: ignore[misc]
    """A function that returns a finite number for each row. `fit` is optional."""

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Validate the arguments. `sample_weight` has no effect, but weighted ensembles pass it."""
        self._record_features(X)
        row_count = len(self.predict(X))
        if y is not None:
            check_array(self._validate_target(y, row_count), ensure_2d=False, input_name="y")
        validate_weights(sample_weight, row_count)
        return self

    def predict(self, X: Any) -> FloatArray:
        predictions = convert_to_floats(self._call_function(X), self.func)
        self._reject_missing(~np.isfinite(predictions))
        return predictions

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.requires_fit = False
        tags.regressor_tags.poor_score = True  # the rule is not fitted to the training data
        return tags


class FunctionOutlierDetector(OutlierMixin, FunctionEstimator):  # type: ignore[misc]
    """A function that returns -1 for an outlier and 1 for any other row. `fit` is optional."""

    offset_ = 0.0

    def fit(self, X: Any, y: Any = None) -> Self:
        self._record_features(X)
        self.predict(X)
        return self

    def predict(self, X: Any) -> NDArray[np.intp]:
        outputs = convert_to_column(self._call_function(X), self.func)
        unique_values = [to_json_value(output) for output in pd.unique(outputs)]
        # True equals 1, but is rejected because it could mean outlier or inlier.
        if invalid_values := [
            value for value in unique_values if value not in (-1, 1) or value is True
        ]:
            raise DataError(
                f"{format_function_name(self.func)} must return -1 for an outlier and 1 "
                f"otherwise, got {format_values(invalid_values)}. "
                "Use `np.where(is_outlier, -1, 1)`."
            )
        return outputs.astype(np.intp)

    def score_samples(self, X: Any) -> FloatArray:
        """Return the predictions as floats. Lower values are more abnormal."""
        return self.predict(X).astype(np.float64)

    def decision_function(self, X: Any) -> FloatArray:
        """Return a score per row that is negative for outliers."""
        return self.score_samples(X)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.requires_fit = False
        return tags


class PipeTransformer(TransformerMixin, FunctionEstimator):  # type: ignore[misc]
    """A function from a table to a table with the same rows. `fit` is optional."""

    def fit(self, X: Any, y: Any = None) -> Self:
        self.fit_transform(X)
        return self

    def fit_transform(self, X: Any, y: Any = None) -> Any:
        self._record_features(X)
        result = self._compute_table(X)
        self._names = _get_column_names(result)
        return result

    def transform(self, X: Any) -> Any:
        result = self._compute_table(X)
        if not hasattr(self, "n_features_in_"):
            self._names = _get_column_names(result)  # `set_output` needs them, even without `fit`
        return result

    def get_feature_names_out(self, input_features: Any = None) -> NDArray[np.object_]:
        check_is_fitted(self, "_names")
        return np.array(self._names, dtype=object)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.requires_fit = False
        tags.transformer_tags.preserves_dtype = []
        return tags

    def _compute_table(self, X: Any) -> Any:
        result = self._call_function(X)
        if isinstance(result, pd.Series):
            return result.to_frame()
        return np.asarray(result)[:, None] if len(np.shape(result)) == 1 else result


def _get_column_names(table: Any) -> list[str]:
    if hasattr(table, "columns"):
        return Columns(table).feature_names
    return [f"x{index}" for index in range(np.shape(table)[1])]


def _get_parameters(func: Any) -> list[inspect.Parameter] | None:
    """Return the parameters of `func` after the first, or None if it has no signature."""
    try:
        return list(inspect.signature(func).parameters.values())[1:]
    except TypeError, ValueError:
        return None


def _get_keyword_defaults(func: Any) -> dict[str, Any]:
    """Map each keyword parameter of `func` to its default, or to `Parameter.empty`."""
    return {
        parameter.name: parameter.default
        for parameter in _get_parameters(func) or []
        if parameter.kind in (parameter.POSITIONAL_OR_KEYWORD, parameter.KEYWORD_ONLY)
    }


def _check_parameter_names(func: Any, names: Iterable[str]) -> None:
    parameters = _get_parameters(func)
    if parameters is None or any(
        parameter.kind is parameter.VAR_KEYWORD for parameter in parameters
    ):
        return
    valid_names = _get_keyword_defaults(func)
    for name in names:
        if name not in valid_names:
            raise RulesError(
                f"{format_function_name(func)} has no parameter {name!r}. "
                f"{suggest_close_match(name, valid_names)}"
            )


def _are_probabilities(outputs: NDArray[Any]) -> bool:
    return outputs.ndim > 1 or (
        outputs.dtype.kind == "f" and bool((outputs > np.floor(outputs)).any())
    )


def _get_class_names(result: Any) -> tuple[Any, ...]:
    """Return the column names of `result`, or () for an array or a single column."""
    names = getattr(result, "column_names", getattr(result, "columns", ()))
    return tuple(map(to_json_value, names)) if len(names) > 1 else ()
