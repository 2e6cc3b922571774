"""The only Python module that uses Bokeh's private API. Check it when upgrading Bokeh."""

from typing import Any

from bokeh.server.tornado import BokehTornado


def close_websockets(application: BokehTornado) -> None:
    """Close every websocket of `application`. Call it before `application.stop_async`.

    `stop_async` detaches the sessions but leaves their websockets open, and Bokeh's close
    handler raises for a websocket that has no session.
    """
    for connection in list(application._clients):
        handler: Any = connection._socket
        if handler.ws_connection:
            handler.ws_connection.stream.close()
