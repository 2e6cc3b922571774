"""Messages that more than one page handles."""

from drawtool.views.protocol.base import Message


class StartSession(Message, frozen=True):
    """The browser is ready to receive replies."""


class ShowHelp(Message, frozen=True):
    pass


class CloseDialog(Message, frozen=True):
    pass


class UndoEdit(Message, frozen=True):
    pass


class RedoEdit(Message, frozen=True):
    pass


class AddLabel(Message, frozen=True):
    name: str
