"""Bootstrap resamples of the test rows. All models share them, so comparisons are paired."""

from copy import copy
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import stdtrit

from rules.utils.array_types import FloatArray

_RESAMPLE_COUNT = 1_000
_MAX_UNITS = 1_000


def count_degrees_of_freedom(unit_count: float) -> float:
    """Return half the usual number: unequal or skewed units make a variance estimate noisier."""
    return max(1.0, (unit_count - 1) / 2)


class Bootstrap:
    """Resamples whole units: rows, or groups if `groups` is given.

    More than `_MAX_UNITS` rows or groups are first partitioned at random into that many units.
    Those are independent too, so the bootstrap stays valid, uses every row, and has a fixed cost.
    `draw_counts[i, j]` is how often resample `i` draws unit `j`; row 0 is the original sample.
    """

    def __init__(
        self,
        row_count: int,
        seed: int,
        weights: FloatArray | None = None,
        groups: NDArray[Any] | None = None,
        resample_count: int = _RESAMPLE_COUNT,
    ) -> None:
        rng = np.random.default_rng(seed)
        self.is_weighted = weights is not None
        self.is_grouped = groups is not None
        self.is_iid = not (self.is_weighted or self.is_grouped)
        self.weights = np.ones(row_count) if weights is None else weights
        group_codes = (
            np.arange(row_count) if groups is None else np.unique(groups, return_inverse=True)[1]
        )
        self.group_count = int(group_codes.max()) + 1  # without `groups`, each row is a group
        self.unit_count = min(self.group_count, _MAX_UNITS)
        self.unit_codes = (rng.permutation(self.group_count) % self.unit_count)[group_codes]
        draws = rng.integers(self.unit_count, size=(resample_count, self.unit_count))
        draws += np.arange(resample_count)[:, None] * self.unit_count
        counts = np.bincount(draws.ravel(), minlength=draws.size).reshape(draws.shape)
        self.draw_counts = np.vstack([np.ones(self.unit_count), counts])

    def select_rows(self, rows: slice) -> Bootstrap:
        """Return the same resamples, restricted to `rows`."""
        subset = copy(self)
        subset.weights, subset.unit_codes = self.weights[rows], self.unit_codes[rows]
        return subset

    def sum_by_unit(
        self, values: Any, bins: NDArray[Any] | None = None, bin_count: int = 1
    ) -> FloatArray:
        """Return the weighted sum of `values` per unit, and per bin if `bins` is given."""
        keys = self.unit_codes if bins is None else self.unit_codes * bin_count + bins
        sums = np.bincount(keys, self.weights * values, self.unit_count * bin_count)
        return np.asarray(sums if bins is None else sums.reshape(-1, bin_count), np.float64)

    def sum_by_resample(
        self, values: Any, bins: NDArray[Any] | None = None, bin_count: int = 1
    ) -> FloatArray:
        """Return the weighted sum of `values` for the original sample, then for each resample."""
        return np.asarray(self.draw_counts @ self.sum_by_unit(values, bins, bin_count))

    def count_by_resample(self, bins: NDArray[Any], bin_count: int) -> FloatArray:
        """Return the unweighted number of rows in each bin, as `sum_by_resample` does weights."""
        counts = np.bincount(self.unit_codes * bin_count + bins, None, self.unit_count * bin_count)
        return np.asarray(self.draw_counts @ counts.reshape(-1, bin_count))

    def compute_effective_size(self, mask: NDArray[np.bool_]) -> float:
        """Return Kish's effective sample size of the rows in `mask`."""
        weights = self.weights[mask]
        return float(weights.sum() ** 2 / (weights @ weights)) if len(weights) else 0.0

    @property
    def degrees_of_freedom(self) -> float:
        """Of Student's t for an estimate's error divided by its standard error."""
        return count_degrees_of_freedom(self.unit_count) if self.is_grouped else np.inf

    @cached_property
    def critical_value(self) -> float:
        return float(stdtrit(self.degrees_of_freedom, 0.975))
