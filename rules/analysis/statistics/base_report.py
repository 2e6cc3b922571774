"""The fields of the statistics report."""

from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from rules.analysis.inputs.table_scan import TableScan
from rules.drawing import Drawing


@dataclass(frozen=True, eq=False, repr=False)
class BaseStatisticsReport:
    """`regions` and `charts` are indexed by id, and `*_by_group` by group and id.

    `drift` has a row for each comparison with the reference table, or is None without one.
    """

    drawing: Drawing
    scans: Sequence[TableScan]
    row_count: int
    regions: pd.DataFrame
    charts: pd.DataFrame
    by: str | None
    is_over_time: bool
    regions_by_group: pd.DataFrame | None
    charts_by_group: pd.DataFrame | None
    reference_scans: Sequence[TableScan]
    reference_row_count: int | None
    drift: pd.DataFrame | None
    notes: list[str]

    @property
    def changes(self) -> pd.DataFrame:
        """The rows of `drift` that have changed: columns first, as they can cause the others."""
        if self.drift is None:
            return pd.DataFrame({"kind": [], "id": [], "measure": []})
        changes = self.drift[self.drift["changed"]]
        order = {"column": 0, "chart": 1, "region": 2}
        return changes.sort_values("kind", key=lambda kinds: kinds.map(order), kind="stable")

    @property
    def has_drift(self) -> bool:
        return len(self.changes) > 0
