"""The drawn estimators against the same operations built on point-in-polygon libraries."""

import pathlib
import subprocess
import sys
import timeit
from functools import partial

import numpy as np
import pandas as pd
import shapely
from matplotlib.path import Path
lazy from flowutils.gating import points_in_polygon

from rules import InteractiveClassifier, InteractiveOutlierDetector, InteractivePreprocessor
from rules.utils.parallel import limit_to_one_thread
from tests.rules.drawings import make_box, make_lasso
from tests.speed.harness import Timing, measure_best_time
from tests.speed.inputs import (
    LABELS,
    make_drawing,
    make_lassos,
    make_normal_frame,
    make_target,
    make_uncached_copy,
)

ROOT = pathlib.Path(__file__).parents[2]
PROCESS_COUNT = 5
BATCH_COUNT = 200
OPERATIONS = {
    "predict": (InteractiveClassifier, "predict"),
    "predict_proba": (InteractiveClassifier, "predict_proba"),
    "transform": (InteractivePreprocessor, "transform"),
    "outlier predict": (InteractiveOutlierDetector, "predict"),
}


def match_with_shapely(outlines, X):
    polygons = [shapely.Polygon(outline) for outline in outlines]
    shapely.prepare(polygons)
    x, y = X["x"].to_numpy(), X["y"].to_numpy()
    return (shapely.intersects_xy(polygon, x, y) for polygon in polygons)


def match_with_matplotlib(outlines, X):
    points = np.column_stack([X["x"], X["y"]])
    return (Path(outline).contains_points(points) for outline in outlines)


def match_with_flowutils(outlines, X):
    points = np.column_stack([X["x"], X["y"]])
    return (points_in_polygon(outline, points) for outline in outlines)


def match_with_bounded_flowutils(outlines, X):
    """FlowUtils with a bounding-box prefilter: an optimisation that no library applies itself."""
    x, y = X["x"].to_numpy(), X["y"].to_numpy()
    for outline in outlines:
        (left, bottom), (right, top) = outline.min(axis=0), outline.max(axis=0)
        is_inside = (left <= x) & (x <= right) & (bottom <= y) & (y <= top)
        if len(indices := np.flatnonzero(is_inside)):
            is_inside[indices] = points_in_polygon(
                outline, np.column_stack([x[indices], y[indices]])
            )
        yield is_inside


LIBRARIES = {
    "shapely": match_with_shapely,
    "matplotlib": match_with_matplotlib,
    "flowutils": match_with_flowutils,
}


def run_baseline(operation, match_outlines, outlines, X):
    """Compute `operation` directly from `match_outlines`, ignoring ties and missing values."""
    votes = np.zeros((len(LABELS), len(X)), np.uint8)
    for index, is_inside in enumerate(match_outlines(outlines, X)):
        votes[index % len(LABELS)] += is_inside
    if operation == "transform":
        return votes.T
    if operation == "outlier predict":
        return np.where(votes.any(axis=0), 1, -1)
    if operation == "predict":
        return np.array(LABELS, object)[votes.argmax(axis=0)]
    probabilities = votes + 0.001
    probabilities /= probabilities.sum(axis=0)
    return probabilities.T


def select_fastest_library(outlines, X):
    """Check `transform` against Shapely, and return the name of the fastest library on a sample."""
    expected = run_baseline("transform", match_with_shapely, outlines, X)
    actual = InteractivePreprocessor(make_drawing(outlines)).transform(X)
    np.testing.assert_array_equal(actual, expected)
    sample = X[:50_000]
    seconds_by_library = {
        name: measure_best_time(
            partial(run_baseline, "transform", match_outlines, outlines, sample), 30, budget=0.3
        )
        for name, match_outlines in LIBRARIES.items()
    }
    return min(seconds_by_library, key=seconds_by_library.get)


def measure_in_new_process(title, outlines, X, target_speedup, directory):
    """Time a process's first `transform`, against the baseline's best in a running process."""
    fastest = select_fastest_library(outlines, X)
    drawing_path, rows_path = directory / "drawing.json", directory / "rows.npy"
    make_drawing(outlines).save(drawing_path)
    np.save(rows_path, X.to_numpy())
    command = [sys.executable, "-m", "tests.speed.first_call", drawing_path, rows_path]
    seconds = min(float(subprocess.check_output(command, cwd=ROOT)) for _ in range(PROCESS_COUNT))
    baseline = measure_best_time(
        partial(run_baseline, "transform", LIBRARIES[fastest], outlines, X)
    )
    return Timing(f"{title}: transform, new process", seconds, fastest, baseline, target_speedup)


def measure_batches(rng, row_count, target_speedup):
    """Time `predict` on `BATCH_COUNT` different frames, and compare the medians."""
    outlines = make_lassos(rng, 6, 12)
    X, *batches = (make_normal_frame(rng, row_count) for _ in range(1 + BATCH_COUNT))
    fastest = select_fastest_library(outlines, X)
    classifier = InteractiveClassifier(make_drawing(outlines)).fit(X, make_target(rng, row_count))
    seconds, baseline = (
        measure_median_time(predict, batches)
        for predict in (
            classifier.predict,
            partial(run_baseline, "predict", LIBRARIES[fastest], outlines),
        )
    )
    title = f"{row_count:,} rows: predict, {BATCH_COUNT} different frames"
    return Timing(title, seconds, fastest, baseline, target_speedup)


