"""The plots of one editor page: creates a `PlotView` per chart, and repaints outdated ones."""

from collections.abc import Callable
from functools import partial

from drawtool.editor.core.snapshot import Snapshot
from drawtool.editor.core.visible_rows import VisibleRows
from drawtool.editor.display.marks import MAX_POINTS, Viewport, compute_default_viewport
from drawtool.editor.display.parallel_coordinates import ParallelCoordinates
from drawtool.views.channel import PageChannel
from drawtool.views.paint_job import (
    PaintInput,
    PlotInput,
    PlotResult,
    TableResult,
    generate_paint_results,
)
from drawtool.views.plots import MarkKind, PlotView
from drawtool.views.state import ViewState
from rules.model.chart import Chart

PARALLEL_PLOT_ID = " parallel"  # the space keeps it distinct from generated chart ids
_MAX_VISIBLE_CHARTS = 24


class PlotManager:
    """`views` and `results` are keyed by chart id, or by `PARALLEL_PLOT_ID`.

    One paint job runs at a time, so each job omits whatever the previous one has painted.
    `send_update` is called after a result that changes the HTML panels.
    """

    def __init__(
        self,
        snapshot: Snapshot,
        state: ViewState,
        channel: PageChannel,
        send_update: Callable[[], None],
    ) -> None:
        self.charts: list[Chart] = []
        self.views: dict[str, PlotView] = {}
        self.results: dict[str, PlotResult] = {}
        self.table_result: TableResult | None = None
        self._snapshot, self._state, self._channel = snapshot, state, channel
        self._send_update = send_update
        self._subjects: dict[str, Chart | ParallelCoordinates] = {}
        self._is_painting = self._is_paint_requested = False

    def update_views(self, snapshot: Snapshot) -> None:
        """Mount a view for each visible chart. A view with unchanged axes keeps its zoom."""
        self._snapshot = snapshot
        self._is_paint_requested = False  # the page requests it again once the scores are sent
        visible_charts = [chart for chart in snapshot.drawing.charts if not chart.hidden]
        self.charts = visible_charts[-_MAX_VISIBLE_CHARTS:]
        subjects: dict[str, Chart | ParallelCoordinates] = {c.id: c for c in self.charts}
        if self._state.parallel:
            subjects[PARALLEL_PLOT_ID] = self._state.parallel
        reusable_views = {
            plot_id: self.views[plot_id]
            for plot_id, previous in self._subjects.items()
            if plot_id in subjects and subjects[plot_id].axes == previous.axes
        }
        self.views = {
            plot_id: reusable_views.get(plot_id) or _create_view(snapshot.rows, subject)
            for plot_id, subject in subjects.items()
        }
        self.results = {k: result for k, result in self.results.items() if k in reusable_views}
        self._subjects = subjects
        self._channel.mount_plots([view.plot for view in self.views.values()])

    def request_paint(self) -> None:
        """Recompute the row table and the outdated plots in the background."""
        self._is_paint_requested = self._is_painting
        if self._is_painting:
            return
        shared = self._get_paint_input()
        outdated_plots = [
            plot
            for plot in map(self._get_plot_input, self.views)
            if plot.plot_id not in self.results
            or self.results[plot.plot_id].key != shared.get_plot_key(plot)
        ]
        if outdated_plots or self.table_result is None or self.table_result.key != shared:
            self._is_painting = True
            job = partial(generate_paint_results, shared, outdated_plots, self.table_result)
            self._channel.stream_in_background("paint", job, self._apply_result, self._finish_job)

    def _apply_result(self, result: TableResult | PlotResult) -> None:
        if result.key != self._get_current_key(result):
            return  # stale: the change that made it so also requests another paint
        if isinstance(result, TableResult):
            self.table_result = result
            self._send_update()
        else:
            self.results[result.plot_id] = result
            self.views[result.plot_id].set_data(result.data, result.palette)
            if result.caption:
                self._send_update()

    def _finish_job(self) -> None:
        self._is_painting = False
        if self._is_paint_requested:
            self.request_paint()

    def _get_current_key(self, result: TableResult | PlotResult) -> object:
        """Return the key that `result` would have if computed now, or None if its plot is gone."""
        shared = self._get_paint_input()
        if isinstance(result, TableResult):
            return shared
        if result.plot_id not in self.views:
            return None
        return shared.get_plot_key(self._get_plot_input(result.plot_id))

    def _get_paint_input(self) -> PaintInput:
        state = self._state
        return PaintInput(
            self._snapshot, state.color_by, state.highlight, state.table_page, state.sample
        )

    def _get_plot_input(self, plot_id: str) -> PlotInput:
        view = self.views[plot_id]
        return PlotInput(plot_id, self._subjects[plot_id], view.kind, view.viewport)


def _create_view(rows: VisibleRows, subject: Chart | ParallelCoordinates) -> PlotView:
    if isinstance(subject, ParallelCoordinates):
        return PlotView("lines", Viewport((-0.5, len(subject.axes) - 0.5), (0, 1)))
    kind: MarkKind = "bars" if not subject.y else "image" if len(rows) > MAX_POINTS else "points"
    point_size = 7 if len(rows) < 1_000 else 5 if len(rows) < 5_000 else 3.2
    view = PlotView(kind, compute_default_viewport(rows, subject), point_size)
    if not subject.map:  # whose coordinates have no meaning
        view.add_axes(subject.axes, [axis for axis in subject.axes if rows.is_integer_axis(axis)])
    return view
