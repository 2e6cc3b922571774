"""Handlers that save, open and download files."""

from functools import partial
from pathlib import Path

from drawtool.editor import replacement
from drawtool.editor.loading import load_uploaded_drawing
from drawtool.tables.sample_archive import write_labelled_archive
from drawtool.tables.samples import SampleTable
from drawtool.views.actions.context import ActionContext
from drawtool.views.channel import ProgressCallback
from drawtool.views.protocol import file_messages as messages
from drawtool.views.protocol.base import HandlerRegistry
from drawtool.views.protocol.replies import DownloadFile, InlineFile, ReservedFile
from rules.drawing import Drawing
from rules.errors import DrawingError
from rules.formats import drawing_json
lazy from drawtool.tables import write_labelled

handlers = HandlerRegistry[ActionContext]()


@handlers.register_handler
def dismiss_rejected_edits(context: ActionContext, message: messages.DismissRejectedEdits) -> None:
    context.client.rejected_edits.clear()


@handlers.register_handler
def retry_save(context: ActionContext, message: messages.RetrySave) -> None:
    context.workspace.save()


@handlers.register_handler
def overwrite_external_change(
    context: ActionContext, message: messages.OverwriteExternalChange
) -> None:
    backup_path = replacement.overwrite_external_change(context.workspace)
    _show_backup_notice(context, "The other version", backup_path)


@handlers.register_handler
def load_external_change(context: ActionContext, message: messages.LoadExternalChange) -> None:
    backup_path = replacement.load_external_change(context.workspace, context.client_id)
    _show_backup_notice(context, "Your version", backup_path)


@handlers.register_handler
def open_drawing(context: ActionContext, message: messages.OpenDrawing) -> None:
    workspace, path = context.workspace, context.transfers.get_path(message.ticket)
    try:
        drawing = load_uploaded_drawing(path, workspace.autosave.path.parent)
    finally:
        context.transfers.discard_file(message.ticket)

    def place_rows(report_progress: ProgressCallback) -> Drawing:
        workspace.images.check_maps(drawing, workspace.table.frame)
        for reference in drawing.maps:
            workspace.add_vector_columns(reference.columns)
            reference.compute_points(workspace.rows.columns, lambda _, done: report_progress(done))
        return drawing

    if drawing.maps:
        context.channel.run_with_progress(
            "Placing rows", place_rows, partial(_open_upload, context)
        )
    else:
        _open_upload(context, drawing)


@handlers.register_handler
def download_drawing(context: ActionContext, message: messages.DownloadDrawing) -> None:
    """JSON is serialised in memory, so that the download works when the disk is full."""
    drawing, json_path = context.drawing, context.workspace.autosave.path
    if drawing.maps:
        try:
            ticket, path = context.transfers.reserve_file(json_path.with_suffix(".zip").name)
            path.write_bytes(drawing_json.to_archive(drawing, f"{json_path.stem}.json"))
            return context.channel.send_reply(DownloadFile(ReservedFile(ticket)))
        except OSError as error:
            text = f"The download has the regions, but not the maps: {error.strerror}."
            context.channel.show_notice(text, is_error=True)
    file = InlineFile(json_path.name, drawing_json.to_bytes(drawing).decode())
    return context.channel.send_reply(DownloadFile(file))


@handlers.register_handler
def download_table(context: ActionContext, message: messages.DownloadTable) -> None:
    drawing, table = context.drawing, context.workspace.table
    file_name = f"{table.name.partition('.')[0]}.labelled.{message.file_format}"
    if isinstance(table, SampleTable):
        file_name = f"{table.root.resolve().name}.labelled.zip"
    ticket, path = context.transfers.reserve_file(file_name)

    def write_table(report_progress: ProgressCallback) -> DownloadFile:
        if isinstance(table, SampleTable):
            write_labelled_archive(drawing, table, path, message.file_format, report_progress)
        else:
            write_labelled(drawing, table, path, progress=report_progress)
        return DownloadFile(ReservedFile(ticket))

    context.channel.run_with_progress("Writing the table", write_table, context.channel.send_reply)


def _open_upload(context: ActionContext, drawing: Drawing) -> None:
    previous_split = context.drawing.split
    if previous_split not in (None, drawing.split) and not context.allows_table_settings:
        raise DrawingError(
            "That drawing was not made with these rows sealed, and a shared link cannot change "
            "the sealed rows. Ask the link's owner to open it."
        )
    backup_path = replacement.open_drawing(context.workspace, drawing, context.client_id)
    # After a background job, the refresh would attribute a removed label to another tab.
    context.state.drop_stale_references(context.drawing)
    _show_backup_notice(context, "The drawing that was open", backup_path)
    if previous_split and not context.drawing.split:
        context.channel.show_notice(
            "That drawing was not made with these rows sealed, so its final test is not fair."
        )


def _show_backup_notice(context: ActionContext, subject: str, backup_path: Path | None) -> None:
    if backup_path:
        context.channel.show_notice(f"{subject} is kept as {backup_path.name}.")
