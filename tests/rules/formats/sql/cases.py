"""Drawings with tables, on which a query must agree with `Drawing.label`."""

import math
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from itertools import product
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from rules import Axis, Chart, Drawing, Parent, Region
from rules.data.columns import Columns
from rules.geometry.unbounded import SIDES
from rules.model.base_drawing import MAX_NESTING
from rules.model.manual_labels import RowKey, RowLabel
from rules.model.reading import ColumnReading, Reading
from tests.rules.drawings import EDGE_CASE_OUTLINES, make_box, make_lasso

NON_FINITE_VALUES = [None, math.nan, math.inf, -math.inf]
DAY_MILLISECONDS = 86_400_000
AWKWARD_TEXTS = [
    "select",
    "it's",
    'a "b" `c`',
    "x -- y",
    "*/ 1 /*",
    "/*+ hint */",
    "'); DROP TABLE t; --",
    "back\\slash\\",
    "\\' \\u0041 \\n",
    "two\nlines\r\n",
    ":value ? %s $1 {x}",
    "a.b [c]",
    "größe 日本 🙂",
    "_most_votes",
]


class Case(NamedTuple):
    drawing: Drawing
    table: pa.Table
    table_name: str = "data"


def make_grid_table(x_values, y_values):
    x, y = zip(*product(x_values, y_values), strict=True)
    return pa.table({"x": pa.array(x, pa.float64()), "y": pa.array(y, pa.float64())})


def make_isolated_case(charts_with_tables, **fields):
    """Join cases into one query. Each chart has its own columns, which are null in others' rows."""
    charts, tables = [], []
    for index, (axes, shapes, table) in enumerate(charts_with_tables):
        names = {name: f"{name}{index}" for name in table.column_names}
        regions = [
            Region(f"r{index}_{number}", f"{index}_{number}", **shape)
            for number, shape in enumerate(shapes)
        ]
        axes = [axis.replace(column=names[axis.column]) for axis in axes]
        charts.append(Chart(f"c{index}", *axes, regions=regions))
        tables.append(table.rename_columns(names))
    drawing = Drawing(charts=charts, default_label="other", **fields)
    return Case(drawing, pa.concat_tables(tables, promote_options="default"))


def make_edge_case_outlines():
    """Every point of an integer grid, so that many lie on slanted edges."""
    values = [*range(-1, 10), 2.5, *NON_FINITE_VALUES]
    table, axes = make_grid_table(values, values), [Axis("x"), Axis("y")]
    return make_isolated_case(
        (axes, [{"outline": outline}], table) for outline in EDGE_CASE_OUTLINES.values()
    )


def make_extreme_magnitudes():
    """Integer grids that are scaled by a power of two, or far from the origin."""
    outline, values = np.array(EDGE_CASE_OUTLINES["star"]), np.arange(-1.0, 10)
    return make_isolated_case(
        (
            [Axis("x"), Axis("y")],
            [{"outline": outline * factor + offset}],
            make_grid_table(values * factor + offset, values * factor + offset),
        )
        for factor, offset in [(2.0**-600, 0), (2.0**600, 0), (1, 2.0**52), (7_654_321, -3)]
    )


def make_vertex_case(rng):
    """Rows on, and next to, arbitrary vertices and axis-parallel edges on each scale."""
    parts = []
    for scales in [("linear", "log"), ("log", "symlog"), ("symlog", "linear")]:
        axes = [
            Axis(name, scale, linear_width=0.3) for name, scale in zip("xy", scales, strict=True)
        ]
        x, y = (axis.from_scaled(np.sort(rng.uniform(-3, 3, 5))) for axis in axes)
        staircase = [
            (x[0], y[0]),
            (x[4], y[0]),
            (x[4], y[2]),
            (x[2], y[2]),
            (x[2], y[4]),
            (x[0], y[4]),
        ]
        steps = np.array([-40, -3, -1, 0, 1, 3, 40])[:, None]
        x_near, y_near = ((values + steps * np.spacing(values)).ravel() for values in (x, y))
        table = make_grid_table([*x_near, 0, -1e9, None], [*y_near, 0, 1e9, math.nan])
        parts.append((axes, [{"outline": staircase}], table))
        outline = np.column_stack([rng.permutation(x), rng.permutation(y)])
        table = make_grid_table([*x, -1e9, 1e-9, 1e9], [*y, -1e9, 1e-9, 1e9])
        parts.append((axes, [{"outline": outline, "unbounded": choose_sides(rng)}], table))
        table = pa.table({"x": [*x_near, 0, *NON_FINITE_VALUES]})
        parts.append((axes[:1], [{"range": (None, x[1])}, {"range": (x[2], x[3])}], table))
    return make_isolated_case(parts)


