"""The access check that precedes every route, including Bokeh's own."""

import re
from typing import Any

from bokeh.server.tornado import BokehTornado
from tornado.httputil import HTTPMessageDelegate, HTTPServerRequest
from tornado.web import RequestHandler, stream_request_body

from server.access import AccessKeys, Address, parse_host_name
from server.thumbnails import THUMBNAIL_ROUTE


@stream_request_body  # respond before the request body is read
class _RejectionHandler(RequestHandler):
    def initialize(self, status: int, reason: str) -> None:
        self._response = status, reason

    def prepare(self) -> None:
        self.set_status(self._response[0])
        self.set_header("Content-Type", "text/plain; charset=utf-8")
        self.finish(self._response[1])

    def data_received(self, chunk: bytes) -> None:
        pass


class _TrailingSlashHandler(RequestHandler):
    def get(self) -> None:
        self.redirect(f"{self.request.path}/?{self.request.query}")


class AuthenticatedApplication(BokehTornado):
    """Rejects unknown host names, and requires the token for all but scripts and stylesheets."""

    address: Address
    keys: AccessKeys

    def find_handler(self, request: HTTPServerRequest, **kwargs: Any) -> HTTPMessageDelegate:  # type: ignore[override]
        if rejection := self._find_rejection(request):
            status, reason = rejection
            return self.get_handler_delegate(
                request, _RejectionHandler, {"status": status, "reason": reason}
            )
        if request.path == self.address.path:  # relative URLs need the trailing slash
            return self.get_handler_delegate(request, _TrailingSlashHandler)
        return super().find_handler(request, **kwargs)

    def log_request(self, handler: RequestHandler) -> None:
        """Log nothing: request URLs contain the token."""

    def _find_rejection(self, request: HTTPServerRequest) -> tuple[int, str] | None:
        """Return the HTTP status and reason for rejecting `request`, or None to allow it."""
        host_names = self.address.host_names
        host_name = parse_host_name(request.headers.get("Host", ""))
        if self.address.accepts_any_host and host_name:
            host_names = {host_name}
        if host_name not in host_names:
            return 403, "This host name is not allowed. Start drawtool with --allow-host NAME."
        origin = request.headers.get("Origin")
        if origin is not None and parse_host_name(origin.partition("://")[2]) not in host_names:
            return 403, "Requests from other sites are not allowed."
        route = request.path.removeprefix(self.address.path)
        if re.fullmatch(r"/(assets|static/js)/[\w-]+(\.min)?\.(js|css)", route):
            return None
        if not self.keys.verify_key(request.query_arguments.get("token", [b""])[-1]):
            return 403, "This address needs its token. Open the whole link that drawtool printed."
        if not re.fullmatch(rf"/?|/ws|/alive|/upload|/download/\w+|{THUMBNAIL_ROUTE}", route):
            return 404, "Not found."
        return None
