import numpy as np

from rules import InteractiveRegressor
from tests.rules.drawings import make_range_drawing


def test_overlaps_are_averaged_and_uncovered_rows_get_their_mean():
    regressor = InteractiveRegressor(make_range_drawing((None, 0, 2), (None, 2, 4)))
    regressor.fit({"x": [0, 1, 3, 9, None]}, [1, 3, 10, 100, 200])
    assert regressor.region_values_ == {"r0": 2, "r1": 10}
    assert regressor.predict({"x": [0, 2, 4, 7]}).tolist() == [2, 6, 10, 150]


def test_higher_priority_region_excludes_its_rows_from_other_means():
    regressor = InteractiveRegressor(make_range_drawing((None, 0, 9), (None, 4, 5, 1)))
    regressor.fit({"x": [0, 1, 4]}, [1, 4, 50], sample_weight=[2, 1, 3])
    assert regressor.predict({"x": [9, 5, 20]}).tolist() == [2, 50, 26]


def test_region_without_training_rows_is_ignored():
    regressor = InteractiveRegressor(make_range_drawing((None, 0, 9), (None, 4, 5, 1)))
    regressor.fit({"x": [0, 20]}, [1, 7])
    assert np.isnan(regressor.region_values_["r1"])
    assert regressor.predict({"x": [4]}) == [1]
