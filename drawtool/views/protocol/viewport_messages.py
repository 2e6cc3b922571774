"""Messages that change what a tab shows. Points and spans are in scaled coordinates."""

from drawtool.editor.display.coloring import ColorBy
from drawtool.editor.display.marks import Span
from drawtool.views.protocol.base import Index, Message
from rules.data.values import Value


class SetViewport(Message, frozen=True):
    """A plot was first rendered, zoomed, panned or resized. `size` is in pixels."""

    chart: str
    x: Span
    y: Span
    size: tuple[int, int]


class StartBaseline(Message, frozen=True):
    """The first chart is rendered, so fitting the baseline model no longer delays it."""


class RequestTooltip(Message, frozen=True):
    """Describe the row nearest to `point` within `tolerance`. The reply repeats `ticket`."""

    chart: str
    point: Span
    tolerance: Span
    ticket: int


class SetColoring(Message, frozen=True):
    value: ColorBy


class HighlightUndecidedRows(Message, frozen=True):
    """Toggle the highlight of the rows in conflict, or else of the uncovered rows."""

    conflict: bool


class HighlightConfusionCell(Message, frozen=True):
    true_class: Value
    label: Value | None


class SearchRows(Message, frozen=True):
    text: str
    column: str | None


class SetTablePage(Message, frozen=True):
    page: int


class ShowRow(Message, frozen=True):
    row_index: Index


class ShowSummary(Message, frozen=True):
    pass
