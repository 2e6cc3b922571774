"""Ranks the rows whose label is most likely wrong, by a cross-validated model's disagreement."""

import warnings
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import KFold
from sklearn.neighbors import KNeighborsClassifier

from rules.benchmark.inputs.features import FeatureSet
from rules.benchmark.inputs.problem import Problem
from rules.data.values import Value
from rules.embeddings.ngram_encoder import NgramEncoder
from rules.errors import DataError
from rules.model.base_drawing import BaseDrawing
from rules.utils.array_types import FloatArray, IndexArray

MAX_ROWS = 10_000
_MIN_ROWS = 20
_FOLD_COUNT = 5
_NEIGHBOR_COUNT = 15


class LabelError(NamedTuple):
    """`margin` is the probability of `predicted_label` minus that of the row's own label."""

    row_index: int
    predicted_label: Value
    margin: float


def find_label_errors(
    drawing: BaseDrawing, frame: pd.DataFrame, labels: IndexArray
) -> list[LabelError]:
    """Return the rows for which a model prefers another label, by descending margin.

    `labels` has an index into `drawing.classes`, or -1, for each row of `frame`. Of more than
    `MAX_ROWS` labelled rows, a random sample is examined.
    """
    rows = np.random.default_rng(0).permutation(np.flatnonzero(labels >= 0))[:MAX_ROWS]
    classes, y = np.unique_inverse(labels[rows])
    if len(rows) < _MIN_ROWS or len(classes) < 2:
        raise DataError(
            f"A model needs at least {_MIN_ROWS} labelled rows and two labels, got {len(rows):,} "
            f"and {len(classes)}. Draw more regions."
        )
    probabilities = _cross_validate(_build_features(drawing, frame.take(rows)), y)
    margins = probabilities.max(axis=1) - probabilities[np.arange(len(y)), y]
    predicted, values = classes[probabilities.argmax(axis=1)], drawing.classes
    return [
        LabelError(int(rows[index]), values[predicted[index]], float(margins[index]))
        for index in np.argsort(-margins, kind="stable")[: np.count_nonzero(margins)]
    ]


def _cross_validate(X: FloatArray, y: IndexArray) -> FloatArray:
    """Return each row's class probabilities: the mean of two models that were fitted without it."""
    probabilities = np.zeros((len(y), y.max() + 1))
    for train, test in KFold(_FOLD_COUNT).split(X):
        if (y[train] == y[train[0]]).all():
            probabilities[test, y[train[0]]] = 1
            continue
        for model in (LogisticRegression(), KNeighborsClassifier(_NEIGHBOR_COUNT)):
            with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
                model.fit(X[train], y[train])
            probabilities[np.ix_(test, model.classes_)] += model.predict_proba(X[test]) / 2
    return probabilities


def _build_features(drawing: BaseDrawing, frame: pd.DataFrame) -> FloatArray:
    """Join the embeddings and the other columns, with the same total variance for each block."""
    blocks = []
    for table in map(pd.DataFrame, _iter_feature_blocks(drawing, frame)):
        block = (table - table.mean()).fillna(0).to_numpy()
        blocks.append(block / (np.sqrt(block.var(axis=0).sum()) or 1))
    if not blocks:
        raise DataError("No column varies among the labelled rows, so no model can be fitted.")
    return np.hstack(blocks)


def _iter_feature_blocks(drawing: BaseDrawing, frame: pd.DataFrame) -> Iterator[Any]:
    used_columns = {name for reference in drawing.maps for name in reference.columns}
    for name in frame.columns:
        if name not in used_columns and _is_prose(frame[name]):
            used_columns.add(name)
            texts = frame[name].fillna("").tolist()
            with suppress(DataError):  # the texts have nothing in common
                yield NgramEncoder.fit(texts).encode(texts)
    exclusions = {
        name: "" for name in frame.columns if name in used_columns or name.startswith("drawn_")
    }
    try:
        features = FeatureSet.from_table(frame, exclusions, drawing.columns, drawing.maps)
    except DataError:  # there is no map, and no other column is usable
        return
    # As for outliers, categories are encoded without the labels, which would leak into folds.
    for transformer in features.build_transformers(Problem("outliers", np.empty(0)), 0):
        yield transformer.fit_transform(frame)


def _is_prose(column: pd.Series[Any]) -> bool:
    """Return whether most cells have several words. Repeated text has the category dtype."""
    return isinstance(column.dtype, pd.StringDtype) and column.str.contains(" ").mean() > 0.5
