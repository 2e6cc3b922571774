"""`plot_drawing`: a figure of a drawing's charts, with their rows and regions."""

import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from rules.analysis.figures.coloring import LegendEntry, choose_coloring
from rules.analysis.figures.marks import ChartMarks, Limits, TableLayer, collect_marks
from rules.analysis.figures.panel import draw_panel
from rules.analysis.figures.style import clean_text, create_figure, save_figure, select_format
from rules.analysis.inputs.batches import BatchReader, describe_scans
from rules.analysis.inputs.table_scan import convert_to_scans
from rules.data.columns import Columns
from rules.drawing import Drawing
from rules.errors import DataError, DrawingError, RulesError, format_values
from rules.model.axis import Axis
from rules.model.chart import Chart

MAX_PANELS = 24
_SINGLE_PANEL_SIZE, _PANEL_SIZE = (4.8, 3.7), (3.6, 3.1)  # inches; two panels span a page
_LEGEND_CHARACTERS_PER_INCH = 14


def plot_drawing(
    drawing: Drawing,
    data: Any,
    path: str | os.PathLike[str] | None = None,
    *,
    charts: Sequence[str] | None = None,
    x_limits: tuple[Any, Any] | None = None,
    y_limits: tuple[Any, Any] | None = None,
) -> Figure:
    """Return a figure with a panel for each chart that has regions, and write it to `path`.

    `data` is a frame, or the result of `drawtool.tables.scan_files`. `path` ends in .svg, .png or
    .pdf. `charts` selects charts by id. `x_limits` and `y_limits` are in data units, and need a
    single chart. Holdout rows are left out. A region's share is of the rows on its chart.
    """
    drawing = Drawing.from_data(drawing)
    if path is not None:
        select_format(Path(path))
    selected = _select_charts(drawing, charts)
    if (x_limits or y_limits) and len(selected) > 1:
        ids = format_values(chart.id for chart in selected)
        raise RulesError(f"Axis limits need a single chart. Choose one of {ids}.")
    first = selected[0]
    limits = [_scale_limits(first.x, x_limits), _scale_limits(first.y, y_limits)]
    reader = BatchReader(drawing, convert_to_scans(data))
    figure = plot_charts(reader, selected, limits)
    if path is not None:
        save_figure(figure, path)
    return figure


def plot_charts(
    reader: BatchReader, charts: Sequence[Chart], limits: Sequence[Limits] = (None, None)
) -> Figure:
    """Plot the rows of `reader`. `limits` are those of x and y, in scaled coordinates."""
    coloring = choose_coloring(reader)
    layer = TableLayer(reader, coloring.encode_rows)
    chart_marks = collect_marks(charts, [layer], len(coloring.entries), limits)
    if not chart_marks[0].scope_counts.any() and next(iter(reader), None) is None:
        raise DataError(f"There are no rows in {describe_scans(reader.scans)}.")
    return render_charts(reader.drawing, chart_marks, coloring.title, coloring.entries)


def render_charts(
    drawing: Drawing,
    chart_marks: Sequence[ChartMarks],
    legend_title: str,
    entries: Sequence[LegendEntry],
) -> Figure:
    size = _SINGLE_PANEL_SIZE if len(chart_marks) == 1 else _PANEL_SIZE
    with create_figure(len(chart_marks), size) as (figure, panels):
        for axes, marks in zip(panels, chart_marks, strict=True):
            draw_panel(axes, drawing, marks, [entry.color for entry in entries], size)
        is_shown = np.any([marks.color_counts for marks in chart_marks], axis=0)
        _add_legend(
            figure, legend_title, [entries[index] for index in np.flatnonzero(is_shown).tolist()]
        )
    return figure


def _add_legend(figure: Figure, title: str, entries: Sequence[LegendEntry]) -> None:
    entries = [entry for entry in entries if entry.text]
    if not entries:
        return
    texts = [clean_text(entry.text, 28) for entry in entries]
    line_length = figure.get_figwidth() * _LEGEND_CHARACTERS_PER_INCH
    row_count = -(-len(texts) // max(1, int(line_length // (max(map(len, texts)) + 4))))
    figure.set_figheight(figure.get_figheight() + 0.16 * (row_count - 1))
    figure.legend(
        [Line2D([], [], color=entry.color, marker="o", ms=5, ls="none") for entry in entries],
        texts,
        title=clean_text(title, 60) or None,
        loc="outside lower center",
        ncols=-(-len(texts) // row_count),
        handletextpad=0.1,
        columnspacing=1,
    )


def _select_charts(drawing: Drawing, chart_ids: Sequence[str] | None) -> list[Chart]:
    available = {chart.id: chart for chart in drawing.charts if chart.regions}
    if not available:
        raise DrawingError("The drawing has no regions, so there is nothing to plot.")
    ids = list(dict.fromkeys([chart_ids] if isinstance(chart_ids, str) else chart_ids or available))
    for chart_id in ids:
        if chart_id not in available:
            choices = format_values(f"{id}: {chart.title}" for id, chart in available.items())
            raise DrawingError(
                f"The drawing has no chart {chart_id!r} with regions. Choose an id from {choices}."
            )
    if len(ids) > MAX_PANELS:
        raise RulesError(
            f"A figure holds at most {MAX_PANELS} charts, got {len(ids):,}. Choose from "
            f"{format_values(ids)}."
        )
    return [available[chart_id] for chart_id in ids]


def _scale_limits(axis: Axis | None, limits: tuple[Any, Any] | None) -> Limits:
    if limits is None:
        return None
    if axis is None:
        raise RulesError("The chart is a histogram, so it takes no limits for y.")
    data, scale = Columns({"limits": list(limits)}), axis.transform
    low = high = np.nan
    with suppress(DataError):
        low, high = axis.to_scaled(scale.read_column(data, "limits")).tolist()
    if not -1e300 < low < high < 1e300:
        raise RulesError(
            f"The limits of {axis.title!r} must be two ascending values on its {axis.scale} "
            f"scale, got {format_values(limits)}."
        )
    return (low - 0.5, high + 0.5) if scale.is_categorical else (low, high)
