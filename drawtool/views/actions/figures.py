"""The handler that downloads a chart as a figure."""

from drawtool.views.actions.context import ActionContext
from drawtool.views.channel import ProgressCallback
from drawtool.views.protocol import figure_messages as messages
from drawtool.views.protocol.base import HandlerRegistry
from drawtool.views.protocol.replies import DownloadFile, ReservedFile
from rules.errors import DrawingError
lazy from drawtool.editor.display.figure_export import export_figure

handlers = HandlerRegistry[ActionContext]()


@handlers.register_handler
def download_figure(context: ActionContext, message: messages.DownloadFigure) -> None:
    snapshot, color_by, sample = (
        context.workspace.snapshot,
        context.state.color_by,
        context.state.sample,
    )
    chart = snapshot.drawing.get_chart(message.chart)
    if chart.id not in context.plots.views:
        raise DrawingError(f"The chart {chart.title} has been put away. Open it again.")
    viewport = context.plots.views[chart.id].viewport
    file_name = f"{chart.title.replace('/', 'per')}.{message.file_format}"
    ticket, path = context.transfers.reserve_file(file_name)

    def write_figure(report_progress: ProgressCallback) -> DownloadFile:
        row_mask = sample.compute_mask(snapshot) if sample else None
        path.write_bytes(
            export_figure(snapshot, chart, color_by, viewport, row_mask, message.file_format)
        )
        return DownloadFile(ReservedFile(ticket))

    context.channel.run_with_progress(
        "Drawing the figure", write_figure, context.channel.send_reply
    )
