"""The start page: reopen recent work, or upload a table and choose how to open it."""

from typing import Any, override

from bokeh.document import Document

from drawtool import demo
from drawtool.views.pages.base import AppController, Page
from drawtool.views.protocol import common_messages
from drawtool.views.protocol.base import HandlerRegistry, Request
from server.bokeh_server import BokehServer


class StartPage(Page):
    NAME = "start"
    PANELS = ("welcome",)

    def __init__(self, app: AppController, document: Document, server: BokehServer) -> None:
        super().__init__(app, document, server, "drawtool")

    @override
    def start_session(self) -> None:
        super().start_session()
        self.table_form.reset_form()

    @override
    def dispatch_request(self, request: Request) -> None:
        handlers.dispatch_request(self, request)

    @override
    def get_template_variables(self) -> dict[str, Any]:
        return {"credit": demo.CREDIT}


handlers = HandlerRegistry[StartPage]()


@handlers.register_handler
def ignore_undo(page: StartPage, message: common_messages.UndoEdit) -> None:
    """The keyboard shortcut is active on every page, and this one has no edit history."""


@handlers.register_handler
def ignore_redo(page: StartPage, message: common_messages.RedoEdit) -> None:
    """See `ignore_undo`."""
