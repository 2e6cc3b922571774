"""Messages that save, open and download files."""

from typing import Literal

from drawtool.views.protocol.base import Message


class DismissRejectedEdits(Message, frozen=True):
    pass


class RetrySave(Message, frozen=True):
    pass


class OverwriteExternalChange(Message, frozen=True):
    pass


class LoadExternalChange(Message, frozen=True):
    pass


class OpenDrawing(Message, frozen=True):
    ticket: str


class DownloadDrawing(Message, frozen=True):
    pass


class DownloadTable(Message, frozen=True):
    file_format: Literal["csv", "parquet", "xlsx"]
