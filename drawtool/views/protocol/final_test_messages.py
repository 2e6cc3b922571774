"""Messages of the final test."""

from drawtool.views.protocol.base import Message
from rules.data.values import Value


class ShowFinalTest(Message, frozen=True):
    pass


class RunFinalTest(Message, frozen=True):
    positive: Value | None = None
    metric: str | None = None


class DownloadReport(Message, frozen=True):
    pass
