"""Integer class codes in `y`, for every classifier that maps labels to classes."""

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import (
    AdaBoostClassifier,
    BaggingClassifier,
    StackingClassifier,
    VotingClassifier,
)
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import KFold, cross_val_predict

from rules import DataError, FunctionClassifier, InteractiveClassifier, RulesFirstClassifier
from tests.rules.drawings import make_range_drawing

CHURN_DRAWING = make_range_drawing(("stay", None, 50), ("churn", 50, None))
CLASSIFIERS = {
    "drawing": InteractiveClassifier,
    "function": lambda drawing: FunctionClassifier(drawing.label),
    "rules first": lambda drawing: RulesFirstClassifier(drawing, LogisticRegression()),
}
parametrize_classifiers = pytest.mark.parametrize(
    "make_classifier", CLASSIFIERS.values(), ids=CLASSIFIERS
)


def make_churn_data(row_count, seed=0):
    """Return `X` and a churn mask that `CHURN_DRAWING` predicts with accuracy 0.65."""
    rng = np.random.default_rng(seed)
    x = rng.uniform(20, 80, row_count)
    return pd.DataFrame({"x": x}), (x > 50) ^ (rng.random(row_count) < 0.35)


def is_rejected(classifier, X, y):
    try:
        classifier.fit(X, y)
    except DataError:
        return True
    return False


@parametrize_classifiers
def test_swapped_codes_raise_despite_noise(make_classifier):
    X, is_churn = make_churn_data(1000)
    classifier = make_classifier(CHURN_DRAWING)
    with pytest.raises(DataError, match=r"fit \{'churn': 1, 'stay': 0\} better"):
        classifier.fit(X, is_churn * 1)
    for y in (np.where(is_churn, "churn", "stay"), 1 - is_churn):
        assert classifier.fit(X, y).score(X, y) == ((X.x > 50) == is_churn).mean()


@parametrize_classifiers
def test_swapped_codes_raise_when_one_class_is_rare(make_classifier):
    X = pd.DataFrame({"x": np.arange(1000.0)})
    is_fraud = (X.x >= 900) & (X.x % 5 == 0)
    drawing = make_range_drawing(("ok", None, 899.5), ("fraud", 899.5, None))
    with pytest.raises(DataError, match="sorted order"):
        make_classifier(drawing).fit(X, is_fraud * 1)


def test_one_swapped_pair_among_many_classes_raises():
    drawing = make_range_drawing(*((label, x, x) for x, label in enumerate("abcdefgh")))
    X = {"x": np.tile(np.arange(8), 20)}
    with pytest.raises(DataError, match="'g': 7, 'h': 6"):
        InteractiveClassifier(drawing).fit(X, np.tile([0, 1, 2, 3, 4, 5, 7, 6], 20))


@parametrize_classifiers
@pytest.mark.parametrize("placeholder", [0, 0.0, 1])
def test_placeholder_target_raises(make_classifier, placeholder):
    X, _ = make_churn_data(50)
    classifier = make_classifier(CHURN_DRAWING)
    if isinstance(classifier, RulesFirstClassifier):
        classifier.set_params(model=AdaBoostClassifier())  # accepts a single class
    with pytest.raises(DataError, match=r"in every row.*`Drawing\.label`"):
        classifier.fit(X, np.full(50, placeholder))


def test_placeholder_target_raises_for_single_label():
    with pytest.raises(DataError, match="in every row"):
        InteractiveClassifier(make_range_drawing(("a", 0, 1))).fit({"x": [0, 5]}, [0, 0])


def test_integer_label_keeps_its_value_in_fold_without_positives():
    classifier = InteractiveClassifier(make_range_drawing((1, 5, 9))).fit({"x": [0, 5]}, [0, 0])
    assert classifier.predict({"x": [0, 5]}).tolist() == [0, 1]


def test_single_class_folds_are_accepted_if_drawing_agrees():
    classifier, X = InteractiveClassifier(CHURN_DRAWING), pd.DataFrame({"x": [30, 40, 60, 70]})
    y = ["stay", "stay", "churn", "churn"]
    probabilities = cross_val_predict(classifier, X, y, cv=KFold(2), method="predict_proba")
    assert probabilities.argmax(axis=1).tolist() == [1, 1, 0, 0]


def test_fold_with_only_false_positives_of_rare_label_is_accepted():
    X = pd.DataFrame({"x": np.arange(100)})
    y = np.where(X.x >= 98, "fraud", "fine")
    classifier = InteractiveClassifier(
        make_range_drawing(("fine", 3, 97), ("fraud", 0, 2), ("fraud", 98, 99))
    )
    probabilities = cross_val_predict(classifier, X, y, cv=KFold(2), method="predict_proba")
    assert np.flatnonzero(probabilities.argmax(axis=1)).tolist() == [0, 1, 2, 98, 99]


@pytest.mark.filterwarnings("ignore:No training row lies in any region")
@pytest.mark.parametrize("majority_class", ["fine", "ok"])
@pytest.mark.parametrize(("covered_count", "true_positive_count"), [(50, 10), (3, 0), (0, 0)])
def test_rare_label_maps_to_rare_class(majority_class, covered_count, true_positive_count):
    X = pd.DataFrame({"x": np.arange(1000.0)[::-1] + covered_count})
    is_fraud = (X.index < true_positive_count) | (X.index >= 995)
    classifier = InteractiveClassifier(make_range_drawing(("fraud", 1000, None)))
    voting = VotingClassifier([("drawn", classifier)])
    voting.fit(X, np.where(is_fraud, "fraud", majority_class))
    assert voting.predict(pd.DataFrame({"x": [5, 1001]})).tolist() == [majority_class, "fraud"]


def test_ensembles_accept_noisy_drawing():
    X, is_churn = make_churn_data(200)
    y = np.where(is_churn, "churn", "stay")
    classifier = InteractiveClassifier(CHURN_DRAWING, columns=["x"])
    boosting = AdaBoostClassifier(classifier, n_estimators=3, learning_rate=0.5)
    for ensemble in (
        VotingClassifier([("drawn", classifier)]),
        StackingClassifier([("drawn", classifier)]),
        BaggingClassifier(classifier, 20, max_samples=0.5, random_state=0),
        boosting,
        VotingClassifier([("boosted", boosting)]),
    ):
        np.testing.assert_array_equal(ensemble.fit(X, y).predict(X) == "churn", X.x > 50)


@pytest.mark.parametrize(
    ("row_count", "is_swapped", "min_rate", "max_rate"),
    [(10, False, 0, 0.01), (50, False, 0, 0), (300, True, 0.99, 1)],
)
def test_rejection_rate(row_count, is_swapped, min_rate, max_rate):
    samples = (make_churn_data(row_count, seed) for seed in range(200))
    classifier = InteractiveClassifier(CHURN_DRAWING)
    rate = np.mean([is_rejected(classifier, X, (mask == is_swapped) * 1) for X, mask in samples])
    assert min_rate <= rate <= max_rate
