"""The columns of a query that say which regions contain a row.

SQL's three-valued logic is that of `match_rows`: membership is NULL where a chart abstains.
"""

from sqlglot import exp

from rules.formats.sql.axes import AxisBuilder, AxisColumns
from rules.formats.sql.outlines import find_positions
from rules.formats.sql.shapes import build_shape_test
from rules.formats.sql.steps import QuerySteps, Stage
from rules.formats.sql.syntax import (
    build_case,
    build_column,
    build_negation,
    build_null_test,
    build_number,
    join_operands,
)
from rules.formats.text import describe_parent, describe_shape
from rules.geometry.unbounded import locate_side
from rules.matching.votes import find_voting_charts
from rules.model.base_drawing import BaseDrawing
from rules.model.chart import Chart, Parent, Region, get_axis_values


class RegionColumns:
    """Adds to `steps` a column for the shape of each region, and for the scope of each chart."""

    def __init__(self, drawing: BaseDrawing, steps: QuerySteps) -> None:
        self._drawing, self._steps = drawing, steps
        charts = [chart for chart in drawing.charts if chart.regions]
        self._charts = {region.id: chart for chart in charts for region in chart.regions}
        self._shapes: dict[str, str] = {}
        vertex_count = sum(len(region.outline) for region in drawing.regions)
        self._uses_arrays = vertex_count > steps.dialect.max_inline_vertices
        axis_builder = AxisBuilder(steps, drawing.reading)
        for chart in charts:
            axes = [axis_builder.add_axis(axis) for axis in chart.axes]
            for region in chart.regions:
                self._shapes[region.id] = self._add_shape(chart, region, axes)
        self._scopes = {
            chart.id: steps.add_column(
                Stage.NESTING,
                f"scope {chart.id}",
                self._build_scope_test(chart.parent),
                chart.title + describe_parent(drawing, chart),
            )
            for chart in charts
            if chart.parent
        }

    def build_region_test(self, region: Region) -> exp.Expr:
        """Return whether a row is in the shape of `region`, and in the scope of its chart."""
        names = (self._scopes.get(self._charts[region.id].id), self._shapes[region.id])
        return join_operands(exp.And, [build_column(name) for name in names if name])

    def mask_unplaceable(self, value: exp.Expr) -> exp.Expr:
        """Return `value`, or NULL on the rows on which every voting chart abstains."""
        charts = [self._drawing.charts[index] for index in find_voting_charts(self._drawing)]
        if not charts:
            return value
        is_unplaceable = join_operands(exp.And, [*map(self._build_abstention_test, charts)])
        return build_case([(is_unplaceable, exp.null())], value)

    def _build_abstention_test(self, chart: Chart) -> exp.Expr:
        """Return whether `chart`, which must have a region, abstains on a row."""
        has_no_point = build_null_test(build_column(self._shapes[chart.regions[0].id]))
        if chart.parent is None:
            return has_no_point
        scope = self._scopes[chart.id]
        is_unplaced = join_operands(exp.And, [build_column(scope), has_no_point])
        return join_operands(exp.Or, [build_null_test(build_column(scope)), is_unplaced])

    def _build_scope_test(self, parent: Parent) -> exp.Expr:
        # Every ancestor is spelled out, so that nesting of any depth takes one step.
        test = build_column(self._shapes[parent.region])
        if grandparent := self._charts[parent.region].parent:
            test = join_operands(exp.And, [self._build_scope_test(grandparent), test])
        return test if parent.inside else build_negation(test)

    def _add_shape(self, chart: Chart, region: Region, axes: list[AxisColumns]) -> str:
        axes = [self._clamp_axis(region, index, columns) for index, columns in enumerate(axes)]
        return self._steps.add_column(
            Stage.REGIONS,
            f"in {region.id} {region.name or ('' if region.label is None else region.label)}",
            build_shape_test(region, axes, self._uses_arrays),
            f"{region.title}: {describe_shape(chart, region)}",
        )

    def _clamp_axis(self, region: Region, axis_index: int, columns: AxisColumns) -> AxisColumns:
        """Return `columns` clamped to the extent of `region` on its unbounded sides."""
        ends = [end for index, end in map(locate_side, region.unbounded) if index == axis_index]
        if not ends:
            return columns
        positions = find_positions(columns.axis, get_axis_values(region, axis_index))
        limits = [((exp.LTE, min(positions)), (exp.GTE, max(positions)))[end] for end in ends]

        def add_clamped_column(name: str, is_scaled: bool) -> str:
            branches = [
                (
                    operator(this=build_column(columns.value), expression=build_number(limit.low)),
                    build_number(limit.coordinate if is_scaled else limit.low),
                )
                for operator, limit in limits
            ]
            clamped = build_case(branches, build_column(name))
            return self._steps.add_column(Stage.CLAMPED_VALUES, f"{region.id} {name}", clamped)

        value = coordinate = add_clamped_column(columns.value, is_scaled=False)
        if columns.axis.transform.is_nonlinear:
            coordinate = add_clamped_column(columns.coordinate, is_scaled=True)
        return AxisColumns(columns.axis, value, coordinate)
