"""Gives the learned models the embedding from which a drawing's map was made."""

from collections.abc import Iterable
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin

from rules.model.map_reference import MapReference
from rules.utils.array_types import FloatArray


def select_distinct_maps(maps: Iterable[MapReference]) -> tuple[MapReference, ...]:
    """Return the first of `maps` for each input, which leaves out those refitted on a region."""
    maps_by_input: dict[object, MapReference] = {}
    for reference in maps:
        maps_by_input.setdefault((reference.columns, reference.model), reference)
    return tuple(maps_by_input.values())


class MapEmbedder(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Converts a table to the embedding of `reference`, with the mean for an unplaceable row.

    One factor scales all columns to a mean variance of 1, which preserves the neighbours.
    """

    def __init__(self, reference: MapReference) -> None:
        self.reference = reference

    def fit(self, X: Any, y: Any = None) -> Self:
        self.fit_transform(X)
        return self

    def fit_transform(self, X: Any, y: Any = None) -> FloatArray:
        embeddings = self.reference.compute_embeddings(X)
        known = embeddings[np.isfinite(embeddings[:, 0])].astype(np.float64)
        self.mean_ = known.sum(axis=0) / max(len(known), 1)
        self.scale_ = float(np.sqrt(((known - self.mean_) ** 2).sum() / max(known.size, 1))) or 1.0
        return self._standardise(embeddings)

    def transform(self, X: Any) -> FloatArray:
        return self._standardise(self.reference.compute_embeddings(X))

    def _standardise(self, embeddings: Any) -> FloatArray:
        return np.asarray(np.nan_to_num((embeddings - self.mean_) / self.scale_))
