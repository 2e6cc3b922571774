"""The faster forests and imputer return exactly what scikit-learn's own do."""

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from rules.benchmark.inputs.features import FeatureSet
from rules.benchmark.inputs.forests import LeafOrderedForestClassifier, LeafOrderedForestRegressor
from rules.benchmark.inputs.problem import Problem


@pytest.mark.parametrize(
    ("forest_class", "reference_class", "method"),
    [
        (LeafOrderedForestClassifier, RandomForestClassifier, "predict_proba"),
        (LeafOrderedForestClassifier, RandomForestClassifier, "predict"),
        (LeafOrderedForestRegressor, RandomForestRegressor, "predict"),
    ],
)
def test_forest_predicts_as_its_base_class(forest_class, reference_class, method):
    rng = np.random.default_rng(0)
    X, y, X_test = rng.normal(size=(200, 3)), rng.integers(3, size=200), rng.normal(size=(500, 3))
    actual, expected = (
        getattr(model_class(5, random_state=0).fit(X, y), method)(X_test)
        for model_class in (forest_class, reference_class)
    )
    np.testing.assert_array_equal(actual, expected)


def test_missing_numbers_get_the_median_and_an_empty_column_gets_zero():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(60, 4)), columns=[*"abcd"]).mask(
        rng.random((60, 4)) < 0.3
    )
    train = frame[:40].assign(d=np.nan)
    preprocessor = FeatureSet.from_table(frame, {}).build_preprocessor(
        Problem("regression", np.empty(0)), seed=0
    )
    reference = make_pipeline(
        SimpleImputer(strategy="median", add_indicator=True, keep_empty_features=True),
        StandardScaler(),
    )
    np.testing.assert_array_equal(
        preprocessor.fit(train).transform(frame), reference.fit(train).transform(frame)
    )


def test_numbers_that_vary_only_after_the_first_rows_are_a_feature():
    frame = pd.DataFrame({"late": np.arange(5_000) // 4_999 * 0.5, "flat": 1.5})
    features = FeatureSet.from_table(frame, {})
    assert (features.numeric_columns, features.excluded_columns) == (
        ("late",),
        {"flat": "constant"},
    )
