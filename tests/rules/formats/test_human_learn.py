import numpy as np
import pytest

from rules import Drawing, DrawingError
from rules.model.base_drawing import MAX_REGIONS

XS, YS = [0, 4, 0], [0, 0, 2]


def make_chart_data(polygons, x="x", y="y"):
    return {"chart_id": "1", "x": x, "y": y, "polygons": polygons}


def test_zero_area_outlines_are_skipped_and_their_labels_kept():
    degenerate = {"x": [[], [1], [1, 2], [0, 1, 2]], "y": [[], [1], [1, 3], [0, 2, 4]]}
    drawing = Drawing.from_data([make_chart_data({"b": degenerate, "a": {"x": [XS], "y": [YS]}})])
    assert [region.label for region in drawing.regions] == ["a"]
    assert drawing.classes == ("a", "b")


def test_result_is_independent_of_key_order():
    polygons = {"a": {"x": [XS], "y": [YS]}, "b": {"x": [YS], "y": [XS]}}
    reordered = {"b": {"y": [XS], "x": [YS]}, "a": {"y": [YS], "x": [XS]}}
    assert Drawing.from_data([make_chart_data(polygons)]) == Drawing.from_data(
        [make_chart_data(reordered)]
    )


def test_integer_columns_and_labels_apply_to_arrays():
    drawing = Drawing.from_data([make_chart_data({7: {1: np.array([XS]), 0: [YS]}}, x=1, y=0)])
    assert drawing.label(np.array([[0, 3], [3, 0]])).fillna(0).tolist() == [7, 0]


@pytest.mark.parametrize(
    ("coordinates", "message"),
    [
        ({"x": [XS], "y": [[0, 0]]}, r"3 values of x for 2 of y - at `\$\[0\].polygons\['a'\]`"),
        ({"x": [XS, XS], "y": [YS]}, "2 lists of x for 1 of y"),
        ({"x": [XS, XS], "y": [YS, [0, np.nan, 1]]}, "not finite .* outline 1"),
        ({"x": [XS], "y": [[0, None, 1]]}, r"polygons\['a'\]\['y'\]\[0\]\[1\]`"),
        ({"x": [XS]}, "coordinates of 'y' are missing"),
        ([], r"Expected `object`, got `array` - at `\$\[0\].polygons"),
        ({"x": [XS] * (MAX_REGIONS + 1), "y": [YS] * (MAX_REGIONS + 1)}, "limit of 2,000 regions"),
    ],
)
def test_invalid_polygons_error_names_cause_and_location(coordinates, message):
    with pytest.raises(DrawingError, match=message):
        Drawing.from_data([make_chart_data({"a": coordinates})])
