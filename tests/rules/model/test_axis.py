import numpy as np

from rules import Axis
from rules.data.columns import Columns


def test_ratio_is_non_finite_for_non_finite_operand_or_zero_denominator():
    data = Columns({"a": [6, 1, 0, 1, None], "b": [3, 0, 0, np.inf, 1]})
    coordinates = Axis(ratio=("a", "b")).compute_coordinates(data)
    assert coordinates[0] == 2
    assert not np.isfinite(coordinates[1:]).any()


def test_axis_is_independent_of_weight_order():
    weights = [("a", 0.1), ("b", np.float32(2)), ("c", -3)]
    assert Axis(weights=weights) == Axis(weights=weights[::-1])
    assert Axis(weights=weights, name="PC1").title == "PC1: -3 c +2 b +0.1 a"
