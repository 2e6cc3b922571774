import json
from itertools import permutations

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from sklearn.ensemble import BaggingClassifier, StackingClassifier, VotingClassifier
from sklearn.metrics import log_loss
from sklearn.model_selection import GridSearchCV, KFold, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from rules import Axis, Chart, DataError, Drawing, InteractiveClassifier, Label, Region, RulesError
from tests.rules.drawings import make_range_drawing

X = pd.DataFrame({"x": np.tile([0.0, 1, 2], 20)})


def make_table(*values):
    return {"x": list(values)}


def make_drawing_and_target(classes, drawn_indices=(0, 1, 2), **fields):
    """Return a drawing and `y` for `X`, where the rows at x = n have the class `classes[n]`."""
    drawing = make_range_drawing(*((classes[n], n - 0.1, n + 0.1) for n in drawn_indices), **fields)
    return drawing, np.tile(classes, 20)


def test_human_learn_drawing_is_independent_of_key_order(outside_data, penguins):
    charts = json.loads((outside_data / "human_learn_penguins.json").read_text())
    complete_rows = penguins.dropna()
    y = complete_rows["species"]
    labels = Drawing.from_data(charts).label(complete_rows)
    assert (labels.notna().sum(), (labels == y).sum()) == (293, 287)
    probabilities = InteractiveClassifier(charts).fit(complete_rows, y).predict_proba(complete_rows)
    for order in permutations(charts[0]["polygons"]):
        reordered = [{**c, "polygons": {k: c["polygons"][k] for k in order}} for c in charts[::-1]]
        classifier = InteractiveClassifier(reordered).fit(complete_rows, y)
        assert (classifier.predict(complete_rows) == y).sum() >= 314
        np.testing.assert_array_equal(classifier.predict_proba(complete_rows), probabilities)


def test_probabilities_without_target_are_smoothed_vote_fractions_in_class_order():
    drawing = make_range_drawing(("b", 0, 1), ("b", 0, 1), ("a", 0, 1), labels=[Label("c")])
    classifier = InteractiveClassifier(drawing, smoothing=1).fit(make_table(0, 5, 6))
    assert classifier.classes_.tolist() == ["a", "b", "c"]
    np.testing.assert_allclose(classifier.predict_proba(make_table(0)), [[2 / 6, 3 / 6, 1 / 6]])


