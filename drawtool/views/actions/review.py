"""Handlers that show one row, label it manually, and run the two queues of Review."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from drawtool.editor.core import manual_labels
from drawtool.editor.display.review import (
    build_error_queue_view,
    build_sample_view,
    find_likely_errors,
)
from drawtool.editor.display.row_details import ListPosition, build_row_details
from drawtool.editor.display.row_table import ROWS_PER_PAGE
from drawtool.views.actions.context import ActionContext
from drawtool.views.protocol import review_messages as messages
from drawtool.views.protocol.base import HandlerRegistry, ProtocolError
from drawtool.views.protocol.viewport_messages import ShowRow
from rules.drawing import Drawing
from rules.errors import DrawingError, RulesError

# A dialog gets `build_view`, a function of the current snapshot, so that it follows every edit.
handlers = HandlerRegistry[ActionContext]()


@handlers.register_handler
def show_row(context: ActionContext, message: ShowRow) -> None:
    row_index, table = message.row_index, context.plots.table_result
    if row_index >= len(context.rows):
        raise ProtocolError(f"row_index must be below {len(context.rows)}, got {row_index}.")
    listed = table.listed_rows if table else None
    if listed is None:
        listed = np.arange(len(context.rows))
    position = ListPosition.from_indices(listed, row_index)
    context.state.table_page = position.index // ROWS_PER_PAGE
    context.channel.open_dialog(
        "row", build_view=lambda snapshot: build_row_details(snapshot, row_index), position=position
    )


@handlers.register_handler
def set_manual_label(context: ActionContext, message: messages.SetManualLabel) -> None:
    _label_row(context, manual_labels.set_manual_label, message)


@handlers.register_handler
def remove_manual_label(context: ActionContext, message: messages.RemoveManualLabel) -> None:
    context.apply_edit(manual_labels.remove_manual_label, message.key)


@handlers.register_handler
def answer_review(context: ActionContext, message: messages.AnswerReview) -> None:
    _label_row(context, manual_labels.add_review_answer, message)


@handlers.register_handler
def show_review(context: ActionContext, message: messages.ShowReview) -> None:
    snapshot = context.workspace.snapshot

    def prepare_sample() -> dict[str, Any]:
        build_sample_view(snapshot)  # hashes every row, once
        return {"build_view": build_sample_view}

    _open_review(context, "sample", prepare_sample)


@handlers.register_handler
def show_likely_errors(context: ActionContext, message: messages.ShowLikelyErrors) -> None:
    snapshot = context.workspace.snapshot

    def prepare_queue() -> dict[str, Any]:
        manual_labels.get_row_key(snapshot.drawing, snapshot.rows)  # raises before the slow fit
        return {"build_view": build_error_queue_view, "errors": find_likely_errors(snapshot)}

    _open_review(context, "errors", prepare_queue)


@handlers.register_handler
def skip_likely_error(context: ActionContext, message: messages.SkipLikelyError) -> None:
    if (dialog := context.channel.dialog) and "errors" in dialog.variables:
        errors = [
            item for item in dialog.variables["errors"] if item.row_index != message.row_index
        ]
        context.channel.open_dialog("review", **{**dialog.variables, "errors": errors})


def _open_review(context: ActionContext, queue: str, prepare: Callable[[], dict[str, Any]]) -> None:
    """Open the dialog at once, and add the variables that `prepare` computes on a worker."""
    channel = context.channel
    channel.open_dialog("review", queue=queue)
    loading_dialog = channel.dialog

    def compute_variables(report_progress: object) -> dict[str, Any]:
        try:
            return prepare()
        except RulesError as error:
            return {"error_message": str(error)}

    def show_queue(variables: dict[str, Any]) -> None:
        if channel.dialog is loading_dialog:  # neither closed nor switched meanwhile
            channel.open_dialog("review", queue=queue, **variables)

    title = "Sampling" if queue == "sample" else "Fitting a model"
    channel.run_with_progress(title, compute_variables, show_queue)


def _label_row(
    context: ActionContext,
    edit: Callable[..., Drawing],
    message: messages.SetManualLabel | messages.AnswerReview,
) -> None:
    if context.rows.has_numeric_target:
        raise DrawingError("The target holds numbers, so a row takes no label.")
    label = context.resolve_label(message.label)
    row_key = manual_labels.get_row_key(context.drawing, context.rows)
    if row_key != context.drawing.row_key:  # no undo step, since other tabs' labels will need it
        context.workspace.apply_edit(partial(Drawing.replace, row_key=row_key), client_id=None)
    context.apply_edit(edit, message.key, label)
