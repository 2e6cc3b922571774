import asyncio

from bokeh.util.token import generate_jwt_token, generate_session_id
from tornado.websocket import websocket_connect

from server.access import Address
from server.bokeh_server import BokehServer
from server.listener import Listener


def test_stop_closes_open_websockets_without_logging_errors(tmp_path, caplog):
    async def read_until_closed(server):
        websocket = await websocket_connect(
            f"ws://127.0.0.1:{server.port}/ws{server.keys.query_string}",
            subprotocols=["bokeh", generate_jwt_token(generate_session_id())],
        )
        messages = [await websocket.read_message()]
        await asyncio.to_thread(server.stop)
        async with asyncio.timeout(10):
            while messages[-1] is not None:  # None signals a closed connection
                messages.append(await websocket.read_message())
        websocket.close()
        return messages

    with BokehServer(lambda document, server: None, tmp_path, Listener(Address(port=0))) as server:
        assert "ACK" in asyncio.run(read_until_closed(server))[0]
    assert [record.getMessage() for record in caplog.records if record.levelname == "ERROR"] == []
