"""Behaviour common to the estimators that are built from functions or other estimators."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils.estimator_checks import check_estimator

from rules import (
    CaseWhenRuler,
    FallbackClassifier,
    FunctionClassifier,
    FunctionOutlierDetector,
    FunctionRegressor,
    PipeTransformer,
    RulesFirstClassifier,
    RulesFirstRegressor,
)
from rules.data.columns import Columns


def read_first_column(X):
    data = Columns(X)
    return np.nan_to_num(data.read_numbers(data.names[0]))


def is_large(X, threshold=0.5):
    return read_first_column(X) > threshold


def is_huge(X):
    return read_first_column(X) == 2e3


def predict_large(X):
    return is_large(X).astype(int)


def flag_large_as_outlier(X):
    return np.where(is_large(X), -1, 1)


RULER = CaseWhenRuler().add_rule(is_huge, 1)
ESTIMATORS = [
    FunctionClassifier(predict_large),
    FunctionRegressor(read_first_column),
    FunctionOutlierDetector(flag_large_as_outlier),
    PipeTransformer(read_first_column),
    CaseWhenRuler(0).add_rule(is_large, 1),
    FallbackClassifier(LogisticRegression(), DecisionTreeClassifier(random_state=0)),
    RulesFirstClassifier(RULER, LogisticRegression()),
    RulesFirstRegressor(RULER, Ridge()),
]
parametrize_estimators = pytest.mark.parametrize(
    "estimator", ESTIMATORS, ids=lambda estimator: type(estimator).__name__
)
EXPECTED_FAILURES = {
    "check_classifiers_classes": "a function's outputs are fixed, and the check renames y's",
    "check_classifiers_one_label": "a function returns two classes even if y has one class",
}


# Not `parametrize_with_checks`: its ids hold each function's address, which differs by worker.
@parametrize_estimators
def test_scikit_learn_checks(estimator):
    results = check_estimator(estimator, on_skip=None, on_fail=None)
    failed = {result["check_name"] for result in results if result["status"] == "failed"}
    assert failed == set(EXPECTED_FAILURES if isinstance(estimator, FunctionClassifier) else ())
    assert len(results) > 40


@parametrize_estimators
def test_output_is_independent_of_table_type_after_pickling(estimator):
    frame, y = pd.DataFrame({"a": [0.0, 0.2, 0.9, 2e3], "b": [1.0, 3, 2, 4]}), [0, 0, 1, 1]

    def compute_output(X):
        fitted = pickle.loads(pickle.dumps(clone(estimator).fit(X, y)))
        return np.asarray((getattr(fitted, "predict", None) or fitted.transform)(X))

    for X in (pl.from_pandas(frame), pa.table(frame), frame.to_numpy()):
        np.testing.assert_allclose(compute_output(X), compute_output(frame))
