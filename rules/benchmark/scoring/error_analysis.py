"""The confusion matrix of the rules, and their disagreements with the best learned model."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from rules.benchmark.inputs.splits import Fold
from rules.benchmark.scoring.metrics import EvaluationData
from rules.benchmark.scoring.runner import ModelResult, Predictions
from rules.data.columns import Columns
from rules.drawing import Drawing

_MAX_REGRESSION_DISAGREEMENTS = 100


def compute_confusion_matrix(data: EvaluationData, predictions: Predictions) -> pd.DataFrame | None:
    """Return test row counts, with true classes as rows and predicted classes as columns."""
    if data.problem.is_regression:
        return None
    labels = [*data.problem.classes.tolist(), "(other)"]
    size = len(labels)
    counts = np.bincount(data.y_true * size + predictions.y_pred, minlength=size * size)
    matrix = pd.DataFrame(
        counts.reshape(size, size),
        index=pd.Index(labels, name="true"),
        columns=pd.Index(labels, name="predicted"),
    ).iloc[:-1]
    return matrix if matrix.iloc[:, -1].any() else matrix.iloc[:, :-1]


def find_disagreements(
    data: EvaluationData,
    folds: Sequence[Fold],
    rules: ModelResult,
    best_model: ModelResult,
    drawing: Drawing | None,
) -> pd.DataFrame:
    """Return the rows whose predictions differ; for regression, the 100 largest differences.

    The index is the zero-based row of the input table. The drawn columns follow the predictions.
    """
    rules_pred, model_pred = rules.predictions.y_pred, best_model.predictions.y_pred
    indices = np.flatnonzero(rules_pred != model_pred)
    arrays = {"truth": data.y_true, "rules": rules_pred, "model": model_pred}
    if data.problem.is_regression:
        order = np.argsort(-np.abs(rules_pred - model_pred)[indices], kind="stable")
        indices = indices[order[:_MAX_REGRESSION_DISAGREEMENTS]]
        table = pd.DataFrame({name: values[indices] for name, values in arrays.items()})
    else:
        labels = np.array([*data.problem.classes.tolist(), "(other)"], dtype=object)
        table = pd.DataFrame({name: labels[codes[indices]] for name, codes in arrays.items()})
    for column in drawing.columns if drawing else ():
        series = pd.concat([Columns(fold.test.X).get_series(column) for fold in folds])
        table[f"{column} (column)" if column in arrays else column] = series.iloc[indices].array
    source_indices = np.concatenate([fold.test.source_indices for fold in folds])
    return table.set_axis(pd.Index(source_indices[indices], name="row"))
