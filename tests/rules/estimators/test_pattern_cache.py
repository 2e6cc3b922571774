"""A classifier's results do not depend on its earlier calls."""

import copy
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest

from rules import Axis, Chart, Drawing, InteractiveClassifier, Region
from rules.estimators import pattern_cache
from rules.estimators.pattern_cache import PatternCache
from rules.matching.match import match_rows
from rules.model.chart import Parent
from tests.rules.drawings import make_lasso


@pytest.fixture
def X():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(600, 3)), columns=["x", "y", "z"])
    return frame.mask(rng.random(frame.shape) < 0.1)


@pytest.fixture
def drawing():
    rng = np.random.default_rng(0)
    lassos = [
        Region(f"r{index}", "abc"[index % 3], outline=make_lasso(rng, rng.normal(size=2), 1, 7))
        for index in range(5)
    ]
    ranges = [Region("low", "a", range=(None, 0)), Region("high", "b", range=(-0.5, 1))]
    return Drawing(
        charts=[
            Chart("lassos", Axis("x"), Axis("y"), regions=lassos),
            Chart("ranges", Axis("z"), parent=Parent("r0", inside=False), regions=ranges),
        ]
    )


@pytest.fixture
def classifier(drawing, X):
    return InteractiveClassifier(drawing).fit(X, np.resize(["a", "b", "c", "a"], len(X)))


@pytest.mark.parametrize("method", ["predict", "predict_proba"])
@pytest.mark.parametrize("max_cache_size", [20, 200_000])
def test_concurrent_batches_match_one_uncached_call(
    classifier, X, method, max_cache_size, monkeypatch
):
    monkeypatch.setattr(pattern_cache, "_MAX_CACHE_SIZE", max_cache_size)
    expected = getattr(copy.deepcopy(classifier), method)(X)
    batches = [slice(start, start + size) for size in (1, 3, 40) for start in range(0, 600, 9)]
    with ThreadPoolExecutor(4) as pool:
        results = pool.map(getattr(classifier, method), [X[batch] for batch in batches])
    for batch, actual in zip(batches, results, strict=True):
        np.testing.assert_array_equal(actual, expected[batch], strict=True)


def test_fit_and_smoothing_apply_after_cached_calls(classifier, drawing, X):
    classifier.predict(X), classifier.predict_proba(X)
    y = np.resize(["c", "c", "c", "b", "a"], len(X))
    expected = InteractiveClassifier(drawing, smoothing=1).fit(X, y)
    classifier.fit(X, y).predict_proba(X)
    classifier.set_params(smoothing=1)
    np.testing.assert_array_equal(classifier.predict(X), expected.predict(X))
    np.testing.assert_array_equal(classifier.predict_proba(X), expected.predict_proba(X))


def test_predict_does_not_change_pickle(classifier, X):
    expected = pickle.dumps(classifier)
    classifier.predict(X), classifier.predict_proba(X)
    assert pickle.dumps(classifier) == expected


def test_table_is_computed_only_for_new_patterns(drawing, X):
    cache, computed = PatternCache(), []

    def count_regions(matches):
        computed.append(matches)
        return matches.inside.sum(axis=1)

    for rows in (X, X[:1], X[5:9]):
        matches = match_rows(drawing, rows)
        assert (cache.get_table(matches, count_regions) == matches.inside.sum(axis=1)).all()
    assert len(computed) == 1


def test_cache_size_is_bounded(drawing, X, monkeypatch):
    monkeypatch.setattr(pattern_cache, "_MAX_CACHE_SIZE", 30)
    cache = PatternCache()
    for rows in (X, *(X[start : start + 2] for start in range(50))):
        cache.get_table(match_rows(drawing, rows), lambda matches: matches.inside.sum(axis=1))
        assert len(cache._results) <= 10
