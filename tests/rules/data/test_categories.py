import io

import pandas as pd
import pytest

from rules import Axis, Chart, Drawing, Region
from rules.data.categories import find_category_indices


@pytest.mark.parametrize(
    ("categories", "values", "expected"),
    [
        (("north", "south"), ["NORTH", "North ", " south", "nor th"], [0, 0, 1, -1]),
        (("north", "North"), ["north", "North", "North ", "NORTH"], [0, 1, 1, -1]),
        (("a", "a "), ["a", "a ", " a"], [0, 1, -1]),
        (("Straße", "é"), ["STRASSE", "E\N{COMBINING ACUTE ACCENT}", "e"], [0, 1, -1]),
        (("01", "02", "1.50"), [1, 2.0, "2", 1.5, 3], [0, 1, 1, 2, -1]),
        (("01", "001"), ["01", "001", 1], [0, 1, -1]),
        (("01", "1"), ["01", 1], [0, 1]),
        ((1, 2), ["01", "2.0", True], [0, 1, 0]),
        ((False, True), ["TRUE", "false", 1], [1, 0, 1]),
        (("09007199254740993",), [9007199254740993, 9007199254740992], [0, -1]),
    ],
)
def test_matches_unambiguous_categories_in_any_order(categories, values, expected):
    assert find_category_indices(values, categories).tolist() == expected
    reversed_indices = [len(categories) - 1 - index if index >= 0 else -1 for index in expected]
    assert find_category_indices(values, categories[::-1]).tolist() == reversed_indices


def test_zero_padded_category_matches_after_read_csv():
    axis = Axis("code", "category", categories=("01", "02"))
    drawing = Drawing(charts=[Chart("c", axis, regions=[Region("r", "a", range=(-0.5, 0.5))])])
    frame = pd.read_csv(io.StringIO("code,x\n01,1\n02,1\n,1\n"))
    assert drawing.label(frame).notna().tolist() == [True, False, False]
