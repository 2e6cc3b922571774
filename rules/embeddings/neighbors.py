"""Exact nearest neighbours of integer vectors, independent of the batch and the processor."""

import numpy as np
from numpy.typing import ArrayLike
from sklearn.neighbors import NearestNeighbors

from rules.utils.array_types import FloatArray, IndexArray


class NeighborIndex:
    """Searches `points`, whose integer rows have norms below 2**15. A tie goes to the lower index.

    Squared distances are integers, which float64 holds exactly in any order of summation. One
    more coordinate adds a fraction that grows with the index, so that no two are equal.
    """

    def __init__(self, points: ArrayLike) -> None:
        points = np.asarray(points, np.float64)
        tie_breakers = np.sqrt(np.linspace(0, 0.4, len(points)))
        self._search = NearestNeighbors(algorithm="brute", metric="sqeuclidean")
        self._search.fit(np.column_stack([points, tie_breakers]))

    def find_nearest(self, queries: ArrayLike, count: int) -> tuple[FloatArray, IndexArray]:
        """Return the squared distances and the indices of each query's `count` nearest points."""
        padded = np.pad(np.asarray(queries, np.float64), ((0, 0), (0, 1)))
        squared_distances, indices = self._search.kneighbors(padded, count)
        return np.rint(squared_distances), indices
