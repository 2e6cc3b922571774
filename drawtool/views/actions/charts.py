"""Handlers that add, change, hide and delete charts."""

from itertools import combinations

from drawtool.editor.core import edits
from drawtool.views.actions.context import ActionContext
from drawtool.views.protocol import chart_messages as messages
from drawtool.views.protocol.base import HandlerRegistry
from rules.errors import DrawingError
from rules.model.axis import Axis
from rules.model.chart import Chart

handlers = HandlerRegistry[ActionContext]()


@handlers.register_handler
def add_chart(context: ActionContext, message: messages.AddChart) -> None:
    """Add a chart of a new combination of columns, preferring columns that are unused."""
    rows, charts, parent = context.rows, context.drawing.charts, message.parent
    used_columns = {column for chart in charts for axis in chart.axes for column in axis.columns}
    existing = [{axis.column for axis in chart.axes} for chart in charts if chart.parent == parent]
    ranked_columns = sorted(
        rows.plottable_columns, key=lambda name: (name in rows.text_columns, name in used_columns)
    )
    candidates = (names for size in (2, 1) for names in combinations(ranked_columns, size))
    columns = next((names for names in candidates if set(names) not in existing), None)
    if columns is None:
        raise DrawingError("Every column, and every pair of columns, has a chart already.")
    y = rows.get_axis(columns[1]) if len(columns) == 2 else None
    context.apply_edit(edits.add_chart, rows.get_axis(columns[0]), y, parent)
    if parent:
        context.state.set_highlight(None)


@handlers.register_handler
def add_ratio_chart(context: ActionContext, message: messages.AddRatioChart) -> None:
    if message.numerator == message.denominator:
        raise DrawingError("Choose two different columns to divide.")
    y = None if message.y is None else context.rows.get_axis(message.y)
    context.apply_edit(edits.add_chart, Axis(ratio=(message.numerator, message.denominator)), y)
    context.channel.close_dialog()


@handlers.register_handler
def set_axis_column(context: ActionContext, message: messages.SetAxisColumn) -> None:
    axis = None if message.value is None else context.rows.get_axis(message.value)
    _replace_axis(context, message.chart, message.side, axis)


@handlers.register_handler
def set_axis_scale(context: ActionContext, message: messages.SetAxisScale) -> None:
    axis: Axis = getattr(context.drawing.get_chart(message.chart), message.side)
    if axis.column is None:
        axis = axis.replace(scale=message.value)
    else:
        axis = context.rows.get_axis(axis.column, message.value)
    _replace_axis(context, message.chart, message.side, axis)


@handlers.register_handler
def set_axis_jitter(context: ActionContext, message: messages.SetAxisJitter) -> None:
    axis: Axis = getattr(context.drawing.get_chart(message.chart), message.side)
    changes = {message.side: axis.replace(jitter=message.value)}
    context.apply_edit(edits.change_chart, message.chart, **changes)


@handlers.register_handler
def set_chart_parent(context: ActionContext, message: messages.SetChartParent) -> None:
    context.apply_edit(edits.change_chart, message.chart, parent=message.value)


@handlers.register_handler
def show_chart(context: ActionContext, message: messages.ShowChart) -> None:
    context.apply_edit(edits.change_chart, message.chart, hidden=False)


@handlers.register_handler
def close_chart(context: ActionContext, message: messages.CloseChart) -> None:
    chart = context.drawing.get_chart(message.chart)
    context.apply_edit(edits.close_chart, chart.id)
    if chart.regions:
        _show_hidden_chart_notice(context, chart)


@handlers.register_handler
def delete_chart(context: ActionContext, message: messages.DeleteChart) -> None:
    drawing = context.drawing
    chart = drawing.get_chart(message.chart)
    if chart.regions and not message.confirmed:
        dependents = [*drawing.find_dependent_charts(region.id) for region in chart.regions]
        context.channel.open_dialog("delete", region=None, charts=[chart, *dependents])
        return
    context.channel.close_dialog()
    context.apply_edit(edits.delete_chart, chart.id)


def _replace_axis(
    context: ActionContext, chart_id: str, side: messages.Side, axis: Axis | None
) -> None:
    chart = context.drawing.get_chart(chart_id)
    x, y = (axis, chart.y) if side == "x" else (chart.x, axis)
    if x is None:
        raise DrawingError(f"Invalid value=None for side='x': chart {chart_id!r} needs an x axis.")
    drawing = context.apply_edit(edits.switch_axes, chart_id, x, y)
    if chart.regions and drawing.get_chart(chart_id).hidden:
        _show_hidden_chart_notice(context, chart)


def _show_hidden_chart_notice(context: ActionContext, chart: Chart) -> None:
    context.channel.show_notice(
        f"The regions on {chart.title} are kept and still count. Find them under Charts."
    )
