import numpy as np
import pandas as pd
import pytest

from rules import RulesError, compare
from rules.benchmark.inputs.problem import Problem
from rules.benchmark.scoring.budget import build_budget_metrics
from rules.benchmark.scoring.metrics import EvaluationData
from rules.benchmark.scoring.resampling import Bootstrap
from rules.benchmark.scoring.runner import Predictions
from rules.data.budget import AlertBudget
from tests.rules.drawings import make_range_drawing


def score_budget(budget, y_true, scores, weights=None, resample_count=200):
    y_true, scores = np.asarray(y_true, int), np.asarray(scores, float)
    bootstrap = Bootstrap(len(y_true), 0, weights, resample_count=resample_count)
    data = EvaluationData(Problem("classification", np.arange(2), 1), y_true, bootstrap)
    predictions = Predictions(y_true, np.column_stack([-scores, scores]))
    metrics = build_budget_metrics(AlertBudget.parse(budget))
    return [metric.compute_score(data, predictions) for metric in metrics]


@pytest.mark.parametrize("budget", [1, 7, 50, 999, 5_000])
def test_distinct_scores_alert_the_top_rows(budget):
    rng = np.random.default_rng(budget)
    scores, weights = rng.random(1_000), rng.random(1_000)
    y_true = rng.random(1_000) < scores
    top = np.argsort(-scores)[:budget]
    recall, precision = score_budget(budget, y_true, scores, weights)
    assert recall.value == pytest.approx(weights[top] @ y_true[top] / (weights @ y_true))
    assert precision.value == pytest.approx(np.average(y_true[top], weights=weights[top]))


@pytest.mark.parametrize("tied_targets", [[1, 1, 0, 0], [0, 0, 1, 1]])
def test_tied_rows_share_the_remaining_alerts_in_any_order(tied_targets):
    y_true, scores = [1, *tied_targets, 1, 0, 0, 0, 0], [9, 5, 5, 5, 5, 1, 1, 1, 1, 1]
    recall, precision = score_budget("20%", y_true, scores)
    assert (recall.value, precision.value) == pytest.approx((1.5 / 4, 1.5 / 2))


def test_intervals_cover_the_population_values():
    rng = np.random.default_rng(0)
    covered = []
    for _ in range(150):
        scores = rng.random(400)
        y_true = rng.random(400) < scores**9
        expected_recall = 1 - 0.9**10  # equal to the precision, as 10% are positive
        intervals = score_budget("10%", y_true, scores)
        covered.append([score.low <= expected_recall <= score.high for score in intervals])
    assert (np.mean(covered, axis=0) >= 0.92).all()


@pytest.mark.parametrize("budget", ["", "0", "-1%", "100%", "1.5", "nan", "inf", "1,5%", "many"])
def test_invalid_budget_is_refused(budget):
    with pytest.raises(RulesError, match="must be a percentage"):
        AlertBudget.parse(budget)


def test_compare_decides_by_recall_at_the_budget():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"x": rng.random(2_000)})
    y = np.where(rng.random(2_000) < X["x"] ** 19, "fraud", "ok")
    drawing = make_range_drawing(("fraud", 0.9, 1), ("fraud", 0.97, 1))
    report = compare(drawing, X, y, budget="2%", opponents=["dummy", "linear"])
    assert (report.metric, report.positive) == ("recall_at_budget", "fraud")
    assert "recall at 2% alerts" in report.verdict
    assert report.scores["dummy"]["recall_at_budget"].value == pytest.approx(0.02)
    assert report.scores["drawing"]["recall_at_budget"].value > 0.2
    assert len(report.ablation) == 3
    assert "10 alerts" in report.to_text()


@pytest.mark.parametrize(
    ("y", "message"), [(np.arange(60) % 3, "positive class"), (np.arange(60) / 7, "numeric")]
)
def test_budget_needs_one_class_to_find(y, message):
    with pytest.raises(RulesError, match=message):
        compare(make_range_drawing((None, 0, 9)), {"x": np.arange(60)}, y, budget=5)
