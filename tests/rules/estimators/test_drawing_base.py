"""Behaviour common to the four estimators that are built from a drawing."""

import json
import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from sklearn.base import clone
from sklearn.utils.estimator_checks import parametrize_with_checks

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
)
from tests.rules.drawings import make_box, make_outline_drawing

ESTIMATOR_CLASSES = [
    InteractiveClassifier,
    InteractiveOutlierDetector,
    InteractivePreprocessor,
    InteractiveRegressor,
]
parametrize_estimators = pytest.mark.parametrize("estimator_class", ESTIMATOR_CLASSES)

DRAWING = make_outline_drawing(make_box(10, 10, 20, 20))
FRAME = pd.DataFrame({"y": [15, 15, 30, None], "note": list("wxyz"), "x": [12, 20, 15, 15]})
TARGET = np.array([0, 0, 1, 1])
# The checks generate their own data, so this drawing selects the first column by index.
FIRST_COLUMN_DRAWING = Drawing(
    charts=[Chart("c", Axis("0"), regions=[Region("r", 1, range=(0.5, None))])]
)


def compute_output(estimator, X):
    return (getattr(estimator, "transform", None) or estimator.predict)(X)


def get_expected_failures(estimator):
    if not isinstance(estimator, InteractiveClassifier):
        return {}
    return {"check_classifiers_classes": "a region's label is fixed, and the check renames y's"}


@pytest.mark.filterwarnings("ignore:No training row lies in any region")
@parametrize_with_checks(
    [estimator_class(FIRST_COLUMN_DRAWING) for estimator_class in ESTIMATOR_CLASSES],
    expected_failed_checks=get_expected_failures,
)
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@parametrize_estimators
def test_output_is_independent_of_table_type(estimator_class):
    expected = compute_output(estimator_class(DRAWING).fit(FRAME, TARGET), FRAME)
    assert expected[0] == expected[1] != expected[2] == expected[3]
    for X in (
        FRAME.convert_dtypes(),
        FRAME.convert_dtypes(dtype_backend="pyarrow"),
        pl.from_pandas(FRAME),
        pa.table(FRAME),
        FRAME.to_numpy(),
        FRAME.to_numpy().tolist(),
    ):
        estimator = estimator_class(DRAWING.to_data(), columns=list(FRAME)).fit(
            X, pl.Series(TARGET)
        )
        np.testing.assert_array_equal(compute_output(estimator, X), expected)


@parametrize_estimators
def test_predict_needs_only_drawn_columns_and_reuses_fitted_names(estimator_class):
    estimator = estimator_class(DRAWING).fit(FRAME, TARGET)
    for X in (FRAME[["x", "y"]], FRAME.assign(unused=[[]] * 4), FRAME.to_numpy()):
        np.testing.assert_array_equal(
            compute_output(estimator, X), compute_output(estimator, FRAME)
        )
    assert len(compute_output(estimator, FRAME[:0])) == 0


@parametrize_estimators
def test_invalid_data_raises(estimator_class):
    with pytest.raises(DataError, match=r"no column 'x'\. Did you mean 'xx'"):
        estimator_class(DRAWING).fit(FRAME.rename(columns={"x": "xx"}), TARGET)
    with pytest.raises(DataError, match="'x' must hold numbers, but holds 'w'"):
        estimator_class(DRAWING).fit(FRAME.assign(x=FRAME["note"]), TARGET)
    with pytest.raises(DataError, match="0 sample"):
        estimator_class(DRAWING).fit(FRAME[:0], TARGET[:0])


@parametrize_estimators
def test_fit_warns_if_every_region_is_empty(estimator_class):
    with pytest.warns(UserWarning, match="No training row lies in any region.* scaler"):
        estimator_class(DRAWING).fit(FRAME.assign(x=FRAME["x"] + 10), TARGET)


@parametrize_estimators
def test_from_json_clone_and_explain(estimator_class, tmp_path):
    DRAWING.save(tmp_path / "my.json")
    estimator = clone(estimator_class.from_json(tmp_path / "my.json", columns=list(FRAME)))
    assert estimator.drawing == DRAWING
    pd.testing.assert_frame_equal(estimator.explain(FRAME.to_numpy()), DRAWING.explain(FRAME))


@parametrize_estimators
def test_refit_uses_new_drawing(estimator_class):
    new_drawing = make_outline_drawing(make_box(10, 25, 20, 35))
    estimator = (
        estimator_class(DRAWING)
        .fit(FRAME, TARGET)
        .set_params(drawing=new_drawing)
        .fit(FRAME, TARGET)
    )
    assert estimator.explain(FRAME)["regions"].tolist() == [(), (), ("r0",), ()]


def test_pickle_loads_in_another_process():
    fitted = [estimator_class(DRAWING).fit(FRAME, TARGET) for estimator_class in ESTIMATOR_CLASSES]
    expected = [compute_output(estimator, FRAME).tolist() for estimator in fitted]
    program = """
import pickle, sys
from rules import Drawing
fitted, X = pickle.load(sys.stdin.buffer)
assert hash(fitted[0].drawing) == hash(Drawing.from_data(fitted[0].drawing.to_data()))
print([(getattr(e, "transform", None) or e.predict)(X).tolist() for e in fitted])
"""
    stdout = subprocess.check_output(
        [sys.executable, "-c", program], input=pickle.dumps((fitted, FRAME))
    )
    assert json.loads(stdout) == expected


def test_labelling_does_not_import_scikit_learn():
    program = """
import sys, rules
rules.Drawing().explain({"x": [1]})
print({"sklearn", "scipy"} & set(sys.modules))
"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == "set()"
