"""`compute_statistics`: the rows of each region, and their drift from a reference table."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rules.analysis.inputs.batches import describe_scans, has_target, list_scan_notes
from rules.analysis.inputs.table_scan import TableScan, convert_to_scans, select_present
from rules.analysis.statistics.drift import measure_drift
from rules.analysis.statistics.grouping import Grouping
from rules.analysis.statistics.region_counts import RegionCounts
from rules.analysis.statistics.report import StatisticsReport
from rules.analysis.statistics.table_profile import (
    TableProfile,
    compute_profile,
    list_numeric_columns,
)
from rules.drawing import Drawing
from rules.errors import DrawingError
from rules.utils.array_types import FloatArray

_MAX_DEFAULT_MEDIANS = 4


def compute_statistics(
    drawing: Drawing,
    data: Any,
    *,
    by: str | None = None,
    medians: Sequence[str] | None = None,
    reference: Any = None,
) -> StatisticsReport:
    """Count the rows of `data` in each region of `drawing`, and those that each chart abstains on.

    `data` and `reference` are frames, or the result of `drawtool.tables.scan_files`. `by` is a
    column, `"COL:month"` (or hour, day, week, quarter, year) or `"file"`. `medians` defaults to a
    numeric target and the first four numeric columns of the charts. With `reference`, the report
    also has the `drift` from that table. The target of a holdout row counts as unknown.

    >>> from rules import Axis, Chart, Region
    >>> chart = Chart("c1", Axis("x"), regions=[Region("r1", "low", range=(None, 2))])
    >>> report = compute_statistics(Drawing(charts=[chart]), {"x": [1, 2, 3, 4]})
    >>> report.regions.loc["r1", ["row_count", "share", "median_x"]].tolist()
    [2.0, 0.5, 1.5]
    """
    drawing = Drawing.from_data(drawing)
    if not drawing.regions:
        raise DrawingError("The drawing has no regions, so there is nothing to count.")
    scans = convert_to_scans(data)
    reference_scans = [] if reference is None else convert_to_scans(reference, "the reference")
    grouping = None if by is None else Grouping(by, scans[0].list_columns(drawing))
    if medians is None:
        medians = _list_default_medians(drawing, scans)
    median_columns = list(dict.fromkeys([medians] if isinstance(medians, str) else medians))
    baseline = (
        compute_profile(drawing, reference_scans, for_drift=True) if reference_scans else None
    )
    profile = compute_profile(drawing, scans, grouping, median_columns, for_drift=bool(baseline))

    totals = profile.counts.sum_groups()
    regions = _build_region_frame(drawing, totals, {n: m[:1] for n, m in profile.medians.items()})
    group_regions = group_charts = None
    if grouping:
        group_medians = {name: values[1:] for name, values in profile.medians.items()}
        group_regions = _build_region_frame(drawing, profile.counts, group_medians)
        group_regions = _name_groups(group_regions, grouping)
        group_charts = _name_groups(_build_chart_frame(drawing, profile.counts), grouping)
    notes = _list_notes(drawing, scans, profile, is_compared=bool(baseline))
    if baseline:
        notes += _list_notes(drawing, reference_scans, baseline, is_compared=True)
    return StatisticsReport(
        drawing=drawing,
        scans=scans,
        row_count=int(totals.rows[0]),
        regions=regions.droplevel("group"),
        charts=_build_chart_frame(drawing, totals).droplevel("group"),
        by=_describe_grouping(grouping),
        is_over_time=bool(grouping and grouping.period),
        regions_by_group=group_regions,
        charts_by_group=group_charts,
        reference_scans=reference_scans,
        reference_row_count=int(baseline.counts.rows[0]) if baseline else None,
        drift=measure_drift(drawing, baseline, profile) if baseline else None,
        notes=list(dict.fromkeys(notes)),
    )


def _list_default_medians(drawing: Drawing, scans: Sequence[TableScan]) -> list[str]:
    targets = [drawing.target] if drawing.target and drawing.predicts_values else []
    for scan in scans:
        targets = select_present(targets, scan.list_columns(drawing))
    return [*targets, *list_numeric_columns(drawing)[:_MAX_DEFAULT_MEDIANS]]


def _describe_grouping(grouping: Grouping | None) -> str | None:
    if grouping is None:
        return None
    return f"{grouping.column}:{grouping.period}" if grouping.period else grouping.by


def _build_region_frame(
    drawing: Drawing, counts: RegionCounts, medians: dict[str, FloatArray]
) -> pd.DataFrame:
    chart_indices = [index for index, chart in enumerate(drawing.charts) for _ in chart.regions]
    columns = {
        "name": [region.title for region in drawing.regions],
        "label": [region.label for region in drawing.regions],
        "chart": [drawing.charts[index].id for index in chart_indices],
        "row_count": counts.inside,
        "share": _divide_counts(counts.inside, counts.rows[:, None]),
        "parent_share": _divide_counts(counts.inside, counts.in_scope[:, chart_indices]),
        "target_count": counts.known,
        "precision": _divide_counts(counts.correct, counts.known),
        **{f"median_{name}": values for name, values in medians.items()},
    }
    return _build_frame(columns, len(counts.rows), "region", [r.id for r in drawing.regions])


def _build_chart_frame(drawing: Drawing, counts: RegionCounts) -> pd.DataFrame:
    indices = [index for index, chart in enumerate(drawing.charts) if chart.regions]
    charts = [drawing.charts[index] for index in indices]
    columns = {
        "name": [chart.title for chart in charts],
        "row_count": counts.rows[:, None].repeat(len(charts), axis=1),
        "abstained_count": counts.abstained[:, indices],
        "abstained_share": _divide_counts(counts.abstained[:, indices], counts.rows[:, None]),
    }
    return _build_frame(columns, len(counts.rows), "chart", [chart.id for chart in charts])


def _build_frame(
    columns: dict[str, Any], group_count: int, level_name: str, ids: list[str]
) -> pd.DataFrame:
    """Each of `columns` is an array of groups by `ids`, or a list that all groups share."""
    index = pd.MultiIndex.from_product([range(group_count), ids], names=["group", level_name])
    flat_columns = {
        name: np.array(values * group_count, object) if isinstance(values, list) else values.ravel()
        for name, values in columns.items()
    }
    return pd.DataFrame(flat_columns, index)


def _name_groups(frame: pd.DataFrame, grouping: Grouping) -> pd.DataFrame:
    names = ["(missing)" if name is None else name for name in grouping.names]
    return frame.loc[grouping.sort_groups()].rename(dict(enumerate(names)), level="group")


def _divide_counts(numerators: NDArray[Any], denominators: NDArray[Any]) -> FloatArray:
    with np.errstate(invalid="ignore"):
        return np.asarray(numerators / denominators)


def _list_notes(
    drawing: Drawing, scans: Sequence[TableScan], profile: TableProfile, *, is_compared: bool
) -> list[str]:
    notes, name = list_scan_notes(scans), describe_scans(scans)
    if holdout_count := profile.counts.holdout_count:
        notes.append(
            f"Sealed rows in {name}: {holdout_count:,}. They are counted, but their "
            f"{drawing.target!r} is treated as unknown."
        )
    if is_compared and drawing.target and not has_target(drawing, scans):
        notes.append(
            f"There is no column {drawing.target!r} in {name}, so the regions are not checked "
            "against the target."
        )
    return notes
