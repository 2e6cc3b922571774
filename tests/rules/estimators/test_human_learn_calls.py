"""The calls that human-learn documents."""

import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.exceptions import NotFittedError

from rules import (
    FunctionClassifier,
    FunctionOutlierDetector,
    FunctionRegressor,
    InteractiveClassifier,
    InteractiveOutlierDetector,
    InteractivePreprocessor,
    PipeTransformer,
)
from tests.rules.drawings import make_range_drawing

DRAWING = make_range_drawing(("low", 0, 2), ("high", 4, 6))
X = pd.DataFrame({"x": [1.0, 5.0, 9.0]})


@pytest.mark.parametrize(
    ("estimator_class", "method", "expected"),
    [
        (InteractiveClassifier, "predict", ["low", "high", "high"]),
        (InteractiveOutlierDetector, "predict", [1, 1, -1]),
        (InteractivePreprocessor, "transform", [[0, 1], [1, 0], [0, 0]]),
    ],
)
def test_json_desc_is_alias_of_drawing(estimator_class, method, expected):
    estimator = pickle.loads(pickle.dumps(clone(estimator_class(json_desc=DRAWING.to_data()))))
    assert estimator.get_params()["drawing"] == DRAWING.to_data()
    assert "json_desc" not in estimator.get_params()
    assert getattr(estimator.fit(X, None), method)(X).tolist() == expected
    with pytest.raises(TypeError, match="alias of `drawing`"):
        estimator_class(json_desc=DRAWING, drawing=DRAWING)


def test_from_json_forwards_positional_arguments(tmp_path):
    DRAWING.save(path := tmp_path / "drawing.json")
    assert InteractiveClassifier.from_json(path, 0.1, False).smoothing == 0.1
    assert InteractiveOutlierDetector.from_json(path, 2).threshold == 2
    for preprocessor in (
        InteractivePreprocessor.from_json(path, False),
        InteractivePreprocessor.from_json(path, refit=False),
    ):
        assert preprocessor.transform(X).tolist() == [[0, 1], [1, 0], [0, 0]]


def test_refit_predicts_without_fit_and_keeps_no_state():
    classifier = InteractiveClassifier(DRAWING, smoothing=0, refit=True)
    assert classifier.predict_proba(X).tolist() == [[0, 1], [1, 0], [0.5, 0.5]]
    assert classifier.predict(X[:1]).tolist() == ["low"]
    with pytest.raises(NotFittedError):
        classifier.set_params(refit=False).predict(X)


@pytest.mark.parametrize(
    ("func", "expected"),
    [
        (lambda X: X.x > 99, [False, True]),
        (lambda X: np.where(X.x > 2, "b", "a"), ["a", "b"]),
        (lambda X: X.x / 10, [0, 1]),
        (lambda X: pd.DataFrame({"b": X.x / 100, "a": 1 - X.x / 100}), ["a", "b"]),
    ],
)
def test_function_classifier_takes_classes_from_outputs_without_target(func, expected):
    assert FunctionClassifier(func).fit(X, None).classes_.tolist() == expected


def test_partial_fit_accumulates_classes():
    classifier = FunctionClassifier(lambda X: np.where(X.x > 2, "b", "a"))
    assert classifier.partial_fit(X[:1], ["a"], classes=["a", "c"]).classes_.tolist() == ["a", "c"]
    assert classifier.partial_fit(X[1:], ["b", "b"]).classes_.tolist() == ["a", "b", "c"]
    assert classifier.predict(X).tolist() == ["a", "b", "b"]


@pytest.mark.parametrize(
    "estimator_class", [FunctionRegressor, FunctionOutlierDetector, PipeTransformer]
)
def test_partial_fit_needs_no_target(estimator_class):
    estimator = estimator_class(lambda X: np.where(X.x > 2, -1, 1)).partial_fit(X).partial_fit(X)
    output = (getattr(estimator, "predict", None) or estimator.transform)(X)
    assert output.ravel().tolist() == [1, -1, -1]
