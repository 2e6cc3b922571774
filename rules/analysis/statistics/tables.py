"""The sentences and tables of the statistics report, shared by the text and HTML renderers."""

from collections.abc import Callable
from typing import Any

import pandas as pd

from rules.analysis.inputs.batches import describe_scans
from rules.analysis.serialization import (
    describe_truncation,
    format_row_count,
    format_share,
    format_significant,
)
from rules.analysis.statistics.base_report import BaseStatisticsReport
from rules.formats.report_table import ReportCell, ReportTable

_MAX_TABLE_ROWS = 2_000
_MIN_UNIT_RATIO = 1.5

type _Column = tuple[str, Callable[[Any], str]]  # the header, and the formatter of a value


def describe_result(report: BaseStatisticsReport) -> str:
    table = f"{describe_scans(report.scans)} ({format_row_count(report.row_count)})"
    if report.reference_row_count is None:
        return f"Statistics of {table}."
    reference_rows = format_row_count(report.reference_row_count)
    subject = f"in {table} against {describe_scans(report.reference_scans)} ({reference_rows})"
    return f"Drift {subject}:" if report.has_drift else f"No drift found {subject}."


def describe_changes(report: BaseStatisticsReport) -> list[str]:
    return [_describe_change(report, change) for change in report.changes.itertuples()]


def _describe_change(report: BaseStatisticsReport, change: Any) -> str:
    subject = f"Chart {change.id} ({change.name})" if change.kind == "chart" else change.name
    subject = f"Region {subject}" if change.kind == "region" else subject
    if change.measure in ("share", "precision", "abstention"):
        measure = "abstentions" if change.measure == "abstention" else change.measure
        return (
            f"{subject}: {measure} {'rose' if change.effect > 0 else 'fell'} from "
            f"{format_share(change.reference)} to {format_share(change.current)} "
            f"({_format_points(change.effect)} points; interval {_format_points(change.low)} to "
            f"{_format_points(change.high)})."
        )
    old, new = (format_significant(value, 3) for value in (change.reference, change.current))
    distance = f"distance {change.effect:.2f}; interval {change.low:.2f} to {change.high:.2f}"
    if change.kind == "region":
        target = report.drawing.target
        return f"{subject}: the median {target!r} went from {old} to {new} ({distance})."
    charts = (
        chart.id
        for chart in report.drawing.charts
        if chart.regions and any(change.id in axis.columns for axis in chart.axes)
    )
    ratio = change.current / change.reference
    hint = ""
    if not 1 / _MIN_UNIT_RATIO < ratio < _MIN_UNIT_RATIO:
        hint = f" That is {format_significant(ratio, 2)} times the reference: check its unit."
    return (
        f"Column {change.id!r} (chart {', '.join(charts)}): the distribution changed ({distance}). "
        f"Its typical size went from {old} to {new}.{hint}"
    )


def build_tables(report: BaseStatisticsReport) -> list[ReportTable]:
    region_columns: dict[str, _Column] = {
        "name": ("region", str),
        "row_count": ("rows", "{:,}".format),
        "share": ("of all", format_share),
    }
    if any(chart.parent for chart in report.drawing.charts):
        region_columns["parent_share"] = ("of parent", format_share)
    if report.regions["target_count"].any():
        region_columns["precision"] = ("precision", format_share)
    for name in report.regions.columns:
        if name.startswith("median_"):
            region_columns[name] = (name.replace("_", " ", 1), format_significant)
    chart_columns: dict[str, _Column] = {
        "name": ("chart", str),
        "abstained_count": ("abstained", "{:,}".format),
        "abstained_share": ("of all", format_share),
    }
    tables = [
        _build_table("Regions", report.regions, region_columns),
        _build_table("Charts", _add_chart_ids(report.charts), chart_columns),
    ]
    if report.regions_by_group is not None and report.charts_by_group is not None:
        group_column: dict[str, _Column] = {"group": (str(report.by), str)}
        frames = {"Regions": (report.regions_by_group, region_columns)}
        if report.charts["abstained_count"].any():
            frames["Charts"] = (_add_chart_ids(report.charts_by_group), chart_columns)
        for title, (frame, columns) in frames.items():
            title = f"{title} by {report.by}"
            tables.append(_build_table(title, frame.reset_index(), group_column | columns))
    return tables


def _add_chart_ids(charts: pd.DataFrame) -> pd.DataFrame:
    ids = charts.index.get_level_values("chart")
    return charts.assign(name=[*map("{} ({})".format, ids, charts["name"], strict=True)])


def _build_table(title: str, frame: pd.DataFrame, columns: dict[str, _Column]) -> ReportTable:
    shown = frame.head(_MAX_TABLE_ROWS)
    caption = describe_truncation(len(shown), len(frame))
    cells = [map(format_value, shown[name]) for name, (_, format_value) in columns.items()]
    rows = [list(map(ReportCell, row)) for row in zip(*cells, strict=True)]
    headers = [header for header, _ in columns.values()]
    key_column_count = 1 + ("group" in columns)
    return ReportTable(title, caption, headers, rows, key_column_count, key_column_count)


def _format_points(difference: float) -> str:
    points = 100 * difference
    if abs(points) >= 1:
        return f"{points:+.1f}"
    return ("+" if points > 0 else "") + format_significant(points, 2)
