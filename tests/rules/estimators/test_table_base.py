"""`sample_weight` forwarding, metadata routing and pandas output."""

import numpy as np
import pandas as pd
import pytest
from sklearn import config_context
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.compose import TransformedTargetRegressor
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.ensemble import AdaBoostClassifier, StackingClassifier, VotingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.multiclass import OneVsRestClassifier
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import SplineTransformer, StandardScaler

from rules import (
    CaseWhenRuler,
    DataError,
    FallbackClassifier,
    FunctionClassifier,
    InteractiveClassifier,
    InteractivePreprocessor,
    InteractiveRegressor,
    PipeTransformer,
    RulesFirstClassifier,
    RulesFirstRegressor,
)
from rules.estimators.table_base import find_weight_parameter, fit_weighted
from tests.rules.drawings import make_range_drawing

# At every x, class 0 has three times the rows and class 1 has three times the weight.
X = pd.DataFrame({"x": np.repeat(np.arange(20.0), 4)})
Y = np.tile([0, 0, 0, 1], 20)
WEIGHTS = np.where(Y == 1, 9.0, 1.0)
DRAWING = make_range_drawing((1, 0, 1))
LINEAR = LogisticRegression()
PIPELINE = make_pipeline(StandardScaler(), LINEAR)


class ThirdPartyClassifier(ClassifierMixin, BaseEstimator):
    """Accepts `sample_weight`, but does not request it under metadata routing."""

    def fit(self, X, y, sample_weight=None):
        self.model_ = DummyClassifier().fit(X, y, sample_weight)
        self.classes_ = self.model_.classes_
        return self

    def predict(self, X):
        return self.model_.predict(X)


def predict_zero(table):
    return np.zeros(len(table), int)


def make_voting(*members):
    return VotingClassifier([(f"m{index}", member) for index, member in enumerate(members)])


WEIGHTED_MODELS = {
    "pipeline": PIPELINE,
    "search": GridSearchCV(LINEAR, {}, cv=2),
    "search over pipeline": GridSearchCV(PIPELINE, {}, cv=2),
    "pipeline ending in search": make_pipeline(StandardScaler(), GridSearchCV(PIPELINE, {}, cv=2)),
    "third party": GridSearchCV(make_pipeline(StandardScaler(), ThirdPartyClassifier()), {}, cv=2),
    "voting": make_voting(LINEAR, AdaBoostClassifier(n_estimators=1)),
    "voting with pipelines": make_voting(PIPELINE, InteractiveClassifier(DRAWING), "drop"),
    "voting with function": make_voting(LINEAR, LINEAR, FunctionClassifier(predict_zero)),
    "stacking": StackingClassifier([("a", LINEAR)], cv=2),
    "stacking with pipelines": StackingClassifier([("a", PIPELINE)], PIPELINE, cv=2),
    "one versus rest": OneVsRestClassifier(LINEAR),
    "rules first": RulesFirstClassifier(DRAWING, GridSearchCV(PIPELINE, {}, cv=2)),
    "fallback": FallbackClassifier(PIPELINE, make_voting(PIPELINE), min_confidence=0.99),
}


@pytest.mark.parametrize("routing", [False, True])
@pytest.mark.parametrize("name", WEIGHTED_MODELS)
def test_weights_reach_nested_predictors(name, routing):
    model = WEIGHTED_MODELS[name]
    with config_context(enable_metadata_routing=routing):
        assert find_weight_parameter(model) is not None
        assert set(fit_weighted(clone(model), X, Y, None).predict(X[8:])) == {0}
        assert set(fit_weighted(clone(model), X, Y, WEIGHTS).predict(X[8:])) == {1}


def test_weights_reach_wrapped_regressor():
    model = TransformedTargetRegressor(DummyRegressor())
    assert fit_weighted(model, X, Y, WEIGHTS).predict(X[:1]) == pytest.approx([0.75])


@pytest.mark.parametrize("model", [LINEAR, PIPELINE])
def test_search_scores_are_weighted(model):
    assert fit_weighted(GridSearchCV(model, {}, cv=2), X, Y, WEIGHTS).best_score_ == 0.75


@pytest.mark.parametrize(
    "model",
    [
        KNeighborsClassifier(),
        GridSearchCV(make_pipeline(SplineTransformer(), KNeighborsClassifier()), {}),
        make_voting(LINEAR, KNeighborsClassifier()),
        make_voting(PIPELINE, AdaBoostClassifier()),
    ],
)
def test_weights_that_cannot_reach_every_predictor_are_rejected(model):
    assert find_weight_parameter(model) is None
    with pytest.raises(DataError, match="does not accept `sample_weight`"):
        fit_weighted(model, X, Y, WEIGHTS)


@pytest.mark.parametrize(
    ("estimator", "expected"),
    [
        (InteractiveClassifier(DRAWING), 1),
        (InteractiveRegressor(DRAWING), 0.75),
        (RulesFirstClassifier(DRAWING, PIPELINE), 1),
        (RulesFirstRegressor(DRAWING, DummyRegressor()), 0.75),
        (FallbackClassifier(PIPELINE, 0), 1),
    ],
)
def test_metadata_routing_delivers_weights_without_explicit_request(estimator, expected):
    with config_context(enable_metadata_routing=True, transform_output="pandas"):
        pipeline = make_pipeline(PipeTransformer(lambda table: table), estimator)
        search = GridSearchCV(pipeline, {}, cv=[(np.arange(80), np.arange(80))])
        assert search.fit(X, Y, sample_weight=WEIGHTS).predict(X[-1:]) == pytest.approx([expected])


@pytest.mark.parametrize(
    ("transformer", "expected_columns"),
    [
        (InteractivePreprocessor(DRAWING), ["1"]),
        (CaseWhenRuler().add_rule(lambda table: table.x > 1, 1, "large"), ["large"]),
        (PipeTransformer(lambda table: table.assign(z=1)), ["x", "z"]),
        (PipeTransformer(lambda table: table.to_numpy()), ["x0"]),
    ],
)
def test_pandas_output_works_with_and_without_fit(transformer, expected_columns):
    with config_context(transform_output="pandas"):
        for method in ("transform", "fit_transform"):
            output = getattr(clone(transformer), method)(X[4:])
            assert list(output.columns) == expected_columns
            assert output.index.equals(X[4:].index)


def test_columns_parameter_replaces_names_generated_by_pandas_output():
    classifier = InteractiveClassifier(DRAWING, columns=["x"])
    for model in (classifier, RulesFirstClassifier(classifier, LINEAR)):
        pipeline = make_pipeline(StandardScaler(with_mean=False, with_std=False), clone(model))
        with config_context(transform_output="pandas"):
            assert pipeline.fit(X.to_numpy(), Y).predict([[0.0], [9.0]]).tolist() == [1, 0]
