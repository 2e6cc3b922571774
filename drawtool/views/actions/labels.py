"""Handlers that select, add, change and remove labels."""

from collections.abc import Sequence

from drawtool.editor.core import edits
from drawtool.views.actions.context import ActionContext
from drawtool.views.protocol import common_messages
from drawtool.views.protocol import label_messages as messages
from drawtool.views.protocol.base import HandlerRegistry
from rules.data.values import Value
from rules.drawing import Drawing
from rules.errors import DrawingError
from rules.model.chart import Region
from rules.model.manual_labels import RowLabel

handlers = HandlerRegistry[ActionContext]()


@handlers.register_handler
def set_active_label(context: ActionContext, message: messages.SetActiveLabel) -> None:
    context.state.active_label = None  # if `label` was removed, the previous one must not be used
    context.state.active_label = context.resolve_label(message.label)


@handlers.register_handler
def add_label(context: ActionContext, message: common_messages.AddLabel) -> None:
    label = edits.parse_label(context.drawing, message.name)
    context.apply_edit(edits.add_labels, [label])
    context.state.active_label = label


@handlers.register_handler
def show_label(context: ActionContext, message: messages.ShowLabel) -> None:
    context.channel.open_dialog("label", label=message.label)


@handlers.register_handler
def change_label(context: ActionContext, message: messages.ChangeLabel) -> None:
    old_label = new_label = message.label
    if message.name is not None and message.name != str(old_label):
        new_label = edits.parse_label(context.drawing, message.name)
    if new_label != old_label:
        _check_not_target_class(context, old_label)
        if new_label in context.drawing.classes:
            raise DrawingError(f"The label {new_label!r} exists already. To join them, use Merge.")

    def recolor_and_rename(drawing: Drawing) -> Drawing:
        recolored = edits.recolor_label(drawing, old_label, message.color)
        return edits.rename_labels(recolored, {old_label: new_label})

    context.apply_edit(recolor_and_rename)
    context.workspace.label_successors.record_successor(new_label, old_label)  # for an undo
    _finish_rename(context, old_label, new_label)


@handlers.register_handler
def merge_label(context: ActionContext, message: messages.MergeLabel) -> None:
    _check_not_target_class(context, message.label)
    context.apply_edit(edits.rename_labels, {message.label: message.value})
    _finish_rename(context, message.label, message.value)


@handlers.register_handler
def remove_label(context: ActionContext, message: messages.RemoveLabel) -> None:
    _check_not_target_class(context, message.label)
    effects: dict[str, Sequence[Region | RowLabel]] = {
        "Regions that are kept, without a label": context.drawing.regions,
        'Manual labels that are now "no label"': context.drawing.manual_labels,
    }
    sentences = [
        f"{description}: {count:,}."
        for description, items in effects.items()
        if (count := sum(item.label == message.label for item in items))
    ]
    if sentences:
        context.channel.show_notice(" ".join(sentences))
    context.apply_edit(edits.remove_label, message.label)
    context.workspace.label_successors.record_successor(message.label, None)
    context.channel.close_dialog()


@handlers.register_handler
def set_default_label(context: ActionContext, message: messages.SetDefaultLabel) -> None:
    context.apply_edit(Drawing.replace, default_label=context.resolve_label(message.value))


def _check_not_target_class(context: ActionContext, label: Value) -> None:
    if label in context.rows.classes:
        raise DrawingError(f"{label!r} is a value of the target, so its name stays.")


def _finish_rename(context: ActionContext, old_label: Value, new_label: Value) -> None:
    context.workspace.label_successors.record_successor(old_label, new_label)
    context.channel.close_dialog()
