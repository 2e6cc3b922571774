"""The base class of the estimators that are built from a drawing."""

import os
import warnings
from collections.abc import Sequence
from typing import Any, Self

import numpy as np
import pandas as pd

from rules.data.columns import Columns
from rules.drawing import Drawing
from rules.errors import RulesError, format_values
from rules.estimators.table_base import TableEstimator, name_columns
from rules.estimators.unit_check import check_units
from rules.matching.match import Matches, match_rows


class DrawnEstimator(TableEstimator):
    """Reads only the columns that `drawing` uses, from any frame or array."""

    drawing: Any
    columns: Sequence[str] | None

    @classmethod
    def from_json(cls, path: str | os.PathLike[str], *args: Any, **params: Any) -> Self:
        """Build the estimator from the drawtool or human-learn JSON file at `path`."""
        return cls(Drawing.load(path), *args, **params)

    def explain(self, X: Any) -> pd.DataFrame:
        """Return each row's label, status and containing regions, as `Drawing.explain` does."""
        return self._get_drawing().drop_manual_labels().explain(self._read_columns(X))

    def _get_drawing(self) -> Drawing:
        return self.drawing_ if hasattr(self, "drawing_") else Drawing.from_data(self.drawing)

    def _match_rows(self, X: Any) -> Matches:
        return match_rows(self._get_drawing(), self._read_columns(X))

    def _read_columns(self, X: Any) -> Columns:
        data = Columns(X)
        if data.has_names:
            return data if self.columns is None else name_columns(X, self.columns)
        self._check_feature_count(data)
        names = getattr(self, "feature_names_in_", None) if self.columns is None else self.columns
        return Columns(X, names)

    def _match_training_rows(self, X: Any) -> Matches:
        """Set `drawing_`, record the features of `X`, and match its rows."""
        data = name_columns(X, self.columns)
        self._record_features(data)
        self.drawing_ = Drawing.from_data(self.drawing)
        return match_rows(self.drawing_, data)

    def _check_units(self, X: Any, matches: Matches, *, has_missed_rows: bool = False) -> None:
        """Raise if `X` is not in the drawing's units, or else warn if every region is empty."""
        check_units(matches, self._read_columns(X), has_missed_rows=has_missed_rows)
        if self.drawing_.regions and not matches.inside[matches.count_rows() > 0].any():
            warnings.warn(
                f"No training row lies in any region. Regions are in the units that "
                f"{format_values(self.drawing_.columns)} had when drawn: is there a scaler before "
                f"{type(self).__name__}?",
                UserWarning,
                stacklevel=3,
            )


def check_non_negative(name: str, value: object) -> None:
    """Raise unless `value`, of the parameter `name`, is a number from 0 to 1e6."""
    if not (isinstance(value, int | float | np.number) and 0 <= value <= 1e6):
        raise RulesError(f"`{name}` must be a number from 0 to 1e6, got {value!r}.")
