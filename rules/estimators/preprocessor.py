"""A drawing as a source of features."""

from collections.abc import Sequence
from typing import Any, Literal, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import TransformerMixin
from sklearn.utils import Tags

from rules.errors import DataError, RulesError, format_values
from rules.estimators.drawing_base import DrawnEstimator
from rules.model.base_drawing import BaseDrawing
from rules.utils.keyword_alias import accept_keyword_alias


class InteractivePreprocessor(TransformerMixin, DrawnEstimator):  # type: ignore[misc]
    """Counts the regions that contain each row, regardless of priority.

    Nothing is learned, so `fit` is optional.

    Parameters
    ----------
    drawing : Drawing, or parsed JSON from drawtool or human-learn
    per : {"label", "region"}, default="label"
        A column for each label, sorted by value, or for each region, sorted by id.
    columns : list of str, optional
        The column names, when `X` is an array.
    refit : bool, default=True
        Accepted for compatibility with human-learn, and has no effect.
    """

    @accept_keyword_alias("json_desc", "drawing")
    def __init__(
        self,
        drawing: Any,
        per: Literal["label", "region"] = "label",
        *,
        columns: Sequence[str] | None = None,
        refit: bool = True,
    ) -> None:
        self.drawing = drawing
        self.per = per
        self.columns = columns
        self.refit = refit

    def fit(self, X: Any, y: Any = None) -> Self:
        matches = self._match_training_rows(X)
        self._is_per_region(matches.drawing)  # validates `per`
        self._check_units(X, matches)
        return self

    def transform(self, X: Any) -> NDArray[np.intp]:
        return self._count_regions(X)

    def get_feature_names_out(self, input_features: Any = None) -> NDArray[np.object_]:
        drawing = self._get_drawing()
        if self._is_per_region(drawing):
            return np.array(sorted(region.id for region in drawing.regions), dtype=object)
        return np.array([str(value) for value in drawing.classes], dtype=object)

    def pandas_pipe(self, frame: pd.DataFrame) -> pd.DataFrame:
        """Return a copy of `frame` with the count columns appended, for `frame.pipe(...)`."""
        names = self.get_feature_names_out()
        if duplicates := [name for name in names if name in frame.columns]:
            raise DataError(
                f"The frame already has the columns {format_values(duplicates)}. Rename them."
            )
        return pd.concat(
            [frame, pd.DataFrame(self._count_regions(frame), frame.index, names)], axis=1
        )

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.requires_fit = False
        tags.transformer_tags.preserves_dtype = []
        return tags

    def _count_regions(self, X: Any) -> NDArray[np.intp]:
        """Implement `transform`, without the wrapper that `set_output` adds."""
        matches = self._match_rows(X)
        if not self._is_per_region(matches.drawing):
            return matches.expand_to_rows(matches.votes.sum_by_label(matches.inside))
        region_ids = [region.id for region in matches.drawing.regions]
        order = sorted(range(len(region_ids)), key=region_ids.__getitem__)
        return matches.expand_to_rows(matches.inside[:, order].astype(np.intp))

    def _is_per_region(self, drawing: BaseDrawing) -> bool:
        # human-learn's second positional argument is the boolean `refit`.
        per = "label" if isinstance(self.per, bool) else self.per
        if per not in ("label", "region"):
            raise RulesError(f'`per` must be "label" or "region", got {self.per!r}.')
        if per == "label" and drawing.regions and not drawing.labels:
            raise RulesError('The drawing has no labels to count. Pass per="region".')
        return per == "region"
