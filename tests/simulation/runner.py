"""Runs a scenario through `Split.plan` and `compare`, and checks each report on fresh rows."""

from dataclasses import dataclass

import numpy as np
from sklearn.base import BaseEstimator

from rules import Split, compare
from tests.rules.drawings import make_range_drawing

MIN_COVERAGE = 0.92
MAX_FALSE_VERDICT_RATE = 0.06
FRESH_ROW_COUNT = 1_000_000


@dataclass
class SimulationResult:
    """Counts of runs. A false verdict calls the equal model better or worse than the drawing."""

    run_count: int = 0
    covered_count: int = 0
    false_verdict_count: int = 0
    inconclusive_count: int = 0
    test_row_count: int = 0

    @property
    def meets_targets(self):
        return (
            self.covered_count >= MIN_COVERAGE * self.run_count
            and self.false_verdict_count <= MAX_FALSE_VERDICT_RATE * self.run_count
        )


class MirroredRule(BaseEstimator):
    """The drawing's rule and values, applied to `z` instead of `x`: its true score is equal."""

    def __init__(self, threshold, is_regression):
        self.threshold = threshold
        self.is_regression = is_regression

    def fit(self, X, y):
        sides = (X["x"].to_numpy() > self.threshold) * 1
        means = np.bincount(sides, y) / np.bincount(sides)
        self.values_ = means if self.is_regression else np.arange(2)
        return self

    def predict(self, X):
        return self.values_[(X["z"].to_numpy() > self.threshold) * 1]


def compute_score(metric, y_true, y_pred):
    match metric:
        case "accuracy":
            return np.mean(y_true == y_pred)
        case "f1":
            return 2 * (y_true @ y_pred) / (y_true.sum() + y_pred.sum())
        case "mae":
            return np.abs(y_true - y_pred).mean()
        case "rmse":
            return np.sqrt(np.mean((y_true - y_pred) ** 2))
    raise ValueError(f"No reference implementation of metric={metric!r}.")


def run_scenario(scenario, run_count, seed):
    """The first run uses the default metric, which must be `scenario.metric`.

    Later classification runs compute that metric alone, which is faster. Regression runs all use
    the default, because it depends on the tail of each sample.
    """
    rng, result = np.random.default_rng(seed), SimulationResult()
    fresh = scenario.generate_table(rng, FRESH_ROW_COUNT)
    fresh_y, fresh_sides = fresh.y.to_numpy(), (fresh.x.to_numpy() > scenario.threshold) * 1
    labels = (None, None) if scenario.is_regression else (0, 1)
    ranges = (labels[0], None, scenario.threshold), (labels[1], scenario.threshold, None)
    opponent = MirroredRule(scenario.threshold, scenario.is_regression)
    true_score = compute_score(scenario.metric, fresh_y, fresh_sides)
    for index in range(run_count):
        table = scenario.generate_table(rng, scenario.row_count)
        split = Split.plan(table, target="y", group=scenario.group)
        report = compare(
            make_range_drawing(*ranges, target="y", split=split),
            table,
            metrics=None if index == 0 or scenario.is_regression else scenario.metric,
            opponents={"equal": opponent},
            seed=index,
        )
        assert report.sealed, report.warnings
        assert index or report.metric == scenario.metric
        if scenario.is_regression:
            train = table[~split.sealed(table)]
            values = opponent.fit(train, train.y).values_
            true_score = compute_score(report.metric, fresh_y, values[fresh_sides])
        score = report.scores["drawing"][report.metric]
        result.run_count += 1
        result.covered_count += score.low <= true_score <= score.high
        result.false_verdict_count += "cannot tell" not in report.verdict
        result.inconclusive_count += not report.conclusive
        result.test_row_count += report.test_rows
    return result
