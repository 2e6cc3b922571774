"""A real server on loopback, whose document contains the text "secret"."""

import asyncio
import http.client
import re
import socket
import threading
import time
from contextlib import ExitStack, closing
from urllib.parse import quote

import pytest
from bokeh.models import Div
from tornado.httpclient import HTTPClientError, HTTPRequest
from tornado.websocket import websocket_connect

from server.access import TOKEN_VARIABLE, Address
from server.bokeh_server import BokehServer
from server.errors import ServerError
from server.listener import Listener
from server.transfers import MAX_UPLOAD_BYTES


@pytest.fixture
def server_factory(tmp_path):
    (tmp_path / "main.js").write_text("// code")
    (tmp_path / "private.txt").write_text("secret")

    def start_server(subject=None, **address):
        def build_document(document, server):
            document.add_root(Div(text="secret"))

        return stack.enter_context(
            BokehServer(
                build_document, tmp_path, Listener(Address(**{"port": 0, **address}), subject)
            )
        )

    with ExitStack() as stack:
        yield start_server


@pytest.fixture
def server(server_factory):
    return server_factory()


def send_request(server, path, method="GET", body=None, **headers):
    with closing(http.client.HTTPConnection("127.0.0.1", server.port, timeout=20)) as connection:
        connection.request(
            method, path, body, {name.replace("_", "-"): value for name, value in headers.items()}
        )
        response = connection.getresponse()
        response.text = response.read().decode()
        return response


def create_download(server, name="table.csv"):
    ticket, path = server.transfers.reserve_file(name)
    path.write_text("secret")
    return ticket


@pytest.mark.parametrize(
    ("method", "route"),
    [("GET", "/"), ("GET", "/alive"), ("PUT", "/upload"), ("GET", "/download/{ticket}")],
)
def test_every_route_requires_token_and_allowed_host(server, method, route):
    path = route.format(ticket=create_download(server))
    for response in (
        send_request(server, path, method),
        send_request(server, f"{path}?token=", method),
        send_request(server, f"{path}?token={server.keys.token[:-1]}", method),
        send_request(server, f"{path}?token=%ff", method),
        send_request(server, path + server.keys.query_string, method, Host="other.example"),
        send_request(
            server, path + server.keys.query_string, method, Host="localhost.other.example"
        ),
        send_request(
            server, path + server.keys.query_string, method, Origin="http://other.example"
        ),
        send_request(server, path + server.keys.query_string, method, Origin="null"),
        send_request(server, path + server.keys.query_string, method, Origin="http://["),
    ):
        assert (response.status, "secret" in response.text) == (403, False)
    assert send_request(server, path + server.keys.query_string, method).status in (200, 204)


def test_websocket_requires_token_and_allowed_host(server):
    session_token = re.search(
        r'"token":"([^"]+)"', send_request(server, "/" + server.keys.query_string).text
    )[1]

    async def read_first_message(query, **headers):
        request = HTTPRequest(f"ws://127.0.0.1:{server.port}/ws{query}", headers=headers)
        try:
            websocket = await websocket_connect(request, subprotocols=["bokeh", session_token])
        except HTTPClientError as error:
            return error.code
        first_message = await websocket.read_message()
        websocket.close()
        while await websocket.read_message():
            pass
        return first_message

    assert asyncio.run(read_first_message("")) == 403
    assert asyncio.run(read_first_message(server.keys.query_string, Host="other.example")) == 403
    assert (
        asyncio.run(read_first_message(server.keys.query_string, Origin="http://other.example"))
        == 403
    )
    assert "ACK" in asyncio.run(read_first_message(server.keys.query_string))


def test_only_scripts_and_stylesheets_are_public(server):
    assert send_request(server, "/assets/main.js").text == "// code"
    assert send_request(server, "/static/js/bokeh.min.js").status == 200
    for path in ("/assets/private.txt", "/assets/../private.txt", "/autoload.js", "/metadata"):
        assert (
            send_request(server, path).status,
            send_request(server, path + server.keys.query_string).status,
        ) == (403, 404)


