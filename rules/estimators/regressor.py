"""A drawing as a regressor."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from sklearn.base import RegressorMixin
from sklearn.utils import Tags, check_array
from sklearn.utils.validation import check_is_fitted

from rules.estimators.drawing_base import DrawnEstimator
from rules.estimators.table_base import validate_weights
from rules.matching.region_means import RegionMeans
from rules.utils.array_types import FloatArray
from rules.utils.keyword_alias import accept_keyword_alias


class InteractiveRegressor(RegressorMixin, DrawnEstimator):  # type: ignore[misc]
    """Learns the mean of `y` in each region.

    A row gets the mean value of the highest-priority regions that contain it. An uncovered row
    gets the mean of the uncovered training rows. Labels are ignored.

    Parameters
    ----------
    drawing : Drawing, or parsed JSON from drawtool or human-learn
    columns : list of str, optional
        The column names, when `X` is an array.

    Attributes
    ----------
    region_values_ : dict
        The value of each region by id; NaN, and ignored, if it contained no training row.
    """

    @accept_keyword_alias("json_desc", "drawing")
    def __init__(self, drawing: Any, *, columns: Sequence[str] | None = None) -> None:
        self.drawing = drawing
        self.columns = columns

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        matches = self._match_training_rows(X)
        self._check_units(X, matches)
        y = self._validate_target(y, len(matches))
        weights = validate_weights(sample_weight, len(matches))
        y = check_array(y, dtype=np.float64, ensure_2d=False, input_name="y")
        target_sums = matches.count_rows(weights=y if weights is None else y * weights)
        self._region_means = RegionMeans.from_votes(
            matches.votes, matches.count_rows(weights=weights), target_sums
        )
        region_ids = (region.id for region in self.drawing_.regions)
        self.region_values_ = dict(
            zip(region_ids, self._region_means.regions.tolist(), strict=True)
        )
        return self

    def predict(self, X: Any) -> FloatArray:
        check_is_fitted(self, "region_values_")
        matches = self._match_rows(X)
        return matches.expand_to_rows(self._region_means.predict_patterns(matches.votes))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.regressor_tags.poor_score = True  # the regions are not fitted to the training data
        return tags
