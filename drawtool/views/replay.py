"""Handles each queued request of a client once, however often the browser sends it."""

from collections.abc import Callable

from drawtool.editor.client_record import ClientRecord
from drawtool.views.protocol.base import Request
from rules.errors import DrawingError, RulesError

# Their handlers do nothing without state that a reconnection or a restart discards.
_STATEFUL_ACTIONS = frozenset({"accept_proposal", "save_brush", "undo_edit", "redo_edit"})


def handle_once(client: ClientRecord, request: Request, handle: Callable[[], bool]) -> None:
    """Call `handle`, which returns whether the drawing changed, unless `request` is a duplicate.

    The error of a replayed request is added to `client.rejected_edits` instead of being raised.
    """
    edit_id = request.edit_id
    if edit_id is None:
        handle()
        return
    if edit_id > client.last_edit_id:
        client.last_edit_id = edit_id
        try:
            if not handle() and request.is_replay and request.action in _STATEFUL_ACTIONS:
                raise DrawingError("What it applied to was lost with the connection.")
        except RulesError as error:
            client.edit_errors[edit_id] = str(error)
            if not request.is_replay:
                raise
    if request.is_replay and (message := client.edit_errors.pop(edit_id, None)):
        client.rejected_edits.append(f"{_describe_request(request)}: {message}")


def _describe_request(request: Request) -> str:
    """Name the action, and quote any typed text so that the user can copy it."""
    arguments = request.decode_arguments()
    text = arguments.get("value", arguments.get("name"))
    action = request.action.replace("_", " ").capitalize()
    return f"{action} “{text}”" if isinstance(text, str) else action
