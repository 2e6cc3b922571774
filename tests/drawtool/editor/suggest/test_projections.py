import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_wine
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.preprocessing import scale

from drawtool.editor.suggest.projections import compute_lda_axes, compute_pca_axes
from rules import Chart, DataError, Drawing
from rules.data.columns import Columns

X, Y = load_wine(return_X_y=True, as_frame=True)


def compute_reloaded_coordinates(axes, frame=X):
    drawing = Drawing.from_data(Drawing(charts=[Chart("c", *axes)]).to_data())
    return [axis.compute_coordinates(Columns(frame)) for axis in drawing.charts[0].axes]


def test_serialised_pca_axes_match_scikit_learn():
    expected = PCA(2).fit_transform(scale(X)).T
    actual = compute_reloaded_coordinates(compute_pca_axes(X))
    assert np.abs(actual) == pytest.approx(np.abs(expected), abs=0.001)


def test_serialised_lda_axes_correlate_with_scikit_learn():
    expected = LinearDiscriminantAnalysis().fit_transform(X, Y).T
    actual = compute_reloaded_coordinates(compute_lda_axes(X, Y.to_numpy()))
    for actual_axis, expected_axis in zip(actual, expected, strict=True):
        assert abs(np.corrcoef(actual_axis, expected_axis)[0, 1]) > 0.98


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "rows",
    [
        pytest.param([(1.5, 3.5), (2.5, 1.5)], id="zero-within-class-variance"),
        pytest.param([(0.5, 0.5), (0.5, 1.5), (1.5, 1.5), (1.5, 0.5)], id="equal-class-means"),
    ],
)
def test_degenerate_lda_gives_finite_coordinates(rows):
    frame = pd.DataFrame(rows, columns=["a", "b"])
    axes = compute_lda_axes(frame, np.arange(len(frame)) % 2)
    assert np.isfinite(compute_reloaded_coordinates(axes, frame)).all()


def test_sparse_and_constant_columns_are_excluded():
    frame = X.assign(alcohol=X.alcohol.mask(X.index % 2 == 0), constant=1.0)
    assert set(compute_pca_axes(frame)[0].columns) == set(X) - {"alcohol"}


def test_pca_of_one_column_raises():
    with pytest.raises(DataError, match="at least two number columns"):
        compute_pca_axes(X[["alcohol"]])


def test_lda_without_target_raises():
    with pytest.raises(DataError, match="LDA needs a target"):
        compute_lda_axes(X, None)
