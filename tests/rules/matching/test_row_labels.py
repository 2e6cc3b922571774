import io
import zlib

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from rules import Axis, Chart, Drawing, DrawingError, InteractiveClassifier, Region
from rules.matching.row_keys import choose_row_key
from rules.model.manual_labels import RowKey, RowLabel
from tests.rules.manual_labels import add_manual_labels

DRAWING = Drawing(
    charts=[
        Chart(
            "c1",
            Axis("x"),
            regions=[Region("r1", "low", range=(0, 2)), Region("r2", "high", range=(3, 4))],
        )
    ]
)
VALUES = {"x": [0.5, 1.5, 3.5, 9.0], "note": ["a", "b", None, "d"]}
FRAMES = {
    "values": pd.DataFrame(VALUES),
    "integer id": pd.DataFrame({**VALUES, "order_id": [7, 2**60, 2**60 + 1, -1]}),
    "text id": pd.DataFrame({**VALUES, "id": ["1e3", "1000", "x", "007"]}),
}


@pytest.mark.parametrize("frame", FRAMES.values(), ids=FRAMES)
def test_manual_labels_win_in_any_order_and_library(frame):
    drawing = Drawing.from_data(add_manual_labels(DRAWING, frame, {1: "high", 2: None}).to_data())
    expected = ["low", "high", "", ""]
    assert drawing.row_key.by == ("values" if frame is FRAMES["values"] else "id")
    assert drawing.label(frame.iloc[::-1, ::-1]).fillna("").tolist() == expected[::-1]
    text_frame = pd.read_csv(io.StringIO(frame.to_csv(index=False)), dtype=str)
    for table in (pa.table(frame), text_frame, frame.astype(object)):
        assert drawing.label(table).fillna("").tolist() == expected
    assert drawing.label(dd.from_pandas(frame, 2)).compute().fillna("").tolist() == expected
    sources = drawing.replace(default_label="low").explain(frame)["source"]
    assert sources.tolist() == ["region", "manual", "manual", "default"]


def test_estimators_ignore_manual_labels():
    frame = FRAMES["values"][:3]
    classifier = InteractiveClassifier(add_manual_labels(DRAWING, frame, {0: "high"}))
    expected = ["low", "low", "high"]
    assert classifier.fit(frame, expected).predict(frame).tolist() == expected
    assert classifier.explain(frame)["label"].tolist() == expected


def test_integer_labels_keep_their_type():
    drawing = Drawing(charts=[Chart("c1", Axis("x"), regions=[Region("r1", 1, range=(0, 2))])])
    labels = add_manual_labels(drawing, FRAMES["values"], {3: 5}).label(FRAMES["values"])
    assert labels.tolist() == [1, 1, pd.NA, 5]


def test_texts_with_equal_checksums_are_different_rows():
    assert zlib.crc32(b"plumless") == zlib.crc32(b"buckeroo")
    frame = pd.DataFrame({"x": 1.0, "text": ["plumless", "buckeroo"]})
    assert add_manual_labels(DRAWING, frame, {0: "high"}).label(frame).tolist() == ["high", "low"]


def test_repeated_ids_and_row_numbers_do_not_identify_rows():
    frame = pd.DataFrame({"x": np.arange(3.0), "user_id": [1, 1, 2], "index": range(3)})
    assert choose_row_key(DRAWING, frame).by == "values"


def test_missing_key_column_warns():
    drawing = add_manual_labels(DRAWING, FRAMES["text id"], {0: "high"})
    with pytest.warns(UserWarning, match="not applied: the data lack 'id'"):
        assert drawing.label(FRAMES["values"])[0] == "low"


@pytest.mark.parametrize(
    ("row_key", "keys", "message"),
    [
        (None, [1], "needs a `row_key`"),
        (RowKey("id", ["id"], ["numbers"]), [1, 1], "appears twice"),
        (RowKey("id", ["id"], ["numbers"]), ["1"], "must be an integer"),
        (RowKey("values", ["x"], ["numbers"]), ["xyz"], "16 hexadecimal digits"),
    ],
)
def test_invalid_keys_are_refused(row_key, keys, message):
    with pytest.raises(DrawingError, match=message):
        DRAWING.replace(row_key=row_key, manual_labels=[RowLabel(key, "low") for key in keys])
