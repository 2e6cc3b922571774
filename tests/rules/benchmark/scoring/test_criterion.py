"""The default metric, and the verdict for imbalanced classes and long-tailed targets."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import f1_score, recall_score, roc_auc_score

from rules import InteractiveClassifier, Split, compare
from tests.rules.drawings import make_range_drawing


def make_class_table(counts, seed=0):
    """Return a table in which the class at index `i` of `counts` has `x` from `i` to `i + 1`."""
    codes = np.repeat(np.arange(len(counts)), list(counts.values()))
    x = codes + np.random.default_rng(seed).random(len(codes))
    return pd.DataFrame({"x": x, "kind": np.array(list(counts))[codes]})


def compare_classes(counts, ranges, test_counts=None, **options):
    train, test = make_class_table(counts), make_class_table(test_counts or counts, seed=1)
    options = {"opponents": ["dummy", "tree"]} | options
    return compare(make_range_drawing(*ranges), train, "kind", test=test, **options)


def make_fraud_table(row_count, seed):
    """1% fraud. No value of `x` makes it more likely than not: at most 40%, above 1."""
    rng = np.random.default_rng(seed)
    fraud_count = row_count // 100
    index = np.arange(row_count)
    x = rng.random(row_count) + (index < fraud_count * 2.5)
    return pd.DataFrame({"x": x, "kind": np.where(index < fraud_count, "fraud", "ok")})


@pytest.mark.parametrize(("found_count", "model", "sign"), [(3, "boosting", 1), (44, "dummy", -1)])
def test_fraud_verdict_follows_rare_class(found_count, model, sign):
    train, test = make_fraud_table(16_800, 0), make_fraud_table(5_600, 1)
    upper_bound = np.sort(test.x[test.kind == "fraud"])[found_count - 1 : found_count + 1].mean()
    drawing = make_range_drawing(("fraud", 1, upper_bound))
    report = compare(drawing, train, "kind", test=test, opponents=["dummy", "boosting"])
    assert report.confusion.loc["fraud", "fraud"] == found_count
    assert (report.metric, report.to_dict()["metric"], report.positive) == ("f1", "f1", "fraud")
    difference = report.differences[model]["f1"]
    assert (np.sign(difference.value), difference.p_adjusted < 0.05) == (sign, True)
    assert report.verdict.startswith("The learned model boosting beats") == (found_count == 3)
    assert "F1 of 'fraud' decides, because the class 'fraud' is rare (1% of" in report.verdict


def test_builtin_models_tune_threshold_for_rare_class():
    train, test = make_fraud_table(8_000, 0), make_fraud_table(4_000, 1)
    arguments = make_range_drawing(("fraud", 1, 2)), train, "kind"
    tuned = compare(*arguments, test=test, opponents="tree")
    assert tuned.scores["tree"]["f1"].value == pytest.approx(2 * 0.4 / 1.4, abs=0.01)
    assert "probability with the best F1" in tuned.notes[-1]
    untuned = compare(*arguments, test=test, opponents="tree", metrics=["accuracy", "f1"])
    assert untuned.scores["tree"]["f1"].value == 0


@pytest.mark.parametrize("weighted", [False, True])
def test_every_builtin_model_runs_with_tuned_threshold(weighted):
    counts = {"a": 150, "b": 150, "rare": 15}
    train, test = (make_class_table(counts, seed).assign(weight=2.0) for seed in (0, 1))
    drawing = make_range_drawing(("a", 0, 1), ("rare", 2.5, 3))
    report = compare(
        drawing, train, "kind", test=test, sample_weight="weight" if weighted else None
    )
    for model in report.models.index[2:]:
        assert report.scores[model]["f1"].value > 0.8
    assert ("Scored with weights, but fitted without: neighbours." in report.notes) == weighted


@pytest.mark.parametrize(
    ("counts", "options", "expected"),
    [
        ({"a": 300, "b": 100}, {}, ("accuracy", "b")),
        ({"a": 380, "b": 20}, {}, ("f1", "b")),
        ({0: 20, 1: 380}, {}, ("f1", 0)),
        ({0: 20, 1: 380}, {"positive": 1}, ("balanced_accuracy", 1)),
        ({0: 20, 1: 380}, {"metrics": "recall"}, ("recall", 1)),
        ({"a": 150, "b": 150, "c": 100}, {}, ("accuracy", None)),
        ({"a": 150, "b": 150, "c": 100}, {"positive": "b"}, ("f1", "b")),
        ({"a": 200, "b": 180, "c": 20}, {}, ("f1", "c")),
        ({"a": 360, "b": 20, "c": 20}, {}, ("f1", None)),
        ({"a": 200, "b": 198, "stray": 2}, {}, ("accuracy", None)),
    ],
)
def test_default_metric_depends_on_class_fractions(counts, options, expected):
    report = compare_classes(counts, [(next(iter(counts)), 0, 1)], **options)
    assert (report.metric, report.positive) == expected
    assert report.conclusive


@pytest.mark.parametrize("metrics", [None, "accuracy", "neg_log_loss"])
@pytest.mark.parametrize(
    ("counts", "test_counts"),
    [
        ({"a": 292, "b": 8}, {"a": 100, "b": 0}),
        ({"a": 294, "b": 6}, {"a": 98, "b": 2}),
        ({"a": 150, "b": 150}, {"a": 100, "b": 0}),
        ({"a": 290, "b": 6, "c": 4}, {"a": 100, "b": 0, "c": 0}),
    ],
)
def test_too_few_test_rows_of_rare_class_give_no_verdict(counts, test_counts, metrics):
    report = compare_classes(counts, [("a", 0, 1), ("b", 1, 2)], test_counts, metrics=metrics)
    assert report.verdict == (
        "This test cannot tell how well any model finds the class 'b': too few test rows have "
        f"it, {test_counts['b']} of 100, and a verdict needs at least 10."
    )
    assert report.to_dict()["conclusive"] is False
    assert report.verdict in report.to_text()
    assert "cannot tell" in report.to_html()


@pytest.mark.parametrize("seed", range(3))
def test_holdout_of_eight_positives_in_400_rows_gives_no_verdict(seed):
    table = make_class_table({"a": 392, "b": 8}, seed)
    split = Split.plan(table, target="kind")
    drawing = make_range_drawing(("a", 0, 1), ("b", 1, 2), target="kind", split=split)
    assert compare(drawing, table, opponents="linear").verdict.startswith("This test cannot tell")


def test_drawn_rare_class_with_too_few_test_rows_gives_no_verdict():
    report = compare_classes({"a": 200, "b": 198, "c": 2}, [("a", 0, 1), ("c", 2, 3)])
    assert (report.conclusive, report.positive) == (False, "c")


def test_negligible_class_does_not_block_verdict():
    report = compare_classes({"a": 2_000, "b": 1_998, "c": 2}, [("a", 0, 1), ("c", 2, 3)])
    assert report.verdict.endswith("because there are too few test rows to judge 'c'.")
    assert (report.conclusive, report.metric) == (True, "accuracy")


def test_positive_class_is_scored_against_rest():
    counts, ranges = {"a": 100, "b": 100, "c": 100}, [("a", 0, 1.3), ("b", 1.3, 2.1), ("c", 2.1, 3)]
    report = compare_classes(counts, ranges, positive="b")
    train, test = make_class_table(counts), make_class_table(counts, seed=1)
    model = InteractiveClassifier(make_range_drawing(*ranges)).fit(train, train.kind)
    y_true, y_pred = test.kind == "b", model.predict(test) == "b"
    expected = {
        "f1": f1_score(y_true, y_pred),
        "recall": recall_score(y_true, y_pred),
        "roc_auc": roc_auc_score(y_true, model.predict_proba(test)[:, 1]),
        "accuracy": model.score(test, test.kind),
    }
    actual = {name: report.scores["drawing"][name].value for name in expected}
    assert actual == pytest.approx(expected)


@pytest.mark.parametrize(("transform", "expected_metric"), [(np.exp, "mae"), (np.positive, "rmse")])
def test_mae_decides_for_long_tailed_target(table, transform, expected_metric):
    y = transform(table.pop("noise"))
    report = compare(make_range_drawing((None, 0.5, None)), table, y, opponents=[])
    assert report.metric == expected_metric
    assert ("because the target is long-tailed" in report.verdict) == (expected_metric == "mae")
