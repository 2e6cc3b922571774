import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

from rules import DataError, InteractivePreprocessor, RulesError
from tests.rules.drawings import make_range_drawing

DRAWING = make_range_drawing(("b", 0, 4), ("a", 3, 6, 1), ("b", 3, 3), (None, 0, 9))
X = pd.DataFrame({"x": [1, None, 3, 9]}, index=[7, 5, 3, 3])


@pytest.mark.parametrize("library", ["pandas", "polars"])
def test_counts_per_label_are_sorted_and_ignore_priority(library):
    counts = InteractivePreprocessor(DRAWING).set_output(transform=library).fit_transform(X)
    assert type(counts).__module__.startswith(library)
    assert list(counts.columns) == ["a", "b"]
    assert counts.to_numpy().tolist() == [[0, 1], [0, 0], [1, 2], [0, 0]]


def test_counts_per_region_are_sorted_by_id():
    chart = DRAWING.charts[0]
    reversed_drawing = DRAWING.replace(charts=[chart.replace(regions=chart.regions[::-1])])
    transformer = InteractivePreprocessor(reversed_drawing, per="region")
    assert transformer.get_feature_names_out().tolist() == ["r0", "r1", "r2", "r3"]
    assert transformer.transform(X[:1]).tolist() == [[1, 0, 0, 1]]


def test_pandas_pipe_preserves_index_and_input():
    frame = X.dropna()
    piped = frame.pipe(InteractivePreprocessor(DRAWING).pandas_pipe)
    pd.testing.assert_frame_equal(piped, X.dropna().assign(a=[0, 1, 0], b=[1, 2, 0]))
    assert list(frame) == ["x"]
    with pytest.raises(DataError, match="already has the columns 'a', 'b'"):
        piped.pipe(InteractivePreprocessor(DRAWING).pandas_pipe)


def test_works_in_column_transformer():
    transformer = make_column_transformer((InteractivePreprocessor(DRAWING), ["x"]))
    pipeline = make_pipeline(transformer, LogisticRegression(alpha=0.01)).fit(X, [1, 0, 1, 0])
    assert pipeline.predict(X).tolist() == [1, 0, 1, 0]
    assert transformer.get_feature_names_out()[0] == "interactivepreprocessor__a"


@pytest.mark.parametrize("method", ["fit", "transform"])
def test_invalid_per_raises(method):
    with pytest.raises(RulesError, match='per="region"'):
        getattr(InteractivePreprocessor(make_range_drawing((None, 0, 1))), method)(X)
    with pytest.raises(RulesError, match="got 'chart'"):
        getattr(InteractivePreprocessor(DRAWING, "chart"), method)(X)
