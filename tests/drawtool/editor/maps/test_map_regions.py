import numpy as np
import pandas as pd
import pytest

from drawtool.editor.maps.clusters import find_clusters
from drawtool.editor.maps.keywords import find_keywords
from drawtool.editor.maps.map_regions import suggest_map_regions
from drawtool.editor.maps.similarity import find_typical_rows
from rules import Axis, Chart, Drawing
from tests.map_inputs import TOPICS, make_texts


def label_points(regions, points):
    drawing = Drawing(charts=[Chart("c1", Axis("x"), Axis("y"), regions=regions)])
    return drawing.label(pd.DataFrame(points, columns=["x", "y"]))


def test_each_of_many_classes_gets_a_region():
    rng, codes = np.random.default_rng(0), np.arange(2_000) % 49
    centres = 10.0 * np.column_stack(np.divmod(codes, 7))
    points, new_points = centres + rng.normal(size=(2, 2_000, 2))
    regions = suggest_map_regions(points, codes, range(49))
    assert [region.label for region in regions] == list(range(49))
    assert (label_points(regions, new_points) == codes).mean() > 0.995


def test_enclosed_class_wins_and_isolated_errors_get_no_region():
    rng = np.random.default_rng(0)
    points = rng.uniform(-10, 10, (3_000, 2))
    codes = (np.hypot(*points.T) < 4).astype(int)
    regions = suggest_map_regions(points, codes ^ (rng.random(3_000) < 0.02), ["ring", "core"])
    assert [region.label for region in regions] == ["ring", "core"]
    labels = label_points(regions, [(0, 0), (7, 7), (40, 0)])
    assert labels.fillna("-").tolist() == ["core", "ring", "-"]


@pytest.mark.parametrize("seed", range(4))
def test_random_classes_give_valid_regions_without_conflicts(seed):
    rng = np.random.default_rng(seed)
    points, codes = rng.normal(size=(400, 2)), rng.integers(4, size=400)
    assert label_points(suggest_map_regions(points, codes, "abcd"), points).notna().mean() > 0.97


@pytest.mark.parametrize(("points", "region_count"), [([], 0), ([1.0] * 2, 0), ([1.0] * 40, 1)])
def test_degenerate_points(points, region_count):
    points = np.reshape([*points, np.nan, np.nan], (-1, 2))
    assert len(suggest_map_regions(points, np.zeros(len(points), int), ["a"])) == region_count
    assert find_clusters(points).codes[-1] == -1


def test_clusters_are_named_by_their_own_words():
    frame = make_texts(300)
    points = np.random.default_rng(0).normal(size=(300, 2)) + 20 * (np.arange(300) % 3)[:, None]
    clusters = find_clusters(points, frame.text)
    assert len(clusters.names) == 3
    for code, name in enumerate(clusters.names):
        (topic,) = set(frame.topic[clusters.codes == code])
        assert set(name.split(", ")) < set(TOPICS[topic].split())
        assert np.abs(clusters.centres[code] - 20 * list(TOPICS).index(topic)).max() < 1
    assert find_clusters(points).names == ["Cluster 1", "Cluster 2", "Cluster 3"]


def test_keywords_of_a_small_region_in_a_large_table():
    cells = pd.Series(["lost card"] * 9_000 + ["card stolen abroad", "stolen card", None])
    assert find_keywords(cells, np.arange(len(cells)) >= 9_000) == ["stolen"]
    assert find_keywords(cells, np.zeros(len(cells), bool)) == []
    assert find_keywords(pd.Series(["1", None]), np.array([True, False])) == []


def test_typical_rows_are_central_and_distinct():
    embeddings = np.array([[5.0], [0], [5], [4], [np.nan], [11], [5]])
    assert find_typical_rows(embeddings, np.arange(7) < 6, 3).tolist() == [0, 3, 1]
    assert find_typical_rows(embeddings, np.arange(7) == 4).tolist() == []
