"""Scores compared with scikit-learn, and intervals with SciPy, statsmodels and simulation."""

import numpy as np
import pytest
from scipy import stats
from sklearn import metrics
from statsmodels.stats.contingency_tables import mcnemar
from statsmodels.stats.multitest import multipletests

from rules.benchmark.inputs.problem import Problem
from rules.benchmark.scoring.intervals import (
    apply_holm_correction,
    compute_difference,
    compute_mcnemar_p_value,
)
from rules.benchmark.scoring.metrics import EvaluationData, compute_accuracy, get_builtin_metrics
from rules.benchmark.scoring.resampling import Bootstrap
from rules.benchmark.scoring.runner import Predictions
from rules.benchmark.scoring.scorers import resolve_metrics

BINARY = Problem("classification", np.arange(2), 1)
MULTICLASS = Problem("classification", np.arange(3))
REGRESSION = Problem("regression", np.empty(0))


def simulate_predictions(rng, problem, row_count, separation=1.2):
    """Return `y_true` and the predictions of two models with correlated errors, best first."""
    if problem.is_regression:
        y_true, latent = rng.normal(0, 2, row_count), rng.normal(size=row_count)
        return y_true, *(
            Predictions(y_true + latent + rng.normal(0, s, row_count)) for s in (0.5, 1)
        )
    class_count = len(problem.classes)
    y_true = rng.choice(
        class_count, row_count, p=[0.7, 0.3] if class_count == 2 else [0.5, 0.3, 0.2]
    )
    latent = separation * np.eye(class_count)[y_true] + rng.normal(0, 0.6, (row_count, class_count))
    models = []
    for noise in (0.4, 0.8):
        odds = np.exp(latent + rng.normal(0, noise, latent.shape)).round(1) + 0.01  # with ties
        models.append(
            Predictions(odds.argmax(axis=1), odds / odds.sum(axis=1, keepdims=True), True)
        )
    return y_true, *models


def compute_reference_scores(problem, y_true, predictions, weights=None):
    y_pred, options = predictions.y_pred, {"sample_weight": weights}
    if problem.is_regression:
        return {
            "rmse": metrics.root_mean_squared_error(y_true, y_pred, **options),
            "mae": metrics.mean_absolute_error(y_true, y_pred, **options),
            "r2": metrics.r2_score(y_true, y_pred, **options),
        }
    average = "binary" if problem is BINARY else "macro"
    by_class = metrics.precision_recall_fscore_support(y_true, y_pred, average=average, **options)
    columns = slice(1 if problem is BINARY else 0, None)
    ranked = np.eye(len(problem.classes))[y_true][:, columns], predictions.scores[:, columns]
    return dict(zip(("precision", "recall", "f1"), by_class, strict=False)) | {
        "accuracy": metrics.accuracy_score(y_true, y_pred, **options),
        "balanced_accuracy": metrics.balanced_accuracy_score(y_true, y_pred, **options),
        "roc_auc": metrics.roc_auc_score(*ranked, **options),
        "average_precision": metrics.average_precision_score(*ranked, **options),
    }


parametrize_problem = pytest.mark.parametrize(
    "problem", [BINARY, MULTICLASS, REGRESSION], ids=["2", "3", "regression"]
)


@parametrize_problem
@pytest.mark.parametrize("row_count", [60, 5_000])
@pytest.mark.parametrize("weighted", [False, True])
def test_builtin_metrics_match_scikit_learn(problem, row_count, weighted):
    rng = np.random.default_rng(0)
    y_true, predictions, _ = simulate_predictions(rng, problem, row_count)
    weights = rng.lognormal(size=row_count) if weighted else None
    data = EvaluationData(problem, y_true, Bootstrap(row_count, 0, weights))
    actual = {
        name: m.compute_score(data, predictions).value
        for name, m in get_builtin_metrics(problem).items()
    }
    assert actual == pytest.approx(compute_reference_scores(problem, y_true, predictions, weights))


@pytest.mark.parametrize(
    ("correct_count", "row_count"), [(0, 9), (1, 1), (43, 86), (85, 86), (4_000, 5_000)]
)
def test_accuracy_interval_matches_scipy_wilson(correct_count, row_count):
    data = EvaluationData(BINARY, np.ones(row_count, int), Bootstrap(row_count, 0))
    score = compute_accuracy(data, Predictions((np.arange(row_count) < correct_count) * 1))
    expected = stats.binomtest(correct_count, row_count).proportion_ci(method="wilson")
    assert (score.low, score.high) == pytest.approx(expected, abs=1e-12)


@pytest.mark.parametrize("counts", [(0, 0), (0, 6), (3, 3), (12, 4), (700, 800)])
def test_mcnemar_p_value_matches_statsmodels(counts):
    table = [[50, counts[0]], [counts[1], 7]]
    assert compute_mcnemar_p_value(*counts) == pytest.approx(mcnemar(table, exact=True).pvalue)


