"""The holdout split: which rows the person who draws never sees."""

from typing import Any, Self

import pandas as pd

from rules.data.columns import Columns, find_column
from rules.errors import DataError
from rules.model.base_split import BaseSplit, SplitKind
from rules.model.split_planning import fit_split, list_feature_columns
from rules.model.split_verification import Verification, verify_split


class Split(BaseSplit, frozen=True):
    """Assigns rows to the holdout, whatever their order or file format."""

    @classmethod
    def plan(
        cls,
        X: Any,
        *,
        target: str | None = None,
        holdout: float = 0.25,
        id: str | None = None,
        group: str | None = None,
        time: str | None = None,
        seed: int = 0,
    ) -> Self:
        """Return a split of `X` by `id`, `group` or `time`, or else by all values but `target`.

        It holds out the fraction `holdout` of the rows that have a target and, except by time,
        of each small class.
        """
        data = Columns.from_data(X)
        options: dict[SplitKind, str | None] = {"id": id, "group": group, "time": time}
        key_columns = {by: name for by, name in options.items() if name is not None}
        if len(key_columns) > 1:
            raise DataError("Split by only one of id, group and time.")
        target = None if target is None else find_column(target, data.names)
        by: SplitKind = next(iter(key_columns), "values")
        columns = (
            (find_column(key_columns[by], data.names),)
            if key_columns
            else list_feature_columns(data, target)
        )
        if not columns or target in columns:
            raise DataError(
                f"Rows cannot be sealed by the target {target!r}: it needs another column."
            )
        return fit_split(cls(by, columns, holdout, 0.0, seed, target=target), data)

    def verify_rows(self, X: Any, y: pd.Series[Any] | None = None) -> Verification:
        """Find the holdout rows of `X` that are known to be unseen. `y` replaces its target."""
        return verify_split(self, Columns.from_data(X), y)

    def find_mismatch(self, X: Any) -> str | None:
        """Return why `X` is not the table that was split, or None if it is."""
        return self.verify_rows(X).mismatch
