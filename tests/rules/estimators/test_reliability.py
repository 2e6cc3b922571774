import numpy as np
import pandas as pd
import pytest
from sklearn.calibration import CalibratedClassifierCV
from sklearn.metrics import brier_score_loss, precision_score
from sklearn.model_selection import TunedThresholdClassifierCV

from rules import InteractiveClassifier
from tests.rules.drawings import make_range_drawing

RATES = [0.79, 0.64, 0.49, 0.1, 0.01]
DRAWING = make_range_drawing(*((1, x, x) for x in range(4)))
X = pd.DataFrame({"x": np.repeat(np.arange(5.0), 1_000)})
y = np.concatenate([np.arange(1_000) % 100 < round(rate * 100) for rate in RATES]).astype(int)
ORDER = np.random.default_rng(0).permutation(len(y))
X, y = X.iloc[ORDER], y[ORDER]
POINTS = pd.DataFrame({"x": np.arange(5.0)})


def test_probabilities_rank_regions_by_reliability_and_keep_the_drawn_class():
    classifier = InteractiveClassifier(DRAWING).fit(X, y)
    probabilities = classifier.predict_proba(POINTS)
    assert probabilities[[0, 1, 4], 1] == pytest.approx([0.79, 0.64, 0.01], abs=0.002)
    assert (np.diff(probabilities[:, 1]) < 0).all()
    assert classifier.predict(POINTS).tolist() == [1, 1, 1, 1, 0]
    assert probabilities.argmax(axis=1).tolist() == [1, 1, 1, 1, 0]


def test_few_rows_are_shrunk():
    table = {"x": [0] * 2 + [1] * 95 + [1] * 5 + [9] * 900}
    classifier = InteractiveClassifier(DRAWING).fit(table, [1] * 97 + [0] * 905)
    two_of_two, most_of_many = classifier.predict_proba({"x": [0, 1]})[:, 1]
    assert 0.5 < two_of_two < most_of_many


def test_overlap_has_its_own_probability_and_unseen_overlap_uses_its_regions():
    drawing = make_range_drawing((1, 0, 1), (1, 1, 2))
    table = {"x": np.repeat([0, 1, 2, 9], 100)}
    target = np.concatenate([np.arange(100) < count for count in (90, 60, 90, 0)]).astype(int)
    classifier = InteractiveClassifier(drawing).fit(table, target)
    assert classifier.predict_proba({"x": [0, 1]})[:, 1] == pytest.approx([0.9, 0.6], abs=0.02)
    classifier.fit(table, target, sample_weight=table["x"] != 1)
    single, overlap = classifier.predict_proba({"x": [0, 1]})[:, 1]
    assert overlap > single


def test_threshold_tuning_drops_the_unreliable_regions():
    tuned = TunedThresholdClassifierCV(InteractiveClassifier(DRAWING), scoring="f1", cv=2)
    assert tuned.fit(X, y).predict(POINTS).tolist() == [1, 1, 1, 0, 0]
    assert precision_score(y, tuned.predict(X)) == pytest.approx(0.64)


def test_calibration_recovers_the_rates_below_one_half():
    classifier = InteractiveClassifier(DRAWING)
    calibrated = CalibratedClassifierCV(classifier, method="isotonic").fit(X, y)
    assert calibrated.predict_proba(POINTS)[:, 1] == pytest.approx(RATES, abs=0.01)
    assert brier_score_loss(y, calibrated.predict_proba(X)[:, 1]) < brier_score_loss(
        y, classifier.fit(X, y).predict_proba(X)[:, 1]
    )
