"""Tests in SQL whether a row lies in a range or an outline, with inclusive edges.

Each edge at a row's height gives a sign: -1 if it is right of the row, 0 if it passes through it,
and otherwise 1. By the even-odd rule, the row is inside if their product is not positive.
"""

import json
from collections.abc import Iterable, Sequence
from itertools import chain

from sqlglot import exp

from rules.formats.sql.axes import AxisColumns
from rules.formats.sql.outlines import Box, Edge, Outline, find_positions
from rules.formats.sql.syntax import (
    build_case,
    build_column,
    build_null_test,
    build_number,
    build_value,
    fill_template,
    join_operands,
    parenthesize_operand,
)
from rules.model.chart import Region

# Spark's planner and code generator run out of memory on thousands of edges as expressions.
_ARRAY_TEMPLATE = "FROM_JSON(:text, 'ARRAY<ARRAY<DOUBLE>>')"
_BOXES_TEMPLATE = """EXISTS(
    :boxes, _box -> :x BETWEEN _box[0] AND _box[1] AND :y BETWEEN _box[2] AND _box[3])"""
_EDGES_TEMPLATE = """AGGREGATE(:edges, 1e0, (_sign, _edge) -> CASE
    WHEN :y < _edge[0] OR :y >= _edge[1] THEN _sign
    WHEN _edge[4] = 0 THEN _sign * SIGN(:x - _edge[2])
    ELSE _sign * SIGN((:scaled_x - _edge[2]) * _edge[5] - (:scaled_y - _edge[3]) * _edge[4]) END)"""


def build_shape_test(region: Region, axes: Sequence[AxisColumns], uses_arrays: bool) -> exp.Expr:
    """Return whether a row is in the shape of `region`, or NULL if it has no point on `axes`.

    With `uses_arrays`, which only Spark supports, the edges are data and not expressions.
    """
    if region.range is not None:
        return _build_range_test(axes[0], *region.range)
    x, y = axes
    outline = Outline(region, [x.axis, y.axis])
    is_missing = join_operands(exp.Or, [build_null_test(build_column(axis.value)) for axis in axes])
    is_in_bounds = _build_box_test(x, y, outline.bounds)
    if outline.fills_bounds:
        return build_case([(is_missing, exp.null())], is_in_bounds)
    build_tests = _build_array_tests if uses_arrays else _build_inline_tests
    is_on_boundary, sign = build_tests(x, y, outline)
    is_inside = join_operands(
        exp.Or, [exp.LTE(this=sign, expression=build_number(0)), is_on_boundary]
    )
    return build_case([(is_in_bounds, is_inside), (is_missing, exp.null())], exp.false())


def _build_range_test(axis: AxisColumns, low: float | None, high: float | None) -> exp.Expr:
    return _build_interval_test(
        axis.value,
        None if low is None else find_positions(axis.axis, [low])[0].low,
        None if high is None else find_positions(axis.axis, [high])[0].high,
    )


def _build_interval_test(column: str, low: float | None, high: float | None) -> exp.Expr:
    value = build_column(column)
    if low is None:
        if high is None:
            return build_case([(build_null_test(value), exp.null())], exp.true())
        return exp.LTE(this=value, expression=build_number(high))
    if high is None:
        return exp.GTE(this=value, expression=build_number(low))
    if low == high:
        return exp.EQ(this=value, expression=build_number(low))
    return exp.Between(this=value, low=build_number(low), high=build_number(high))


def _build_box_test(x: AxisColumns, y: AxisColumns, box: Box) -> exp.Expr:
    return exp.And(
        this=_build_interval_test(x.value, box.left, box.right),
        expression=_build_interval_test(y.value, box.bottom, box.top),
    )


def _build_inline_tests(
    x: AxisColumns, y: AxisColumns, outline: Outline
) -> tuple[exp.Expr, exp.Expr]:
    """Return whether a row is in a boundary box, and the product of the edges' signs."""
    box_tests = [_build_box_test(x, y, box) for box in outline.list_boundary_boxes()]
    bottom = outline.bounds.bottom
    signs = [_build_chain_sign(x, y, edges, bottom) for edges in outline.split_monotone_chains()]
    return join_operands(exp.Or, box_tests), join_operands(exp.Mul, signs)


def _build_chain_sign(x: AxisColumns, y: AxisColumns, edges: list[Edge], bottom: float) -> exp.Expr:
    """Return the sign of the one edge at the height of a row that is not below `bottom`."""

    def build_below_test(limit: float) -> exp.Expr:
        return exp.LT(this=build_column(y.value), expression=build_number(limit))

    start = edges[0].bottom
    branches = [(build_below_test(start), build_number(1))] if start > bottom else []
    branches += [(build_below_test(edge.top), _build_cross_product(x, y, edge)) for edge in edges]
    return exp.Sign(this=build_case(branches, build_number(1)))


def _build_cross_product(x: AxisColumns, y: AxisColumns, edge: Edge) -> exp.Expr:
    if edge.width == 0:
        return _build_offset(x.value, edge.x)
    left, right = (
        exp.Mul(this=parenthesize_operand(offset), expression=build_number(factor))
        for offset, factor in (
            (_build_offset(x.coordinate, edge.x), edge.height),
            (_build_offset(y.coordinate, edge.y), abs(edge.width)),
        )
    )
    return (exp.Sub if edge.width > 0 else exp.Add)(this=left, expression=right)


def _build_offset(column: str, origin: float) -> exp.Expr:
    if origin == 0:
        return build_column(column)
    operator = exp.Sub if origin > 0 else exp.Add
    return operator(this=build_column(column), expression=build_number(abs(origin)))


def _build_array_tests(
    x: AxisColumns, y: AxisColumns, outline: Outline
) -> tuple[exp.Expr, exp.Expr]:
    """Return the results of `_build_inline_tests`, with expressions of a constant size."""
    values = {
        "x": build_column(x.value),
        "y": build_column(y.value),
        "scaled_x": build_column(x.coordinate),
        "scaled_y": build_column(y.coordinate),
        "boxes": _build_array(outline.list_boundary_boxes()),
        "edges": _build_array(chain.from_iterable(outline.split_monotone_chains())),
    }
    return (
        fill_template(_BOXES_TEMPLATE, "spark", **values),
        fill_template(_EDGES_TEMPLATE, "spark", **values),
    )


def _build_array(rows: Iterable[Box | Edge]) -> exp.Expr:
    return fill_template(_ARRAY_TEMPLATE, "spark", text=build_value(json.dumps(list(rows))))
