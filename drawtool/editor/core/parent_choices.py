"""Lists the regions to which a chart can be restricted."""

from rules.drawing import Drawing
from rules.model.chart import Chart, Region


def list_parent_regions(drawing: Drawing, chart: Chart) -> list[Region]:
    """Return the regions outside `chart` and its descendants, any of which would form a cycle."""
    descendants = [*drawing.find_dependent_charts(region.id) for region in chart.regions]
    excluded_ids = {other.id for other in (chart, *descendants)}
    return [*other.regions for other in drawing.charts if other.id not in excluded_ids]
