import numpy as np
import pandas as pd
import pytest
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.svm import LinearSVC

from rules import FallbackClassifier, InteractiveOutlierDetector, RulesError
from tests.rules.drawings import make_range_drawing

X, Y = pd.DataFrame({"x": [0.0, 1, 9, 10]}), ["a", "a", "c", "c"]
X_TEST = pd.DataFrame({"x": [0, 5, 99, np.nan, 10]}, index=list("pqrst"))
DETECTOR = InteractiveOutlierDetector(make_range_drawing(("usual", 0, 10)))


def make_classifier(fallback):
    return FallbackClassifier(LogisticRegression(), fallback, detector=DETECTOR, min_confidence=0.8)


def test_explain_reports_fallback_reason():
    model = make_classifier("b").fit(X, Y)
    explanation = model.explain(X_TEST)
    assert explanation.prediction.tolist() == model.predict(X_TEST).tolist() == list("abbbc")
    assert explanation.reason.dropna().to_dict() == {"q": "doubt", "r": "outlier", "s": "outlier"}
    assert explanation.confidence["q"] == pytest.approx(0.5, abs=0.01)
    assert model.classes_[model.predict_proba(X_TEST).argmax(axis=1)].tolist() == list("abbbc")


def test_fallback_model_predicts_rejected_rows():
    model = make_classifier(DummyClassifier(strategy="constant", constant="c")).fit(X, Y)
    assert model.predict(X_TEST).tolist() == list("acccc")
    assert model.classes_.tolist() == ["a", "c"]


@pytest.mark.parametrize("label", [-1, 1, "ask", None])
def test_integer_classes_keep_their_type_with_any_fallback_label(label):
    assert make_classifier(label).fit(X, [0, 0, 1, 1]).predict(X_TEST).tolist() == [
        0,
        *[label] * 3,
        1,
    ]


def test_invalid_min_confidence_raises():
    with pytest.raises(RulesError, match="needs a model that has `predict_proba`"):
        make_classifier("b").set_params(model=LinearSVC()).fit(X, Y)
    with pytest.raises(RulesError, match="from 0 to 1, got 80"):
        make_classifier("b").set_params(min_confidence=80).fit(X, Y)
