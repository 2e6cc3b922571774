"""Ranks rows by their distance in a map's embedding, from `MapReference.compute_embeddings`."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from rules.utils.array_types import BoolArray, IndexArray

_CHUNK_SIZE = 16_384


def find_similar_rows(embeddings: NDArray[Any], query: NDArray[Any], count: int) -> IndexArray:
    """Return the indices of the `count` rows nearest to the vector `query`, nearest first.

    >>> find_similar_rows(np.array([[0.0], [np.nan], [5.0]]), np.array([4.0]), 3).tolist()
    [2, 0]
    """
    distances = np.empty(len(embeddings))
    for start in range(0, len(embeddings), _CHUNK_SIZE):
        rows = slice(start, start + _CHUNK_SIZE)
        distances[rows] = np.square(embeddings[rows] - query).sum(axis=1)
    nearest = np.argsort(distances, kind="stable")[:count]
    return nearest[np.isfinite(distances[nearest])]


def find_typical_rows(embeddings: NDArray[Any], row_mask: BoolArray, count: int = 5) -> IndexArray:
    """Return the indices of the `count` distinct rows of `row_mask` nearest to their mean."""
    indices = np.flatnonzero(row_mask & np.isfinite(embeddings[:, 0]))
    if not len(indices):
        return indices
    members = embeddings[indices]
    distinct_rows: dict[bytes, int] = {}
    for member in find_similar_rows(members, members.mean(axis=0, dtype=np.float64), len(members)):
        if len(distinct_rows) == count:
            break
        distinct_rows.setdefault(members[member].tobytes(), member)
    return indices[list(distinct_rows.values())]
