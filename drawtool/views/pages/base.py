"""The base class of pages, which dispatch requests and render panels."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import partial
from typing import Any, ClassVar, Protocol

from bokeh.document import Document

from drawtool.views.actions import opening
from drawtool.views.channel import PageChannel
from drawtool.views.protocol import common_messages
from drawtool.views.protocol.base import HandlerRegistry, Request
from drawtool.views.protocol.replies import ClientState, ReloadPage
from drawtool.views.rendering import environment, render_template
from drawtool.views.table_form import TableForm, WorkspaceOpener
from server.bokeh_server import BokehServer


class AppController(WorkspaceOpener, Protocol):
    """The part of the application that pages use."""

    def add_switch_listener(self, listener: Callable[[], None]) -> Callable[[], None]:
        """Call `listener` after each switch. Return the function that removes it."""


class Page(ABC):
    """One browser tab. Each of `PANELS` is a DOM id and a template in the directory `NAME`."""

    NAME: ClassVar[str]
    PANELS: ClassVar[tuple[str, ...]]

    def __init__(
        self, app: AppController, document: Document, server: BokehServer, title: str
    ) -> None:
        self.app, self.transfers = app, server.transfers
        document.title = title
        document.config.reconnect_session = False  # the browser reloads the page instead
        document.config.notify_connection_status = False
        document.config.notifications = None
        document.template = environment.get_template("page.html")
        document.template_variables.update(
            page_name=self.NAME, panels=self.PANELS, keys=server.keys
        )
        self.channel = PageChannel(document, self)
        self.table_form = TableForm(app, self.channel, self.send_update)

    @abstractmethod
    def dispatch_request(self, request: Request) -> None:
        """Pass `request`, which has no common handler, to a handler of this page."""

    @abstractmethod
    def get_template_variables(self) -> dict[str, Any]: ...

    def build_client_state(self) -> ClientState:
        return ClientState()

    def start_session(self) -> None:
        send_reload = partial(self.channel.send_reply, ReloadPage())
        listener = partial(self.channel.schedule_callback, send_reload)
        self.channel.add_close_callback(self.app.add_switch_listener(listener))

    def handle_request(self, request: Request) -> None:
        if request.action in handlers.message_types:
            handlers.dispatch_request(self, request)
        else:
            self.dispatch_request(request)

    def refresh_view(self) -> None:
        self.send_update()

    def send_update(self) -> None:
        variables = {**self.get_template_variables(), "progress": self.channel.progress}
        variables["form"] = self.table_form
        panels = {name: render_template(f"{self.NAME}/{name}", **variables) for name in self.PANELS}
        panels["dialog"] = ""
        if dialog := self.channel.dialog:
            template_name = f"dialogs/{dialog.name}"
            panels["dialog"] = render_template(template_name, **variables, **dialog.variables)
        self.channel.send_panels(panels, self.build_client_state())


handlers = HandlerRegistry[Page](opening.handlers)


@handlers.register_handler
def start_session(page: Page, message: common_messages.StartSession) -> None:
    page.start_session()


@handlers.register_handler
def show_help(page: Page, message: common_messages.ShowHelp) -> None:
    page.channel.open_dialog("help")


@handlers.register_handler
def close_dialog(page: Page, message: common_messages.CloseDialog) -> None:
    page.channel.close_dialog()
