"""Describes the SVG layer above each plot of the editor: regions, proposals and brushes."""

from drawtool.editor.core.gestures import get_scaled_points
from drawtool.editor.core.side_edits import list_open_sides
from drawtool.editor.display.parallel_coordinates import ParallelCoordinates
from drawtool.editor.display.row_filters import BrushFilter, RowFilter
from drawtool.views.map_state import MapState
from drawtool.views.plot_manager import PARALLEL_PLOT_ID, PlotManager
from drawtool.views.protocol.replies import (
    AxisOverlay,
    ChartSurface,
    ParallelSurface,
    RegionOverlay,
    Surface,
)
from drawtool.views.state import ViewState
from rules.drawing import Drawing
from rules.model.chart import Chart, Region


def build_surfaces(
    drawing: Drawing, state: ViewState, plots: PlotManager, maps: MapState
) -> dict[str, Surface]:
    """Return a surface for each of `plots.views`, under the same key."""
    colors, proposal = drawing.colors, state.proposal

    def build_overlay(chart: Chart, region: Region) -> RegionOverlay:
        title = region.name or (region.id if region.label is None else str(region.label))
        title += f" ↑{region.priority}" if region.priority > 0 else ""
        points = get_scaled_points(chart, region)
        return RegionOverlay(
            region.id, points, colors.get(region.label), title, list_open_sides(region)
        )

    surfaces: dict[str, Surface] = {}
    for chart in plots.charts:
        view = plots.views[chart.id]
        proposed = proposal.regions if proposal and proposal.chart.id == chart.id else ()
        surfaces[chart.id] = ChartSurface(
            "outline" if chart.y else "range",
            view.plot.id,
            view.default_spans,
            regions=[build_overlay(chart, region) for region in chart.regions],
            proposed_regions=[build_overlay(chart, scored.region) for scored in proposed],
            keywords=maps.keywords.get(chart.id, ()) if chart.map else None,
        )
    if state.parallel:
        view = plots.views[PARALLEL_PLOT_ID]
        axes = _build_axis_overlays(state.parallel, state.highlight)
        surfaces[PARALLEL_PLOT_ID] = ParallelSurface(
            "brush", view.plot.id, view.default_spans, axes
        )
    return surfaces


def _build_axis_overlays(
    parallel: ParallelCoordinates, highlight: RowFilter | None
) -> list[AxisOverlay]:
    brushes = highlight.ranges if isinstance(highlight, BrushFilter) else ()
    heights = {brush[0]: parallel.compute_brush_heights(brush) for brush in brushes}
    return [AxisOverlay(parallel.compute_ticks(axis), heights.get(axis)) for axis in parallel.axes]
