import numpy as np
import pandas as pd
import pytest

from rules import Chart, DataError, Drawing, Label
from rules.analysis.label_errors import find_label_errors
from rules.model.map_reference import MapReference

DRAWING = Drawing(labels=[Label("a"), Label("b")])
TRUTH = np.arange(80) % 2
WRONG_ROWS = [3, 10, 41]


def make_frame(kind):
    rng = np.random.default_rng(0)
    if kind == "numbers":
        return pd.DataFrame({"x": TRUTH * 8 + rng.normal(size=len(TRUTH))})
    if kind == "vectors":
        vectors = rng.normal(size=(len(TRUTH), 6)) + TRUTH[:, None] * [8, -8, 8, 0, 0, 0]
        return pd.DataFrame({"x": [",".join(map(str, vector)) for vector in vectors]})
    topics = [["pay", "bill", "card", "bank", "cash"], ["rain", "wind", "snow", "sun", "fog"]]
    return pd.DataFrame({"x": [" ".join(rng.choice(topics[label], 8)) for label in TRUTH]})


@pytest.mark.parametrize("kind", ["numbers", "text", "vectors"])
def test_flipped_labels_are_listed_by_descending_margin(kind):
    frame, drawing, labels = make_frame(kind), DRAWING, TRUTH.copy()
    if kind == "vectors":  # only the map can read these
        drawing = drawing.replace(charts=[Chart.from_map("c1", MapReference.fit(frame, "x"))])
    labels[WRONG_ROWS] ^= 1
    labels[0] = -1
    errors = find_label_errors(drawing, frame.assign(drawn_label=labels * 9), labels)
    expected = {row: "ab"[TRUTH[row]] for row in WRONG_ROWS}
    assert {error.row_index: error.predicted_label for error in errors} == expected
    assert errors == sorted(errors, key=lambda error: -error.margin)


def test_label_with_one_row_is_doubted():
    labels = np.where(np.arange(len(TRUTH)) == 7, 1, 0)
    assert [error[:2] for error in find_label_errors(DRAWING, make_frame("numbers"), labels)] == [
        (7, "a")
    ]


def test_one_label_or_constant_columns_are_refused():
    with pytest.raises(DataError, match="two labels, got 80 and 1"):
        find_label_errors(DRAWING, make_frame("numbers"), TRUTH * 0)
    with pytest.raises(DataError, match="No column varies"):
        find_label_errors(DRAWING, pd.DataFrame({"x": TRUTH * 0}), TRUTH)
