import pytest

from rules import Axis, Chart, Drawing, InteractiveOutlierDetector, Parent, Region, RulesError
from tests.rules.drawings import make_range_drawing

DRAWING = make_range_drawing(("a", 0, 4), (None, 3, 6, 5))
X = {"x": [1, 3, 9, None]}


@pytest.mark.parametrize(("threshold", "expected"), [(1, [1, 1, -1, -1]), (2, [-1, 1, -1, -1])])
def test_row_in_fewer_than_threshold_regions_is_outlier(threshold, expected):
    detector = InteractiveOutlierDetector(DRAWING, threshold)
    assert detector.predict(X).tolist() == detector.fit_predict(X).tolist() == expected
    assert detector.score_samples(X).tolist() == [1, 2, 0, 0]
    assert (detector.decision_function(X) + detector.offset_).tolist() == [1, 2, 0, 0]


def test_unlabelled_parent_region_is_not_counted():
    child_chart = Chart(
        "inner", Axis("x"), parent=Parent("r0"), regions=[Region("s", range=(2, 20))]
    )
    drawing = Drawing(charts=[*make_range_drawing((None, 0, 4)).charts, child_chart])
    assert InteractiveOutlierDetector(drawing).predict(X).tolist() == [-1, 1, -1, -1]


def test_invalid_threshold_raises():
    with pytest.raises(RulesError, match=r"`threshold` must be a number .* got -1"):
        InteractiveOutlierDetector(DRAWING, -1).fit(X)
