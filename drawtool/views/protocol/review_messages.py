"""Messages that correct and review single rows. `key` is a row's id or hash."""

from drawtool.views.protocol.base import Index, Message
from rules.data.values import Value


class SetManualLabel(Message, frozen=True):
    key: int | str
    label: Value | None


class RemoveManualLabel(Message, frozen=True):
    key: int | str


class ShowReview(Message, frozen=True):
    """Show the blind review of a random sample."""


class AnswerReview(Message, frozen=True):
    key: int | str
    label: Value | None


class ShowLikelyErrors(Message, frozen=True):
    """Fit a model, and show the rows on which it disagrees with their label."""


class SkipLikelyError(Message, frozen=True):
    row_index: Index
