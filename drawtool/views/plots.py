"""Bokeh plots of axes and rows, in scaled coordinates. Regions are an SVG layer above them."""

from collections.abc import Container, Sequence
from typing import Any, Literal

from bokeh.models import (
    BasicTicker,
    ColumnDataSource,
    CustomJSTicker,
    CustomJSTickFormatter,
    DatetimeTicker,
    Grid,
    ImageRGBA,
    LinearAxis,
    LinearColorMapper,
    NoOverlap,
    Plot,
    Quad,
    Range1d,
    Scatter,
    Segment,
    Ticker,
    TickFormatter,
)
from bokeh.models.glyph import Glyph

from drawtool.editor.display.marks import Span, Viewport
from rules.model.axis import Axis

type MarkKind = Literal["points", "image", "bars", "lines"]

_SOURCE_COLUMNS: dict[MarkKind, tuple[str, ...]] = {
    "points": ("x", "y", "code", "alpha"),
    "image": ("image", "x", "y", "width", "height"),
    "bars": ("left", "right", "bottom", "top", "code", "alpha"),
    "lines": ("x0", "y0", "x1", "y1", "code", "alpha"),
}
_LINE_COLOR = "#d0d5dd"
_MAX_CATEGORY_TICKS = 16
_MAX_TICK_LABEL_LENGTH = 18


class PlotView:
    """A plot with one kind of mark. `viewport` is the last one that the browser reported."""

    def __init__(self, kind: MarkKind, default_viewport: Viewport, point_size: float = 7) -> None:
        self.kind = kind
        self.default_viewport = self.viewport = default_viewport
        columns: dict[str, Any] = {name: [] for name in _SOURCE_COLUMNS[kind]}
        self._source = ColumnDataSource(columns, syncable=False)
        self._color_mapper = LinearColorMapper(palette=["#000000"], low=-0.5, high=0.5)
        (left, right), (bottom, top) = self.default_spans
        self.plot = Plot(
            # Not synchronised: the browser zooms and pans, then sends a debounced `set_viewport`.
            x_range=Range1d(start=left, end=right, syncable=False),
            y_range=Range1d(start=bottom, end=top, syncable=False),
            sizing_mode="stretch_both",
            toolbar_location=None,
            outline_line_color=_LINE_COLOR,
            min_border=6,
            min_border_right=12,
            lod_threshold=None,
            syncable=False,
        )
        self.plot.add_glyph(self._source, self._create_glyph(point_size))

    @property
    def default_spans(self) -> tuple[Span, Span]:
        return self.default_viewport.x, self.default_viewport.y

    def add_axes(self, axes: Sequence[Axis], integer_axes: Container[Axis] = ()) -> None:
        """Add ticks and grid lines for `axes`, at integers only for `integer_axes`."""
        layouts: tuple[Any, ...] = ((0, "below"), (1, "left"))
        for axis, (dimension, side) in zip(axes, layouts, strict=False):
            ticker, formatter = _create_ticks(axis, axis in integer_axes)
            self._add_axis(side, ticker, formatter)
            grid = Grid(dimension=dimension, ticker=ticker, grid_line_color="#f0f2f5")
            self.plot.add_layout(grid)

    def set_data(self, data: dict[str, Any], palette: Sequence[str]) -> None:
        self._color_mapper.update(palette=list(palette), high=len(palette) - 0.5)
        self._source.data = data
        self.plot.tags = ["painted"]  # browser tests wait for this tag

    def _add_axis(self, side: Any, ticker: Any, formatter: Any) -> None:
        axis = LinearAxis(
            ticker=ticker,
            formatter=formatter,
            axis_line_color=None,
            major_tick_line_color=_LINE_COLOR,
            major_tick_in=0,
            major_tick_out=4,
            minor_tick_line_color=None,
            major_label_text_color="#475467",
            major_label_text_font="system-ui, sans-serif",
            major_label_policy=NoOverlap(),
        )
        self.plot.add_layout(axis, side)

    def _create_glyph(self, point_size: float) -> Glyph:
        color: Any = {"field": "code", "transform": self._color_mapper}
        match self.kind:
            case "image":
                return ImageRGBA(image="image", x="x", y="y", dw="width", dh="height")
            case "lines":
                return Segment(line_color=color, line_alpha="alpha")
            case "bars":
                return Quad(
                    fill_color=color, fill_alpha="alpha", line_color="#ffffff", line_width=0.5
                )
            case "points":
                return Scatter(
                    size=point_size, fill_color=color, fill_alpha="alpha", line_color=None
                )


def _create_ticks(axis: Axis, is_integer: bool) -> tuple[Ticker, TickFormatter]:
    """Labels come from a formatter, whose output Bokeh never parses as LaTeX. See `ticks.js`."""
    if axis.transform.is_categorical:
        tick_count = min(len(axis.categories) + 1, _MAX_CATEGORY_TICKS)
        ticker = BasicTicker(min_interval=1, desired_num_ticks=tick_count)
        return ticker, _create_name_formatter([str(value) for value in axis.categories])
    arguments: Any = {"scale": axis.scale, "width": axis.linear_width, "timeZone": axis.time_zone}
    formatter = CustomJSTickFormatter(
        args=arguments, code="return ticking.spell(tick, ticks, scale, width, timeZone)"
    )
    if axis.transform.is_nonlinear:
        code = "return ticking.places(cb_data.start, cb_data.end, scale, width)"
        return CustomJSTicker(args=arguments, major_code=code), formatter
    if axis.time_zone:
        code = "return ticking.computeLocalTicks(cb_data, utcTicker, timeZone)"
        ticker_arguments = {**arguments, "utcTicker": DatetimeTicker()}
        return CustomJSTicker(args=ticker_arguments, major_code=code), formatter
    if axis.transform.is_temporal:
        return DatetimeTicker(), formatter
    return BasicTicker(min_interval=int(is_integer)), formatter


def _create_name_formatter(names: Sequence[str]) -> CustomJSTickFormatter:
    limit = _MAX_TICK_LABEL_LENGTH
    labels = [name if len(name) <= limit else f"{name[: limit - 1]}…" for name in names]
    return CustomJSTickFormatter(args={"names": labels}, code='return names[tick] ?? ""')
