"""The charts and regions of a drawing as trees: a chart is a child of its parent region."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from drawtool.editor.core.scores import Scores
from drawtool.editor.core.snapshot import compute_fraction
from rules.drawing import Drawing
from rules.model.chart import Chart, Region


class ChartNode(NamedTuple):
    """`scope` is such as "in Cells (r1)". Together with `name`, it identifies the chart."""

    chart: Chart
    depth: int
    name: str
    scope: str


class RegionNode(NamedTuple):
    """`share` is the region's fraction of the rows in the `scope` of its chart, or of all rows."""

    region: Region
    chart: Chart
    depth: int
    scope: str
    share: float


def build_chart_tree(drawing: Drawing) -> list[ChartNode]:
    """Return the charts in depth-first order."""
    nodes = [
        ChartNode(chart, depth, chart.title, _describe_scope(drawing, chart))
        for chart, region, depth in _walk_tree(drawing)
        if region is None
    ]
    for get_suffix in (_describe_scales, lambda chart: chart.id):
        counts = Counter((node.name, node.scope) for node in nodes)
        nodes = [
            node._replace(name=f"{node.name} ({get_suffix(node.chart)})")
            if counts[node.name, node.scope] > 1
            else node
            for node in nodes
        ]
    return nodes


def build_region_tree(drawing: Drawing, scores: Scores) -> list[RegionNode]:
    """Return the regions in depth-first order. A share is NaN until `scores` has its counts."""
    row_counts = {region_id: score.row_count for region_id, score in scores.regions.items()}
    scopes = {chart.id: _describe_scope(drawing, chart) for chart in drawing.charts}

    def compute_share(chart: Chart, region: Region) -> float:
        parent, total = chart.parent, scores.row_count
        if region.id not in row_counts or (parent and parent.region not in row_counts):
            return float("nan")
        if parent:
            parent_count = row_counts[parent.region]
            total = parent_count if parent.inside else total - parent_count
        return compute_fraction(row_counts[region.id], total)

    return [
        RegionNode(region, chart, depth, scopes[chart.id], compute_share(chart, region))
        for chart, region, depth in _walk_tree(drawing)
        if region is not None
    ]


def _walk_tree(drawing: Drawing) -> Iterator[tuple[Chart, Region | None, int]]:
    """Yield each chart with None, and then with each region, followed by that region's charts."""
    children = defaultdict(list)
    for chart in drawing.charts:
        children[chart.parent.region if chart.parent else None].append(chart)

    def walk_children(
        region_id: str | None, depth: int
    ) -> Iterator[tuple[Chart, Region | None, int]]:
        for chart in children[region_id]:
            yield chart, None, depth
            for region in chart.regions:
                yield chart, region, depth
                yield from walk_children(region.id, depth + 1)

    return walk_children(None, 0)


def _describe_scope(drawing: Drawing, chart: Chart) -> str:
    if chart.parent is None:
        return ""
    _, parent = drawing.find_region(chart.parent.region)
    return f"{'in' if chart.parent.inside else 'outside'} {parent.title}"


def _describe_scales(chart: Chart) -> str:
    return ", ".join(axis.scale for axis in chart.axes)
