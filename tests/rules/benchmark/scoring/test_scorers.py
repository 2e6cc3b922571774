from functools import partial

import numpy as np
import pytest
from sklearn.metrics import fbeta_score, get_scorer, make_scorer, matthews_corrcoef

from rules.benchmark.inputs.problem import Problem
from rules.benchmark.scoring.scorers import resolve_metrics


class UnnamedMetric:
    def __call__(self, y_true, y_pred):
        return np.mean(y_true == y_pred)


@pytest.mark.parametrize(
    ("argument", "expected_name"),
    [
        (matthews_corrcoef, "matthews_corrcoef"),
        (partial(fbeta_score, beta=2), "fbeta_score"),
        (lambda y_true, y_pred: 0, "lambda"),
        (UnnamedMetric(), "score"),
        (get_scorer("neg_log_loss"), "log_loss"),
        (make_scorer(fbeta_score, beta=2), "fbeta_score"),
        (make_scorer(lambda y_true, y_pred: 0), "lambda"),
        (make_scorer(partial(fbeta_score, beta=2)), "score"),
        (make_scorer(UnnamedMetric()), "score"),
    ],
)
def test_metric_is_named_after_its_function(argument, expected_name):
    (metric,) = resolve_metrics(argument, Problem("classification", np.arange(2), 1))
    assert metric.name == expected_name