def measure_median_time(function, arguments):
    return np.median([timeit.timeit(partial(function, item), number=1) for item in arguments])


def measure_against_libraries(title, outlines, X, operations, target_speedup=None):
    drawing, fastest = make_drawing(outlines), select_fastest_library(outlines, X)
    # Fit on too few rows to build a grid index, so that the timed call includes building it.
    vertices = pd.DataFrame([outline[0] for outline in outlines] * 3, columns=["x", "y"])[:9]
    classes = np.resize(np.array(LABELS, object), len(vertices))
    for operation in operations:
        estimator_class, method = OPERATIONS[operation]
        baseline = measure_best_time(
            partial(run_baseline, operation, LIBRARIES[fastest], outlines, X)
        )
        fitted = [
            estimator_class(make_uncached_copy(drawing)).fit(vertices, classes) for _ in range(10)
        ]
        calls = [partial(getattr(estimator, method), X) for estimator in fitted]
        first_call_seconds = min(measure_best_time(call, 1) for call in calls[:5])
        with limit_to_one_thread():
            one_core_seconds = min(measure_best_time(call, 1) for call in calls[5:])
        yield Timing(
            f"{title}: {operation}, first call",
            first_call_seconds,
            fastest,
            baseline,
            target_speedup,
        )
        yield Timing(
            f"{title}: {operation}, repeated",
            measure_best_time(calls[0], 9),
            fastest,
            baseline,
            target_speedup,
        )
        yield Timing(f"{title}: {operation}, first, one core", one_core_seconds, fastest, baseline)
        if operation == "predict":
            bounded_seconds = measure_best_time(
                partial(run_baseline, operation, match_with_bounded_flowutils, outlines, X)
            )
            yield Timing(
                f"{title}: {operation}, first call",
                first_call_seconds,
                "flowutils in bounds",
                bounded_seconds,
            )


def generate_edge_cases(rng, row_count):
    normal = make_normal_frame(rng, row_count)
    huge = make_lasso(rng, (3e5, 0), 1e6, 12)
    yield "one huge region, five tiny", [huge, *make_lassos(rng, 6, 12)[:5]], normal
    sizes = 10.0 ** np.arange(-1, 5)
    yield (
        "skewed rows",
        [make_lasso(rng, (size, size), size, 12) for size in sizes],
        np.exp(3 * normal),
    )
    vertices = rng.integers(-6, 3, (6, 2))
    boxes = [np.array(make_box(x, y, x + 4, y + 4), float) for x, y in vertices]
    yield "whole numbers on edges", boxes, (normal * 3).round().astype(int)
    yield "30% missing", make_lassos(rng, 6, 12), normal.mask(rng.random((row_count, 2)) < 0.16)


def generate_new_process_cases(rng, row_count):
    """Yield a title, 6 outlines of 12 vertices, the rows and the target speedup."""
    gamma = pd.DataFrame(rng.gamma(2, size=(row_count, 2)), columns=["x", "y"])
    outlines = [2 + np.sqrt(2) * outline for outline in make_lassos(rng, 6, 12)]
    yield "gamma-distributed rows", outlines, gamma, 12
    rounded_outlines = [np.round(10 * outline) for outline in outlines]
    yield "whole numbers", rounded_outlines, (10 * gamma).round().astype(int), 10
    clustered = make_normal_frame(rng, row_count) + 1e5 * rng.integers(2, size=(row_count, 1))
    outlines = [
        outline + 1e5 * (index % 2) for index, outline in enumerate(make_lassos(rng, 6, 12))
    ]
    yield "two far clusters", outlines, clustered, 10


def measure_timings(config):
    rng = np.random.default_rng(config.seed)
    X = make_normal_frame(rng, config.scale_row_count(1_000_000))
    for case in generate_new_process_cases(rng, len(X)):
        yield measure_in_new_process(*case, config.scratch_directory)
    for row_count, target_speedup in ((100, None), (1_000, 1), (10_000, 4)):
        yield measure_batches(rng, row_count, target_speedup)
    for region_count, vertex_count, target_speedup in ((6, 12, 10), (6, 60, 20), (100, 12, 20)):
        title = f"{region_count} regions of {vertex_count} vertices"
        yield from measure_against_libraries(
            title, make_lassos(rng, region_count, vertex_count), X, OPERATIONS, target_speedup
        )
    for title, outlines, frame in generate_edge_cases(rng, len(X)):
        yield from measure_against_libraries(title, outlines, frame, ["predict"])
    for row_count in (1_000, 100_000):
        yield from measure_against_libraries(
            f"{row_count:,} rows", make_lassos(rng, 6, 12), X[:row_count], ["predict"]
        )