def choose_sides(rng):
    return [side for side in SIDES if rng.random() < 0.3]


def make_number_types():
    """Each numeric type, with values on the bounds, and missing codes."""
    numbers = [0.1, 0.3, 0.7, 0.70001, 1, 2, -999, -999.9, None]
    columns = [
        pa.array([*numbers, math.nan, math.inf], pa.float32()),
        pa.array([None if n is None else Decimal(str(n)) for n in numbers], pa.decimal128(38, 18)),
        pa.array([0, 1, 2, -999, None], pa.int16()),
        pa.array([0, 1, 2, -999, 2**53 + 1, None]),
        pa.array(["0.3", " 0.7 ", "7e-1", "2", "", " ", "lost", "-999.0", None]),
        pa.array([True, False, None]),
    ]
    shapes = [{"range": (0.3, 0.7)}, {"range": (1, 1)}, {"range": (2**53, None)}]
    reading = Reading(missing=("-999", "-999.9", "lost"), columns=[ColumnReading("x5", "booleans")])
    return make_isolated_case(
        (([Axis("x")], shapes, pa.table({"x": column})) for column in columns), reading=reading
    )


def make_date_types():
    start = datetime(2026, 3, 8)
    offsets = [timedelta(hours=hours) for hours in range(-6, 55)]
    offsets += [timedelta(days=days, milliseconds=step) for days in (0, 2) for step in (-1, 1)]
    times = [*(start + offset for offset in offsets), datetime(1900, 1, 1), datetime(1969, 7, 20)]
    columns = [
        pa.array([*times, None], pa.timestamp("us")),
        pa.array([*(time.replace(tzinfo=UTC) for time in times), None], pa.timestamp("us", "UTC")),
        pa.array([*(time.date() for time in times), None], pa.date32()),
    ]
    low = start.replace(tzinfo=UTC).timestamp() * 1000
    shapes = [{"range": (low, low + 2 * DAY_MILLISECONDS)}, {"range": (None, 0)}]
    return make_isolated_case(
        (([Axis("x", "date")], shapes, pa.table({"x": column})) for column in columns),
        reading=Reading(missing=("1900-01-01",)),
    )


def make_category_types():
    texts = [
        "north",
        "North",
        "NORTH",
        " North\t",
        "SOUTH ",
        "east",
        "east ",
        " east",
        "É",
        "NA",
        "na",
    ]
    numbers = ["1", "01", "1.0", "2.50", "2.5", "3", "3e0", "-999", "true", "3d", "", None]
    columns = [
        (("north", "North", "south", "east", "east ", "É", "na"), pa.array([*texts, "west", None])),
        (("01", "2.5", 3, -999), pa.array(numbers)),
        ((1, "2.5", 3, -999), pa.array([1.0, 2.5, 3.5, -999, *NON_FINITE_VALUES])),
        ((0, 2**53 + 1), pa.array([0, 1, 2**53, 2**53 + 1, None])),
        ((False, True), pa.array([True, False, None])),
        ((False, True), pa.array(["TRUE", "false", "1", "0.0", "yes"])),
        ((0, 1), pa.array([True, False])),
    ]
    return make_isolated_case(
        (
            (
                [Axis("x", "category", categories=categories)],
                [{"range": (index, index)} for index in range(len(categories))],
                pa.table({"x": column}),
            )
            for categories, column in columns
        ),
        reading=Reading(missing=("NA", "-999")),
    )


