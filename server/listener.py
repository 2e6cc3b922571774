"""A bound socket and its link, which exist before Bokeh is imported."""

import errno
import socket

from server.access import AccessKeys, Address
from server.errors import ServerError

_DEFAULT_PORTS = (*range(5006, 5026), 0)


class Listener:
    """Queues connections to `url` until a server accepts them from `socket`.

    If `address.is_private`, pages opened on an earlier server with the same `subject` can
    reconnect.
    """

    def __init__(self, address: Address, subject: str | None = None) -> None:
        self.address = address
        self.keys = AccessKeys.from_subject(subject if address.is_private else None)
        self.socket = _bind_socket(address)
        self.port: int = self.socket.getsockname()[1]
        self.url = address.format_url(self.port) + self.keys.query_string


def _bind_socket(address: Address) -> socket.socket:
    family = socket.AF_INET6 if ":" in address.host else socket.AF_INET
    for port in _DEFAULT_PORTS if address.port is None else [address.port]:
        try:
            listener = socket.create_server((address.host, port), family=family)
            listener.setblocking(False)
            return listener
        except OSError as error:
            if error.errno != errno.EADDRINUSE:
                raise ServerError(f"Cannot listen on {address.host}: {error.strerror}.") from None
    raise ServerError(
        f"Port {address.port} is in use. Choose another with --port, or omit the option."
    )