@pytest.mark.parametrize("smoothing", [0, 0.001, 100])
def test_predict_agrees_with_drawing_labels_and_predict_proba(smoothing):
    rng = np.random.default_rng(0)
    starts = rng.uniform(0, 9, 14)
    drawing = make_range_drawing(*((n % 4, x, x + 2, n // 12) for n, x in enumerate(starts)))
    table = make_table(*rng.uniform(-1, 12, 500), None)
    classifier = InteractiveClassifier(drawing, smoothing).fit(table, rng.integers(5, size=501))
    probabilities, predicted, labels = (
        classifier.predict_proba(table),
        classifier.predict(table),
        drawing.label(table),
    )
    assert set(drawing.explain(table)["status"]) == {"decided", "conflict", "uncovered"}
    np.testing.assert_allclose(probabilities.sum(axis=1), 1)
    np.testing.assert_array_equal(predicted, classifier.classes_[probabilities.argmax(axis=1)])
    np.testing.assert_array_equal(predicted[labels.notna()], labels.dropna())


def test_tie_resolves_to_most_frequent_tied_class_in_training_rows():
    drawing = make_range_drawing(("a", -1, 1), ("b", 0, 3), ("c", 2, 4))
    table, y = make_table(0, 0, 0, 0, 2, 2, 2), ["c", "c", "c", "b", "c", "b", "b"]
    assert InteractiveClassifier(drawing).fit(table, y).predict(make_table(1, 3)).tolist() == [
        "b",
        "b",
    ]
    weighted = InteractiveClassifier(drawing).fit(table, y, sample_weight=[1, 1, 1, 1, 9, 1, 1])
    assert weighted.predict(make_table(1, 3)).tolist() == ["b", "c"]


def test_unseen_tie_resolves_to_more_frequent_class():
    drawing = make_range_drawing(("a", 0, 2), ("b", 2, 4))
    assert InteractiveClassifier(drawing).fit(make_table(0, 3, 3), list("abb")).predict(
        make_table(2)
    ) == ["b"]


def test_uncovered_rows_get_class_without_region():
    drawing = make_range_drawing(("fraud", 9, None))
    for table, y in [
        (make_table(0, 1, 9), ["fine", "fine", "fraud"]),
        (make_table(9, 9, 9), ["fine", "fraud", "fraud"]),
    ]:
        assert InteractiveClassifier(drawing).fit(table, y).predict(make_table(5, 9)).tolist() == [
            "fine",
            "fraud",
        ]


def test_default_label_applies_to_uncovered_but_not_unplaceable_rows():
    classifier = InteractiveClassifier(make_range_drawing(("a", 0, 1), default_label="b"))
    classifier.fit(make_table(0, 5, 5, 5), list("abcc"))
    assert classifier.predict(make_table(5, None)).tolist() == ["b", "c"]


def test_row_with_missing_value_is_classified_by_remaining_chart():
    second = Chart("second", Axis("z"), regions=[Region("s", "b", range=(0, 1))])
    drawing = Drawing(charts=[*make_range_drawing(("a", 0, 1)).charts, second])
    classifier = InteractiveClassifier(drawing).fit({"x": [0, 5, 5], "z": [5, 0, 5]}, list("abc"))
    assert classifier.predict({"x": [0, None], "z": [None, 0]}).tolist() == ["a", "b"]


@pytest.mark.parametrize(
    ("labels", "y"),
    [
        ((2, 10), np.array([2, 10], np.int16)),
        (("2", "10"), np.array([2, 10])),
        (("2", "10"), np.array([2.0, 10.0])),
        ((2, 10), np.array(["2", "10"])),
        ((True, False), np.array([True, False])),
        (("true", "false"), np.array([True, False])),
        (("1", "0"), np.array([True, False])),
        (("b", "a"), np.array(["b", "a"], object)),
    ],
)
def test_predictions_have_dtype_of_y(labels, y, tmp_path):
    make_range_drawing((labels[0], 0, 0), (labels[1], 1, 1)).save(tmp_path / "my.json")
    predicted = (
        InteractiveClassifier.from_json(tmp_path / "my.json")
        .fit(make_table(0, 1), y)
        .predict(make_table(0, 1))
    )
    np.testing.assert_array_equal(predicted, y, strict=True)


@pytest.mark.parametrize("values", [["b", "a"], [7, 3], [True, False]])
@pytest.mark.parametrize(
    "make_column",
    [
        lambda values: pd.Series(values).convert_dtypes(),
        lambda values: pd.Series(values).convert_dtypes(dtype_backend="pyarrow"),
        lambda values: pd.Series(values, dtype="category"),
        lambda values: pd.Series(values, dtype=object),
        pd.Categorical,
        pl.Series,
        pa.array,
        lambda values: pa.chunked_array([values]),
    ],
)
def test_fit_accepts_any_column_type_for_y(make_column, values):
    drawing = make_range_drawing((values[0], 0, 0), (values[1], 1, 1))
    classifier = InteractiveClassifier(drawing).fit(make_table(0, 1), make_column(values))
    assert repr(classifier.predict(make_table(0, 1)).tolist()) == repr(values)
    assert classifier.score(make_table(0, 1), values) == 1


def test_label_absent_from_y_becomes_class_only_if_used():
    drawing = make_range_drawing(("a", 0, 0), ("rare", 1, 1), labels=[Label("unused")])
    classifier = InteractiveClassifier(drawing).fit(make_table(0, 5), ["a", "b"])
    assert classifier.classes_.tolist() == ["a", "b", "rare"]
    assert classifier.predict(make_table(1)) == ["rare"]


def test_labels_equal_to_classes_are_never_remapped():
    classifier = InteractiveClassifier(make_range_drawing((1, 0, 0))).fit(X, (X["x"] > 0) * 1)
    assert classifier.predict(make_table(0)) == [1]


@pytest.mark.parametrize(
    ("labels", "y", "message"),
    [
        (("a", "B"), ["a", "b", "b"], "labels 'B', which are not among the classes of y: 'a', 'b'"),
        (("a", "b"), ["x", "y", "z"], "labels 'a', 'b', which are not among"),
        (("a", "b"), [3, 4, 5], "not among"),
        ((1, 300), np.array([1, 2, 3], np.int8), "labels 300"),
        (("a", "b", "c"), [2, 0, 1], "do not follow the sorted order"),
        (("a", "b"), [0.5, 1, 2], "continuous"),
        (("a", "b"), ["a", "b", None], "20 rows have no target"),
        (("a", "b"), np.array(["a", 1, 2], object), "cannot be sorted"),
        ((None,), ["a", "b", "b"], "No region of the drawing has a label"),
    ],
)
def test_incompatible_target_raises(labels, y, message):
    drawing, _ = make_drawing_and_target(labels, range(len(labels)))
    with pytest.raises(RulesError, match=message):
        InteractiveClassifier(drawing).fit(X, np.tile(y, 20))


@pytest.mark.parametrize("smoothing", [-1, np.nan, "0.1", None])
def test_invalid_smoothing_raises(smoothing):
    with pytest.raises(RulesError, match="`smoothing` must be a number"):
        InteractiveClassifier(Drawing(), smoothing).fit(make_table(0), ["a"])


@pytest.mark.parametrize("weights", [[1], [1, -1], [1, np.inf], [0, 0]])
def test_invalid_sample_weight_raises(weights):
    with pytest.raises(DataError, match="sample_weight"):
        InteractiveClassifier(Drawing()).fit(make_table(0, 1), ["a", "b"], weights)


def test_grid_search_scores_are_independent_of_region_order():
    pipeline = make_pipeline(FunctionTransformer(), InteractiveClassifier(None))
    grid = {
        "interactiveclassifier__drawing": [make_range_drawing(("b", 1, 2), ("a", 0, 0))],
        "interactiveclassifier__smoothing": [1, 0.001],
    }
    search = GridSearchCV(
        pipeline, grid, scoring=["roc_auc", "neg_log_loss"], refit="neg_log_loss", cv=3
    )
    search.fit(X, np.where(X["x"] > 0, "b", "a"))
    assert search.cv_results_["mean_test_roc_auc"].tolist() == [1, 1]
    assert search.best_params_["interactiveclassifier__smoothing"] == 0.001
    assert -0.01 < search.best_score_ < np.log(1.001 / 1.002)


RANK_CASES = {
    "text": make_drawing_and_target(["c", "a", "b"]),
    "middle class without region": make_drawing_and_target(["a", "b", "c"], drawn_indices=(0, 2)),
    "one class drawn": make_drawing_and_target(["a", "b", "a"], drawn_indices=(1,)),
    "from one": make_drawing_and_target([1, 2, 3]),
    "from one, all declared": make_drawing_and_target([1, 2, 3], (0, 1), labels=[Label(3)]),
    "negative class": make_drawing_and_target([-1, 1, 1]),
    "a label that is not in y": make_drawing_and_target(["a", "c", "c"], labels=[Label("b")]),
    "numeric strings for integer y": (
        make_drawing_and_target(["2", "10", "30"])[0],
        np.tile([2, 10, 30], 20),
    ),
    "numeric strings for string y": make_drawing_and_target(["2", "10", "30"]),
}


@pytest.mark.parametrize("case", RANK_CASES)
def test_ensembles_that_encode_classes_as_ranks(case):
    drawing, y = RANK_CASES[case]
    classifier = InteractiveClassifier(drawing)
    for ensemble in (
        VotingClassifier([("drawn", classifier)]),
        VotingClassifier([("drawn", classifier)], voting="soft"),
        StackingClassifier([("drawn", classifier)], cv=2),
    ):
        np.testing.assert_array_equal(ensemble.fit(X, y).predict(X), y)
    long_X, long_y = pd.concat([X] * 10), np.tile(y, 10)  # few rows shrink the probabilities
    probabilities = cross_val_predict(classifier, long_X, long_y, cv=2, method="predict_proba")
    assert log_loss(long_y, probabilities) < 0.01


@pytest.mark.parametrize("method", ["predict", "predict_proba"])
def test_cross_val_predict_with_class_absent_from_each_fold(method):
    drawing, y = make_drawing_and_target(["a", "b", "c"])
    order = np.argsort(y)
    output = cross_val_predict(
        InteractiveClassifier(drawing), X.iloc[order], y[order], cv=KFold(3), method=method
    )
    predicted = output if method == "predict" else np.unique(y)[output.argmax(axis=1)]
    np.testing.assert_array_equal(predicted, y[order])


def test_bagging_with_arrays_ranks_and_weights():
    drawing, y = make_drawing_and_target(["c", "a", "b"])
    bagging = BaggingClassifier(InteractiveClassifier(drawing, columns=["x"]), 3, random_state=0)
    assert bagging.fit(X, y).score(X, y) == 1
