import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import average_precision_score

from drawtool.editor.suggest.detail import DETAILS
from drawtool.editor.suggest.drawing_search import suggest_drawing
from rules import Axis, Chart, DataError, Drawing, InteractiveClassifier, InteractiveRegressor
from tests.speed.suggestions import (
    compare_with_forest,
    load_tables,
    score_shuffled_labels,
    suggest_with_split,
)

SPLIT_COUNTS = {"Penguins": 5, "Wine": 5, "Breast cancer": 5, "Titanic": 5, "California housing": 1}


@pytest.fixture
def frame():
    return pd.DataFrame(np.random.default_rng(0).normal(size=(3_000, 6))).add_prefix("x")


def fit_suggestion(estimator_class, frame, detail=DETAILS["balanced"]):
    """Return the estimator of a suggested drawing within the limits, and the holdout rows."""
    drawing = suggest_with_split(frame, "y", 0, detail)
    assert len(drawing.charts) <= detail.max_charts
    assert len(drawing.regions) <= detail.max_regions
    assert all(r.suggested and len(r.outline) <= detail.max_vertices for r in drawing.regions)
    holdout_mask = drawing.split.sealed(frame)
    train = frame[~holdout_mask]
    return estimator_class(drawing).fit(train, train.y), frame[holdout_mask]


def compute_holdout_score(estimator_class, frame, detail=DETAILS["balanced"]):
    model, holdout = fit_suggestion(estimator_class, frame, detail)
    return model.score(holdout, holdout.y)


@pytest.mark.parametrize("name", SPLIT_COUNTS)
def test_mean_accuracy_is_close_to_random_forest(outside_data, name):
    _, frame, target, min_difference = next(
        table for table in load_tables(outside_data) if table[0] == name
    )
    accuracy, forest_accuracy = compare_with_forest(frame, target, range(SPLIT_COUNTS[name]))
    assert accuracy - forest_accuracy > min_difference


def test_accuracy_on_shuffled_labels_matches_majority_class(penguins):
    drawing_accuracy, majority_accuracy = score_shuffled_labels(penguins, "species", range(3))
    assert drawing_accuracy == pytest.approx(majority_accuracy, abs=0.06)


def test_numeric_noise_gets_one_region(frame):
    model, holdout = fit_suggestion(InteractiveRegressor, frame[:800].rename(columns={"x5": "y"}))
    assert len(model.drawing.regions) == 1
    assert abs(model.score(holdout, holdout.y)) < 0.05


def test_target_that_depends_on_four_columns_is_fitted(frame):
    is_central = np.hypot(frame.x0, frame.x1) < 1.2
    frame["y"] = np.where(is_central, np.where(frame.x2 * frame.x3 > 0, "a", "b"), "c")
    assert compute_holdout_score(InteractiveClassifier, frame) > 0.93


def test_numeric_target_is_fitted_better_with_more_detail(frame):
    frame["y"] = frame.sum(axis=1)
    simple, balanced = (
        compute_holdout_score(InteractiveRegressor, frame, DETAILS[name])
        for name in ("simple", "balanced")
    )
    assert 0.85 < simple < balanced


def test_numeric_target_is_fitted_on_categories_dates_and_missing_values(frame):
    frame["kind"] = np.take(list("abcdef"), frame.index % 6)
    frame["day"] = pd.Timestamp("2026-01-01") + pd.to_timedelta(frame.pop("x0") * 50, "D")
    frame["y"] = 4 * frame.kind.isin(list("ace")) + 3 * (frame.day > "2026") + frame.x1.clip(-1, 1)
    frame.loc[::4, "x1"] = np.nan
    assert compute_holdout_score(InteractiveRegressor, frame) > 0.93


def test_rare_class_is_ranked_almost_as_well_as_by_a_forest():
    generator = np.random.default_rng(0)
    frame = pd.DataFrame(generator.normal(size=(22_500, 6))).add_prefix("x")
    probabilities = 1 / (1 + np.exp(6 - 1.5 * (frame.x0 + frame.x1 - frame.x2)))
    frame["y"] = generator.random(len(frame)) < probabilities
    model, holdout = fit_suggestion(InteractiveClassifier, frame[:2_500])
    assert model.drawing.default_label is False
    train, test = frame[:2_500].drop(holdout.index), frame[2_500:]
    forest = RandomForestClassifier(random_state=0).fit(train.drop(columns="y"), train.y)
    drawing_score = average_precision_score(test.y, model.predict_proba(test)[:, 1])
    forest_score = average_precision_score(
        test.y, forest.predict_proba(test.drop(columns="y"))[:, 1]
    )
    assert drawing_score > forest_score - 0.08


def test_many_classes_are_separated_on_several_charts(frame):
    frame["y"] = frame.idxmax(axis=1)
    assert compute_holdout_score(InteractiveClassifier, frame) > 0.85


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "column",
    [
        np.arange(60) // 2 * 1e300,
        np.arange(60) * 1e-300,
        np.arange(60) // 20 + 10**12,
        [*"abc"] * 20,
    ],
    ids=["huge", "tiny", "discrete", "category"],
)
def test_numeric_target_is_fitted_on_a_single_awkward_column(column):
    frame = pd.DataFrame({"x": np.sort(column), "constant": 1.5})
    y_true = (frame.index >= 20) * 1.5
    drawing = suggest_drawing(frame, y_true, Drawing())
    assert InteractiveRegressor(drawing).fit(frame, y_true).score(frame, y_true) > 0.9


def test_constant_target_raises(frame):
    with pytest.raises(DataError, match="at least two different values"):
        suggest_with_split(frame.assign(y="a"), "y", 0)


def test_non_empty_drawing_raises(frame):
    drawing = Drawing(charts=[Chart("c", Axis("x0"))])
    with pytest.raises(DataError, match="must be empty, but it has 1 chart"):
        suggest_drawing(frame, frame.x0.to_numpy(), drawing)
