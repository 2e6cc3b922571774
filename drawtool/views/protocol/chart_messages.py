"""Messages that add, change and remove charts."""

from typing import Literal

from drawtool.views.protocol.base import Message
from rules.model.chart import Parent
from rules.model.scales import ScaleName

type Side = Literal["x", "y"]


class AddChart(Message, frozen=True):
    parent: Parent | None = None


class AddRatioChart(Message, frozen=True):
    numerator: str
    denominator: str
    y: str | None


class SetAxisColumn(Message, frozen=True):
    """A `value` of None on the y axis makes the chart a histogram."""

    chart: str
    side: Side
    value: str | None


class SetAxisScale(Message, frozen=True):
    chart: str
    side: Side
    value: ScaleName


class SetAxisJitter(Message, frozen=True):
    chart: str
    side: Side
    value: bool


class SetChartParent(Message, frozen=True):
    chart: str
    value: Parent | None


class ShowChart(Message, frozen=True):
    chart: str


class CloseChart(Message, frozen=True):
    chart: str


class DeleteChart(Message, frozen=True):
    chart: str
    confirmed: bool = False
