"""Messages about the files of a table that has several."""

from drawtool.views.protocol.base import Message


class SelectSample(Message, frozen=True):
    """Show only the rows of the file named `value`, or all rows if it is None."""

    value: str | None


class ShowSampleCounts(Message, frozen=True):
    pass
