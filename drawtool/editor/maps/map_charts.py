"""Fits maps on the visible rows, and adds them to a drawing as charts."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from drawtool.editor.core import edits
from drawtool.editor.core.snapshot import Snapshot
from drawtool.editor.core.visible_rows import VisibleRows
from drawtool.editor.maps.sources import has_informative_column, list_map_sources
from drawtool.editor.maps.thumbnails import ImageFiles
from drawtool.tables import Table
from rules.data.columns import Columns
from rules.drawing import Drawing
from rules.embeddings.inputs import resolve_input
from rules.errors import DataError
from rules.model.chart import Chart, Parent
from rules.model.map_reference import MapReference

type StepCallback = Callable[[str, float], None]


@dataclass(frozen=True)
class MapOptions:
    """The map and the thumbnails to open a workspace with. `patterns` are names or globs."""

    patterns: tuple[str, ...] = ()
    model: str | None = None
    image_column: str | None = None
    image_root: Path | None = None
    on_progress: StepCallback | None = None


def add_vector_columns(table: Table, target: str | None, patterns: Sequence[str]) -> Table:
    """Read the columns of lists that `patterns` select, or the first if there is no other input."""
    if patterns or not table.vector_columns:
        return table.add_vector_columns(patterns)
    names = [name for name in table.frame if str(name).casefold() != (target or "").casefold()]
    if has_informative_column(table.frame[names]) or list_map_sources(table.frame[names]):
        return table
    return table.add_vector_columns(table.vector_columns[:1])


def add_initial_map(
    drawing: Drawing, rows: VisibleRows, options: MapOptions, images: ImageFiles
) -> Drawing:
    """Add the map of `options`, or a default one if there is nothing else to draw on."""
    patterns = options.patterns
    if not (patterns or drawing.charts or has_informative_column(rows.features)):
        if sources := list_map_sources(rows.features):
            patterns = (sources[0].column,)
            if sources[0].kind == "image":  # nobody named this column, and it may be an upload
                images.check_cells(rows.frame[sources[0].column])
        elif not rows.plottable_columns:
            raise DataError("No column holds numbers, dates, categories or text to draw on.")
    if patterns:
        reference = find_or_fit_map(drawing, rows, patterns, options.model, options.on_progress)
        drawing = add_map_chart(drawing, reference)
    return drawing


def find_or_fit_map(
    drawing: Drawing,
    rows: VisibleRows,
    patterns: Sequence[str],
    model: str | None,
    on_progress: StepCallback | None,
) -> MapReference:
    """Return the map of `patterns` and `model` in `drawing`, or else fit one on `rows`."""
    expected = resolve_input(Columns(rows.frame), patterns, model, rows.target)
    for chart in drawing.charts:
        reference = None if chart.parent else chart.map
        if reference and (reference.columns, reference.model) == (expected.columns, expected.model):
            return reference
    return MapReference.fit(rows.features, expected.columns, model=model, on_progress=on_progress)


def fit_child_map(snapshot: Snapshot, region_id: str, on_progress: StepCallback) -> MapReference:
    """Fit a map on the rows inside the region, with the input of the map that describes it."""
    reference, matches = find_region_map(snapshot.drawing, region_id), snapshot.matches
    if reference is None:
        raise DataError("The drawing has no map to refit. Add a map first.")
    features = snapshot.rows.features[matches.expand_to_rows(matches.get_region_mask(region_id))]
    return MapReference.fit(
        features, reference.columns, model=reference.model, on_progress=on_progress
    )


def find_region_map(drawing: Drawing, region_id: str) -> MapReference | None:
    """Return the map that the region is drawn on, or else the first map of `drawing`."""
    return drawing.find_region(region_id)[0].map or next(iter(drawing.maps), None)


def add_map_chart(
    drawing: Drawing, reference: MapReference, parent: Parent | None = None
) -> Drawing:
    if parent and all(region.id != parent.region for region in drawing.regions):
        raise DataError(f"Region {parent.region} was deleted while its map was being made.")
    chart = Chart.from_map("", reference)
    return edits.add_chart(drawing, chart.x, chart.y, parent)