def test_holm_correction_matches_statsmodels():
    p = [0.04, 0.001, 0.5, 0.011, 0.012, 1.0]
    assert apply_holm_correction(p) == pytest.approx(multipletests(p, method="holm")[1])


def test_identical_predictions_give_nonzero_interval_width():
    data = EvaluationData(BINARY, np.ones(100, int), Bootstrap(100, 0))
    score = compute_accuracy(data, Predictions(np.arange(100) % 2))
    difference = compute_difference(score, score, data.bootstrap)
    assert (difference.low, difference.value, difference.high) == pytest.approx(
        (-0.019, 0, 0.019), abs=0.001
    )


def test_shared_outlier_errors_cancel_in_difference():
    y_true = np.random.default_rng(0).lognormal(0, 1.3, 1_500)
    data, mae = (
        EvaluationData(REGRESSION, y_true, Bootstrap(1_500, 0)),
        get_builtin_metrics(REGRESSION)["mae"],
    )
    first, second = (
        mae.compute_score(data, Predictions(np.full(1_500, constant))) for constant in (1.2, 1.3)
    )
    difference = compute_difference(second, first, data.bootstrap)
    expected = stats.ttest_rel(np.abs(y_true - 1.3), np.abs(y_true - 1.2)).confidence_interval()
    assert (difference.low, difference.high) == pytest.approx(expected, abs=0.0005)


def test_scorer_interval_matches_scipy_bootstrap():
    y_true, predictions, _ = simulate_predictions(np.random.default_rng(0), REGRESSION, 300)
    (metric,) = resolve_metrics(metrics.mean_absolute_error, REGRESSION)
    score = metric.compute_score(EvaluationData(REGRESSION, y_true, Bootstrap(300, 0)), predictions)
    errors = (np.abs(y_true - predictions.y_pred),)
    expected = stats.bootstrap(errors, np.mean, method="percentile", rng=0).confidence_interval
    assert (score.low, score.high) == pytest.approx(expected, abs=0.015)
    assert not metric.higher_is_better


@pytest.mark.parametrize(
    ("problem", "row_count"), [(BINARY, 86), (MULTICLASS, 86), (REGRESSION, 86), (BINARY, 1_500)]
)
def test_score_and_difference_intervals_have_nominal_coverage(problem, row_count):
    rng, trial_count = np.random.default_rng(1), 500
    y_true, *models = simulate_predictions(rng, problem, 300_000)
    first_expected, second_expected = (
        compute_reference_scores(problem, y_true, predictions) for predictions in models
    )
    bootstrap = Bootstrap(row_count, 0, resample_count=300)
    covered = {
        (name, quantity): 0 for name in first_expected for quantity in ("score", "difference")
    }
    for _ in range(trial_count):
        y_true, *models = simulate_predictions(rng, problem, row_count)
        data = EvaluationData(problem, y_true, bootstrap)
        for name, metric in get_builtin_metrics(problem).items():
            first, second = (metric.compute_score(data, predictions) for predictions in models)
            difference = compute_difference(second, first, bootstrap)
            covered[name, "score"] += first.low <= first_expected[name] <= first.high
            covered[name, "difference"] += (
                difference.low <= second_expected[name] - first_expected[name] <= difference.high
            )
    coverage_rates = {key: count / trial_count for key, count in covered.items()}
    assert {key: rate for key, rate in coverage_rates.items() if not 0.92 <= rate <= 0.985} == {}


@pytest.mark.parametrize(("name", "row_count"), [("mae", 86), ("rmse", 86), ("rmse", 500)])
def test_loss_intervals_cover_log_normal_target(name, row_count):
    rng, bootstrap = np.random.default_rng(3), Bootstrap(row_count, 0)
    predictions = Predictions(np.full(row_count, np.exp(0.5)))  # the mean
    expected = {
        "mae": 2 * np.exp(0.5) * (2 * stats.norm.cdf(0.5) - 1),
        "rmse": stats.lognorm(1).std(),
    }[name]
    metric = get_builtin_metrics(REGRESSION)[name]
    scores = [
        metric.compute_score(EvaluationData(REGRESSION, y_true, bootstrap), predictions)
        for y_true in rng.lognormal(size=(2_000, row_count))
    ]
    assert np.mean([score.low <= expected <= score.high for score in scores]) >= 0.92


def test_grouped_intervals_have_nominal_coverage():
    rng, groups = np.random.default_rng(2), np.repeat(np.arange(30), 20)
    datasets = [
        EvaluationData(BINARY, np.ones(600, int), Bootstrap(600, 0, groups=g))
        for g in (groups, None)
    ]
    covered = np.zeros(2)
    for _ in range(500):
        predictions = Predictions((rng.random(600) < rng.beta(2, 1, 30)[groups]) * 1)
        covered += [
            s.low <= 2 / 3 <= s.high for s in (compute_accuracy(e, predictions) for e in datasets)
        ]
    grouped, ignoring_groups = covered / 500
    assert ignoring_groups < 0.75 < 0.92 < grouped < 0.985
