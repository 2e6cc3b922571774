"""The messages that add a map, and that search one."""

from drawtool.views.protocol.base import Index, Message


class ShowMapForm(Message, frozen=True):
    pass


class AddMap(Message, frozen=True):
    """A map of `column`, or if that is None, of the `numeric_columns` that are `included`."""

    column: str | None
    numeric_columns: tuple[str, ...] = ()
    included: tuple[bool, ...] = ()
    uses_model: bool = False


class AddChildMap(Message, frozen=True):
    region: str


class CancelMap(Message, frozen=True):
    pass


class FindSimilarRows(Message, frozen=True):
    row_index: Index


class FindSimilarText(Message, frozen=True):
    text: str
