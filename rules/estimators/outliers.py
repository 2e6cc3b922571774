"""A drawing as an outlier detector."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import OutlierMixin
from sklearn.utils import Tags

from rules.estimators.drawing_base import DrawnEstimator, check_non_negative
from rules.utils.array_types import FloatArray
from rules.utils.keyword_alias import accept_keyword_alias


class InteractiveOutlierDetector(OutlierMixin, DrawnEstimator):  # type: ignore[misc]
    """Predicts -1 for a row in fewer than `threshold` regions, and 1 for the others.

    Labels and priorities are ignored. An unlabelled region that is the parent of a chart is
    not counted. Nothing is learned, so `fit` is optional.

    Parameters
    ----------
    drawing : Drawing, or parsed JSON from drawtool or human-learn
    threshold : int, default=1
    columns : list of str, optional
        The column names, when `X` is an array.
    """

    @accept_keyword_alias("json_desc", "drawing")
    def __init__(
        self, drawing: Any, threshold: float = 1, *, columns: Sequence[str] | None = None
    ) -> None:
        self.drawing = drawing
        self.threshold = threshold
        self.columns = columns

    def fit(self, X: Any, y: Any = None) -> Self:
        self.offset_ = self._validate_threshold()
        matches = self._match_training_rows(X)
        # The regions describe the normal rows, so they should contain some training rows.
        is_uncovered = not matches.inside[matches.count_rows() > 0].any()
        self._check_units(X, matches, has_missed_rows=is_uncovered)
        return self

    def score_samples(self, X: Any) -> FloatArray:
        """Return the number of regions that contain each row. Lower values are more abnormal."""
        matches = self._match_rows(X)
        return matches.expand_to_rows(matches.votes.region_counts.astype(np.float64))

    def decision_function(self, X: Any) -> FloatArray:
        """Return `score_samples(X) - threshold`, which is negative for outliers."""
        matches = self._match_rows(X)
        return matches.expand_to_rows(matches.votes.region_counts - self._validate_threshold())

    def predict(self, X: Any) -> NDArray[np.intp]:
        matches = self._match_rows(X)
        return matches.expand_to_rows(
            np.where(matches.votes.region_counts < self._validate_threshold(), -1, 1)
        )

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.requires_fit = False
        return tags

    def _validate_threshold(self) -> float:
        check_non_negative("threshold", self.threshold)
        return float(self.threshold)
