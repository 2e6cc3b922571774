"""Handlers for suggested charts and regions, and parallel coordinates. None reads holdout rows."""

from dataclasses import replace
from functools import partial

from drawtool.editor import proposals, suggestion_service
from drawtool.editor.core import edits
from drawtool.editor.display.coloring import ColorBy, compute_coloring
from drawtool.editor.display.parallel_coordinates import ParallelCoordinates
from drawtool.editor.display.row_filters import Brush, BrushFilter
from drawtool.editor.proposals import Proposal
from drawtool.editor.suggestion_service import Thumbnail
from drawtool.views.actions.context import ActionContext
from drawtool.views.channel import ProgressCallback
from drawtool.views.protocol import suggestion_messages as messages
from drawtool.views.protocol.base import HandlerRegistry
from drawtool.views.state import ViewState
from rules.data.values import Value
from rules.errors import DataError

handlers = HandlerRegistry[ActionContext]()


@handlers.register_handler
def show_best_charts(context: ActionContext, message: messages.ShowBestCharts) -> None:
    snapshot, channel = context.workspace.snapshot, context.channel
    color_by = ColorBy("target") if context.rows.target else context.state.color_by

    def build_thumbnails(_: ProgressCallback) -> list[Thumbnail]:
        return suggestion_service.build_thumbnails(snapshot, compute_coloring(snapshot, color_by))

    def show_thumbnails(thumbnails: list[Thumbnail]) -> None:
        if channel.dialog and channel.dialog.name == "best_charts":
            channel.open_dialog("best_charts", thumbnails=thumbnails)

    channel.open_dialog("best_charts", thumbnails=None)
    channel.run_with_progress("Ranking charts", build_thumbnails, show_thumbnails)


@handlers.register_handler
def add_suggested_chart(context: ActionContext, message: messages.AddSuggestedChart) -> None:
    context.apply_edit(edits.add_chart, message.x, message.y)
    context.channel.close_dialog()


@handlers.register_handler
def suggest_regions(context: ActionContext, message: messages.SuggestRegions) -> None:
    label = None if message.all_labels else context.state.active_label
    if not message.all_labels and label not in context.rows.classes:
        raise DataError("Choose a label that some rows of the target have.")
    _start_suggestion(context, message.chart, label, proposals.DEFAULT_LEVEL)


@handlers.register_handler
def tighten_region(context: ActionContext, message: messages.TightenRegion) -> None:
    _start_refit(context, message.region, proposals.DEFAULT_LEVEL)


@handlers.register_handler
def adjust_proposal(context: ActionContext, message: messages.AdjustProposal) -> None:
    if (proposal := context.state.proposal) is None:
        return
    if proposal.original:
        _start_refit(context, proposal.original.region.id, message.value, is_adjustment=True)
    else:
        _start_suggestion(
            context, proposal.chart.id, proposal.label, message.value, is_adjustment=True
        )


@handlers.register_handler
def accept_proposal(context: ActionContext, message: messages.AcceptProposal) -> None:
    proposal, context.state.proposal = context.state.proposal, None
    if proposal is None:
        return
    context.apply_edit(proposals.apply_proposal, proposal)
    if proposal.original:
        context.state.select_region(proposal.original.region.id)


@handlers.register_handler
def reject_proposal(context: ActionContext, message: messages.RejectProposal) -> None:
    proposal, context.state.proposal = context.state.proposal, None
    if proposal is None or message.index is None:
        return
    if remaining := proposal.regions[: message.index] + proposal.regions[message.index + 1 :]:
        context.state.proposal = replace(proposal, regions=remaining)


@handlers.register_handler
def set_parallel_page(context: ActionContext, message: messages.SetParallelPage) -> None:
    state = context.state
    if message.page is None:
        state.parallel = None
        if isinstance(state.highlight, BrushFilter):
            state.set_highlight(None)
    elif len(context.rows.plottable_columns) < 2:
        raise DataError("Parallel coordinates need at least two columns.")
    else:
        state.parallel = ParallelCoordinates(context.rows, message.page)


@handlers.register_handler
def brush_axis(context: ActionContext, message: messages.BrushAxis) -> None:
    state = context.state
    if state.parallel is None:
        return
    axis = state.parallel.axes[message.axis]
    brush = state.parallel.create_brush(axis, *message.ends) if message.ends else None
    _replace_brush(state, axis.column, brush)


@handlers.register_handler
def clear_brush(context: ActionContext, message: messages.ClearBrush) -> None:
    _replace_brush(context.state, message.column, None)


@handlers.register_handler
def save_brush(context: ActionContext, message: messages.SaveBrush) -> None:
    state = context.state
    if isinstance(state.highlight, BrushFilter):
        ranges = state.highlight.ranges
        drawing = context.apply_edit(edits.add_nested_ranges, ranges, state.active_label)
        state.select_region(drawing.regions[-1].id)


def _replace_brush(state: ViewState, column: str | None, brush: Brush | None) -> None:
    previous = state.highlight.ranges if isinstance(state.highlight, BrushFilter) else ()
    brushes = [other for other in previous if other[0].column != column]
    if brush:
        brushes.append(brush)
    state.set_highlight(BrushFilter(tuple(brushes)) if brushes else None)


def _start_suggestion(
    context: ActionContext,
    chart_id: str,
    label: Value | None,
    level: int,
    is_adjustment: bool = False,
) -> None:
    snapshot = context.workspace.snapshot
    chart = snapshot.drawing.get_chart(chart_id)
    context.channel.run_with_progress(
        "Suggesting regions",
        lambda _: proposals.propose_regions(snapshot, chart, label, level),
        partial(_show_proposal, context, is_adjustment),
    )


def _start_refit(
    context: ActionContext, region_id: str, level: int, is_adjustment: bool = False
) -> None:
    snapshot = context.workspace.snapshot
    context.channel.run_with_progress(
        "Tightening",
        lambda _: proposals.propose_refit(snapshot, region_id, level),
        partial(_show_proposal, context, is_adjustment),
    )


def _show_proposal(context: ActionContext, is_adjustment: bool, proposal: Proposal) -> None:
    was_closed = is_adjustment and context.state.proposal is None
    if proposal.is_applicable(context.drawing) and not was_closed:
        context.state.proposal = proposal
