"""The metric and the classes that decide the verdict, chosen from the target's distribution."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy import stats

from rules.benchmark.inputs.dataset import Subset
from rules.benchmark.inputs.problem import Problem
from rules.benchmark.inputs.splits import Fold
from rules.data.target import MAX_CLASSES_WITH_POSITIVE, find_rare_classes
from rules.errors import format_values
from rules.utils.array_types import FloatArray

MIN_CLASS_TEST_ROWS = 10
_MIN_DRAWN_FRACTION = 0.001  # a smaller class is negligible, even if it has a region
_MAX_EXCESS_KURTOSIS = 2.0


@dataclass(frozen=True)
class Criterion:
    """How a benchmark is decided. Classes are indices into `problem.classes`.

    `default_metric` decides unless the caller names a metric, and `reason` explains it.
    `rare_classes` are those for which the built-in models tune a threshold when F1 decides.
    `undersampled_class` is a class that matters and has too few test rows for a verdict.
    """

    problem: Problem
    default_metric: str
    reason: str | None = None
    rare_classes: tuple[int, ...] = ()
    undersampled_class: int | None = None
    is_long_tailed: bool = False


def choose_criterion(
    problem: Problem,
    folds: Sequence[Fold],
    drawn_labels: Sequence[object],
    *,
    has_metric: bool,
    has_positive: bool,
) -> Criterion:
    """`has_metric` and `has_positive` tell whether the caller passed `metrics` and `positive`."""
    train = max((fold.train for fold in folds), key=len)
    if problem.is_regression:
        criterion = _choose_for_regression(problem, train)
    else:
        fractions = _count_classes(problem, [train], train.weights)
        fractions /= fractions.sum()
        test_counts = _count_classes(problem, [fold.test for fold in folds])
        if len(problem.classes) == 2:
            is_fixed = has_metric or has_positive
            criterion = _choose_for_binary(problem, fractions, test_counts, is_fixed)
        elif has_positive:
            criterion = _choose_for_positive(problem, fractions, test_counts)
        else:
            labels = np.array([] if has_metric else drawn_labels, dtype=object)
            drawn_classes = problem.encode_values(labels).tolist()
            criterion = _choose_for_multiclass(problem, fractions, test_counts, drawn_classes)
    return replace(criterion, problem=problem, reason=None) if has_metric else criterion


def _choose_for_regression(problem: Problem, train: Subset) -> Criterion:
    """An interval for RMSE is too narrow when the test rows miss the tail; that of MAE holds."""
    deviations = train.y - train.y.mean()
    if not deviations.any() or stats.kurtosis(deviations) <= _MAX_EXCESS_KURTOSIS:
        return Criterion(problem, "rmse")
    reason = "MAE decides, because the target is long-tailed and a few rows would dominate RMSE."
    return Criterion(problem, "mae", reason, is_long_tailed=True)


def _choose_for_binary(
    problem: Problem, fractions: FloatArray, test_counts: FloatArray, is_positive_fixed: bool
) -> Criterion:
    rare_classes = find_rare_classes(fractions)
    candidates = [*find_rare_classes(test_counts), *rare_classes]
    undersampled = next((i for i in candidates if test_counts[i] < MIN_CLASS_TEST_ROWS), None)
    if not rare_classes:
        metric = "f1" if problem.task == "outliers" else "accuracy"
        return Criterion(problem, metric, undersampled_class=undersampled)
    (rare,) = rare_classes
    if rare != problem.positive_index and is_positive_fixed:
        # The F1 of the majority class is near 1 for the dummy too.
        reason = f"Balanced accuracy decides, {_explain_rarity(problem, fractions, rare)}"
        return Criterion(problem, "balanced_accuracy", reason, (), undersampled)
    criterion = _focus_on_rare_class(problem, fractions, test_counts, rare)
    return replace(criterion, undersampled_class=undersampled)


def _choose_for_positive(
    problem: Problem, fractions: FloatArray, test_counts: FloatArray
) -> Criterion:
    positive = problem.positive_index
    assert positive is not None
    reason = f"F1 of {problem.format_class(positive)} decides, because it is the positive class."
    rare_classes = (positive,) if positive in find_rare_classes(fractions) else ()
    undersampled = positive if test_counts[positive] < MIN_CLASS_TEST_ROWS else None
    return Criterion(problem, "f1", reason, rare_classes, undersampled)


def _choose_for_multiclass(
    problem: Problem, fractions: FloatArray, test_counts: FloatArray, drawn_classes: list[int]
) -> Criterion:
    rare_classes = find_rare_classes(fractions)
    testable = [index for index in rare_classes if test_counts[index] >= MIN_CLASS_TEST_ROWS]
    allows_positive = len(fractions) <= MAX_CLASSES_WITH_POSITIVE
    if len(testable) == 1 and allows_positive:
        return _focus_on_rare_class(problem, fractions, test_counts, testable[0])
    if testable:
        reason = (
            "The mean F1 of the classes decides, because some of them are rare and accuracy "
            "would reward ignoring those."
        )
        return Criterion(problem, "f1", reason, tuple(testable))
    # A few stray rows must not block the verdict on the common classes, unless they are drawn.
    has_one_common_class = len(fractions) - len(rare_classes) == 1
    for index in rare_classes:
        is_drawn = index in drawn_classes and fractions[index] >= _MIN_DRAWN_FRACTION
        if has_one_common_class or (allows_positive and is_drawn):
            return _focus_on_rare_class(problem, fractions, test_counts, index)
    if rare_classes:
        labels = format_values(problem.classes[rare_classes].tolist(), max_count=3)
        reason = f"Accuracy decides, because there are too few test rows to judge {labels}."
        return Criterion(problem, "accuracy", reason)
    return Criterion(problem, "accuracy")


def _focus_on_rare_class(
    problem: Problem, fractions: FloatArray, test_counts: FloatArray, index: int
) -> Criterion:
    explanation = _explain_rarity(problem, fractions, index)
    return Criterion(
        replace(problem, positive_index=index),
        "f1",
        f"F1 of {problem.format_class(index)} decides, {explanation}",
        rare_classes=(index,),
        undersampled_class=index if test_counts[index] < MIN_CLASS_TEST_ROWS else None,
    )


def _explain_rarity(problem: Problem, fractions: FloatArray, index: int) -> str:
    return (
        f"because the class {problem.format_class(index)} is rare ({fractions[index] * 100:.2g}% "
        "of the training rows) and accuracy would reward ignoring it."
    )


def _count_classes(
    problem: Problem, subsets: Sequence[Subset], weights: FloatArray | None = None
) -> FloatArray:
    """Count each row once, even if it is in several of `subsets`."""
    codes = problem.encode_values(np.concatenate([subset.y for subset in subsets]))
    if len(subsets) > 1:
        source_indices = np.concatenate([subset.source_indices for subset in subsets])
        codes = codes[np.unique(source_indices, return_index=True)[1]]
    return np.bincount(codes, weights, len(problem.classes)).astype(np.float64)
