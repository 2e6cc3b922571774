"""The messages that choose how the target is scored."""

from drawtool.views.protocol.base import Message
from rules.data.target import Task


class SetTask(Message, frozen=True):
    """Treat a numeric target as classes or as values."""

    value: Task


class SetAmountColumn(Message, frozen=True):
    value: str | None


class SetAlertBudget(Message, frozen=True):
    """`value` is a percentage or a number of rows, or blank for no budget."""

    value: str


class SetMinPrecision(Message, frozen=True):
    """`value` is a percentage, or blank for no limit."""

    value: str
