import pandas as pd
import pytest
from sklearn.dummy import DummyClassifier, DummyRegressor

from rules import (
    CaseWhenRuler,
    FunctionClassifier,
    InteractiveClassifier,
    RulesFirstClassifier,
    RulesFirstRegressor,
)
from tests.rules.drawings import make_range_drawing

X = pd.DataFrame({"x": [0, 2, 4, 9, None]})
DRAWING = make_range_drawing(("a", 0, 2), ("b", 2, 4), default_label="a")


def label_rows(table):
    return table.x.map({0: "a", 4: "b"})


@pytest.mark.parametrize(
    "rules",
    [
        DRAWING,
        DRAWING.to_data(),
        InteractiveClassifier(DRAWING),
        label_rows,
        FunctionClassifier(label_rows),
        CaseWhenRuler("a").add_rule(lambda d: d.x == 0, "a").add_rule(lambda d: d.x == 4, "b"),
    ],
)
def test_model_predicts_undecided_rows(rules):
    model = RulesFirstClassifier(rules, DummyClassifier()).fit(X, list("abccc"))
    assert model.predict(X).tolist() == list("acbcc")
    assert model.classes_[model.predict_proba(X).argmax(axis=1)].tolist() == list("acbcc")
    assert model.predict_proba(X)[1] == pytest.approx([0.2, 0.2, 0.6])
    assert model.explain(X).by.tolist() == ["rules", "model", "rules", "model", "model"]


def test_label_absent_from_y_becomes_class():
    model = RulesFirstClassifier(DRAWING, DummyClassifier()).fit(X[:2], ["a", "c"])
    assert model.predict(X[2:3]).tolist() == ["b"]


@pytest.mark.parametrize(
    "rules", [make_range_drawing((None, 0, 2)), CaseWhenRuler().add_rule(lambda d: d.x <= 2, 2)]
)
def test_regressor_prefers_rule_values(rules):
    model = RulesFirstRegressor(rules, DummyRegressor()).fit(X, [1, 3, 10, 16, 20])
    assert model.predict(X).tolist() == [2, 2, 10, 10, 10]
