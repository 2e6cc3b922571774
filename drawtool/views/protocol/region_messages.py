"""Messages that draw and change regions.

Points are in scaled coordinates, where None is the open end of a range, and `pixel_size` is the
size of one pixel along each axis in the same units.
"""

from drawtool.views.protocol.base import Message
from rules.data.values import Value
from rules.geometry.unbounded import Side

type Points = list[list[float | None]]


class DrawRegion(Message, frozen=True):
    """`axes_digest` identifies the axes that the browser showed for `chart`.

    An outline is unbounded where it crosses `bounds`, the visible span of each axis.
    """

    chart: str
    points: Points
    pixel_size: list[float]
    lasso: bool = False
    bounds: tuple[tuple[float, float], tuple[float, float]] | None = None
    axes_digest: str | None = None


class ReshapeRegion(Message, frozen=True):
    region: str
    points: Points
    pixel_size: list[float]


class SelectRegion(Message, frozen=True):
    """A `region` of None clears any highlight."""

    region: str | None


class RevealRegion(Message, frozen=True):
    """Select `region`, and show its chart if that is hidden."""

    region: str


class SetRegionLabel(Message, frozen=True):
    region: str
    value: Value | None


class SetRegionName(Message, frozen=True):
    region: str
    value: str


class SetRegionNote(Message, frozen=True):
    region: str
    value: str


class SetRegionPriority(Message, frozen=True):
    region: str
    value: int


class SetRegionSide(Message, frozen=True):
    region: str
    side: Side
    is_open: bool


class SetRegionOverride(Message, frozen=True):
    """Set whether `region` overrides its ancestors and the regions around it."""

    region: str
    value: bool


class DuplicateRegion(Message, frozen=True):
    region: str


class DeleteRegion(Message, frozen=True):
    region: str
    confirmed: bool = False


class ShowCoordinates(Message, frozen=True):
    region: str


class SetCoordinates(Message, frozen=True):
    """`cells` holds the typed coordinates in data units, vertex by vertex."""

    region: str
    cells: list[str]
