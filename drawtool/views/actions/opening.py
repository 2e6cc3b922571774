"""Handlers of the form that opens a table. Every page has one."""

from dataclasses import replace
from functools import partial
from typing import Any, Protocol

from drawtool import demo
from drawtool.editor.core.holdout_options import HoldoutOptions
from drawtool.editor.loading import load_uploaded_drawing
from drawtool.editor.opening import open_choice
from drawtool.editor.table_choice import TableChoice
from drawtool.views.channel import PageChannel
from drawtool.views.protocol import start_messages as messages
from drawtool.views.protocol.base import HandlerRegistry, ProtocolError
from drawtool.views.table_form import VALUE_SEPARATOR, TableForm
from rules.errors import RulesError
from server.transfers import Transfers

_COLUMN_KINDS: dict[str, Any] = {"text_columns": "text", "number_columns": "numbers"}


class FormPage(Protocol):
    table_form: TableForm
    transfers: Transfers
    channel: PageChannel


handlers = HandlerRegistry[Any]()


@handlers.register_handler
def show_table_form(page: FormPage, message: messages.ShowTableForm) -> None:
    if message.is_for_open_table and not page.table_form.app.allows_table_settings:
        raise RulesError("A shared link cannot change the table's settings. Ask its owner.")
    page.table_form.reset_form()
    if message.is_for_open_table and (choice := page.table_form.app.get_open_choice()):
        page.table_form.load_choice(choice)
    page.channel.open_dialog("table_form")


@handlers.register_handler
def open_demo(page: FormPage, message: messages.OpenDemo) -> None:
    path = demo.copy_demo_table(page.table_form.app.directory)
    page.table_form.open_in_background(
        partial(open_choice, TableChoice((path,), target=demo.TARGET), None)
    )


@handlers.register_handler
def open_recent_work(page: FormPage, message: messages.OpenRecentWork) -> None:
    form = page.table_form
    form.reset_form()
    work = next((work for work in form.recent_work if work.id == message.id), None)
    if work is None:
        raise RulesError("That drawing or its table has been moved or deleted.")
    choice = TableChoice(work.input_paths, work.rules_path)
    if form.app.allows_table_settings:
        form.load_choice(choice, open_if_readable=True)
    else:
        form.open_in_background(partial(open_choice, choice, None))


@handlers.register_handler
def load_table(page: FormPage, message: messages.LoadTable) -> None:
    page.table_form.load_upload(page.transfers.get_path(message.ticket))


@handlers.register_handler
def load_drawing(page: FormPage, message: messages.LoadDrawing) -> None:
    path = page.transfers.get_path(message.ticket)
    drawing = load_uploaded_drawing(path, page.table_form.get_choice().input_paths[0].parent)
    choice = replace(page.table_form.get_choice(), holdout_options=None, is_new_drawing=False)
    target = drawing.target or choice.target
    page.table_form.load_choice(replace(choice, uploaded_drawing=drawing, target=target))


@handlers.register_handler
def choose_sheet(page: FormPage, message: messages.ChooseSheet) -> None:
    form = page.table_form
    form.load_choice(form.get_choice().select_sheet(message.name, form.target))


@handlers.register_handler
def reload_table(page: FormPage, message: messages.ReloadTable) -> None:
    form, texts = page.table_form, dict(zip(message.names, message.values, strict=False))
    changes = {
        option.name: _split_values(text) if option.metadata["many"] else text
        for option in form.option_fields
        if (text := texts.get(option.name)) not in (None, form.format_option(option))
    }
    if form.preview:
        form.preview = replace(form.preview, cache_key=None)  # the file may have been corrected
    form.load_choice(form.get_choice().change_options(changes))


@handlers.register_handler
def accept_offer(page: FormPage, message: messages.AcceptOffer) -> None:
    form = page.table_form
    if message.option in _COLUMN_KINDS:
        kind = _COLUMN_KINDS[message.option]
        return choose_column_kind(page, messages.ChooseColumnKind(message.value, kind))
    option = next((o for o in form.option_fields if o.name == message.option), None)
    if option is None:
        raise ProtocolError(f"Invalid option={message.option!r} for action 'accept_offer'.")
    value: object = message.value
    if option.metadata["many"]:
        value = (*_split_values(form.format_option(option)), value)
    return form.load_choice(form.get_choice().change_options({option.name: value}))


@handlers.register_handler
def choose_column_kind(page: FormPage, message: messages.ChooseColumnKind) -> None:
    choice = page.table_form.get_choice()
    kinds = {**choice.column_kinds, message.column: message.value}
    page.table_form.load_choice(replace(choice, column_kinds=kinds))


@handlers.register_handler
def choose_target(page: FormPage, message: messages.ChooseTarget) -> None:
    form = page.table_form
    if form.preview and form.preview.files.find_path(message.value):
        form.update_choice(holdout_options=None)  # that drawing has its own
    form.load_choice(form.update_choice(target=message.value, is_new_drawing=False))


@handlers.register_handler
def choose_labels(page: FormPage, message: messages.ChooseLabels) -> None:
    page.table_form.update_choice(labels=message.value)


@handlers.register_handler
def choose_holdout_fraction(page: FormPage, message: messages.ChooseHoldoutFraction) -> None:
    form = page.table_form
    options = form.holdout_options if message.value else HoldoutOptions()
    form.update_choice(holdout_options=replace(options, holdout=message.value))


@handlers.register_handler
def choose_holdout_key(page: FormPage, message: messages.ChooseHoldoutKey) -> None:
    form = page.table_form
    form.update_choice(holdout_options=replace(message.value, holdout=form.holdout_options.holdout))


@handlers.register_handler
def choose_new_drawing(page: FormPage, message: messages.ChooseNewDrawing) -> None:
    page.table_form.load_choice(page.table_form.update_choice(is_new_drawing=message.value))


@handlers.register_handler
def open_table(page: FormPage, message: messages.OpenTable) -> None:
    page.table_form.open_choice()


@handlers.register_handler
def cancel_opening(page: FormPage, message: messages.CancelOpening) -> None:
    page.table_form.opening.cancel_job()


def _split_values(text: str) -> tuple[str, ...]:
    return tuple(filter(None, map(str.strip, text.split(VALUE_SEPARATOR))))