def test_default_server_binds_loopback_with_unique_token(server_factory, server):
    assert server._socket.getsockname()[0] == "127.0.0.1"
    for name in ("localhost", "127.0.0.1"):
        assert (
            send_request(
                server, "/" + server.keys.query_string, Host=f"{name}:{server.port}"
            ).status
            == 200
        )
    assert server_factory().keys.token != server.keys.token


def test_used_port_raises_and_stop_releases_port(server_factory, server):
    with pytest.raises(ServerError, match=f"Port {server.port} is in use.*--port"):
        server_factory(port=server.port)
    server.stop()
    with pytest.raises(ConnectionRefusedError):
        socket.create_connection(("127.0.0.1", server.port))
    assert server_factory(port=server.port).port == server.port


def test_prefix_allowed_hosts_and_token_variable_are_applied(server_factory, monkeypatch):
    monkeypatch.setenv(TOKEN_VARIABLE, "a token & its spaces")
    server = server_factory(prefix="team/rules/", allowed_hosts=("Lab.example",))
    query = "?token=a%20token%20%26%20its%20spaces"
    assert server.url.endswith(f"/team/rules/{query}")
    assert send_request(server, f"/team/rules/{query}", Host="lab.example").status == 200
    assert send_request(server, f"/team/rules{query}").headers["Location"] == f"/team/rules/{query}"
    assert send_request(server, f"/{query}").status == 404
    monkeypatch.setenv(TOKEN_VARIABLE, "short")
    with pytest.raises(ServerError, match="at least 16"):
        server_factory()
    with pytest.raises(ServerError, match="--allow-host"):
        Address(host="0.0.0.0")


def test_resume_key_requires_private_server_and_same_subject(server_factory):
    resume_path = f"/alive?token={server_factory('a.json').keys.resume_key}"
    assert send_request(server_factory("a.json"), resume_path).status == 204
    assert send_request(server_factory("b.json"), resume_path).status == 403
    assert (
        send_request(server_factory("a.json", allowed_hosts=("lab.example",)), resume_path).status
        == 403
    )


@pytest.mark.parametrize(
    ("sent_name", "stored_name"),
    [("größe 1.csv", "größe 1.csv"), ("../../x.csv", "x.csv"), ("..", "file")],
)
def test_upload_is_confined_to_its_ticket_directory(server, sent_name, stored_name):
    ticket = send_request(
        server, f"/upload{server.keys.query_string}&name={quote(sent_name)}", "PUT", b"a,b"
    ).text
    path = server.transfers.get_path(ticket)
    assert (path.parent.name, path.name, path.read_bytes()) == (ticket, stored_name, b"a,b")
    server.stop()
    assert not path.exists()


def test_oversized_upload_is_rejected_before_body_is_sent(server):
    response = send_request(
        server, "/upload" + server.keys.query_string, "PUT", Content_Length=MAX_UPLOAD_BYTES + 1
    )
    assert (response.status, response.text) == (413, "The file is over the limit of 4 GB.")


def test_download_is_single_use_and_file_name_is_escaped(server):
    path = "/download/" + create_download(server, 'é";\r\nX: 1.csv') + server.keys.query_string
    response = send_request(server, path)
    assert response.text == "secret"
    assert response.headers["Content-Disposition"].endswith("UTF-8''%C3%A9____X_%201.csv")
    assert send_request(server, path).status == 404


@pytest.mark.parametrize("delay", [0.0, 0.02, 0.5])
def test_stop_during_page_requests_logs_no_error(tmp_path, caplog, delay):
    is_building = threading.Event()

    def build_document(document, server):
        is_building.set()
        time.sleep(delay)

    with (
        ExitStack() as connections,
        BokehServer(build_document, tmp_path, Listener(Address(port=0))) as server,
    ):
        request = f"GET /{server.keys.query_string} HTTP/1.1\r\nHost: localhost\r\n\r\n"
        for _ in range(5):
            connection = socket.create_connection(("127.0.0.1", server.port))
            connections.enter_context(connection).sendall(request.encode())
        assert is_building.wait(20)
    assert [record.getMessage() for record in caplog.records] == []
