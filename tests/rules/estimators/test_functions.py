import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.ensemble import VotingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, cross_val_predict
from sklearn.pipeline import make_pipeline

from rules import (
    DataError,
    FunctionClassifier,
    FunctionOutlierDetector,
    FunctionRegressor,
    PipeTransformer,
    RulesError,
)

X = pd.DataFrame({"fare": np.arange(0.0, 60, 3)}, index=range(100, 80, -1))
Y = np.where(X.fare > 30, "rich", "poor")


def classify_by_fare(passengers, limit=10):
    return np.where(passengers.fare > limit, "rich", "poor")


def test_grid_search_tunes_keyword_argument():
    assert FunctionClassifier(classify_by_fare).get_params() == {
        "func": classify_by_fare,
        "limit": 10,
    }
    grid = {"limit": [10, 30, 50]}
    search = GridSearchCV(FunctionClassifier(classify_by_fare), grid, scoring="roc_auc", cv=2).fit(
        X, Y
    )
    assert (search.best_params_, search.best_score_) == ({"limit": 30}, 1.0)


def test_unknown_parameter_raises_with_close_match():
    with pytest.raises(RulesError, match=r"no parameter 'limt'.*'limit'"):
        FunctionClassifier(classify_by_fare).set_params(limt=3)
    with pytest.raises(RulesError, match=r"no parameter 'limt'.*'limit'"):
        FunctionClassifier(classify_by_fare, limt=3).fit(X, Y)


def test_replacing_func_discards_old_defaults():
    model = clone(FunctionClassifier(classify_by_fare))
    model.set_params(func=lambda d, limit=30: classify_by_fare(d, limit))
    assert model.fit(X, Y).score(X, Y) == 1


@pytest.mark.parametrize(
    "format_output",
    [
        lambda probability: probability,
        lambda probability: np.column_stack([1 - probability, probability]),
        lambda probability: pd.DataFrame({"rich": probability, "poor": 1 - probability}),
    ],
)
def test_probabilities_are_in_class_order(format_output):
    model = FunctionClassifier(lambda d: format_output(d.fare / 61)).fit(X, Y)
    assert model.predict_proba(X)[:, 1] == pytest.approx(X.fare / 61)
    assert model.predict(X).tolist() == Y.tolist()


def test_boolean_outputs_are_predicted_in_dtype_of_y():
    predicted = FunctionClassifier(lambda d: d.fare > 30).fit(X, (Y == "rich") * 1).predict(X)
    assert predicted.dtype.kind == "i"
    assert predicted.tolist() == (Y == "rich").tolist()


def test_ensembles_that_encode_classes_as_ranks():
    rule = FunctionClassifier(classify_by_fare, limit=30)
    assert VotingClassifier([("rule", rule)], voting="soft").fit(X, Y).score(X, Y) == 1
    probabilities = cross_val_predict(rule, X, Y, cv=2, method="predict_proba")
    assert probabilities[:, 1].tolist() == (Y == "rich").tolist()


@pytest.mark.parametrize(
    ("estimator_class", "func", "message"),
    [
        (FunctionClassifier, lambda d: None, "a value for each row, got None"),
        (FunctionClassifier, lambda d: classify_by_fare(d)[:5], "5 values for 20 rows"),
        (FunctionClassifier, lambda d: ["Rich"] * len(d), "returns 'Rich', but the classes"),
        (FunctionClassifier, lambda d: ["rich", None] * 10, "non-finite value for 10 rows"),
        (FunctionClassifier, lambda d: d.fare / 7, "probabilities from 0 to 1"),
        (FunctionClassifier, lambda d: np.full((20, 4), 0.25), "probabilities for 4 classes"),
        (FunctionRegressor, classify_by_fare, "must return a number"),
        (FunctionRegressor, lambda d: 1 / d.fare, "non-finite value for 1 row"),
        (FunctionOutlierDetector, lambda d: d.fare >= 0, "must return -1 for an outlier"),
        (PipeTransformer, lambda d: d[d.fare > 30], "9 values for 20 rows"),
        (PipeTransformer, "log", "`func` must be a function"),
    ],
)
def test_invalid_output_raises(estimator_class, func, message):
    with pytest.raises(RulesError, match=message):
        estimator_class(func).fit(X, Y if estimator_class is FunctionClassifier else X.fare)


def test_func_cannot_mutate_input_frame():
    def mutate_frame(frame):
        frame["fare"] *= 2
        frame.loc[100, "fare"] = -1
        frame["new"] = 1
        return frame

    input_frame = X.copy()
    result = PipeTransformer(mutate_frame).fit(input_frame).transform(input_frame)
    pd.testing.assert_frame_equal(input_frame, X)
    assert result.index.equals(X.index)
    assert result.fare.tolist()[:2] == [-1, 6]


def test_row_order_is_restored_after_func_sorts():
    model = FunctionRegressor(lambda d: d.sort_values("fare", ascending=False).fare)
    assert model.predict(X).tolist() == X.fare.tolist()
    assert model.predict(X.reset_index(drop=True)).tolist() == X.fare.tolist()
    with pytest.raises(DataError, match="index has duplicates"):
        model.predict(X.set_axis([1, 2] * 10))


def test_grid_search_tunes_transformer_in_pipeline():
    transformer = PipeTransformer(lambda d, limit=0: d.assign(fare=(d.fare > limit) * 9))
    grid = {"pipetransformer__limit": [10, 30, 50]}
    search = GridSearchCV(make_pipeline(transformer, LogisticRegression()), grid, cv=2).fit(X, Y)
    assert search.best_estimator_[0].get_params()["limit"] == 30
    assert search.best_estimator_[0].get_feature_names_out().tolist() == ["fare"]


def test_decision_function_is_negative_for_outliers():
    detector = FunctionOutlierDetector(lambda d, max_fare=50: np.where(d.fare > max_fare, -1, 1))
    assert X.fare[detector.decision_function(X) < 0].tolist() == [51, 54, 57]
