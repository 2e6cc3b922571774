"""`fit` rejects data in the wrong units, and accepts valid data far from a region."""

import numpy as np
import pandas as pd
import pytest
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import (
    MaxAbsScaler,
    MinMaxScaler,
    PowerTransformer,
    QuantileTransformer,
    RobustScaler,
    StandardScaler,
)

from rules import (
    Axis,
    Chart,
    DataError,
    Drawing,
    InteractiveClassifier,
    InteractiveOutlierDetector,
    InteractivePreprocessor,
    InteractiveRegressor,
    Region,
    RulesFirstClassifier,
    RulesFirstRegressor,
    compare,
)
from tests.rules.drawings import make_box, make_range_drawing

X = pd.DataFrame(np.random.default_rng(0).uniform(20, 80, (200, 2)), columns=["x", "y"])
Y = (X["x"] > 50).to_numpy() * 1
OPEN_RANGES = make_range_drawing((0, None, 50), (1, 50, None))
UNITS_MESSAGE = "not in the drawing's units"
ESTIMATORS = {
    "classifier": InteractiveClassifier,
    "regressor": InteractiveRegressor,
    "outliers": InteractiveOutlierDetector,
    "preprocessor": InteractivePreprocessor,
    "rules first classifier": lambda drawing: RulesFirstClassifier(drawing, DummyClassifier()),
    "rules first regressor": lambda drawing: RulesFirstRegressor(drawing, DummyRegressor()),
}
parametrize_estimators = pytest.mark.parametrize(
    "make_estimator", ESTIMATORS.values(), ids=ESTIMATORS
)
ignore_empty_regions = pytest.mark.filterwarnings("ignore:No training row lies in any region")


def make_drawing(*axes, **geometry):
    return Drawing(charts=[Chart("c", *axes, regions=[Region("r", 1, **geometry)])])


def fit_after_scaler(scaler, estimator):
    return make_pipeline(scaler.set_output(transform="pandas"), estimator).fit(X, Y)


@parametrize_estimators
def test_standard_scaler_raises_with_open_ranges(make_estimator):
    with pytest.raises(DataError, match=r"'x' are not in the drawing's units.* 50 to 50.*scaler"):
        fit_after_scaler(StandardScaler(), make_estimator(OPEN_RANGES))


@pytest.mark.parametrize(
    "scaler",
    [
        StandardScaler(),
        MinMaxScaler(),
        MaxAbsScaler(),
        RobustScaler(),
        PowerTransformer(),
        QuantileTransformer(n_quantiles=20),
    ],
)
@pytest.mark.parametrize(
    "drawing",
    [
        make_range_drawing((0, None, 50)),
        make_range_drawing((0, 0, 50), (1, 50, None)),
        make_drawing(Axis("x", "log"), range=(50, None)),
        make_drawing(Axis("x"), Axis("y"), outline=make_box(50, -5, 90, 90)),
        make_drawing(Axis(weights=[("x", 1), ("y", 0.1)], offset=-55), range=(0, None)),
    ],
)
def test_scalers_raise_for_any_region_type(scaler, drawing):
    with pytest.raises(DataError, match=UNITS_MESSAGE):
        fit_after_scaler(scaler, InteractiveClassifier(drawing))


@parametrize_estimators
@pytest.mark.parametrize("factor", [0.001, 1000])
def test_thousandfold_unit_change_raises(make_estimator, factor):
    with pytest.raises(DataError, match=UNITS_MESSAGE):
        make_estimator(OPEN_RANGES).fit(X * factor, Y)


@pytest.mark.parametrize("name", ["classifier", "rules first classifier", "outliers"])
def test_subset_of_scaled_rows_raises_if_regions_should_contain_rows(name):
    scaled = (X - X.mean()) / X.std()
    with pytest.raises(DataError, match=UNITS_MESSAGE):
        ESTIMATORS[name](make_range_drawing((1, 50, None))).fit(scaled[:100], Y[:100])


@parametrize_estimators
@pytest.mark.parametrize("ranges", [[(0, None, 0), (1, 0, None)], [(1, -10, 10)], [(1, 0, 1e6)]])
def test_drawing_in_standardised_units_is_accepted(make_estimator, ranges):
    pipeline = fit_after_scaler(StandardScaler(), make_estimator(make_range_drawing(*ranges)))
    assert pipeline.n_features_in_ == 2


@ignore_empty_regions
@pytest.mark.parametrize("name", [name for name in ESTIMATORS if name != "outliers"])
@pytest.mark.parametrize(
    "ranges",
    [[(1, 5000, None)], [(0, None, 5000), (1, 5000, None)], [(1, None, 0.001)], [(1, None, -999)]],
)
def test_rare_class_region_far_from_every_row_is_accepted(name, ranges):
    estimator = ESTIMATORS[name](make_range_drawing(*ranges))
    assert estimator.fit(X, (X.index < 4) * 1).n_features_in_ == 2


@ignore_empty_regions
def test_boosted_weights_do_not_make_rare_class_common():
    y = (X.index < 4) * 1
    classifier = InteractiveClassifier(make_range_drawing((1, 5000, None)))
    assert classifier.fit(X, y, 1 + 48 * y).predict({"x": [6000]}) == [1]


@ignore_empty_regions
def test_indicator_values_are_not_mistaken_for_scaler_output():
    classifier = InteractiveClassifier(make_range_drawing((1, 5, None)))
    assert classifier.fit({"x": [0, 1, 0]}, [0, 0, 0]).predict({"x": [1, 6]}).tolist() == [0, 1]


@pytest.mark.parametrize("row_count", [10, 50])
def test_long_tailed_folds_are_accepted(row_count):
    rng = np.random.default_rng(0)
    threshold = np.exp(1.5 * 2.33)  # the 99th percentile
    classifier = InteractiveClassifier(
        make_range_drawing((0, None, threshold), (1, threshold, None))
    )
    for x in rng.lognormal(0, 1.5, (100, row_count)):
        assert classifier.fit({"x": x}, (x > threshold) * 1).score({"x": x}, x > threshold) == 1


def test_ablation_accepts_empty_and_harmful_regions_with_class_codes():
    drawing = make_range_drawing(("a", None, 50), ("b", 50, 75), ("a", 75, 80), ("b", 5000, None))
    report = compare(drawing, X, Y, metrics="accuracy", opponents=["dummy"])
    changes = report.ablation.set_index("id")["change"]
    assert changes["r2"] > changes["r3"] == 0
