"""Replies to the browser. Where a field has a `name`, that is the key which JavaScript reads."""

from collections.abc import Sequence
from typing import Literal

from msgspec import Struct, field

from drawtool.editor.display.marks import Span


class RegionOverlay(Struct, frozen=True):
    """A region in scaled coordinates."""

    id: str
    points: Sequence[Sequence[float | None]]
    color: str | None
    title: str
    open_sides: Sequence[str]


class KeywordOverlay(Struct, frozen=True):
    """The keywords of a map's cluster, at its centre."""

    point: Sequence[float]
    text: str


class AxisOverlay(Struct, frozen=True):
    """The ticks and the brushed range of one parallel axis, as heights in [0, 1]."""

    ticks: Sequence[tuple[float, str]]
    brush: Sequence[float] | None


class Surface(Struct, frozen=True):
    """The SVG layer that handles gestures above the Bokeh plot with `plot_id`."""

    mode: Literal["outline", "range", "brush", "paint"]
    plot_id: str = field(name="plot")
    default_spans: tuple[Span, Span] = field(name="home")


class ChartSurface(Surface, frozen=True):
    regions: Sequence[RegionOverlay]
    proposed_regions: Sequence[RegionOverlay] = field(name="proposed")
    keywords: Sequence[KeywordOverlay] | None = None  # None unless the chart is a map


class ParallelSurface(Surface, frozen=True):
    axes: Sequence[AxisOverlay]


class SketchSurface(Surface, frozen=True):
    brush_size: float = field(name="size")


class InlineFile(Struct, frozen=True):
    name: str
    text: str


class ReservedFile(Struct, frozen=True):
    """A file that the browser fetches over HTTP."""

    ticket: str


class ClientState(Struct, frozen=True):
    """The state that the JavaScript needs in addition to the HTML panels.

    If the connection is lost, the browser resends `active_label_arguments` with the action
    `set_active_label`, and offers `unsaved_drawing` for download.
    """

    surfaces: dict[str, Surface] = {}
    selected_region_id: str | None = field(name="selected", default=None)
    active_color: str | None = field(name="color", default=None)
    active_label_arguments: str | None = field(name="pen", default=None)
    axes_digests: dict[str, str] = {}
    unsaved_drawing: InlineFile | None = field(name="unsaved", default=None)


class Notice(Struct, frozen=True):
    text: str
    is_error: bool = field(name="error", default=False)


class Tooltip(Struct, frozen=True):
    html: str
    ticket: int


class Reply(Struct, frozen=True):
    """The browser identifies the type of a reply by its keys."""


class UpdatePage(Reply, frozen=True):
    """Acknowledge requests up to `confirmed_number`, and replace the HTML of `panels` by id."""

    confirmed_number: int = field(name="confirmed")
    panels: dict[str, str]
    state: ClientState


class ShowNotice(Reply, frozen=True):
    notice: Notice


class ShowTooltip(Reply, frozen=True):
    tooltip: Tooltip = field(name="tip")


class DownloadFile(Reply, frozen=True):
    file: InlineFile | ReservedFile = field(name="download")


class CopyText(Reply, frozen=True):
    text: str = field(name="copy")


class ReloadPage(Reply, frozen=True):
    reload: Literal[True] = True
