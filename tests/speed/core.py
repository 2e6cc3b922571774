"""Time and peak memory of the Python API, and their growth with ten times the row count."""

import tracemalloc
from functools import lru_cache
from itertools import pairwise

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa

from rules import (
    Axis,
    Chart,
    Drawing,
    InteractiveClassifier,
    InteractivePreprocessor,
    InteractiveRegressor,
    Parent,
    Region,
    Split,
    compare,
)
from rules.data.columns import Columns
from rules.matching.match import match_rows
from rules.model.base_drawing import MAX_REGIONS, MAX_VERTICES
from tests.speed.harness import Timing, measure_best_time
from tests.speed.inputs import (
    LABELS,
    make_drawing,
    make_lassos,
    make_normal_frame,
    make_target,
    make_uncached_copy,
)

SITES = [f"site {number}" for number in range(20)]
MILLISECONDS_PER_DAY = 86_400_000


def make_mixed_frame(rng, row_count):
    return make_normal_frame(rng, row_count).assign(
        u=rng.normal(size=row_count).round(3),
        v=rng.normal(size=row_count),
        amount=rng.lognormal(size=row_count),
        count=rng.poisson(5, row_count),
        site=pd.Series(SITES).take(rng.integers(len(SITES), size=row_count)).array,
        seen=rng.integers(1000 * MILLISECONDS_PER_DAY, size=row_count).astype("datetime64[ms]"),
    )


def make_drawings(rng):
    def make_single_chart(x, y, to_data_units):
        outlines = [to_data_units(outline) for outline in make_lassos(rng, 6, 12)]
        return Drawing(charts=[make_drawing(outlines).charts[0].replace(x=x, y=y)])

    y = Axis("y")
    pairs = ("xy", "uv", "xv")
    charts = [make_drawing(make_lassos(rng, 6, 12), *pair).charts[0] for pair in pairs]
    nested = [
        chart.replace(parent=Parent(parent_chart.regions[0].id))
        for parent_chart, chart in pairwise(charts)
    ]
    ranges = [
        Region(f"r{index}", label, range=(index - 2, index - 1))
        for index, label in enumerate(LABELS)
    ]
    return {
        "one chart": Drawing(charts=charts[:1]),
        "three charts": Drawing(charts=charts),
        "nested charts": Drawing(charts=[charts[0], *nested]),
        "ranges": Drawing(charts=[Chart("c", Axis("x"), regions=ranges)]),
        "log and symlog axes": make_single_chart(
            Axis("amount", "log"), Axis("y", "symlog"), np.exp
        ),
        "a category axis": make_single_chart(
            Axis("site", "category", categories=SITES),
            y,
            lambda outline: outline * (4, 1) + (10, 0),
        ),
        "a date axis": make_single_chart(
            Axis("seen", "date"),
            y,
            lambda outline: (
                outline * (200 * MILLISECONDS_PER_DAY, 1) + (500 * MILLISECONDS_PER_DAY, 0)
            ),
        ),
        "derived axes": make_single_chart(
            Axis(ratio=("x", "amount")), Axis(weights=[("u", 0.6), ("v", 0.8)]), np.array
        ),
    }


def make_recount_workload(drawing, X, y_true):
    """Return a function that recounts rows as the editor does after an edit to the first chart."""
    data = Columns(X)
    compute_coordinates = lru_cache(lambda axis: axis.compute_coordinates(data))
    locate_points = lru_cache(
        lambda geometry: geometry.locate_points([*map(compute_coordinates, geometry.axes)])
    )

    def recount_rows():
        moved = make_uncached_copy(drawing.replace(charts=drawing.charts[:1])).charts
        matches = match_rows(
            drawing.replace(charts=moved + drawing.charts[1:]), data, locate_points
        )
        return matches.count_rows(y_true, len(LABELS))

    recount_rows()
    return recount_rows


