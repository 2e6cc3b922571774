"""Messages that choose and change labels."""

from drawtool.views.protocol.base import Message
from rules.data.values import Value


class SetActiveLabel(Message, frozen=True):
    label: Value | None


class ShowLabel(Message, frozen=True):
    label: Value


class ChangeLabel(Message, frozen=True):
    """Recolour and rename `label` in one edit. A `name` that is in use is rejected."""

    label: Value
    color: str
    name: str | None = None


class MergeLabel(Message, frozen=True):
    """Merge `label` into the label `value`."""

    label: Value
    value: Value


class RemoveLabel(Message, frozen=True):
    label: Value


class SetDefaultLabel(Message, frozen=True):
    value: Value | None
