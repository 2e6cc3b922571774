"""The scores of the rules' own labels on the test rows, as the editor defines them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from rules.benchmark.inputs.candidates import iter_components, lacks_default
from rules.benchmark.inputs.splits import Fold
from rules.benchmark.scoring.intervals import Score
from rules.benchmark.scoring.metrics import EvaluationData, compute_proportion, compute_rmse
from rules.benchmark.scoring.runner import ModelResult
from rules.drawing import Drawing
from rules.estimators.case_when import CaseWhenRuler
from rules.estimators.classifier import InteractiveClassifier
from rules.estimators.drawing_base import DrawnEstimator
from rules.matching.match import Matches, match_rows
from rules.matching.votes import DECIDED, STATUSES, UNCOVERED
from rules.utils.array_types import BoolArray, CountArray


@dataclass(frozen=True)
class Coverage:
    """The covered `fraction` of the test rows, and `metric` on those rows and on all rows.

    A row to which the rules give no label is incorrect in both accuracies. The model's other
    scores use a learned class for it; `filled_counts` has the number of such rows by that class.
    """

    status_counts: dict[str, int]
    fraction: Score
    metric: str
    on_covered: Score
    on_all: Score
    filled_counts: dict[Any, int]


def compute_coverage(
    result: ModelResult, folds: Sequence[Fold], data: EvaluationData
) -> Coverage | None:
    """Return None for a model that cannot abstain, such as a function."""
    model, predictions = result.spec.estimator, result.predictions
    ruler = next((item for item in iter_components(model) if isinstance(item, CaseWhenRuler)), None)
    if isinstance(model, DrawnEstimator):
        outcomes = [_compute_row_status(model, fold.test.X) for fold in folds]
        status, has_label = map(np.concatenate, zip(*outcomes, strict=True))
    elif ruler is not None and not hasattr(model, "steps"):
        matches_any_rule = np.concatenate(
            [np.asarray(ruler.transform(fold.test.X)).any(axis=1) for fold in folds]
        )
        status = np.where(matches_any_rule, DECIDED, UNCOVERED)
        has_label = matches_any_rule | (not lacks_default(ruler))
    else:
        return None
    is_covered = status != UNCOVERED
    counts = dict(zip(STATUSES, np.bincount(status, minlength=len(STATUSES)).tolist(), strict=True))
    fraction = compute_proportion(data, is_covered)
    if data.problem.is_regression:
        on_covered, on_all = (compute_rmse(data, predictions, mask) for mask in (is_covered, True))
        return Coverage(counts, fraction, "rmse", on_covered, on_all, {})
    is_correct = has_label & (predictions.y_pred == data.y_true)
    on_covered, on_all = (compute_proportion(data, is_correct, mask) for mask in (is_covered, True))
    labels = [*data.problem.classes.tolist(), "(other)"]
    filled = pd.Series(predictions.y_pred[~has_label]).value_counts()
    filled_counts = {labels[code]: int(filled[code]) for code in filled.index}
    return Coverage(counts, fraction, "accuracy", on_covered, on_all, filled_counts)


def compute_region_scores(
    result: ModelResult, folds: Sequence[Fold], data: EvaluationData
) -> pd.DataFrame:
    """Return a row per region of a drawn model, with its test row count and its precision.

    For regression, the mean target of those rows replaces the precision.
    """
    model = result.spec.estimator
    drawing = Drawing.from_data(model.drawing)
    fold_matches = [match_rows(drawing, fold.test.X) for fold in folds]
    label_classes = _map_labels_to_classes(drawing, fold_matches, result, data)
    records = []
    for region in drawing.regions:
        mask = np.concatenate(
            [item.expand_to_rows(item.get_region_mask(region.id)) for item in fold_matches]
        )
        record = {"id": region.id, "title": region.title, "rows": int(mask.sum())}
        if data.problem.is_regression:
            weights = data.bootstrap.weights[mask]
            record["mean"] = weights @ data.y_true[mask] / weights.sum() if mask.any() else np.nan
        else:
            class_index = label_classes.get(region.label)
            has_class = class_index is not None
            score = compute_proportion(data, data.y_true == class_index, mask & has_class)
            record |= {"precision": score.value, "low": score.low, "high": score.high}
        records.append(record)
    return pd.DataFrame(records)


def _map_labels_to_classes(
    drawing: Drawing, fold_matches: Sequence[Matches], result: ModelResult, data: EvaluationData
) -> dict[Any, int]:
    """Return the index in `data.problem.classes` that each region label stands for."""
    problem = data.problem
    if problem.is_regression:
        return {}
    if not isinstance(result.spec.estimator, InteractiveClassifier):
        inlier_class = 1 - (problem.positive_index or 0)
        return dict.fromkeys((region.label for region in drawing.regions), inlier_class)
    classes = problem.encode_values(np.array(drawing.classes, dtype=object))
    # The classifier may have aligned the labels with class codes, which its predictions show.
    row_labels = np.concatenate([item.expand_to_rows(item.votes.label) for item in fold_matches])
    classes[row_labels[row_labels >= 0]] = result.predictions.y_pred[row_labels >= 0]
    return dict(zip(drawing.classes, classes.tolist(), strict=True))


def _compute_row_status(model: DrawnEstimator, X: Any) -> tuple[CountArray, BoolArray]:
    """Return each row's status, and whether the drawing alone determines its prediction."""
    matches = match_rows(Drawing.from_data(model.drawing), X)
    votes = matches.votes
    if isinstance(model, InteractiveClassifier):
        return matches.expand_to_rows(votes.status), matches.expand_to_rows(votes.label >= 0)
    status = matches.expand_to_rows(np.where(votes.region_counts > 0, DECIDED, UNCOVERED))
    return status, np.ones(len(status), bool)
