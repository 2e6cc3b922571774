"""SVG figures of a drawing's charts over a sample of the training rows."""

import numpy as np

from rules.benchmark.inputs.dataset import Subset
from rules.data.columns import Columns
from rules.data.display_sample import sample_for_display
from rules.data.values import find_indices
from rules.drawing import Drawing
from rules.formats.svg import render_chart_svg
from rules.formats.text import describe_parent
from rules.matching.match import match_rows
from rules.model.base_drawing import NO_LABEL_COLOR
from rules.model.chart import Chart

_MAX_POINTS = 1_000
_MAX_CHARTS = 24


def render_figures(drawing: Drawing, train: Subset, seed: int) -> tuple[tuple[str, str], ...]:
    """Return (SVG, caption) for each chart with regions. Points are coloured by true class."""
    matches = match_rows(drawing, train.X)
    palette = [*(drawing.colors[label] for label in drawing.classes), NO_LABEL_COLOR]
    codes, classes = train.factorized_y
    class_indices = find_indices(classes, drawing.classes)[codes]

    def render_chart(chart: Chart) -> str:
        scope_mask = matches.get_scope_mask(chart)
        rows = np.arange(len(train)) if scope_mask is None else np.flatnonzero(scope_mask)
        sample = rows[sample_for_display(class_indices[rows] + 1, _MAX_POINTS, seed)]
        columns = Columns(train.select_rows(sample).X)
        coordinates = [axis.compute_coordinates(columns) for axis in chart.axes]
        colors = [palette[index] for index in class_indices[sample]]
        return render_chart_svg(chart, drawing.colors, coordinates, colors)

    charts = [chart for chart in drawing.charts if chart.regions][:_MAX_CHARTS]
    return tuple(
        (render_chart(chart), chart.title + describe_parent(drawing, chart)) for chart in charts
    )
