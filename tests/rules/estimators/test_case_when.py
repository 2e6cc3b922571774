import numpy as np
import pandas as pd
import pytest

from rules import CaseWhenRuler, FunctionClassifier, RulesError

X = pd.DataFrame({"age": pd.array([1, 9, 40, None], "Int64")}, index=list("wxyz"))


def make_ruler(default, baby_value, child_value):
    ruler = CaseWhenRuler(default).add_rule(lambda d: d.age < 2, baby_value, "baby")
    return ruler.add_rule(lambda d: d.age < 18, child_value, "child")


def test_first_match_wins_even_if_its_value_equals_default():
    assert make_ruler("no", "no", "yes").predict(X).tolist() == ["no", "yes", "no", "no"]
    np.testing.assert_array_equal(
        make_ruler(np.nan, np.nan, 2).predict(X), [np.nan, 2, np.nan, np.nan]
    )


def test_predict_preserves_value_types():
    assert list(map(type, make_ruler(np.nan, True, "a").predict(X))) == [bool, str, float, float]


def test_then_accepts_function_of_table():
    assert make_ruler(0, 5, lambda d: d.age.fillna(0) * 2).predict(X).tolist() == [5, 18, 0, 0]


def test_explain_reports_first_match_and_transform_reports_all():
    explanation = make_ruler("adult", "a", "b").explain(X)
    assert explanation.rule.dropna().to_dict() == {"w": "baby", "x": "child"}
    assert explanation.status.tolist() == ["decided"] * 2 + ["uncovered"] * 2
    assert make_ruler(0, 1, 2).transform(X).sum().to_dict() == {"baby": 1, "child": 2}


def test_each_rule_is_called_once_with_all_rows():
    row_counts = []
    CaseWhenRuler(0).add_rule(lambda d: row_counts.append(len(d)) or d.age > 1, 1).predict(X)
    assert row_counts == [4]


def test_function_classifier_accepts_ruler():
    y = ["a", "b", "c", "c"]
    assert FunctionClassifier(make_ruler("c", "a", "b")).fit(X, y).score(X, y) == 1


def test_invalid_rules_raise():
    with pytest.raises(RulesError, match="must be a function of the table, got Series"):
        CaseWhenRuler().add_rule(X.age > 1, "a")
    with pytest.raises(RulesError, match="already a rule named 'baby'"):
        make_ruler(0, 1, 2).add_rule(len, 3, "baby")
    with pytest.raises(RulesError, match="'rule-1' must return booleans, got 9"):
        CaseWhenRuler().add_rule(lambda d: d.age, "a").predict(X)
