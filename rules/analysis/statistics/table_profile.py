"""Reads a table once for its counts and histograms, and a second time for medians."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from rules.analysis.inputs.batches import Batch, BatchReader, describe_scans, has_target
from rules.analysis.inputs.membership import list_memberships
from rules.analysis.inputs.table_scan import ColumnKinds, TableScan
from rules.analysis.statistics.grouping import Grouping
from rules.analysis.statistics.quantiles import Histograms, MedianSelector
from rules.analysis.statistics.region_counts import RegionCounts
from rules.drawing import Drawing
from rules.errors import DataError
from rules.utils.array_types import FloatArray, IndexArray


@dataclass
class TableProfile:
    """`medians` has for each column an array of regions: for the table, then for each group.

    For drift, `columns` has the histogram of each column's non-zero values, and `target` that of a
    numeric target in each region.
    """

    counts: RegionCounts
    medians: dict[str, FloatArray] = field(default_factory=dict)
    columns: dict[str, Histograms] = field(default_factory=dict)
    target: Histograms = field(default_factory=Histograms)


def list_numeric_columns(drawing: Drawing, *, includes_maps: bool = False) -> list[str]:
    """Return the columns that the charts with regions read as plain numbers."""
    names = (
        name
        for chart in drawing.charts
        for axis in chart.axes
        if chart.regions and axis.transform.is_numeric
        if axis.map is None or (includes_maps and axis.map.kind == "numbers")
        for name in axis.columns
    )
    return list(dict.fromkeys(names))


def compute_profile(
    drawing: Drawing,
    scans: Sequence[TableScan],
    grouping: Grouping | None = None,
    median_columns: Sequence[str] = (),
    *,
    for_drift: bool = False,
) -> TableProfile:
    columns: ColumnKinds = {
        **dict.fromkeys(median_columns, "numbers"),
        **(grouping.columns if grouping else {}),
    }
    reader = BatchReader(drawing, scans, columns, marks_holdout=has_target(drawing, scans))
    profile = TableProfile(RegionCounts(drawing))
    histograms = {name: Histograms() for name in median_columns}
    extra_columns = [name for name in median_columns if name not in list_numeric_columns(drawing)]
    for batch in reader:
        _check_median_columns(batch, extra_columns)
        groups = grouping.assign_rows(batch) if grouping else None
        profile.counts.add_batch(batch, groups)
        for name, cells, values in _iter_region_values(batch, groups, median_columns):
            histograms[name].add_values(cells, values)
        if for_drift:
            _add_distributions(profile, batch)
    if not profile.counts.rows.any():
        raise DataError(f"There are no rows in {describe_scans(scans)}.")

    shape = (1 + len(grouping.names) if grouping else 1, len(drawing.regions))
    selectors = {
        name: MedianSelector(histograms.pop(name), shape[0] * shape[1]) for name in [*histograms]
    }
    for batch in reader if selectors else ():
        groups = grouping.assign_rows(batch) if grouping else None
        for name, cells, values in _iter_region_values(batch, groups, median_columns):
            selectors[name].add_values(cells, values)
    for name, selector in selectors.items():
        profile.medians[name] = selector.compute_medians().reshape(shape)
    return profile


def _check_median_columns(batch: Batch, names: Sequence[str]) -> None:
    """Refuse a date column, whose median would be reported in epoch milliseconds."""
    for name in names:
        if batch.data.get_series(name).dtype.kind == "M":
            raise DataError(
                f"Column {name!r} holds dates, not numbers. Choose a column of numbers."
            )


def _iter_region_values(
    batch: Batch, groups: IndexArray | None, names: Sequence[str]
) -> Iterator[tuple[str, IndexArray, FloatArray]]:
    """Yield each column's values, repeated for each cell of `TableProfile.medians` of their row."""
    if not names:
        return
    rows, regions = list_memberships(batch.matches.inside, batch.matches.codes)
    cells = regions
    if groups is not None:
        cells = np.append(regions, regions + (groups.take(rows) + 1) * len(batch.drawing.regions))
        rows = np.tile(rows, 2)
    for name in names:
        yield name, cells, batch.read_numbers(name).take(rows)


def _add_distributions(profile: TableProfile, batch: Batch) -> None:
    for name in list_numeric_columns(batch.drawing, includes_maps=True):
        if batch.data.get_series(name).dtype.kind != "M":  # later dates are no drift
            values = batch.read_numbers(name)
            # A change of unit leaves zero unchanged, so many zeros would hide it.
            profile.columns.setdefault(name, Histograms()).add_values(0, values[values != 0])
    if batch.drawing.predicts_values and batch.target:
        for _, regions, values in _iter_region_values(batch, None, [batch.target]):
            profile.target.add_values(regions, values)
