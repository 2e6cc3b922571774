"""Finds the clusters of a map's points, and names them by their keywords."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
lazy from scipy.spatial import KDTree
lazy from sklearn.cluster import HDBSCAN

from drawtool.editor.maps.keywords import find_group_keywords
from rules.utils.array_types import FloatArray, IndexArray

_SAMPLE_SIZE = 3_000
_MIN_CLUSTER_ROWS = 5
_MIN_CLUSTER_FRACTION = 0.015
_REACH_QUANTILE = 0.95
_REACH_MARGIN = 1.5


@dataclass(frozen=True)
class Clusters:
    """`codes` has each row's cluster, largest first, or -1. `names` are distinct."""

    codes: IndexArray
    names: list[str]
    centres: FloatArray


def find_clusters(points: FloatArray, cells: pd.Series[Any] | None = None) -> Clusters:
    """Cluster the finite rows of `points`. Names are keywords of the text `cells`, if given."""
    codes = np.full(len(points), -1, np.intp)
    placed = np.flatnonzero(np.isfinite(points).all(axis=1))
    if len(placed):
        codes[placed] = _assign_clusters(points[placed])
    cluster_count = int(codes.max(initial=-1)) + 1
    keywords: list[list[str]] = [[]] * cluster_count
    if cells is not None and cluster_count:
        keywords = find_group_keywords(cells, codes, cluster_count)
    names: list[str] = []
    for number, words in enumerate(keywords, start=1):
        name = ", ".join(words) or f"Cluster {number}"
        names.append(f"{name} ({number})" if name in names else name)
    centres = [np.median(points[codes == code], axis=0) for code in range(cluster_count)]
    return Clusters(codes, names, np.reshape(centres, (-1, 2)))


def _assign_clusters(points: FloatArray) -> IndexArray:
    """Cluster a sample, and give each of `points` the cluster of a sampled point near it."""
    sample = points[np.random.default_rng(0).permutation(len(points))[:_SAMPLE_SIZE]]
    min_size = max(_MIN_CLUSTER_ROWS, int(_MIN_CLUSTER_FRACTION * len(sample)))
    if len(sample) < 2 * min_size:
        return np.zeros(len(points), np.intp)
    clusterer = HDBSCAN(min_size, min_samples=max(_MIN_CLUSTER_ROWS, min_size // 3), copy=True)
    sample_codes = clusterer.fit_predict(sample)
    if sample_codes.max() < 0:  # HDBSCAN labels a single cluster as noise
        return np.zeros(len(points), np.intp)
    members, member_codes = sample[sample_codes >= 0], sample_codes[sample_codes >= 0]
    tree = KDTree(members)
    spacings = tree.query(members, _MIN_CLUSTER_ROWS)[0][:, -1]
    distances, nearest = tree.query(points)
    is_near = distances <= _REACH_MARGIN * np.quantile(spacings, _REACH_QUANTILE)
    ranks = np.argsort(np.argsort(-np.bincount(member_codes), kind="stable"))
    return np.asarray(np.where(is_near, ranks[member_codes[nearest]], -1))
