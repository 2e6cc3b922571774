"""Pads a small training set with synthetic rows that a stronger model labels.

A tree then follows that model's smooth boundaries, and not the noise of a few rows.
"""

import numpy as np

from drawtool.editor.suggest.scaler import standardise_values
from drawtool.editor.suggest.tree.teacher import predict_targets
from drawtool.editor.suggest.tree.training_set import TrainingSet
from rules.utils.array_types import IndexArray

_PADDED_ROW_COUNT = 4_000
_MAX_ROWS_PER_REAL_ROW = 8
_MAX_WEIGHT_PER_REAL_ROW = 3
_MAX_REAL_ROWS = 2_500
_NEIGHBOUR_COUNT = 10


def add_synthetic_rows(
    data: TrainingSet, rows: IndexArray, effort: float = 1.0
) -> tuple[TrainingSet, IndexArray]:
    """Return `data` and `rows`, extended by rows that each mix two neighbours among `rows`.

    `effort` scales the number of synthetic rows.
    """
    count = int(effort * min(_PADDED_ROW_COUNT - len(data), _MAX_ROWS_PER_REAL_ROW * len(rows)))
    if len(data) > _MAX_REAL_ROWS or len(rows) <= _NEIGHBOUR_COUNT:
        return data, rows
    generator = np.random.default_rng(0)
    coordinates = data.coordinates[:, rows]
    points = np.nan_to_num(standardise_values(coordinates)).astype(np.float32)
    seeds = generator.permutation(len(rows))[:count]
    distances = (points**2).sum(axis=0) - 2 * points[:, seeds].T @ points
    neighbours = np.argpartition(distances, _NEIGHBOUR_COUNT, axis=1)
    choices = np.arange(count) % len(seeds)
    partners = neighbours[choices, generator.integers(_NEIGHBOUR_COUNT, size=count)]
    sources = rows[np.where(generator.random((len(points), count)) < 0.5, seeds[choices], partners)]
    mixed = np.take_along_axis(data.coordinates, sources, axis=1)
    terms = np.take_along_axis(data.terms, sources[data.term_indices], axis=1)

    targets = predict_targets(data, rows, mixed)
    weight = min(1 / effort, _MAX_WEIGHT_PER_REAL_ROW * len(rows) / count)
    statistics = weight * np.vstack([np.ones(count), targets])
    return data.append_rows(mixed, terms, statistics), np.append(rows, len(data) + np.arange(count))
