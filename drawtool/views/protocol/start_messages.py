"""Messages of the form that opens a table, on the start page and in the editor."""

from typing import Annotated, Literal

import msgspec

from drawtool.editor.core.holdout_options import HoldoutOptions
from drawtool.views.protocol.base import Message


class ShowTableForm(Message, frozen=True):
    """Open the form in the editor, either empty or filled in for the open table."""

    is_for_open_table: bool


class OpenDemo(Message, frozen=True):
    pass


class OpenRecentWork(Message, frozen=True):
    id: str


class LoadTable(Message, frozen=True):
    ticket: str


class LoadDrawing(Message, frozen=True):
    ticket: str


class ChooseSheet(Message, frozen=True):
    name: str


class ReloadTable(Message, frozen=True):
    """Read the file again, with `values[i]` for the `ReadOptions` field `names[i]`."""

    names: list[str]
    values: list[str]


class AcceptOffer(Message, frozen=True):
    """Set the `ReadOptions` field `option` to `value`, or add `value` if it is repeatable."""

    option: str
    value: str


class ChooseColumnKind(Message, frozen=True):
    column: str
    value: Literal["text", "numbers"] | None


class ChooseTarget(Message, frozen=True):
    value: str | None


class ChooseLabels(Message, frozen=True):
    """`value` is comma-separated."""

    value: str


class ChooseHoldoutFraction(Message, frozen=True):
    value: Annotated[float, msgspec.Meta(ge=0, le=0.95)]


class ChooseHoldoutKey(Message, frozen=True):
    """`value` has at most one of `id`, `group` and `time`."""

    value: HoldoutOptions


class ChooseNewDrawing(Message, frozen=True):
    value: bool


class OpenTable(Message, frozen=True):
    pass


class CancelOpening(Message, frozen=True):
    """Stop the map fit that opening a table has started."""
