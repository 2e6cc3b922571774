"""The connection between one page and its browser tab, and the page's background jobs.

Page state is read and written only in the document's callbacks, which Bokeh runs one at a time
under the document lock. A job receives immutable input on a worker thread and returns immutable
results, which the channel passes to such a callback.
"""

import logging
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any, Protocol

import msgspec
from bokeh.core.properties import Instance, List, String
from bokeh.document import Document
from bokeh.model import DataModel
from bokeh.models import Plot

from drawtool.editor.core.worker import CoalescingWorker
from drawtool.views.protocol.base import Request
from drawtool.views.protocol.replies import ClientState, Notice, Reply, ShowNotice, UpdatePage
from drawtool.views.wording import reword_for_page
from rules.errors import RulesError

type ProgressCallback = Callable[[float], None]

_MIN_PROGRESS_STEP = 0.02


class Bridge(DataModel):
    """The document's only root: one JSON string in each direction, and the mounted plots."""

    inbox = String("")
    outbox = String("")
    plots = List(Instance(Plot))


class ChannelListener(Protocol):
    def handle_request(self, request: Request) -> None: ...

    def refresh_view(self) -> None:
        """Recompute whatever depends on state that a handler or a job may have changed."""

    def send_update(self) -> None:
        """Render the panels and pass them to `PageChannel.send_panels`."""


@dataclass(frozen=True)
class Dialog:
    """The name of a template in `templates/dialogs`, and its variables."""

    name: str
    variables: Mapping[str, Any]


class PageChannel:
    """`progress` maps the title of each running job to its completed fraction, if known."""

    def __init__(self, document: Document, listener: ChannelListener) -> None:
        self.dialog: Dialog | None = None
        self.progress: dict[str, float | None] = {}
        self._document, self._listener = document, listener
        self._workers: defaultdict[str, CoalescingWorker] = defaultdict(CoalescingWorker)
        self._latest_jobs: dict[str, object] = {}
        self._sent_panels: dict[str, str] = {}
        self._request_number = self._reply_number = 0
        self._close_callbacks: list[Callable[[], None]] = []
        self._bridge: Any = Bridge()
        self._bridge.on_change("inbox", lambda attr, old, new: self._receive_request(new))
        document.add_root(self._bridge)
        document.on_session_destroyed(lambda session_context: self._run_close_callbacks())

    def send_reply(self, reply: Reply) -> None:
        self._reply_number += 1  # Bokeh sends a property only if its value has changed
        payload = {**msgspec.to_builtins(reply), "number": self._reply_number}
        self._bridge.outbox = msgspec.json.encode(payload).decode()

    def send_panels(self, panels: dict[str, str], state: ClientState) -> None:
        """Send `state` and the `panels` that have changed, and acknowledge all requests."""
        changed = {
            name: html for name, html in panels.items() if self._sent_panels.get(name) != html
        }
        self._sent_panels = panels
        self.send_reply(UpdatePage(self._request_number, changed, state))

    def show_notice(self, text: str, *, is_error: bool = False) -> None:
        self.send_reply(ShowNotice(Notice(reword_for_page(text), is_error)))

    def open_dialog(self, name: str, /, **variables: Any) -> None:
        self.dialog = Dialog(name, variables)

    def close_dialog(self) -> None:
        self.dialog = None

    def mount_plots(self, plots: list[Plot]) -> None:
        if plots != self._bridge.plots:
            self._bridge.plots = plots

    def add_close_callback(self, callback: Callable[[], None]) -> None:
        self._close_callbacks.append(callback)

    def schedule_callback(self, callback: Callable[[], None]) -> None:
        """Run `callback` under the document lock, unless the session has ended. Thread-safe."""

        def run_callback() -> None:
            self._report_errors(callback)

        with suppress(RuntimeError, AttributeError):  # what Bokeh raises for a destroyed document
            self._document.add_next_tick_callback(run_callback)

    def stream_in_background[Result](
        self,
        worker_name: str,
        generate_results: Callable[[], Iterable[Result]],
        apply_result: Callable[[Result], None],
        finish_job: Callable[[], None] | None = None,
    ) -> None:
        """Run `generate_results` on a worker, and schedule `apply_result` for each result.

        The job replaces any that is still queued for `worker_name`. `finish_job` is scheduled
        last, even after an error.
        """

        def forward_results() -> None:
            for result in generate_results():
                self.schedule_callback(partial(apply_result, result))

        def run_job() -> None:
            self._report_errors(forward_results)
            if finish_job:
                self.schedule_callback(finish_job)

        self._workers[worker_name].submit(run_job)

    def run_in_background[Result](
        self,
        worker_name: str,
        compute_result: Callable[[], Result],
        apply_result: Callable[[Result], None],
    ) -> None:
        """Like `stream_in_background`, for a job with one result."""
        self.stream_in_background(worker_name, lambda: [compute_result()], apply_result)

    def run_with_progress[Result](
        self,
        title: str,
        compute_result: Callable[[ProgressCallback], Result],
        apply_result: Callable[[Result], None],
    ) -> None:
        """Like `run_in_background`, with a progress bar named `title` and a refresh afterwards."""
        job_id = self._latest_jobs[title] = object()
        self.progress[title] = None
        reported_fraction = 0.0  # used by the worker only

        def report_progress(fraction: float) -> None:
            nonlocal reported_fraction
            if fraction - reported_fraction >= _MIN_PROGRESS_STEP:
                reported_fraction = fraction
                self.schedule_callback(partial(show_progress, fraction))

        def show_progress(fraction: float) -> None:
            if self._latest_jobs.get(title) is job_id:
                self.progress[title] = fraction
                self._listener.send_update()

        def finish_job() -> None:
            if self._latest_jobs.get(title) is job_id:
                del self._latest_jobs[title], self.progress[title]
            self._listener.refresh_view()

        self.stream_in_background(
            title, lambda: [compute_result(report_progress)], apply_result, finish_job
        )

    def _report_errors(self, function: Callable[[], None]) -> bool:
        """Call `function`, show any exception as a notice, and return success. Thread-safe."""
        try:
            function()
            return True
        except RulesError as error:
            text = str(error)
        except OSError as error:
            text = error.strerror or str(error)
        except Exception as error:
            logging.getLogger(__name__).exception("Unexpected error")
            text = f"Something went wrong ({error!r}). The terminal has the details."
        self.schedule_callback(partial(self.show_notice, text, is_error=True))
        return False

    def _receive_request(self, text: str) -> None:
        request = msgspec.json.decode(text, type=Request)
        self._request_number = request.sequence_number
        if not self._report_errors(partial(self._listener.handle_request, request)):
            self._sent_panels = {}  # resend all: a control may still show the rejected value
        if not request.is_read_only:
            self._report_errors(self._listener.refresh_view)

    def _run_close_callbacks(self) -> None:
        while self._close_callbacks:
            self._close_callbacks.pop()()