def make_awkward_names():
    """Users' text as the table, columns, ids, names, labels, categories and missing codes."""
    charts = [
        Chart(text, Axis(text, name=text), regions=[Region(text, text, text, range=(index, index))])
        for index, text in enumerate(AWKWARD_TEXTS)
    ]
    count = len(AWKWARD_TEXTS)
    regions = [
        Region(f"r{index}", text, range=(index, index)) for index, text in enumerate(AWKWARD_TEXTS)
    ]
    charts.append(Chart("c", Axis("from", "category", categories=AWKWARD_TEXTS), regions=regions))
    columns = {text: [*map(float, range(count)), *[None] * (count + 1)] for text in AWKWARD_TEXTS}
    columns["from"] = [*[None] * count, *AWKWARD_TEXTS, "x"]
    columns["order"] = [*[""] * 2 * count, AWKWARD_TEXTS[6]]
    drawing = Drawing(
        charts=charts,
        reading=Reading(missing=("n'a */",)),
        row_key=RowKey("id", ("order",), ("text",)),
        manual_labels=[RowLabel(AWKWARD_TEXTS[6], AWKWARD_TEXTS[7])],
    )
    return Case(drawing, pa.table(columns), "it's; -- select")


def make_deep_nesting():
    charts = [
        Chart(
            f"c{depth}",
            Axis("x"),
            parent=Parent(f"r{depth - 1}", inside=depth % 8 != 0) if depth else None,
            regions=[Region(f"r{depth}", depth % 3, range=(depth % 11, None))],
        )
        for depth in range(MAX_NESTING + 1)
    ]
    return Case(
        Drawing(charts=charts, default_label=7), pa.table({"x": [*range(-1, 12), None]}), "cells"
    )


def make_wide_projection():
    rng, names = np.random.default_rng(0), [f"x{index}" for index in range(200)]
    axis = Axis(weights=list(zip(names, rng.normal(size=200), strict=True)), offset=0.1)
    table = pa.table(dict(zip(names, rng.normal(size=(200, 20)), strict=True)))
    # The bounds are rows' own values, which only the same order of addition gives.
    regions = [
        Region(f"r{index}", "a", range=(value, value))
        for index, value in enumerate(axis.read_values(Columns(table))[:5])
    ]
    return Case(Drawing(charts=[Chart("c", axis, regions=regions)]), table)


def make_lasso_case(rng, region_count, vertex_count):
    outlines = [make_lasso(rng, rng.normal(size=2), 0.4, vertex_count) for _ in range(region_count)]
    regions = [
        Region(f"r{index}", index % 7, outline=outline) for index, outline in enumerate(outlines)
    ]
    x, y = np.concatenate([rng.normal(size=(300, 2)), np.concatenate(outlines)[::23]]).T
    drawing = Drawing(charts=[Chart("c", Axis("x"), Axis("y"), regions=regions)])
    return Case(drawing, pa.table({"x": x.copy(), "y": y.copy()}))


