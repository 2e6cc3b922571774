"""Takes the roles of the browser and of Bokeh's event loop, for a page on a real `Document`."""

import json
import queue
import re
import threading
import uuid

from bokeh.document import Document
from bokeh.document.events import SessionCallbackAdded
from markupsafe import Markup

from drawtool.editor.core.worker import CoalescingWorker

TIMEOUT = 120  # seconds


class PageClient:
    """Scheduled callbacks run only when the test asks, so a test controls their timing."""

    def __init__(self, app, client_id=None):
        self.client_id = client_id or uuid.uuid4().hex
        self.replies, self.panels, self.state = [], {}, {}
        self.request_count = 0
        self.document = Document()
        self._callbacks = queue.SimpleQueue()
        self.document.callbacks.on_change(self._enqueue_callback)
        app.create_page(self.document, app.server)
        [self.bridge] = self.document.roots
        self.bridge.on_change("outbox", self._receive_reply)
        self.run_action("start_session")

    def send_request(self, action, /, *, quiet=False, envelope=(), **arguments):
        """Run the handler of `action`, but none of the callbacks that it schedules."""
        self.request_count += 1
        request = {"number": self.request_count, "do": action, "quiet": quiet}
        request |= {"client": self.client_id, **dict(envelope)}
        self.bridge.inbox = json.dumps({**request, "arguments": [json.dumps(arguments)]})

    def run_action(self, action, /, **arguments):
        self.send_request(action, **arguments)
        self.wait_until_idle()

    def draw_box(self, low, high, *, wait=True):
        """Draw the square from (`low`, `low`) to (`high`, `high`) on the chart c1."""
        points = [[low, low], [high, low], [high, high], [low, high]]
        self.send_request("draw_region", chart="c1", points=points, pixel_size=[0.01, 0.01])
        if wait:
            self.wait_until_idle()

    def join_workers(self):
        for thread in threading.enumerate():
            if CoalescingWorker._run_jobs.__name__ in thread.name:
                thread.join(TIMEOUT)
                assert not thread.is_alive()

    def run_callbacks(self):
        """Finish the running jobs, run the callbacks scheduled so far, and return their count."""
        self.join_workers()
        return self.run_scheduled_callbacks()

    def run_scheduled_callbacks(self):
        callbacks = [self._callbacks.get() for _ in range(self._callbacks.qsize())]
        for callback in callbacks:
            callback()
        return len(callbacks)

    def wait_until_idle(self):
        while self.run_callbacks():
            pass

    def get_text(self, panel):
        return Markup(self.panels[panel]).striptags()

    def get_replies(self, key):
        return [reply[key] for reply in self.replies if key in reply]

    def get_errors(self):
        return [notice["text"] for notice in self.get_replies("notice") if notice["error"]]

    def get_bound_arguments(self, panel, action):
        """Return the arguments of the first control in `panel` that sends `action`."""
        match = re.search(f'data-do="{action}" data-arguments="(.*?)"', self.panels[panel])
        return json.loads(Markup(match[1]).unescape())

    def get_data_source(self, plot_index=0):
        return self.bridge.plots[plot_index].renderers[0].data_source

    def _enqueue_callback(self, event):
        if isinstance(event, SessionCallbackAdded):
            self._callbacks.put(event.callback.callback)

    def _receive_reply(self, attr, old, new):
        reply = json.loads(new)
        self.replies.append(reply)
        self.panels |= reply.get("panels", {})
        self.state = reply.get("state", self.state)
