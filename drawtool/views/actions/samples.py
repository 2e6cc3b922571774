"""Handlers for a table of several files."""

from drawtool.editor.display.sample_counts import list_samples
from drawtool.views.actions.context import ActionContext
from drawtool.views.protocol import sample_messages as messages
from drawtool.views.protocol.base import HandlerRegistry

handlers = HandlerRegistry[ActionContext]()


@handlers.register_handler
def select_sample(context: ActionContext, message: messages.SelectSample) -> None:
    samples = list_samples(context.rows, context.workspace.table)
    context.state.sample = next((s for s in samples if s.name == message.value), None)
    context.state.table_page = 0
    context.channel.close_dialog()


@handlers.register_handler
def show_sample_counts(context: ActionContext, message: messages.ShowSampleCounts) -> None:
    context.channel.open_dialog("samples")
