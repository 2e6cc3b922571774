"""The message that downloads a chart as a figure."""

from typing import Literal

from drawtool.views.protocol.base import Message


class DownloadFigure(Message, frozen=True):
    chart: str
    file_format: Literal["svg", "png", "pdf"]
