"""Messages of the sketch page."""

from drawtool.editor.display.marks import Span
from drawtool.views.protocol.base import Index, Message


class AddStroke(Message, frozen=True):
    """`pixel_size` is the size of one pixel along each axis, in the units of `points`."""

    points: list[list[float]]
    pixel_size: list[float]


class SelectSketchLabel(Message, frozen=True):
    index: Index


class RenameSketchLabel(Message, frozen=True):
    index: Index
    value: str


class SetBrushSize(Message, frozen=True):
    value: float


class SetSketchBounds(Message, frozen=True):
    x: Span
    y: Span


class DownloadSketch(Message, frozen=True):
    pass


class CopySketch(Message, frozen=True):
    pass


class OpenSketchInEditor(Message, frozen=True):
    pass
