"""Uploads and downloads over HTTP. Clients identify a file by a random ticket, never by path."""

import re
import secrets
import shutil
import tempfile
from pathlib import Path
from typing import IO, Any
from urllib.parse import quote

from tornado.web import HTTPError, RequestHandler, StaticFileHandler, stream_request_body

MAX_UPLOAD_BYTES = 4 * 2**30


class Transfers:
    """A private temporary directory of uploads and pending downloads, deleted by `close`."""

    def __init__(self) -> None:
        self._directory = tempfile.TemporaryDirectory(
            prefix="drawtool-", ignore_cleanup_errors=True
        )
        self._paths_by_ticket: dict[str, Path] = {}

    def reserve_file(self, name: str) -> tuple[str, Path]:
        """Return a new ticket and an unused path whose file name is `name`, sanitised."""
        ticket = secrets.token_hex(16)
        name = re.sub(r"[^\w .()+,-]", "_", re.split(r"[/\\]", name)[-1]).lstrip(". ")
        path = Path(
            self._directory.name, ticket, name.encode()[-150:].decode(errors="ignore") or "file"
        )
        path.parent.mkdir()
        self._paths_by_ticket[ticket] = path
        return ticket, path

    def get_path(self, ticket: str) -> Path:
        if ticket not in self._paths_by_ticket:
            raise FileNotFoundError("The uploaded file no longer exists. Upload it again.")
        return self._paths_by_ticket[ticket]

    def discard_file(self, ticket: str) -> None:
        if path := self._paths_by_ticket.pop(ticket, None):
            shutil.rmtree(path.parent, ignore_errors=True)

    def close(self) -> None:
        self._directory.cleanup()


@stream_request_body
class UploadHandler(RequestHandler):
    """Stores the body of a PUT request under `?name=`, and responds with its ticket."""

    def initialize(self, transfers: Transfers) -> None:
        self._transfers = transfers
        self._file: IO[bytes] | None = None
        self._write_error: OSError | None = None

    def prepare(self) -> None:
        if self.request.method != "PUT":
            raise HTTPError(405)
        if int(self.request.headers.get("Content-Length", 0)) > MAX_UPLOAD_BYTES:
            self.set_status(413)
            self.finish(f"The file is over the limit of {MAX_UPLOAD_BYTES // 2**30} GB.")
            return
        connection: Any = self.request.connection
        connection.set_max_body_size(MAX_UPLOAD_BYTES)
        self._ticket, path = self._transfers.reserve_file(self.get_query_argument("name", ""))
        self._file = path.open("wb")

    def data_received(self, chunk: bytes) -> None:
        if self._file and not self._write_error:
            try:
                self._file.write(chunk)
                self._file.flush()
            except OSError as error:
                self._write_error = error

    def put(self) -> None:
        self.set_header("Content-Type", "text/plain; charset=utf-8")
        if self._write_error:
            self.set_status(507)
            self.write(f"The file could not be stored: {self._write_error.strerror}.")
            self.on_connection_close()
        elif self._file:
            self._file.close()
            self._file = None
            self.write(self._ticket)

    def on_connection_close(self) -> None:
        if self._file:
            self._transfers.discard_file(self._ticket)
            self._file.raw.close()  # type: ignore[attr-defined]  # a flush could fail


class DownloadHandler(StaticFileHandler):
    """Sends a reserved file, then deletes it."""

    def initialize(self, transfers: Transfers) -> None:  # type: ignore[override]
        super().initialize("")
        self._transfers = transfers

    async def get(self, path: str, include_body: bool = True) -> None:
        try:
            file_path = self._transfers.get_path(path)
        except FileNotFoundError:
            raise HTTPError(404) from None
        self.root = str(file_path.parent)
        self.set_header(
            "Content-Disposition", f"attachment; filename*=UTF-8''{quote(file_path.name)}"
        )
        self.set_header("Cache-Control", "no-store")
        await super().get(file_path.name, include_body)
        if include_body:
            self._transfers.discard_file(path)

    def get_content_type(self) -> str:
        return "application/octet-stream"

    def compute_etag(self) -> None:
        return None  # hashing a large export would block the event loop
