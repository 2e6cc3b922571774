"""scikit-learn's scorers, meta-estimators and global settings, used through `compare`."""

from functools import partial

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn import config_context, metrics
from sklearn.compose import make_column_transformer
from sklearn.ensemble import StackingClassifier, VotingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, GroupKFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC

from rules import compare
from tests.rules.drawings import make_range_drawing

DRAWING = make_range_drawing(("a", None, 0.4), ("b", 0.4, None), target="kind")


@pytest.fixture(autouse=True)
def _reduce_scorer_resamples(monkeypatch):
    monkeypatch.setattr("rules.benchmark.scoring.scorers._SCORER_RESAMPLE_COUNT", 10)


@pytest.fixture
def noisy_table(table):
    return table.assign(kind=np.where(table.x + table.noise / 4 < 0.3, "a", "b"))[
        ["x", "ward", "kind"]
    ]


def select_x(model):
    return make_pipeline(make_column_transformer((StandardScaler(), ["x"])), model)


def score_model(model, table, metric, **options):
    """Return the value of `metric` for `model`, the fitted model, and the test rows."""
    train, test = table[:250], table[250:]
    opponents = {"model": model}
    report = compare(DRAWING, train, test=test, metrics=metric, opponents=opponents, **options)
    return report.scores["model"][report.metric].value, model.fit(train, train.kind), test


@pytest.mark.parametrize("metric", ["roc_auc", "average_precision", "roc_auc_ovr"])
def test_ranking_metrics_are_averaged_over_folds(metric):
    rng = np.random.default_rng(0)
    groups, x = np.repeat(np.arange(10), 40), rng.random(400)
    X, y = pd.DataFrame({"x": x}), (x + rng.normal(0, 0.3, 400) > rng.random(10)[groups]) * 1
    model, cv = select_x(LogisticRegression()), GroupKFold(5)
    options = {"cv": cv, "group": groups, "metrics": metric}
    report = compare(lambda d: (d.x > 0.5) * 1, X, y, opponents=["dummy", model], **options)
    score = report.scores["LogisticRegression"][metric]
    expected = cross_val_score(model, X, y, groups=groups, cv=cv, scoring=metric).mean()
    assert score.value == pytest.approx(expected)
    assert score.low < score.value < score.high
    if metric != "average_precision":
        assert report.scores["dummy"][metric].value == pytest.approx(0.5)


@pytest.mark.parametrize("routing", [False, True])
@pytest.mark.parametrize(
    "model",
    [
        GridSearchCV(LogisticRegression(), {"alpha": [0.1, 1]}, cv=2),
        VotingClassifier([("first", LogisticRegression())]),
        StackingClassifier([("first", LogisticRegression())], cv=2),
    ],
    ids=lambda model: type(model).__name__,
)
def test_sample_weights_reach_meta_estimators(table, model, routing):
    # The heavy third of the rows has the opposite relation between `x` and the class.
    is_heavy = table.index % 3 == 0
    table = table[["x"]].assign(
        kind=np.where((table.x < 0.5) == is_heavy, "a", "b"), weight=np.where(is_heavy, 50, 1)
    )
    with config_context(enable_metadata_routing=routing):
        report = compare(DRAWING, table, sample_weight="weight", opponents={"model": model})
    assert report.scores["model"]["accuracy"].value > 0.85
    assert not any("fitted without" in note for note in report.notes)


def compute_own_recall(y_true, y_pred, pos_label=1):
    return np.mean(y_pred[y_true == pos_label] == pos_label)


@pytest.mark.parametrize("class_count", [2, 3])
@pytest.mark.parametrize(
    ("metric", "reference", "uses_scores"),
    [
        (metrics.f1_score, metrics.f1_score, False),
        (metrics.get_scorer("f1"), metrics.f1_score, False),
        (partial(metrics.fbeta_score, beta=2), partial(metrics.fbeta_score, beta=2), False),
        (compute_own_recall, metrics.recall_score, False),
        ("jaccard", metrics.jaccard_score, False),
        ("neg_brier_score", lambda *arguments: -metrics.brier_score_loss(*arguments), True),
        (metrics.average_precision_score, metrics.average_precision_score, True),
        (metrics.get_scorer("roc_auc"), metrics.roc_auc_score, True),
    ],
)
def test_scorers_use_positive_class(noisy_table, metric, reference, uses_scores, class_count):
    if class_count == 3:
        noisy_table.loc[noisy_table.x > 0.7, "kind"] = "c"
    model = select_x(LogisticRegression())
    value, model, test = score_model(model, noisy_table, metric, positive="a")
    output = model.predict_proba(test)[:, 0] if uses_scores else model.predict(test) == "a"
    assert value == pytest.approx(reference(test.kind == "a", output))


@pytest.mark.parametrize("model", [LinearSVC(), LogisticRegression()], ids=["margins", "log-odds"])
def test_hinge_loss_receives_margins(noisy_table, model):
    value, model, test = score_model(select_x(model), noisy_table, metrics.hinge_loss)
    assert value == pytest.approx(metrics.hinge_loss(test.kind, model.decision_function(test)))


@pytest.mark.parametrize(
    "config",
    [
        {"transform_output": "pandas"},
        {"transform_output": "polars"},
        {"enable_metadata_routing": True},
    ],
    ids=str,
)
def test_scores_are_independent_of_global_config(noisy_table, config):
    table = noisy_table.assign(weight=1 + noisy_table.x, ward="w" + noisy_table.ward.astype(str))
    options = {"sample_weight": "weight", "metrics": ["f1", "jaccard"]}
    opponents = ["linear", "forest", "rules_then_forest", "linear_drawn_features"]
    options["opponents"] = [*opponents, LogisticRegression(), select_x(LogisticRegression())]
    expected = compare(DRAWING, table, **options).scores
    with config_context(**config):
        assert compare(DRAWING, table, **options).scores == expected


def test_own_pipeline_keeps_global_transform_output(noisy_table):
    model = make_pipeline(StandardScaler(), select_x(LogisticRegression()))
    with config_context(transform_output="pandas"):
        report = compare(DRAWING, noisy_table, opponents={"model": model})
    assert report.scores["model"]["accuracy"].value > 0.7


@pytest.mark.parametrize("kind", ["arrays", "lists", "polars"])
def test_vector_column_becomes_features(table, kind):
    vectors = np.column_stack([table.noise, np.where(table.kind == "a", -1.0, 1.0)])
    cells = list(vectors) if kind == "arrays" else vectors.tolist()
    columns = {
        "x": np.random.default_rng(1).random(400),
        "embedding": [None, *cells[1:]],
        "ragged": [cell[: 1 + index % 2] for index, cell in enumerate(cells)],
        "kind": table.kind.tolist(),
    }
    frame = pl.DataFrame(columns) if kind == "polars" else pd.DataFrame(columns)
    for options in ({}, {"test": frame[:100]}):
        report = compare(DRAWING, frame[100:], opponents="linear", **options)
        assert report.scores["linear"]["accuracy"].value > 0.98
        assert report.left_out == {"ragged": "lists or objects"}
