"""The rows and columns that each model receives, and the warnings about leakage."""

import numpy as np
import pandas as pd
import pytest
from sklearn.dummy import DummyClassifier
from sklearn.frozen import FrozenEstimator
from sklearn.model_selection import KFold, TimeSeriesSplit

from rules import DataError, Split, compare
from tests.rules.drawings import make_range_drawing

THRESHOLD_DRAWING = make_range_drawing(("a", None, 0.5), ("b", 0.5, None), target="kind")


def make_split_drawing(table, **options):
    return THRESHOLD_DRAWING.replace(split=Split.plan(table, target="kind", **options))


def compare_with_dummy(*arguments, **options):
    return compare(*arguments, **{"opponents": ["dummy"], "metrics": "accuracy", **options})


def compare_with_spy(*arguments, **options):
    """Return the report, and the tables passed to `fit` and `predict` of a custom baseline."""
    fit_inputs, predict_inputs = [], []

    class SpyClassifier(DummyClassifier):
        def fit(self, X, y):
            fit_inputs.append(X)
            return super().fit(X, y)

        def predict(self, X):
            predict_inputs.append(X)
            return super().predict(X)

    report = compare_with_dummy(*arguments, opponents=[SpyClassifier()], **options)
    return report, fit_inputs, predict_inputs


def predict_by_threshold(table):
    return np.where(table.x < 0.5, "a", "b")


def test_models_fit_on_visible_rows_and_predict_holdout_once(table):
    drawing = make_split_drawing(table)
    shuffled = table.assign(copy=table.kind).sample(frac=1, random_state=0)
    report, (train,), (test,) = compare_with_spy(drawing, shuffled)
    holdout_mask = drawing.split.sealed(table)
    assert (set(train.x), set(test.x)) == (set(table.x[~holdout_mask]), set(table.x[holdout_mask]))
    assert (report.sealed, report.train_rows, report.test_rows) == (True, 300, 100)
    assert list(train) == ["x", "noise", "ward", "day"]
    assert report.left_out == {"copy": "a copy of the target"}


def test_shuffled_labels_give_chance_accuracy(table):
    table["kind"] = np.random.default_rng(1).permutation(table.kind)
    table = table.sort_values("kind").assign(serial=range(400), code=lambda d: d.index % 150)
    report = compare(make_split_drawing(table), table.astype({"code": str}), metrics="accuracy")
    assert report.left_out == {"serial": "id"}
    assert report.frame.value.max() < 0.5 + 3.5 * 0.05  # standard errors, for the best of ten


@pytest.mark.parametrize(
    ("make_rules", "modify_table", "message"),
    [
        (lambda t: THRESHOLD_DRAWING, lambda t: t, "has no sealed split"),
        (
            make_split_drawing,
            lambda t: t.round({"noise": 2}),
            "are not those that rows were sealed by",
        ),
        (
            make_split_drawing,
            lambda t: t.drop(columns="noise"),
            "Rows were sealed by the values of",
        ),
        (
            lambda t: [make_split_drawing(t), make_split_drawing(t, seed=1)],
            lambda t: t,
            "do not seal the same rows",
        ),
        (lambda t: predict_by_threshold, lambda t: t, "No rows were sealed"),
    ],
)
def test_leakage_warning_is_first_line_of_report(table, make_rules, modify_table, message):
    report = compare_with_dummy(make_rules(table), modify_table(table), "kind")
    first_line = report.to_text().splitlines()[0]
    assert message in first_line
    assert "not a fair test" in first_line
    assert report.to_dict()["sealed"] is False
    assert "Fair test" not in report.to_html()


def test_pretrained_model_adds_warning(table):
    frozen = FrozenEstimator(DummyClassifier().fit(table, table.kind))
    report = compare_with_dummy(make_split_drawing(table), table, opponents=[frozen])
    assert "fitted beforehand" in report.warnings[0]


def test_train_and_test_groups_are_disjoint(table):
    for drawing, options in (
        (make_split_drawing(table, group="ward"), {}),
        (make_split_drawing(table), {"group": "ward"}),
    ):
        report, (train,), (test,) = compare_with_spy(drawing, table, **options)
        assert set(train.ward).isdisjoint(test.ward)
        assert report.sealed == (not options)
        assert report.left_out == {"ward": "group"}
        assert f"in {test.ward.nunique()} groups" in report.verdict


def test_time_split_tests_on_latest_rows(table):
    for drawing, options in (
        (make_split_drawing(table, time="day"), {}),
        (make_split_drawing(table), {"time": "day"}),
    ):
        report, (train,), (test,) = compare_with_spy(drawing, table, **options)
        assert train.day.max() < test.day.min()
        assert report.sealed == (not options)


def test_test_table_warns_only_if_it_overlaps_training_rows(table):
    report, (train,), (test,) = compare_with_spy(THRESHOLD_DRAWING, table[:300], test=table[300:])
    assert (report.sealed, len(train), len(test)) == (True, 300, 100)
    assert (
        "100 test rows are also"
        in compare_with_dummy(THRESHOLD_DRAWING, table, test=table[300:]).warnings[0]
    )
    drawing = make_split_drawing(table)
    shown = table[300:][~drawing.split.sealed(table[300:])]
    assert "shown while drawing" in compare_with_dummy(drawing, table[:300], test=shown).warnings[0]
    with pytest.raises(DataError, match=r"In the test table.*'noise'"):
        compare_with_dummy(THRESHOLD_DRAWING, table, test=table.drop(columns="noise"))


def test_test_table_may_differ_in_column_case_and_order(table):
    other = table[300:].rename(columns=str.upper).iloc[:, ::-1]
    reports = [
        compare(THRESHOLD_DRAWING, table[:300], test=t, opponents="linear")
        for t in (table[300:], other)
    ]
    assert reports[0].scores == reports[1].scores


@pytest.mark.parametrize(
    ("cv", "fold_count", "row_count"), [(4, 4, 400), (TimeSeriesSplit(3), 3, 300)]
)
def test_written_rules_are_cross_validated_with_any_splitter(table, cv, fold_count, row_count):
    report, train, test = compare_with_spy(predict_by_threshold, table, "kind", cv=cv)
    assert (len(train), len(pd.concat(test)), report.test_rows) == (
        fold_count,
        row_count,
        row_count,
    )
    assert report.folds.query("model == 'rules'").accuracy.tolist() == [1.0] * fold_count


def test_cross_validation_keeps_groups_disjoint_or_raises(table):
    _, train, test = compare_with_spy(predict_by_threshold, table, "kind", cv=3, group="ward")
    assert all(
        set(X_fit.ward).isdisjoint(X_predict.ward)
        for X_fit, X_predict in zip(train, test, strict=True)
    )
    with pytest.raises(DataError, match="puts a group on both sides"):
        compare_with_dummy(predict_by_threshold, table, "kind", cv=KFold(3), group="ward")


def test_target_on_axis_raises_error(table):
    for target in ("x", table.x > 0.3):
        with pytest.raises(DataError, match="'x' on an axis, which holds the target"):
            compare_with_dummy(make_range_drawing((None, 0, 0.5)), table, target)
