"""Computes the row table and the data of plots on a worker thread, from immutable input.

Each input has a `key` made of everything that its result depends on. A result is current for as
long as the page's state gives the same key.
"""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from drawtool.editor.core.snapshot import Snapshot
from drawtool.editor.display.coloring import ColorBy, Coloring, compute_coloring, get_coloring_key
from drawtool.editor.display.marks import Marks, Viewport
from drawtool.editor.display.parallel_coordinates import ParallelCoordinates
from drawtool.editor.display.row_filters import RegionFilter, RowFilter
from drawtool.editor.display.row_table import RowTable, build_row_table
from drawtool.views.plots import MarkKind
from rules.model.chart import Chart
from rules.utils.array_types import BoolArray, IndexArray


@dataclass(frozen=True)
class PaintInput:
    """The input that the row table and all plots share. It is the key of a `TableResult`."""

    snapshot: Snapshot
    color_by: ColorBy
    highlight: RowFilter | None
    table_page: int
    sample: RowFilter | None = None  # the one file whose rows are shown

    @property
    def highlight_key(self) -> Hashable:
        if self.highlight is None:
            return None
        return self.highlight, self.highlight.depends_on_drawing and self.snapshot.drawing

    def get_plot_key(self, plot: PlotInput) -> Hashable:
        return (
            tuple(plot.subject.axes),
            self.sample,
            get_coloring_key(self.snapshot, self.color_by),
            self.highlight_key if self.is_highlighted(plot) else None,
            isinstance(plot.subject, Chart) and self.snapshot.get_scope_key(plot.subject),
            plot.kind in ("image", "bars") and plot.viewport,  # binned marks depend on the zoom
        )

    def restrict_to_sample(self, mask: BoolArray | None) -> BoolArray | None:
        """Return `mask` without the rows of other files. None stands for all rows."""
        if self.sample is None:
            return mask
        in_sample = self.sample.compute_mask(self.snapshot)
        return in_sample if mask is None else in_sample & mask

    def is_highlighted(self, plot: PlotInput) -> bool:
        """A selected region fades no rows on its own chart, where editing it needs them all."""
        if isinstance(self.highlight, RegionFilter) and isinstance(plot.subject, Chart):
            return all(region.id != self.highlight.region for region in plot.subject.regions)
        return True


@dataclass(frozen=True)
class PlotInput:
    plot_id: str
    subject: Chart | ParallelCoordinates
    kind: MarkKind
    viewport: Viewport


@dataclass(frozen=True)
class TableResult:
    key: PaintInput
    row_table: RowTable
    coloring: Coloring
    highlight_mask: BoolArray | None
    listed_rows: IndexArray | None  # in the table's order; None stands for all rows


@dataclass(frozen=True)
class PlotResult:
    """`data` is for the plot's `ColumnDataSource`. `marks` locates the row under the pointer."""

    plot_id: str
    key: Hashable
    data: dict[str, Any]
    palette: tuple[str, ...]
    caption: str = ""
    marks: Marks | None = None


def generate_paint_results(
    shared: PaintInput, plots: Sequence[PlotInput], previous: TableResult | None
) -> Iterator[TableResult | PlotResult]:
    """Yield the row table, unless `previous` is current, and then a result for each of `plots`."""
    if previous and previous.key == shared:
        table = previous
    else:
        table = _compute_table(shared, previous)
        yield table
    for plot in plots:
        yield _compute_plot(shared, plot, table)


def _compute_table(shared: PaintInput, previous: TableResult | None) -> TableResult:
    snapshot, highlight = shared.snapshot, shared.highlight
    if previous and previous.key.highlight_key == shared.highlight_key:
        mask = previous.highlight_mask
    else:
        mask = highlight.compute_mask(snapshot) if highlight else None
    filters = filter(None, (shared.sample, highlight))
    title = " ".join(row_filter.describe_rows(snapshot.drawing) for row_filter in filters)
    listed = None
    if (is_listed := shared.restrict_to_sample(mask)) is not None:
        listed = (highlight or RowFilter()).sort_rows(np.flatnonzero(is_listed))
    row_table = build_row_table(snapshot, listed, title, shared.table_page)
    coloring = compute_coloring(snapshot, shared.color_by)
    return TableResult(shared, row_table, coloring, mask, listed)


def _compute_plot(shared: PaintInput, plot: PlotInput, table: TableResult) -> PlotResult:
    snapshot, coloring, key = shared.snapshot, table.coloring, shared.get_plot_key(plot)
    mask = table.highlight_mask if shared.is_highlighted(plot) else None
    if isinstance(plot.subject, ParallelCoordinates):
        segments = plot.subject.build_segments(coloring, shared.restrict_to_sample(mask))
        return PlotResult(plot.plot_id, key, segments, coloring.palette)
    if plot.subject.map and mask is not None:  # where most rows have no label yet
        coloring = coloring.darken_grey_rows(mask)
    scope = shared.restrict_to_sample(snapshot.matches.get_scope_mask(plot.subject))
    marks = Marks(snapshot.rows, plot.subject, coloring, scope, mask)
    data, caption = _build_data(marks, plot.kind, plot.viewport)
    return PlotResult(plot.plot_id, key, data, coloring.palette, caption, marks)


def _build_data(marks: Marks, kind: MarkKind, viewport: Viewport) -> tuple[dict[str, Any], str]:
    """Return the data source's columns and the chart's caption."""
    if kind == "points":
        return marks.build_points(), ""
    if kind == "bars":
        data, max_count = marks.build_bars(viewport)
        return data, f"Tallest bar: {max_count:,} rows"
    (left, right), (bottom, top) = viewport.x, viewport.y
    bounds = {"x": [left], "y": [bottom], "width": [right - left], "height": [top - bottom]}
    return {"image": [marks.build_image(viewport)], **bounds}, ""
