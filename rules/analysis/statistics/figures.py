"""The figures of the statistics page: the tables on the charts, and the shares by group."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from rules.analysis.figures.chart_figure import plot_charts, render_charts
from rules.analysis.figures.coloring import LegendEntry
from rules.analysis.figures.marks import TableLayer, collect_marks
from rules.analysis.figures.style import clean_text, create_figure
from rules.analysis.figures.ticks import format_percent_tick
from rules.analysis.inputs.batches import Batch, BatchReader, describe_scans
from rules.analysis.inputs.table_scan import FrameScan, TableScan
from rules.analysis.statistics.base_report import BaseStatisticsReport
from rules.analysis.statistics.drift import compute_exact_interval
from rules.model.chart import Region

MAX_PANELS = 12
_REFERENCE_COLOR, _CURRENT_COLOR = "#56657d", "#e66100"
_MAX_GROUP_TICKS = 6


def plot_tables(report: BaseStatisticsReport) -> Figure:
    """Plot the table, and the reference with it, on the charts that have regions."""
    drawing, changes = report.drawing, report.changes
    changed = set(zip(changes["kind"], changes["id"], strict=True))
    charts = [chart for chart in drawing.charts if chart.regions]
    is_changed = [
        ("chart", chart.id) in changed or any(("region", r.id) in changed for r in chart.regions)
        for chart in charts
    ]
    charts, reader = list(_select_panels(charts, is_changed)), BatchReader(drawing, report.scans)
    if not report.reference_scans:
        return plot_charts(reader, charts)
    layers = [
        TableLayer(BatchReader(drawing, report.reference_scans), _create_constant_encoder(0)),
        TableLayer(reader, _create_constant_encoder(1)),
    ]
    entries = [
        LegendEntry(_describe_table("reference", report.reference_scans), _REFERENCE_COLOR),
        LegendEntry(_describe_table("current", report.scans), _CURRENT_COLOR),
    ]
    return render_charts(drawing, collect_marks(charts, layers, len(entries)), "", entries)


def plot_shares(report: BaseStatisticsReport) -> Figure | None:
    """Plot each region's share by group, or else in the two tables. None if there is only one."""
    if report.regions_by_group is None and report.drift is None:
        return None
    changed_ids = set(report.changes.query("kind == 'region'")["id"])
    regions = report.drawing.regions
    regions = _select_panels(regions, [region.id in changed_ids for region in regions])
    with create_figure(len(regions), (2.9, 1.75), max_columns=4) as (figure, panels):
        for axes, region in zip(panels, regions, strict=True):
            _draw_shares(axes, report, region)
    return figure


def _draw_shares(axes: Axes, report: BaseStatisticsReport, region: Region) -> None:
    color, reference_share = report.drawing.colors[region.label], None
    if report.drift is not None:
        checks = report.drift.set_index(["measure", "id"])["reference"]
        reference_share = float(checks["share", region.id])
        axes.axhline(reference_share, color=_REFERENCE_COLOR, linewidth=0.8, linestyle="--")
    if report.regions_by_group is not None and report.charts_by_group is not None:
        counts = report.regions_by_group["row_count"].xs(region.id, level="region")
        sizes = report.charts_by_group["row_count"].xs(report.charts.index[0], level="chart")
    else:
        sizes = pd.Series({"reference": report.reference_row_count, "current": report.row_count})
        counts = (
            sizes * np.array([reference_share, report.regions["share"][region.id]], float)
        ).round()
    indices, shares = np.arange(len(sizes)), counts.to_numpy() / sizes.to_numpy()
    lows, highs = compute_exact_interval(counts, sizes, 0.05)
    axes.vlines(indices, lows, highs, color=color, linewidth=1.2, alpha=0.5)
    marker_size = 3.5 if len(indices) <= 40 else 1.5
    axes.plot(indices, shares, "o", color=color, markersize=marker_size)
    if report.is_over_time:
        axes.plot(indices, np.where(sizes.index == "(missing)", np.nan, shares), color=color, lw=1)
    ticks = indices[:: -(-len(indices) // _MAX_GROUP_TICKS)]
    labels = [clean_text(name, 16) for name in sizes.index[ticks]]
    rotation: dict[str, Any] = {"rotation": 30, "ha": "right"} if report.by else {}
    axes.set_xticks(ticks, labels, **rotation)
    axes.set(xlim=(-0.5, len(indices) - 0.5), ylim=(0, 1.12 * max(*highs, reference_share or 0)))
    axes.yaxis.set_major_formatter(format_percent_tick)
    axes.set_title(clean_text(region.title, 36), loc="left")


def _describe_table(role: str, scans: Sequence[TableScan]) -> str:
    return role if isinstance(scans[0], FrameScan) else f"{role}: {describe_scans(scans)}"


def _select_panels[T](items: Sequence[T], is_changed: Sequence[bool]) -> tuple[T, ...]:
    """Return at most `MAX_PANELS` of `items` in their order, preferring the changed ones."""
    ranked = sorted(range(len(items)), key=lambda index: not is_changed[index])
    return tuple(items[index] for index in sorted(ranked[:MAX_PANELS]))


def _create_constant_encoder(color_index: int) -> Callable[[Batch], Any]:
    return lambda batch: np.full(len(batch), color_index)
