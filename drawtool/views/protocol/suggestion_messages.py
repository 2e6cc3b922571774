"""Messages of suggested charts and regions, and of parallel coordinates."""

from typing import Literal

from drawtool.views.protocol.base import Index, Message
from rules.model.axis import Axis


class ShowBestCharts(Message, frozen=True):
    pass


class AddSuggestedChart(Message, frozen=True):
    x: Axis
    y: Axis | None


class SuggestRegions(Message, frozen=True):
    """Propose regions for all labels, or else for the active label."""

    chart: str
    all_labels: bool


class TightenRegion(Message, frozen=True):
    region: str


class AdjustProposal(Message, frozen=True):
    """Propose again at the level `value`: simpler to more accurate, or precise to wide."""

    value: Literal[0, 1, 2]


class AcceptProposal(Message, frozen=True):
    pass


class RejectProposal(Message, frozen=True):
    """Reject the proposed region at `index`, or all of them if it is None."""

    index: Index | None = None


class SetParallelPage(Message, frozen=True):
    """Show one page of axes in parallel coordinates. A `page` of None closes the plot."""

    page: Index | None


class BrushAxis(Message, frozen=True):
    """`ends` are heights in [0, 1], with None for an open end. No `ends` clears the brush."""

    axis: Index
    ends: tuple[float | None, float | None] | None


class ClearBrush(Message, frozen=True):
    """Clear the brush on `column`, which may be on another page."""

    column: str


class SaveBrush(Message, frozen=True):
    """Add the brushed ranges to the drawing as nested regions."""
