"""The mean of a numeric target in each region."""

from dataclasses import dataclass

import numpy as np

from rules.matching.votes import Votes
from rules.utils.array_types import FloatArray


@dataclass(frozen=True)
class RegionMeans:
    """The mean target of the rows where each region is not overridden, and of uncovered rows."""

    regions: FloatArray
    uncovered: float

    @classmethod
    def from_votes(
        cls, votes: Votes, row_counts: FloatArray, target_sums: FloatArray
    ) -> RegionMeans:
        """Fit to per-pattern `row_counts` and `target_sums`. A region with no rows gets NaN."""
        return cls.from_totals(*sum_by_region(votes, row_counts, target_sums))

    @classmethod
    def from_totals(cls, row_counts: FloatArray, target_sums: FloatArray) -> RegionMeans:
        """Fit to results of `sum_by_region`. If no row is uncovered, all rows give that mean."""
        with np.errstate(invalid="ignore"):
            means = target_sums / row_counts
        return cls(means[:-2], means[-2] if row_counts[-2] else means[-1])

    def predict_patterns(self, votes: Votes) -> FloatArray:
        """Return for each pattern the mean value of its regions that are not overridden."""
        contributing = votes.select_voters(votes.active & ~np.isnan(self.regions))
        region_counts = contributing.sum(axis=1)
        total = np.einsum("pr,r->p", contributing, np.nan_to_num(self.regions))
        means: FloatArray = total / np.maximum(region_counts, 1)
        return np.where(region_counts > 0, means, self.uncovered)


def sum_by_region(votes: Votes, *arrays: FloatArray) -> FloatArray:
    """Return a row for each per-pattern array: its sum by region, if uncovered, and overall.

    The results of several batches can be added.
    """
    contributing = votes.select_voters(votes.active)
    is_uncovered = ~contributing.any(axis=1)
    # Unlike `@`, einsum does not copy the boolean matrix to floats.
    return np.array(
        [
            [*np.einsum("p,pr->r", values, contributing), values[is_uncovered].sum(), values.sum()]
            for values in arrays
        ]
    )
