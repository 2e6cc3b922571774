"""Sums a numeric target by match pattern over batches, and scores the region means from that."""

import numpy as np

from rules.drawing import Drawing
from rules.matching.match import Matches
from rules.matching.region_means import RegionMeans
from rules.matching.votes import Votes
from rules.utils.array_types import FloatArray


class PatternTotals:
    """The count, sum and sum of squares of a target, for each combination of regions."""

    def __init__(self, drawing: Drawing) -> None:
        self._drawing = drawing
        self._inside = np.empty((0, len(drawing.regions)), np.bool_)
        self._totals = np.empty((0, 3))
        self._offset: float | None = None  # subtracted, so that the squares keep their precision

    def add_batch(self, matches: Matches, target: FloatArray) -> None:
        if not (is_known := np.isfinite(target)).any():
            return
        if self._offset is None:
            self._offset = float(target[is_known].mean())
        deviations = np.where(is_known, target - self._offset, 0)
        totals = [matches.count_rows(weights=w) for w in (is_known, deviations, deviations**2)]
        all_totals = np.concatenate([self._totals, np.column_stack(totals)])
        all_inside = np.concatenate([self._inside, matches.inside])
        self._inside, indices = np.unique(all_inside, return_inverse=True, axis=0)
        self._totals = np.zeros((len(self._inside), 3))
        np.add.at(self._totals, indices, all_totals)

    def compute_scores(self) -> dict[str, float]:
        """Return the coverage and the error of the region means, as the page computes them."""
        counts, sums, squares = self._totals.T
        if not counts.any():
            return {}
        no_abstentions = np.zeros((len(counts), len(self._drawing.charts)), np.bool_)
        votes = Votes(self._drawing, self._inside, no_abstentions)
        predictions = RegionMeans.from_votes(votes, counts, sums).predict_patterns(votes)
        squared_error = squares.sum() - 2 * predictions @ sums + predictions**2 @ counts
        return {
            "coverage": counts[votes.region_counts > 0].sum() / counts.sum(),
            "rmse": (max(squared_error, 0) / counts.sum()) ** 0.5,
        }
