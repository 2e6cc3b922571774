"""Selection of a single chart by stratified k-fold cross-validation."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache
from itertools import compress

import numpy as np
import pandas as pd

from drawtool.editor.suggest.class_probabilities import estimate_probabilities
from drawtool.editor.suggest.projections import find_numeric_columns, fit_discriminants
from drawtool.editor.suggest.ranking import rank_by_separation, select_second_axis
from drawtool.editor.suggest.raster import Raster
from drawtool.editor.suggest.sample import Sample, TargetArray, assign_folds, sample_rows
from rules.errors import DataError
from rules.model.axis import Axis
from rules.model.chart import Chart
from rules.utils.array_types import FloatArray, IndexArray

_SAMPLE_SIZE = 6_000
_FOLD_COUNT = 5
_CANDIDATE_PAIR_COUNT = 3

# A projection is harder to interpret than a pair of columns, so its loss is penalised.
_PROJECTION_LOSS_FACTOR = 1.01
_PROJECTION_LOSS_OFFSET = 2  # about the loss of one misclassified row

type ChartFactory = Callable[[int | None], Chart]  # takes the fold to exclude from fitting


def select_chart(frame: pd.DataFrame, y_true: TargetArray, axes: list[Axis]) -> tuple[Chart, float]:
    """Return the chart that best separates the classes, and its out-of-fold accuracy."""
    sample = sample_rows(len(frame), y_true, _SAMPLE_SIZE)
    folds = assign_folds(sample.class_codes, _FOLD_COUNT)
    results = []
    for create_chart in _generate_factories(frame, axes, sample, folds):
        with suppress(DataError):  # the training rows allow no projection
            loss, accuracy = _evaluate_chart(frame, sample, folds, create_chart)
            if (chart := create_chart(None)).x.weights:
                loss = loss * _PROJECTION_LOSS_FACTOR + _PROJECTION_LOSS_OFFSET
            results.append((loss, chart, accuracy))
    return min(results, key=lambda result: result[0])[1:]


def _generate_factories(
    frame: pd.DataFrame, axes: list[Axis], sample: Sample, folds: IndexArray
) -> Iterator[ChartFactory]:
    """Yield the top column pairs, then LDA, then the first discriminant with one column."""
    coordinates, codes = sample.compute_coordinates(frame, axes), sample.class_codes
    for pair in rank_by_separation(axes, coordinates, codes, _CANDIDATE_PAIR_COUNT):
        yield lambda _, pair=pair: Chart("", pair.x, pair.y)  # type: ignore[misc]

    # A row has a coordinate on a projection only if none of its terms is missing.
    is_dense = np.isfinite(coordinates).mean(axis=0) > 0.5
    names = find_numeric_columns(frame, list(compress(axes, is_dense)))

    @cache
    def fit_lda_axes(fold: int | None) -> tuple[Axis, Axis]:
        return fit_discriminants(frame, names, sample[folds != fold])

    def pair_with_column(fold: int | None) -> Chart:
        # A column that is selected on all rows would cross-validate too well.
        x_axis, is_train = fit_lda_axes(fold)[0], folds != fold
        values = np.hstack([sample.compute_coordinates(frame, [x_axis]), coordinates])[is_train]
        return Chart("", x_axis, select_second_axis([x_axis, *axes], values, codes[is_train]))

    yield lambda fold: Chart("", *fit_lda_axes(fold))
    yield pair_with_column


def _evaluate_chart(
    frame: pd.DataFrame, sample: Sample, folds: IndexArray, create_chart: ChartFactory
) -> tuple[float, float]:
    """Return the total out-of-fold loss, and the accuracy."""
    prior = np.bincount(sample.class_codes, sample.weights)
    class_count = len(prior)
    probabilities = np.tile(prior / prior.sum(), (len(sample), 1))
    for fold in range(_FOLD_COUNT):
        chart = create_chart(fold)
        coordinates = sample.compute_coordinates(frame, list(chart.axes))
        is_finite = np.isfinite(coordinates).all(axis=1)
        train, test = is_finite & (folds != fold), is_finite & (folds == fold)
        if train.any() and test.any():
            probabilities[test] = _predict_probabilities(
                chart, coordinates[train], sample[train], coordinates[test], class_count
            )
    is_correct = probabilities.argmax(axis=1) == sample.class_codes
    # The objective is the 0-1 loss; adding the Brier loss reduces its variance.
    brier_losses = ((probabilities - np.eye(class_count)[sample.class_codes]) ** 2).sum(axis=1)
    loss = (~is_correct + brier_losses) @ sample.weights
    return float(loss), float(np.average(is_correct, weights=sample.weights))


def _predict_probabilities(
    chart: Chart,
    train_coordinates: FloatArray,
    train_sample: Sample,
    test_coordinates: FloatArray,
    class_count: int,
) -> FloatArray:
    """Return probabilities of shape (test rows, classes), on a coarser raster than `GainMap`'s."""
    resolution = int(np.clip(2.5 * len(train_sample) ** 0.5, 64, 600 / class_count**0.5))
    raster = Raster(chart, train_coordinates, train_sample.class_codes, resolution, padding=0.05)
    estimate = estimate_probabilities(raster, train_coordinates, train_sample, class_count)
    cells, _ = raster.locate_cells(test_coordinates)
    return estimate.probabilities.reshape(class_count, -1)[:, cells].T.astype(np.float64)
