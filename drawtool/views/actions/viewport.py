"""Handlers that change what the page shows, and leave the drawing unchanged."""

from collections.abc import Callable
from functools import partial

from drawtool.editor.core.snapshot import Snapshot
from drawtool.editor.display.marks import Marks, Viewport
from drawtool.editor.display.row_filters import ConfusionFilter, TextFilter, UndecidedFilter
from drawtool.editor.display.row_table import format_rows
from drawtool.editor.maps.summaries import get_text_column
from drawtool.views.actions.context import ActionContext
from drawtool.views.protocol import viewport_messages as messages
from drawtool.views.protocol.base import HandlerRegistry
from drawtool.views.protocol.replies import ShowTooltip, Tooltip
from drawtool.views.rendering import render_template

_MAX_VIEWPORT_PIXELS = 4_096  # along each side
_MAX_TOOLTIP_AXIS_COLUMNS = 4

handlers = HandlerRegistry[ActionContext]()


@handlers.register_handler
def set_viewport(context: ActionContext, message: messages.SetViewport) -> None:
    view, x, y = context.plots.views.get(message.chart), message.x, message.y
    if view and x[0] < x[1] and y[0] < y[1]:
        view.viewport = Viewport(x, y, *(min(side, _MAX_VIEWPORT_PIXELS) for side in message.size))


@handlers.register_handler
def start_baseline(context: ActionContext, message: messages.StartBaseline) -> None:
    context.workspace.baseline_job.start()


@handlers.register_handler
def request_tooltip(context: ActionContext, message: messages.RequestTooltip) -> None:
    def send_tooltip(tooltip: Tooltip | None) -> None:
        if tooltip:  # the browser drops a stale tooltip, by its ticket
            context.channel.send_reply(ShowTooltip(tooltip))

    painted = context.plots.results.get(message.chart)
    if painted and painted.marks and painted.marks.chart.y:
        job = partial(
            _build_tooltip,
            context.workspace.snapshot,
            painted.marks,
            message,
            context.get_image_url,
        )
        context.channel.run_in_background("tooltip", job, send_tooltip)


@handlers.register_handler
def set_coloring(context: ActionContext, message: messages.SetColoring) -> None:
    context.state.color_by = message.value


@handlers.register_handler
def highlight_undecided_rows(
    context: ActionContext, message: messages.HighlightUndecidedRows
) -> None:
    context.state.toggle_highlight(UndecidedFilter(message.conflict))


@handlers.register_handler
def highlight_confusion_cell(
    context: ActionContext, message: messages.HighlightConfusionCell
) -> None:
    context.state.toggle_highlight(ConfusionFilter(message.true_class, message.label))


@handlers.register_handler
def search_rows(context: ActionContext, message: messages.SearchRows) -> None:
    context.state.set_highlight(TextFilter(message.text, message.column) if message.text else None)


@handlers.register_handler
def set_table_page(context: ActionContext, message: messages.SetTablePage) -> None:
    context.state.table_page = message.page


@handlers.register_handler
def show_summary(context: ActionContext, message: messages.ShowSummary) -> None:
    context.channel.open_dialog("summary")


def _build_tooltip(
    snapshot: Snapshot,
    marks: Marks,
    message: messages.RequestTooltip,
    get_image_url: Callable[[str, int], str | None],
) -> Tooltip | None:
    row_index = marks.find_nearest_row(message.point, message.tolerance)
    if row_index is None:
        return None
    [row] = format_rows(snapshot, [row_index])
    axis_columns = [*axis.columns for axis in marks.chart.axes][:_MAX_TOOLTIP_AXIS_COLUMNS]
    if reference := marks.chart.map:  # its own columns may be hundreds of numbers
        axis_columns = list(filter(None, [get_text_column(snapshot.rows, reference)]))
    first_columns = [snapshot.rows.target, *axis_columns]
    html = render_template(
        "editor/tooltip",
        row=row,
        first_columns=first_columns,
        image_url=get_image_url("small", row_index),
    )
    return Tooltip(html, message.ticket)
