import numpy as np
import pandas as pd
import pytest

from rules import DataError
from rules.data.target import MAX_CLASSES, encode_target


@pytest.mark.parametrize(
    ("y", "expected_codes", "expected_classes"),
    [
        (np.array(["b", "a", "b"]), [1, 0, 1], ("a", "b")),
        (np.array([10.0, 2.0, np.nan]), [1, 0, -1], (2, 10)),
        (np.array([2.5, 1.0]), [1, 0], ("1", "2.5")),
        (np.array(["2024-03-01"], "datetime64[ns]"), [0], ("2024-03-01 00:00:00",)),
        (pd.Series([True, None, False], dtype="boolean"), [1, -1, 0], (False, True)),
        (pd.Series([1, "1", "a"]), [0, 0, 1], ("1", "a")),
        (pd.Series(pd.Categorical(["b", "a"], ["c", "b", "a"])), [1, 0], ("a", "b")),
        (pd.Series([None], dtype="str"), [-1], ()),
    ],
)
def test_encode_target_returns_sorted_classes_of_one_type(y, expected_codes, expected_classes):
    codes, classes, original_classes = encode_target(y, code_dtype=np.int16)
    assert (codes.tolist(), codes.dtype) == (expected_codes, np.int16)
    assert repr(classes) == repr(expected_classes)
    assert (len(original_classes), original_classes.dtype) == (len(classes), y.dtype)


def test_encode_target_enforces_max_classes():
    y = pd.Series(range(MAX_CLASSES + 1), name="code")
    assert len(encode_target(y[1:]).classes) == MAX_CLASSES
    assert len(encode_target(y, max_classes=None).classes) == MAX_CLASSES + 1
    with pytest.raises(DataError, match="'code' has 2,001 different values; the limit is 2,000"):
        encode_target(y)
