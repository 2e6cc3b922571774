"""What a row's dialog shows: its cells, the role of each region, and its point on each chart."""

from dataclasses import dataclass

import numpy as np

from drawtool.editor.core.instance_cache import cache_per_instance
from drawtool.editor.core.manual_labels import compute_row_key
from drawtool.editor.core.snapshot import Snapshot
from drawtool.editor.display.coloring import GREY
from drawtool.editor.display.row_table import TableRow, format_rows
from rules.errors import RulesError
from rules.formats.svg import render_chart_svg
from rules.formats.text import describe_parent
from rules.matching.decision import RegionRole, list_region_roles
from rules.matching.votes import UNCOVERED
from rules.model.chart import Chart
from rules.utils.array_types import IndexArray

_MAX_CHART_COUNT = 12
_MAX_POINT_COUNT = 400


@dataclass(frozen=True)
class ChartImage:
    svg: str
    caption: str


@dataclass(frozen=True)
class RowDetails:
    """If the row cannot be labelled manually, `key` is None and `key_error` says why."""

    row: TableRow
    key: int | str | None
    key_error: str
    roles: list[RegionRole]
    is_uncovered: bool
    is_unplaceable: bool
    charts: list[ChartImage]
    omitted_chart_count: int


@dataclass(frozen=True)
class ListPosition:
    """A row's `index` among the `row_count` listed rows, and its neighbours' row indices."""

    index: int
    row_count: int
    previous_row: int | None
    next_row: int | None

    @classmethod
    def from_indices(cls, listed: IndexArray, row_index: int) -> ListPosition:
        """A row that is not `listed` gets the position at which it would be inserted."""
        matches = np.flatnonzero(listed == row_index)
        index = int(matches[0] if len(matches) else np.count_nonzero(listed < row_index))
        next_index = index + len(matches)
        return cls(
            index,
            len(listed),
            int(listed[index - 1]) if index else None,
            int(listed[next_index]) if next_index < len(listed) else None,
        )


@cache_per_instance(maxsize=1)
def build_row_details(snapshot: Snapshot, row_index: int) -> RowDetails:
    drawing, matches = snapshot.drawing, snapshot.matches
    try:
        key, key_error = compute_row_key(drawing, snapshot.rows, row_index), ""
    except RulesError as error:
        key, key_error = None, str(error)
    roles, pattern = list_region_roles(matches, row_index), matches.codes[row_index]
    region_ids = [item.region.id for item in roles]
    charts = [drawing.find_region(region_id)[0] for region_id in region_ids]
    charts += [chart for chart in drawing.charts if chart.regions or not chart.hidden]
    charts = list(dict.fromkeys(charts))
    return RowDetails(
        format_rows(snapshot, [row_index])[0],
        key,
        key_error,
        roles,
        is_uncovered=bool(drawing.labels and matches.votes.status[pattern] == UNCOVERED),
        is_unplaceable=bool(matches.votes.unplaceable[pattern]),
        charts=[
            _render_chart(snapshot, chart, row_index, region_ids)
            for chart in charts[:_MAX_CHART_COUNT]
        ],
        omitted_chart_count=len(charts[_MAX_CHART_COUNT:]),
    )


def _render_chart(
    snapshot: Snapshot, chart: Chart, row_index: int, region_ids: list[str]
) -> ChartImage:
    """Render `chart` with a sample of its rows, and mark the row if the chart shows it."""
    rows, scope = snapshot.rows, snapshot.matches.get_scope_mask(chart)
    indices = np.arange(len(rows)) if scope is None else np.flatnonzero(scope)
    sample = indices[:: max(1, -(-len(indices) // _MAX_POINT_COUNT))]
    coordinates = [rows.get_coordinates(axis) for axis in chart.axes]
    point, caption = np.array([values[row_index] for values in coordinates]), ""
    if scope is not None and not scope[row_index]:
        caption = f"Not on this chart, which is{describe_parent(snapshot.drawing, chart)[1:]}."
    elif not np.isfinite(point).all():
        caption = "This chart cannot place the row."
    svg = render_chart_svg(
        chart,
        snapshot.drawing.colors,
        [values[sample] for values in coordinates],
        [GREY] * len(sample),
        marked_point=None if caption else point,
        titled_ids=region_ids,
    )
    return ChartImage(svg, caption)
