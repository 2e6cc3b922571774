"""Starts and stops the server."""

import asyncio
import threading
from collections.abc import Callable
from concurrent.futures import Future, wait
from contextlib import suppress
from pathlib import Path
from typing import Any, Self

from bokeh.document import Document
from tornado.httpserver import HTTPServer
from tornado.ioloop import IOLoop
from tornado.web import RequestHandler, StaticFileHandler

from server.bokeh_compat import close_websockets
from server.listener import Listener
from server.middleware import AuthenticatedApplication
from server.thumbnails import THUMBNAIL_ROUTE, ThumbnailHandler, ThumbnailRenderer
from server.transfers import DownloadHandler, Transfers, UploadHandler

_DRAIN_TIMEOUT = 5  # seconds
_POLL_INTERVAL = 0.5  # seconds


class _HealthHandler(RequestHandler):
    def get(self) -> None:
        self.set_header("Cache-Control", "no-store")
        self.set_status(204)


class _AssetHandler(StaticFileHandler):
    def set_extra_headers(self, path: str) -> None:
        self.set_header("Cache-Control", "no-cache")  # asset URLs have no version

    def get_content_type(self) -> str:
        # On Windows, `mimetypes` may return text/plain for a JavaScript module.
        return "text/css" if self.path.endswith(".css") else "text/javascript"


class BokehServer:
    """Serves one Bokeh app on a background thread, so that the caller is not blocked.

    `build_document` populates the document of each new session.
    """

    def __init__(
        self,
        build_document: Callable[[Document, BokehServer], None],
        assets_directory: Path,
        listener: Listener,
        render_thumbnail: ThumbnailRenderer = lambda size_name, row_index: None,
    ) -> None:
        self.keys, self.port, self.url = listener.keys, listener.port, listener.url
        self._socket, address = listener.socket, listener.address
        self.transfers = Transfers()
        routes: list[Any] = [
            ("/alive", _HealthHandler),
            ("/assets/(.*)", _AssetHandler, {"path": str(assets_directory)}),
            ("/upload", UploadHandler, {"transfers": self.transfers}),
            (r"/download/(\w+)", DownloadHandler, {"transfers": self.transfers}),
            (THUMBNAIL_ROUTE, ThumbnailHandler, {"render_thumbnail": render_thumbnail}),
        ]
        self._application = AuthenticatedApplication(
            lambda document: build_document(document, self),
            prefix=address.path,
            extra_patterns=routes,
            extra_websocket_origins=["*"],  # `find_handler` checks the origin
            include_headers=[],
            include_cookies=[],
            use_index=False,
        )
        self._application.address, self._application.keys = address, self.keys
        started: Future[Callable[[], object]] = Future()
        self._thread = threading.Thread(
            target=lambda: asyncio.run(self._serve_until_stopped(started)),
            name="drawtool server",
            daemon=True,
        )
        self._thread.start()
        self._request_stop = started.result()

    def call_on_server_thread(self, callback: Callable[[], None]) -> bool:
        """Run `callback` between requests and wait for it. Return False if the server has stopped.

        Call this on a worker thread: on the server thread, it would wait forever.
        """
        future: Future[bool] = Future()

        def run_callback() -> None:
            try:
                callback()
                future.set_result(True)
            except BaseException as error:
                future.set_exception(error)

        with suppress(RuntimeError):  # the event loop is closed
            self._loop.call_soon_threadsafe(run_callback)
        while self._thread.is_alive() and not future.done():
            wait([future], _POLL_INTERVAL)
        return future.done() and future.result()

    def wait_until_stopped(self) -> None:
        """Block until the server stops, or until Ctrl-C."""
        while self._thread.is_alive():
            self._thread.join(_POLL_INTERVAL)  # without a timeout, Windows ignores Ctrl-C

    def stop(self) -> None:
        if self._thread.is_alive():
            self._request_stop()
            self._thread.join()
        self.transfers.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exc_info: object) -> None:
        self.stop()

    async def _serve_until_stopped(self, started: Future[Callable[[], object]]) -> None:
        """Run the server. `started` receives a thread-safe stop function, or the error."""
        self._loop = loop = asyncio.get_running_loop()
        stop_requested = asyncio.Event()
        try:
            self._application.initialize(IOLoop.current())
            self._application.start()
            http_server = HTTPServer(self._application)
            http_server.add_socket(self._socket)
        except BaseException as error:
            started.set_exception(error)
            raise
        started.set_result(lambda: loop.call_soon_threadsafe(stop_requested.set))
        await stop_requested.wait()
        http_server.stop()
        await http_server.close_all_connections()
        with suppress(TimeoutError):
            async with asyncio.timeout(_DRAIN_TIMEOUT):
                await self._drain_requests()
        await self._application.stop_async()

    async def _drain_requests(self) -> None:
        """Wait for the running handlers, since Tornado logs a traceback if Bokeh cancels one."""
        while tasks := asyncio.all_tasks() - {asyncio.current_task()}:
            close_websockets(self._application)  # a running handler may have opened another
            await asyncio.wait(tasks, timeout=0.02)