def generate_workloads(seed, row_count):
    """Yield (title, function) pairs that each process `row_count` rows."""
    rng = np.random.default_rng(seed)
    drawings = make_drawings(rng)
    X, y = make_mixed_frame(rng, row_count), make_target(rng, row_count)
    one_chart, three_charts = drawings["one chart"], drawings["three charts"]
    for name, drawing in drawings.items():
        yield f"label, {name}", lambda drawing=drawing: drawing.label(X)
    xy_frame = X[["x", "y"]]
    converted_frames = {
        "Polars": pl.from_pandas(xy_frame),
        "Arrow": pa.table(xy_frame),
        "nullable": xy_frame.convert_dtypes(),
    }
    for name, data in {
        **converted_frames,
        "an array": Columns(np.ascontiguousarray(xy_frame), "xy"),
    }.items():
        yield f"label, from {name}", lambda data=data: one_chart.label(data)
    yield "explain, three charts", lambda: three_charts.explain(X)
    yield "classifier fit", lambda: InteractiveClassifier(three_charts).fit(X, y)
    yield (
        "regressor fit and predict",
        lambda: InteractiveRegressor(three_charts).fit(X, X["u"]).predict(X),
    )
    yield (
        "a column for each region",
        lambda: InteractivePreprocessor(one_chart, "region").transform(X),
    )
    y_true = rng.integers(len(LABELS), size=row_count, dtype=np.uint8)
    yield "recount after an edit, one chart", make_recount_workload(one_chart, X, y_true)
    yield "recount after an edit, three charts", make_recount_workload(three_charts, X, y_true)
    yield from generate_split_workloads(X)


def generate_split_workloads(X):
    split = Split.plan(X)
    yield "split by 8 columns: plan", lambda: Split.plan(X)
    yield "split by 8 columns: sealed", lambda: split.sealed(X)
    yield "split by 8 columns: misfit", lambda: split.find_mismatch(X)
    ids = pd.DataFrame({"number": X.index})
    yield "split by an integer id: plan", lambda: Split.plan(ids, id="number")
    yield "split by time: plan", lambda: Split.plan(X, time="seen")


def measure_peak_megabytes(workload):
    """Return the peak allocation by Python and NumPy in `workload()`, excluding Arrow's pool."""
    tracemalloc.start()
    workload()
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    return peak / 2**20


def measure_scaling(config):
    results = {}
    for row_count in (
        1_000,
        config.scale_row_count(1_000_000),
        10 * config.scale_row_count(1_000_000),
    ):
        for name, workload in generate_workloads(config.seed, row_count):
            peak = measure_peak_megabytes(workload)  # first: a VM's initial page faults are slow
            seconds = measure_best_time(workload, budget=2)
            note = f"{peak:,.1f} MB"
            if (smaller_result := results.get((name, row_count / 10))) is not None:
                smaller_seconds, smaller_peak = smaller_result
                note += f"; time x{seconds / smaller_seconds:.1f}"
                note += f", memory x{peak / smaller_peak:.1f}"
            results[name, row_count] = seconds, peak
            yield Timing(f"{row_count:,} rows: {name}", seconds, note=note)


def measure_drawing_limits(config):
    rng = np.random.default_rng(config.seed)
    X, path = (
        make_normal_frame(rng, config.scale_row_count(100_000)),
        config.scratch_directory / "rules.json",
    )
    for region_count, vertex_count in (
        (6, 12),
        (MAX_REGIONS, MAX_VERTICES // MAX_REGIONS),
        (1, MAX_VERTICES),
    ):
        drawing = make_drawing(
            outline.round(6) for outline in make_lassos(rng, region_count, vertex_count)
        )
        for name, workload in {
            "save": lambda drawing=drawing: drawing.save(path),
            "load": lambda: Drawing.load(path),
            f"label {len(X):,} rows": lambda drawing=drawing: drawing.label(X),
        }.items():
            title = f"{region_count:,} regions of {vertex_count:,} corners: {name}"
            yield Timing(
                title,
                measure_best_time(workload, 1),
                note=f"{measure_peak_megabytes(workload):,.1f} MB",
            )


def measure_compare(config):
    rng = np.random.default_rng(config.seed)
    drawing = make_drawing(make_lassos(rng, 6, 12))
    for row_count in (1_000, config.scale_row_count(100_000), config.scale_row_count(1_000_000)):
        X = make_mixed_frame(rng, row_count)
        y = drawing.label(X).mask(rng.random(row_count) < 0.1).fillna(make_target(rng, row_count))
        drawing_with_split = drawing.replace(split=Split.plan(X))
        yield Timing(
            f"{row_count:,} rows: compare",
            measure_best_time(lambda arguments=(drawing_with_split, X, y): compare(*arguments), 1),
        )


def measure_timings(config):
    yield from measure_scaling(config)
    yield from measure_drawing_limits(config)
    yield from measure_compare(config)
