"""Lays landmarks out in the plane, and positions any row among its nearest landmarks."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray
from sklearn.cluster import KMeans
from sklearn.manifold import TSNE
from threadpoolctl import threadpool_limits

from rules.embeddings.neighbors import NeighborIndex
from rules.errors import DataError
from rules.utils.array_types import FloatArray

MIN_LANDMARKS = 10
_MAX_LANDMARKS = 1_500
_CALIBRATION_ROWS = 1_000
_MIN_DISTANCE_MARGIN, _MAX_DISTANCE_MARGIN = 1.03, 2.5

# These define the point of a row, and so are part of the file format.
_NEIGHBOR_COUNT = 8
_POSITION_SCALE = 1_000
_KERNEL_RADIUS = 3 * _POSITION_SCALE
_WEIGHT_SCALE = 2**16


@dataclass(frozen=True, eq=False)
class Layout:
    """The embeddings of the `landmarks`, and their `positions` in thousandths of a map unit.

    A row is unplaceable if it is further than `max_distance` from every landmark.
    """

    landmarks: NDArray[np.int16]
    positions: NDArray[np.int64]
    max_distance: FloatArray

    @classmethod
    def fit(cls, embeddings: FloatArray) -> Self:
        """Fit on the distinct finite rows of `embeddings`, which should be in random order."""
        rows = embeddings[np.isfinite(embeddings[:, 0])].astype(np.int16)
        rows = rows[list({row.tobytes(): index for index, row in enumerate(rows)}.values())]
        if len(rows) < MIN_LANDMARKS:
            raise DataError(
                f"A map needs at least {MIN_LANDMARKS} distinct readable rows, got {len(rows)}."
            )
        landmarks = _select_landmarks(rows)
        return cls(landmarks, _compute_positions(landmarks), _compute_max_distance(rows, landmarks))

    def compute_points(self, embeddings: FloatArray) -> FloatArray:
        """Return the x and y of each row of `embeddings`, NaN if it is unplaceable."""
        points = np.full((len(embeddings), 2), np.nan)
        rows = np.flatnonzero(np.isfinite(embeddings[:, 0]))
        if len(rows):
            distances, neighbors = self._index.find_nearest(embeddings[rows], _NEIGHBOR_COUNT + 1)
            # The weight of a neighbour falls to zero at the distance of the next one.
            gaps = distances[:, -1:] - distances[:, :-1] + 1
            points[rows] = _find_modes(self.positions[neighbors[:, :-1]], gaps / gaps[:, :1])
            points[rows[distances[:, 0] > self.max_distance**2]] = np.nan
        return points

    @cached_property
    def _index(self) -> NeighborIndex:
        return NeighborIndex(self.landmarks)


def _find_modes(positions: NDArray[np.int64], weights: FloatArray) -> FloatArray:
    """Return each row's weighted mean of the densest group among its `positions`.

    The mean of all of them could lie between two clusters. Every sum is of integers, and exact.
    """
    x, y = positions.transpose(2, 0, 1)
    squared_distances = (x[:, :, None] - x[:, None]) ** 2 + (y[:, :, None] - y[:, None]) ** 2
    kernel = 1 / (1 + squared_distances / _KERNEL_RADIUS**2)
    votes = np.rint(kernel * kernel * weights[:, None] * _WEIGHT_SCALE).astype(np.int64)
    votes = votes[np.arange(len(votes)), votes.sum(axis=2).argmax(axis=1), :, None]
    return np.asarray((votes * positions).sum(axis=1) / (votes.sum(axis=1) * _POSITION_SCALE))


def _select_landmarks(rows: NDArray[np.int16]) -> NDArray[np.int16]:
    """Return `rows` if they are few, and otherwise the centres of k-means clusters."""
    if len(rows) <= _MAX_LANDMARKS:
        return rows
    vectors = rows.astype(np.float32)
    k_means = KMeans(_MAX_LANDMARKS, init=vectors[:_MAX_LANDMARKS], max_iter=2)
    return np.asarray(np.rint(k_means.fit(vectors).cluster_centers_), np.int16)


def _compute_positions(landmarks: NDArray[np.int16]) -> NDArray[np.int64]:
    tsne = TSNE(
        perplexity=min(10, (len(landmarks) - 1) / 3),
        early_exaggeration=2,
        learning_rate=max(len(landmarks) / 4, 50),  # twice the default, for so few iterations
        min_grad_norm=1e9,  # ends both phases at their first check, after 50 iterations each
        angle=0.8,
        random_state=0,
    )
    with threadpool_limits(2, "openmp"):  # with more, the order of a sum would vary the layout
        positions = tsne.fit_transform(landmarks.astype(np.float32))
    return np.asarray(np.rint(positions * _POSITION_SCALE), np.int64)


def _compute_max_distance(rows: NDArray[np.int16], landmarks: NDArray[np.int16]) -> FloatArray:
    """Bound the distance from a new row that is like `rows` to its nearest landmark.

    The bound is the radius of `rows`, within margins of the usual distance. A fixed margin would
    be too wide in many dimensions, where an unrelated row is not much further than a neighbour.
    """
    sample = rows[:_CALIBRATION_ROWS]
    to_other_row = NeighborIndex(rows).find_nearest(sample, 2)[0][:, 1]
    to_landmark = NeighborIndex(landmarks).find_nearest(sample, 1)[0][:, 0]
    usual = np.sqrt(np.quantile(np.maximum(to_other_row, to_landmark), 0.99))
    radius = np.sqrt(sample.var(axis=0).sum())
    return np.asarray(np.clip(radius, _MIN_DISTANCE_MARGIN * usual, _MAX_DISTANCE_MARGIN * usual))
