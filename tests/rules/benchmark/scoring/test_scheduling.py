import threading
import warnings

import pytest
from sklearn.dummy import DummyClassifier

from rules import compare
from rules.benchmark.scoring import scheduling
from rules.benchmark.scoring.runner import run_model
from rules.errors import DataError
from tests.rules.drawings import make_range_drawing

DRAWING = make_range_drawing(("Adelie", 0, 42), ("Gentoo", 42, 99))


@pytest.fixture
def table(penguins):
    return penguins.rename(columns={"bill_length_mm": "x"})


def test_concurrent_models_score_as_sequential_ones_and_keep_their_order_in_the_report(table):
    opponents, scores = ["linear", "forest", "tree", "rules_then_forest"], {}
    filters = list(warnings.filters)
    report = compare(
        DRAWING,
        table,
        "species",
        opponents=opponents,
        on_score=lambda name, title, score: scores.update({name: score}),
    )
    assert warnings.filters == filters
    assert list(report.scores) == ["drawing", *opponents]
    assert next(iter(scores)) == "drawing"
    assert scores == {name: report.scores[name]["accuracy"] for name in report.scores}
    sequential = compare(DRAWING, table, "species", opponents=opponents, subsample=False)
    assert report.to_json() == sequential.to_json()


def test_report_does_not_depend_on_which_model_finishes_first(table, monkeypatch):
    options = {"opponents": ["linear", "tree"], "cv": 2}
    expected = compare(DRAWING, table, "species", subsample=False, **options).to_json()
    names, has_tree_score = [], threading.Event()

    def run_linear_last(spec, *args, **kwargs):
        assert spec.name != "linear" or has_tree_score.wait(timeout=30)
        return run_model(spec, *args, **kwargs)

    def record_score(name, *_):
        names.append(name)
        if name == "tree":
            has_tree_score.set()

    monkeypatch.setattr(scheduling.pa, "cpu_count", lambda: 2)
    monkeypatch.setattr(scheduling, "run_model", run_linear_last)
    report = compare(DRAWING, table, "species", on_score=record_score, **options)
    assert names == ["drawing", "tree", "linear"]
    assert report.to_json() == expected


def test_error_names_the_first_failing_model_although_it_starts_last(table, monkeypatch):
    def fail_unless_rules(spec, *args, **kwargs):
        if spec.role != "rules":
            raise ValueError("no convergence")
        return run_model(spec, *args, **kwargs)

    monkeypatch.setattr(scheduling, "run_model", fail_unless_rules)
    with pytest.raises(DataError, match="Cannot score 'linear': no convergence"):
        compare(DRAWING, table, "species", opponents=["linear", "forest", "boosting"])


class WarningClassifier(DummyClassifier):
    def fit(self, X, y):
        warnings.warn("did not converge", UserWarning, stacklevel=1)
        return super().fit(X, y)


def test_warning_of_a_model_reaches_the_caller(table):
    with pytest.warns(UserWarning, match="did not converge"):
        compare(DRAWING, table, "species", opponents=[WarningClassifier(), "dummy"])
