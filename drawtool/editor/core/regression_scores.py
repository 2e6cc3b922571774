"""The region means and the errors of a snapshot with a numeric target."""

from functools import cached_property

import numpy as np

from drawtool.editor.core.instance_cache import cache_per_instance
from drawtool.editor.core.snapshot import Snapshot, compute_fraction
from rules.matching.drawn_values import get_stored_means
from rules.matching.region_means import RegionMeans
from rules.matching.votes import Votes
from rules.utils.array_types import FloatArray

_MAX_GAIN_COST = 2e9  # regions squared times patterns; about two seconds


class RegressionFit:
    """`means` are the stored ones, or else are fitted. Errors are RMSE on the visible rows."""

    def __init__(self, snapshot: Snapshot) -> None:
        self._matches, self._target = snapshot.matches, snapshot.rows.centred_target
        self._counts = self._matches.count_rows(weights=self._target.known_mask)
        self._deviation_sums = self._matches.count_rows(weights=self._target.deviations)
        self.means = get_stored_means(snapshot.drawing) or self._fit_means(self._matches.votes)

    @cached_property
    def error(self) -> float:
        return self._compute_error(self.means.predict_patterns(self._matches.votes))

    @property
    def error_of_mean(self) -> float:
        return self._compute_error(np.full(len(self._counts), self._target.mean))

    def compute_gain(self, region_id: str) -> float:
        """Return how much the error rises if the region is deleted; NaN if that takes too long."""
        matches, drawing = self._matches, self._matches.drawing
        if matches.inside.size * len(drawing.regions) > _MAX_GAIN_COST:
            return np.nan
        charts = drawing.find_dependent_charts(region_id)
        deleted_ids = {region_id, *(region.id for chart in charts for region in chart.regions)}
        is_kept = np.array([region.id not in deleted_ids for region in drawing.regions])
        votes = Votes(drawing, matches.inside & is_kept, matches.abstentions)
        gain = self._compute_fitted_error(votes) - self._fitted_error
        return gain if abs(gain) > 1e-9 * self.error else 0.0  # not rounding noise

    @cached_property
    def _fitted_error(self) -> float:
        """The baseline of a gain. It differs from `error` if `means` come from another table."""
        return self._compute_fitted_error(self._matches.votes)

    def _compute_fitted_error(self, votes: Votes) -> float:
        return self._compute_error(self._fit_means(votes).predict_patterns(votes))

    def _fit_means(self, votes: Votes) -> RegionMeans:
        target_sums = self._deviation_sums + self._counts * self._target.mean
        return RegionMeans.from_votes(votes, self._counts, target_sums)

    def _compute_error(self, predictions: FloatArray) -> float:
        offsets = predictions - self._target.mean
        squared_error = (
            self._target.sum_of_squares
            - 2 * offsets @ self._deviation_sums
            + offsets**2 @ self._counts
        )
        return float(compute_fraction(max(float(squared_error), 0), self._counts.sum()) ** 0.5)


@cache_per_instance(maxsize=1)
def get_regression_fit(snapshot: Snapshot) -> RegressionFit:
    return RegressionFit(snapshot)