def make_random_case(rng, row_count=600):
    """A drawing with every feature, on integer grids, and on continuous values where rounded."""

    def choose(options):
        return options[rng.integers(len(options))]

    def make_column(values, missing_values=(None,)):
        return [choose(missing_values) if rng.random() < 0.08 else value for value in values]

    def make_integers():
        return rng.integers(-1, 10, row_count).tolist()

    def make_region(axes, region_id):
        fields = {
            "label": choose([*labels, *labels, None]),
            "priority": choose([0, 0, 0, 0, 1, -1]),
        }
        fields["overrides_enclosing"] = bool(rng.random() < 0.9)
        grid = rng.integers(0, 9, (rng.integers(3, 8), len(axes)))
        if len(axes) == 2 and rng.random() < 0.3:
            grid = np.array(make_box(*grid[0], *grid[1]))
        values = np.column_stack([convert_grid(*pair) for pair in zip(axes, grid.T, strict=True)])
        if len(axes) == 2:
            return Region(region_id, outline=values, unbounded=choose_sides(rng), **fields)
        bounds = [None if rng.random() < 0.2 else bound for bound in sorted(values[:2, 0])]
        return Region(region_id, range=bounds, **fields)

    def convert_grid(axis, grid):
        if axis.transform.is_temporal:
            return (grid + 20_000.0) * DAY_MILLISECONDS
        return axis.from_scaled(grid / 4 - 1) if axis.transform.is_nonlinear else grid * 1.0

    missing_values = [*NON_FINITE_VALUES, -999.0]
    days = [date(1970, 1, 1) + timedelta(20_000 + day) for day in make_integers()]
    table = pa.table(
        {
            "id": range(row_count),
            "a": pa.array(make_column(make_integers(), missing_values), pa.float64()),
            "b": make_column(make_integers(), (None, -999)),
            "u": make_column(rng.normal(1, 3, row_count), [0.0, *missing_values]),
            "v": make_column(rng.normal(0, 3, row_count), missing_values),
            "day": make_column(days),
            "site": make_column([f"s{number}" for number in make_integers()]),
        }
    )
    all_axes = [
        *[Axis("a"), Axis("b")] * 2,
        Axis("u", "log"),
        Axis("v", "symlog", linear_width=0.5),
        Axis(ratio=("u", "b")),
        Axis(ratio=("v", "u"), scale="log"),
        Axis(weights=[("a", 0.5), ("b", -0.25)], offset=3),
        Axis(weights=[("a", 0.31), ("u", -0.7), ("v", 1.1)], offset=0.1, scale="symlog"),
        Axis("day", "date"),
        Axis("site", "category", categories=[f"s{number}" for number in range(9)]),
    ]
    labels = choose([["a", "b", "c"], [0, -1, 2**40], [False, True]])
    charts, region_ids = [], []
    for index in range(rng.integers(1, 6)):
        axes = [choose(all_axes) for _ in range(choose([1, 2, 2]))]
        has_parent = region_ids and rng.random() < 0.5
        parent = Parent(choose(region_ids), bool(rng.random() < 0.6)) if has_parent else None
        regions = [make_region(axes, f"r{index}_{number}") for number in range(rng.integers(5))]
        charts.append(Chart(f"c{index}", *axes, parent=parent, regions=regions))
        region_ids += [region.id for region in regions]
    drawing = Drawing(
        charts=[charts[index] for index in rng.permutation(len(charts))],
        default_label=choose([None, *labels]),
        reading=Reading(missing=choose([(), ("-999", "s3")])),
        row_key=RowKey("id", ("id",), ("numbers",)),
        manual_labels=[RowLabel(key, choose([None, *labels])) for key in range(choose([0, 0, 9]))],
    )
    return Case(drawing, table)


def make_regression_case(rng):
    drawing, table, _ = make_random_case(rng)
    charts = [
        chart.replace(regions=[region.replace(label=None) for region in chart.regions])
        for chart in drawing.charts
    ]
    drawing = Drawing(target="target", charts=charts, reading=drawing.reading)
    table = table.append_column("target", pa.array(rng.uniform(1, 9, len(table))))
    # Fitted to few rows, so that some regions have no mean.
    return Case(drawing.fit_values(table[:12]) if drawing.regions else drawing, table)


def add_distant_outline(case):
    """Return `case` with so many vertices that Spark's query has the edges as arrays."""
    outline = make_lasso(np.random.default_rng(0), (1e6, 1e6), 1, 101)
    first_chart, *charts = case.drawing.charts
    regions = [*first_chart.regions, Region("distant", outline=outline)]
    drawing = case.drawing.replace(charts=[first_chart.replace(regions=regions), *charts])
    return case._replace(drawing=drawing)


def generate_cases(random_case_count):
    """Yield the name and the case of each comparison."""
    for make_case in (
        make_edge_case_outlines,
        make_extreme_magnitudes,
        make_number_types,
        make_date_types,
        make_category_types,
        make_awkward_names,
        make_deep_nesting,
        make_wide_projection,
    ):
        yield make_case.__name__.removeprefix("make_"), make_case()
    yield "edges as arrays", add_distant_outline(make_edge_case_outlines())
    yield "empty drawing", Case(Drawing(), pa.table({"x": [1.0, None]}))
    yield "100 regions of 60 vertices", make_lasso_case(np.random.default_rng(0), 100, 60)
    for seed in range(random_case_count):
        yield f"random drawing {seed}", make_random_case(np.random.default_rng(seed))
        if seed % 3 == 0:
            yield f"numeric target {seed}", make_regression_case(np.random.default_rng(seed))
        if seed % 10 == 0:
            case = make_vertex_case(np.random.default_rng(seed))
            yield f"vertices {seed}", case if seed % 20 else add_distant_outline(case)
