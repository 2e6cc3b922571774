"""Handlers that draw, select, change and delete regions, and that undo and redo edits."""

import numpy as np

from drawtool.editor.core import edits, gestures, side_edits
from drawtool.editor.core.merge import compute_axes_digest
from drawtool.editor.display.marks import compute_default_viewport
from drawtool.views.actions.context import ActionContext
from drawtool.views.protocol import common_messages
from drawtool.views.protocol import region_messages as messages
from drawtool.views.protocol.base import HandlerRegistry
from rules.drawing import Drawing
from rules.errors import DrawingError
from rules.matching.precedence import compute_precedence
from rules.model.chart import MAX_PRIORITY, Chart, Region

handlers = HandlerRegistry[ActionContext]()


@handlers.register_handler
def draw_region(context: ActionContext, message: messages.DrawRegion) -> None:
    chart, points = context.drawing.get_chart(message.chart), message.points
    if message.axes_digest not in (None, compute_axes_digest(chart)):
        raise DrawingError("The axes of that chart changed meanwhile. Draw the region again.")
    vertices = gestures.simplify_lasso(points, message.pixel_size) if message.lasso else points
    shape = gestures.convert_new_region(chart, vertices, message.pixel_size, message.bounds)
    drawing = context.apply_edit(
        edits.add_region, chart.id, Region("", context.state.active_label, **shape)
    )
    if context.state.selected_region_id:
        context.state.select_region(None)
    region = drawing.get_chart(chart.id).regions[-1]
    if notice := _describe_nesting(drawing, chart, region):
        context.channel.show_notice(notice)


@handlers.register_handler
def reshape_region(context: ActionContext, message: messages.ReshapeRegion) -> None:
    chart, region = context.drawing.find_region(message.region)
    shape = gestures.convert_gesture(chart, message.points, message.pixel_size, region)
    _apply_shape(context, chart, region, shape)


@handlers.register_handler
def select_region(context: ActionContext, message: messages.SelectRegion) -> None:
    context.state.select_region(message.region)


@handlers.register_handler
def reveal_region(context: ActionContext, message: messages.RevealRegion) -> None:
    chart, region = context.drawing.find_region(message.region)
    # Selecting is no undo step, which would clear the redo stack.
    context.workspace.apply_edit(
        lambda drawing: edits.change_chart(drawing, chart.id, hidden=False), client_id=None
    )
    context.state.select_region(region.id)


@handlers.register_handler
def set_region_label(context: ActionContext, message: messages.SetRegionLabel) -> None:
    label = context.resolve_label(message.value)
    context.apply_edit(edits.change_region, message.region, label=label)


@handlers.register_handler
def set_region_name(context: ActionContext, message: messages.SetRegionName) -> None:
    _set_region_text(context, message.region, "name", message.value)


@handlers.register_handler
def set_region_note(context: ActionContext, message: messages.SetRegionNote) -> None:
    _set_region_text(context, message.region, "note", message.value)


@handlers.register_handler
def set_region_priority(context: ActionContext, message: messages.SetRegionPriority) -> None:
    if abs(message.value) > MAX_PRIORITY:
        raise DrawingError(f"A priority must be between {-MAX_PRIORITY:,} and {MAX_PRIORITY:,}.")
    context.apply_edit(edits.change_region, message.region, priority=message.value)


@handlers.register_handler
def set_region_override(context: ActionContext, message: messages.SetRegionOverride) -> None:
    context.apply_edit(edits.change_region, message.region, overrides_enclosing=message.value)


@handlers.register_handler
def set_region_side(context: ActionContext, message: messages.SetRegionSide) -> None:
    chart, region = context.drawing.find_region(message.region)
    if message.is_open:
        context.apply_edit(side_edits.open_side, region.id, message.side)
    else:
        span = compute_default_viewport(context.rows, chart).x
        context.apply_edit(side_edits.close_side, region.id, message.side, span)


@handlers.register_handler
def duplicate_region(context: ActionContext, message: messages.DuplicateRegion) -> None:
    """Add and select a copy, offset by 1/30 of the viewport so that both are visible."""
    chart, original = context.drawing.find_region(message.region)
    view = context.plots.views.get(chart.id)
    viewport = view.viewport if view else compute_default_viewport(context.rows, chart)
    offsets = np.diff([viewport.x, viewport.y]).ravel() / 30
    points = [
        [
            None if coordinate is None else coordinate + offset
            for coordinate, offset in zip(point, offsets, strict=False)
        ]
        for point in gestures.get_scaled_points(chart, original)
    ]
    shape = gestures.convert_gesture(chart, points, (offsets / 20).tolist())
    copy = original.replace(name="", **shape)
    drawing = context.apply_edit(edits.append_regions, chart.id, [copy])
    context.state.select_region(drawing.get_chart(chart.id).regions[-1].id)


@handlers.register_handler
def delete_region(context: ActionContext, message: messages.DeleteRegion) -> None:
    dependents = list(context.drawing.find_dependent_charts(message.region))
    if dependents and not message.confirmed:
        _, region = context.drawing.find_region(message.region)
        context.channel.open_dialog("delete", region=region, charts=dependents)
        return
    context.channel.close_dialog()
    context.apply_edit(edits.delete_region, message.region)


@handlers.register_handler
def show_coordinates(context: ActionContext, message: messages.ShowCoordinates) -> None:
    chart, region = context.drawing.find_region(message.region)
    points = gestures.format_coordinates(chart, region)
    context.channel.open_dialog("coordinates", chart=chart, region=region, points=points)


@handlers.register_handler
def set_coordinates(context: ActionContext, message: messages.SetCoordinates) -> None:
    chart, region = context.drawing.find_region(message.region)
    shape = gestures.parse_coordinates(chart, region, message.cells)
    _apply_shape(context, chart, region, shape)
    context.channel.close_dialog()


@handlers.register_handler
def undo_edit(context: ActionContext, message: common_messages.UndoEdit) -> None:
    context.workspace.undo(context.client_id)


@handlers.register_handler
def redo_edit(context: ActionContext, message: common_messages.RedoEdit) -> None:
    context.workspace.redo(context.client_id)


def _describe_nesting(drawing: Drawing, chart: Chart, region: Region) -> str | None:
    """Say whether the new `region` wins or loses against a region around it."""
    precedence = compute_precedence(drawing)
    for other in precedence.list_enclosing(region):
        if other.priority > region.priority and (other.label is None) == (region.label is None):
            return (
                f"{region.title} lies inside {other.title}, which has priority {other.priority} "
                "and so wins there. To reverse that, give it the same priority."
            )
    if any(other in chart.regions for other in precedence.list_overridden(region)):
        return (
            f"{region.title} lies inside another region, so it wins there. "
            "To reverse that, click it and lower its priority."
        )
    return None


def _apply_shape(
    context: ActionContext, chart: Chart, region: Region, shape: gestures.Shape
) -> None:
    collapsed = side_edits.find_collapsed_sides(chart, region, shape)
    unbounded = set(region.unbounded).difference(collapsed)
    context.apply_edit(edits.change_region, region.id, unbounded=unbounded, **shape)
    if collapsed:
        context.channel.show_notice(
            f"{region.title} has no straight {' or '.join(collapsed)} side now, so it is closed "
            "there. Open it again under No limit."
        )


def _set_region_text(context: ActionContext, region_id: str, field: str, text: str) -> None:
    if path := context.workspace.set_region_text(region_id, field, text.strip(), context.client_id):
        context.channel.show_notice(
            f"This replaced a {field} from another tab. That version is kept as {path.name}."
        )
