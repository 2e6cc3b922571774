"""Input validation and `sample_weight` forwarding, shared by all estimators."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn import config_context
from sklearn.base import BaseEstimator
from sklearn.pipeline import Pipeline
from sklearn.utils import Tags, _safe_indexing, column_or_1d
from sklearn.utils.metadata_routing import AutoRequestMixin, MetadataRouter, get_routing_for_object
from sklearn.utils.validation import has_fit_parameter
lazy from sklearn.ensemble import (
    StackingClassifier,
    StackingRegressor,
    VotingClassifier,
    VotingRegressor,
)
lazy from sklearn.model_selection import GridSearchCV, RandomizedSearchCV

from rules.data.columns import Columns
from rules.errors import DataError
from rules.utils.array_types import FloatArray


class TableEstimator(AutoRequestMixin, BaseEstimator):  # type: ignore[misc]
    """Validates `X` without converting it, so column names, text and missing values survive."""

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.input_tags.string = True
        return tags

    def _record_features(self, X: Any) -> None:
        """Set `n_features_in_` and `feature_names_in_`, or raise if `X` is empty."""
        data = Columns.from_data(X)
        if 0 in (shape := (len(data), len(data.names))):
            dimension = "feature" if len(data) else "sample"
            raise DataError(
                f"Found array with 0 {dimension}(s) (shape={shape}) while a minimum of 1 is "
                "required."
            )
        self.n_features_in_ = len(data.feature_names)
        if data.has_names:
            self.feature_names_in_ = np.array(data.feature_names, dtype=object)
        elif hasattr(self, "feature_names_in_"):
            del self.feature_names_in_

    def _check_feature_count(self, X: Any) -> None:
        """Check an array's column count. A frame's may differ, as rules select columns by name."""
        data = Columns.from_data(X)
        feature_count = len(data.feature_names)
        if not data.has_names and feature_count != getattr(self, "n_features_in_", feature_count):
            raise DataError(
                f"X has {feature_count} features, but {type(self).__name__} is expecting "
                f"{self.n_features_in_} features as input."
            )

    def _validate_target(self, y: Any, row_count: int) -> pd.Series[Any] | NDArray[Any]:
        """Return `y` as one column of `row_count` values, none of them missing."""
        if y is None:
            name = type(self).__name__
            raise DataError(f"{name} requires y to be passed, but the target y is None.")
        if isinstance(y, pd.api.extensions.ExtensionArray):
            y = pd.Series(y)  # `column_or_1d` would convert its booleans and integers to floats
        column = y if isinstance(y, pd.Series) else column_or_1d(y, warn=True)
        if len(column) != row_count:
            raise DataError(
                f"X and y have inconsistent numbers of samples: {row_count:,} and {len(column):,}."
            )
        if missing_count := np.count_nonzero(pd.isna(getattr(column, "array", column))):
            raise DataError(
                f"Input y contains NaN: {missing_count:,} rows have no target. Drop them."
            )
        return column

    def _prepare_fit(self, X: Any, y: Any) -> NDArray[Any]:
        """Record the features of `X`, and return the validated `y` as an array."""
        data = Columns(X)
        self._record_features(data)
        return np.asarray(self._validate_target(y, len(data)))


def take_rows(X: Any, row_indices: NDArray[np.intp]) -> Any:
    """Return the rows of `X` at the positional `row_indices`."""
    if isinstance(X, Mapping):
        X = pd.DataFrame(X)
    return _safe_indexing(X if hasattr(X, "shape") else np.asarray(X), row_indices)


def name_columns(X: Any, names: Sequence[str] | None) -> Columns:
    """Wrap `X`, using `names` if its columns are unnamed or are scikit-learn's x0, x1, ....

    With `transform_output="pandas"`, a transformer turns an array into a frame with those names.
    """
    data = Columns(X, names)
    if (
        names is None
        or not data.has_names
        or data.feature_names != [f"x{i}" for i in range(len(names))]
    ):
        return data
    if set(names) == set(data.feature_names):
        return data
    return Columns(dict(zip(names, map(data.get_series, data.feature_names), strict=True)))


def validate_weights(sample_weight: Any, row_count: int) -> FloatArray | None:
    """Return `sample_weight` as `row_count` non-negative floats, or None if it is None."""
    if sample_weight is None:
        return None
    weights = np.asarray(sample_weight, dtype=np.float64)
    if weights.shape != (row_count,):
        raise DataError(f"`sample_weight` must have shape ({row_count},), got {weights.shape}.")
    if not (is_valid := np.isfinite(weights) & (weights >= 0)).all():
        raise DataError(
            f"`sample_weight` must be finite and non-negative, got {weights[is_valid.argmin()]}."
        )
    if not weights.any():
        raise DataError("Every weight is zero; `sample_weight` needs a positive value.")
    return weights


def find_weight_parameter(estimator: Any) -> str | None:
    """Return the keyword under which `fit_weighted` passes sample weights to `estimator.fit`.

    Return None if `estimator`, or any predictor nested in it, does not accept sample weights.
    """
    if parameter := _find_unrouted_parameter(estimator):
        return parameter
    return "sample_weight" if _can_route_weights(estimator) else None


def fit_weighted(estimator: Any, X: Any, y: Any, weights: Any) -> Any:
    """Fit and return `estimator`, with `weights` as its sample weights unless they are None.

    The result does not depend on the global `enable_metadata_routing` setting.
    """
    if weights is None:
        return estimator.fit(X, y)
    if parameter := _find_unrouted_parameter(estimator):
        with config_context(enable_metadata_routing=False):
            return estimator.fit(X, y, **{parameter: weights})
    if not _can_route_weights(estimator):
        raise DataError(f"{type(estimator).__name__} does not accept `sample_weight`.")
    with config_context(enable_metadata_routing=True, enable_metadata_auto_requests=True):
        _request_weights(estimator)
        return estimator.fit(X, y, sample_weight=weights)


def _find_unrouted_parameter(estimator: Any) -> str | None:
    """Return the keyword that reaches every predictor without metadata routing, or None."""
    if isinstance(estimator, Pipeline):
        step_name, final_step = estimator.steps[-1]
        parameter = _find_unrouted_parameter(final_step)
        return parameter and f"{step_name}__{parameter}"
    if isinstance(estimator, _list_forwarding_types()):
        parameters = set(map(_find_unrouted_parameter, _list_predictors(estimator)))
        return "sample_weight" if parameters == {"sample_weight"} else None
    return "sample_weight" if has_fit_parameter(estimator, "sample_weight") else None


def _list_forwarding_types() -> tuple[type, ...]:
    """Return the meta-estimators that forward `sample_weight` without metadata routing."""
    searches = GridSearchCV, RandomizedSearchCV
    return *searches, StackingClassifier, StackingRegressor, VotingClassifier, VotingRegressor


def _can_route_weights(estimator: Any) -> bool:
    """Return whether metadata routing can deliver weights to every predictor in `estimator`."""
    try:
        routing = get_routing_for_object(estimator)
    except NotImplementedError:  # such as AdaBoost
        return False
    if isinstance(routing, MetadataRouter) and (predictors := _list_predictors(estimator)):
        return all(map(_can_route_weights, predictors))
    return bool(has_fit_parameter(estimator, "sample_weight"))


def _list_predictors(estimator: Any) -> list[Any]:
    """Return the classifiers or regressors that the meta-estimator `estimator` fits."""
    if isinstance(estimator, Pipeline):
        return [estimator.steps[-1][1]]
    params = estimator.get_params(deep=False)
    candidates = [member for _, member in params.get("estimators", ())]
    candidates += map(params.get, ("estimator", "final_estimator", "regressor"))
    return [candidate for candidate in candidates if hasattr(candidate, "fit")]


def _request_weights(estimator: Any) -> None:
    """Request `sample_weight` wherever it is unset: third-party estimators do not by default."""
    for nested in estimator.get_params().values():
        if isinstance(nested, BaseEstimator):
            routing = get_routing_for_object(nested)
            for method in () if isinstance(routing, MetadataRouter) else ("fit", "score"):
                if getattr(routing, method).requests.get("sample_weight", False) is None:
                    getattr(nested, f"set_{method}_request")(sample_weight=True)
