"""Compare suggested drawings with a random forest on holdout rows.

DATA_DIRECTORY contains titanic.csv and california_housing.csv.
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd
lazy from sklearn import datasets
lazy from sklearn.dummy import DummyClassifier
lazy from sklearn.ensemble import RandomForestClassifier
lazy from statsmodels.datasets import anes96

from drawtool.demo import PENGUINS
from drawtool.editor.core.axis_selection import find_plottable_columns
from drawtool.editor.core.holdout_options import HoldoutOptions
from drawtool.editor.core.visible_rows import VisibleRows, create_drawing
from drawtool.editor.suggest.detail import DEFAULT_DETAIL
from drawtool.editor.suggest.drawing_search import suggest_drawing
from drawtool.editor.suggest.ranking import rank_charts
from drawtool.editor.suggest.regions import suggest_regions
from drawtool.tables import read_table
from rules import Axis, InteractiveClassifier, Split
from tests.speed.harness import Timing, measure_best_time

MAX_RANKING_SECONDS = 2.0  # for 50 columns and a million rows


def load_tables(data_directory):
    """Yield (name, frame, target, minimum of drawing accuracy minus forest accuracy, or None)."""
    yield "Penguins", read_table(PENGUINS).frame, "species", -0.02
    yield "Wine", datasets.load_wine(as_frame=True).frame, "target", -0.02
    yield "Breast cancer", datasets.load_breast_cancer(as_frame=True).frame, "target", -0.02
    yield "Titanic", read_table(data_directory / "titanic.csv").frame, "survived", -0.02
    housing = read_table(data_directory / "california_housing.csv").frame
    yield "California housing", housing, "ocean_proximity", 0.0
    yield "Iris", datasets.load_iris(as_frame=True).frame, "target", None
    yield "1996 US election", anes96.load_pandas().data, "vote", None
    yield "Digits", datasets.load_digits(as_frame=True).frame, "target", None


def suggest_with_split(frame, target, seed, detail=DEFAULT_DETAIL):
    """Return the drawing that `drawtool suggest` writes, with the split of `seed`."""
    split = Split.plan(frame, target=target, seed=seed)
    empty_drawing = create_drawing(frame[~split.sealed(frame)], target, HoldoutOptions(holdout=0))
    empty_drawing = empty_drawing.replace(split=split)
    rows = VisibleRows(frame, empty_drawing)
    return suggest_drawing(rows.features, rows.y_true, empty_drawing, detail)


def compute_holdout_accuracy(model, X, y, holdout_mask):
    return model.fit(X[~holdout_mask], y[~holdout_mask]).score(X[holdout_mask], y[holdout_mask])


def compare_with_baseline(frame, target, seed, baseline):
    """Return the holdout accuracy of the drawing and of `baseline`.

    `baseline` is fitted on all columns except free text, with categories one-hot encoded.
    """
    drawing = suggest_with_split(frame, target, seed)
    X, y, holdout_mask = frame.drop(columns=target), frame[target], drawing.split.sealed(frame)
    X_encoded = pd.get_dummies(X[find_plottable_columns(X)])
    return (
        compute_holdout_accuracy(InteractiveClassifier(drawing), X, y, holdout_mask),
        compute_holdout_accuracy(baseline, X_encoded, y, holdout_mask),
    )


def compare_with_forest(frame, target, seeds):
    scores = [
        compare_with_baseline(frame, target, seed, RandomForestClassifier(random_state=seed))
        for seed in seeds
    ]
    return np.mean(scores, axis=0)


def score_shuffled_labels(frame, target, seeds):
    """Return the mean accuracy of the drawing and of the majority class on permuted labels."""
    scores = []
    for seed in seeds:
        labels = np.random.default_rng(seed).permutation(frame[target].to_numpy())
        shuffled = frame.assign(**{target: labels})
        scores.append(compare_with_baseline(shuffled, target, seed, DummyClassifier()))
    return np.mean(scores, axis=0)


def make_wide_table(row_count, column_count, seed):
    """Return normal columns, every fifth log-normal, and three classes set mainly by x1 and x2."""
    values = np.random.default_rng(seed).normal(size=(column_count, row_count))
    y_true = np.digitize(values[1] + np.sin(2 * values[2]) + 0.2 * values[3], [-0.5, 0.8])
    values[::5] = np.exp(values[::5])
    return pd.DataFrame(values.T, copy=False).add_prefix("x"), y_true.astype(np.int16)


def measure_timings(run):
    """Yield the suggestion timings for `python -m tests.speed`."""
    for row_count, column_count in ((300, 8), (run.scale_row_count(1_000_000), 50)):
        yield from _measure_table_timings(*make_wide_table(row_count, column_count, run.seed))
    narrow, wide = (
        _time_drawing(*make_wide_table(1_000, count, run.seed)) for count in (300, 3_000)
    )
    yield Timing("suggest a drawing, 1,000 rows by 3,000", wide, "10 x 300 columns", 10 * narrow, 1)


def _time_drawing(frame, y_true):
    labels = pd.DataFrame({"kind": np.unique(y_true)})
    empty_drawing = create_drawing(labels, "kind", HoldoutOptions(holdout=0))
    return measure_best_time(lambda: suggest_drawing(frame, y_true, empty_drawing))


def _measure_table_timings(frame, y_true):
    size, labels = f"{len(frame):,} rows by {frame.shape[1]}", (0, 1, 2)
    limit = ("the limit", MAX_RANKING_SECONDS, 1)
    yield Timing(
        f"rank charts, {size}", measure_best_time(lambda: rank_charts(frame, y_true)), *limit
    )
    yield Timing(
        f"rank with no target, {size}", measure_best_time(lambda: rank_charts(frame, None)), *limit
    )
    yield Timing(
        f"suggest regions, {size}",
        measure_best_time(lambda: suggest_regions(frame, y_true, labels, Axis("x1"), Axis("x2"))),
    )
    yield Timing(f"suggest a drawing, {size}", _time_drawing(frame, y_true))


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.speed.suggestions", description=__doc__)
    parser.add_argument("data_directory", type=Path, metavar="DATA_DIRECTORY")
    parser.add_argument("--seed", type=int, default=0, help="the seed of the first of five splits")
    arguments = parser.parse_args()
    seeds = range(arguments.seed, arguments.seed + 5)
    print("| Table | Drawing | Forest | Lead, points | Target | Shuffled | Commonest class |")
    print("|---|--:|--:|--:|---|--:|--:|")
    for name, frame, target, min_difference in load_tables(arguments.data_directory):
        accuracy, forest_accuracy = compare_with_forest(frame, target, seeds)
        shuffled_accuracy, majority_accuracy = score_shuffled_labels(frame, target, seeds[:1])
        difference = accuracy - forest_accuracy
        status = "none"
        if min_difference is not None:
            status = "met" if difference > min_difference else "**missed**"
        print(
            f"| {name} | {accuracy:.3f} | {forest_accuracy:.3f} | {100 * difference:+.1f} "
            f"| {status} | {shuffled_accuracy:.3f} | {majority_accuracy:.3f} |",
            flush=True,
        )


if __name__ == "__main__":
    main()
