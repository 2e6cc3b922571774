"""Maps the labels of a drawing or written rule to the classes in `y`.

Voting, stacking, bagging and `cross_val_predict` replace each class with its rank in sorted
order (0, 1, ...), so a label corresponds either to an equal class or to a rank. A `contingency`
table counts training rows, with shape (labels + 1, classes); its last row is for no label.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray
lazy from scipy.optimize import linear_sum_assignment

from rules.data.target import encode_target
from rules.data.values import Value, find_indices, normalize_value
from rules.errors import DataError, format_values
from rules.utils.array_types import FloatArray, IndexArray

# Returns two contingency tables: of row counts, and of summed sample weights.
type ContingencyFunction = Callable[[], tuple[NDArray[Any], NDArray[Any]]]

_MIN_Z_SCORE = 2.0  # rejects about 2% of folds if the labels are independent of y
_PRIOR_WEIGHT = 0.5  # in rows
_MAX_FALSE_POSITIVES = 10  # in a fold that has no row of a rare class


class ClassCodeError(DataError):
    """`y` holds integer codes that cannot be the ranks of the labels."""


def encode_classes(y: Any) -> tuple[NDArray[Any], IndexArray]:
    """Return the sorted classes, typed like `y`, and the class index of each row."""
    try:
        codes, _, original_classes = encode_target(y, max_classes=None)
        classes = np.asarray(original_classes)
        order = np.argsort(classes)  # `encode_target` sorts types without a JSON form as strings
    except TypeError:
        raise DataError("Unknown label type: y mixes values that cannot be sorted.") from None
    if classes.dtype == object and not isinstance(classes[0], str):
        classes = np.array(classes.tolist())  # scikit-learn's metrics reject numbers as objects
    if classes.dtype.kind == "f" and not all(map(float.is_integer, classes.tolist())):
        raise DataError(
            "Unknown label type: continuous. y must hold classes; for numbers use a regressor."
        )
    is_sorted = (np.diff(order) > 0).all()
    return classes[order], np.asarray(codes, np.intp) if is_sorted else np.argsort(order)[codes]


def align_labels(
    labels: tuple[Value, ...], classes: NDArray[Any], compute_contingency: ContingencyFunction
) -> tuple[NDArray[Any], IndexArray]:
    """Return the classes to predict, and the class index of each of the sorted `labels`.

    A label maps to the class of equal value. Failing that, `classes` may be ranks. Otherwise the
    label is absent from `y`, as in a small fold, and is added as a class.
    """
    indices_by_value = find_indices(list(labels), tuple(classes))
    if (indices_by_value >= 0).all():
        return classes, indices_by_value
    rank_count = max(len(labels), len(classes))
    if classes.dtype.kind in "iuf" and classes[0] >= 0 and classes[-1] < rank_count:
        row_counts, weight_sums = np.zeros((2, len(labels) + 1, rank_count))
        observed_ranks = classes.astype(np.intp)
        row_counts[:, observed_ranks], weight_sums[:, observed_ranks] = compute_contingency()
        if len(classes) == 1:
            ranks = _align_constant_target(labels, classes, row_counts)
        else:
            ranks_by_value = np.append(observed_ranks, -1)[indices_by_value]
            ranks = _align_ranks(labels, ranks_by_value, row_counts, weight_sums)
        if ranks is not None:
            return np.arange(rank_count).astype(classes.dtype), ranks
    classes = _add_absent_labels(labels, classes, indices_by_value)
    return classes, find_indices(list(labels), tuple(classes))


def _align_constant_target(
    labels: tuple[Value, ...], classes: NDArray[Any], row_counts: FloatArray
) -> IndexArray | None:
    """Return the ranks of `labels` if `y` has one class, or None to match them by value.

    Such a `y` is a placeholder or a single-class fold. It supports no mapping, so it counts as a
    rank only if the rows with another label are few enough to be a rare label's false positives.
    """
    label_counts = row_counts[:-1].sum(axis=1)
    correct_count = label_counts[int(classes[0])] if len(labels) > 1 else 0
    error_count = label_counts.sum() - correct_count
    is_consistent = error_count <= _MAX_FALSE_POSITIVES and error_count < row_counts.sum() / 3
    can_match_by_value = _cast_labels(list(labels), classes) is not None
    if is_consistent and (correct_count or not can_match_by_value):
        return np.arange(len(labels))
    if can_match_by_value:
        return None
    raise ClassCodeError(
        f"y is {classes[0]} in every row, which does not identify the labels "
        f"{format_values(labels)}. Pass the labels themselves as y, or use `Drawing.label` to "
        "label rows without a target."
    )


def _align_ranks(
    labels: tuple[Value, ...],
    ranks_by_value: IndexArray,
    row_counts: FloatArray,
    weight_sums: FloatArray,
) -> IndexArray | None:
    """Return the ranks of `labels`, or None if `ranks_by_value` (-1 for no match) fits as well."""
    # Weights that sum to 1, as in boosting, are rescaled to be comparable with the prior.
    weight_sums = weight_sums * max(1, row_counts.sum() / weight_sums.sum())
    ranks = _infer_ranks(labels, weight_sums)
    if (ranks_by_value >= 0).any() and (
        _sum_assigned(weight_sums, ranks) <= _sum_assigned(weight_sums, ranks_by_value)
    ):
        return None
    # Unweighted, because boosting reweights the rows until the correct mapping fits badly.
    _check_ranks(labels, row_counts, ranks)
    return ranks


def _sum_assigned(table: FloatArray, ranks: IndexArray) -> float:
    """Return the sum of `table[i, ranks[i]]` over the labels `i` whose rank is not -1."""
    return float(table[np.arange(len(ranks)), ranks].sum(where=ranks >= 0))


def _compute_residuals(contingency: FloatArray) -> FloatArray:
    """Return the observed minus the expected count of each label and class, under independence.

    Raw counts would map a rare label to the majority class whenever its precision is below 0.5.
    """
    class_fractions = contingency.sum(axis=0) / contingency.sum()
    return np.asarray(contingency[:-1] - np.outer(contingency[:-1].sum(axis=1), class_fractions))


def _infer_ranks(labels: tuple[Value, ...], contingency: FloatArray) -> IndexArray:
    """Return the rank of each label. `contingency` locates the classes that have no label."""
    fractions = contingency / contingency.sum()
    # For a label with few rows, prefer the class whose frequency is nearest to the label's.
    distances = np.abs(fractions[:-1].sum(axis=1, keepdims=True) - fractions.sum(axis=0))
    scores = _compute_residuals(contingency) - _PRIOR_WEIGHT * distances
    candidates = [_find_best_increasing_ranks(scores)]
    keys = [normalize_value(label) for label in labels]
    if all(key.removeprefix("-").isdecimal() for key in keys):
        # Numeric strings sort lexicographically, but the original classes may have been numbers.
        order = np.argsort([int(key) for key in keys])
        candidates.insert(0, _find_best_increasing_ranks(scores[order])[np.argsort(order)])
    return max(candidates, key=lambda ranks: _sum_assigned(scores, ranks))


def _find_best_increasing_ranks(scores: FloatArray) -> IndexArray:
    """Return the strictly increasing ranks, one per label, with the highest sum of `scores`."""
    label_count, rank_count = scores.shape
    # A label's rank is its index plus an offset: the number of unlabelled classes before it.
    offset_count = rank_count - label_count + 1
    best_sums = np.zeros((label_count + 1, offset_count))
    for index in range(label_count):
        label_scores = scores[index, index : index + offset_count]
        best_sums[index + 1] = np.maximum.accumulate(best_sums[index]) + label_scores
    ranks, offset = np.empty(label_count, np.intp), offset_count - 1
    for index in reversed(range(label_count)):
        offset = int(best_sums[index + 1, : offset + 1].argmax())
        ranks[index] = index + offset
    return ranks


def _check_ranks(labels: tuple[Value, ...], row_counts: FloatArray, ranks: IndexArray) -> None:
    """Raise if another mapping fits `row_counts` better than `ranks`, beyond sampling noise."""
    if len(labels) == 1:
        return  # `ranks` is already the best of all mappings
    _, best_ranks = linear_sum_assignment(_compute_residuals(row_counts), maximize=True)
    changed = np.flatnonzero(best_ranks != ranks)
    counts, class_fractions = row_counts[changed], row_counts.sum(axis=0) / row_counts.sum()
    # The change in the summed residuals that one row of each label and class contributes.
    all_ranks = np.arange(len(class_fractions))
    row_gains = (all_ranks == best_ranks[changed, None]) * 1.0 - (all_ranks == ranks[changed, None])
    row_gains -= (row_gains @ class_fractions)[:, None]
    # Either estimate of the variance alone is too small when a class is rare.
    expected_counts = np.outer(counts.sum(axis=1), class_fractions)
    variance = max((counts * row_gains**2).sum(), (expected_counts * row_gains**2).sum())
    # `best_ranks` is the best of many mappings, which the threshold corrects for.
    log_mapping_count = max(len(changed) - 1, 1) * np.log(len(all_ranks) - 1)
    if (counts * row_gains).sum() > np.sqrt(variance * (_MIN_Z_SCORE**2 + 2 * log_mapping_count)):
        best_mapping = dict(zip(labels, best_ranks.tolist(), strict=True))
        raise ClassCodeError(
            "y holds class codes that do not follow the sorted order of the labels "
            f"{format_values(labels)}: the training rows fit {best_mapping} better. "
            "Pass the labels themselves as y."
        )


def _add_absent_labels(
    labels: tuple[Value, ...], classes: NDArray[Any], class_indices: IndexArray
) -> NDArray[Any]:
    """Return `classes` plus the labels with a class index of -1, unless those suggest an error."""
    absent_labels = [label for label, index in zip(labels, class_indices, strict=True) if index < 0]
    unmatched_classes = np.delete(classes, class_indices[class_indices >= 0])
    unmatched_keys = {normalize_value(value).casefold() for value in unmatched_classes}
    differs_in_case = any(
        normalize_value(label).casefold() in unmatched_keys for label in absent_labels
    )
    is_disjoint = len(absent_labels) == len(labels) and min(len(labels), len(classes)) > 1
    new_classes = _cast_labels(absent_labels, classes)
    if new_classes is None or differs_in_case or is_disjoint:
        raise DataError(
            f"The drawing has the labels {format_values(absent_labels)}, which are not among the "
            f"classes of y: {format_values(classes.tolist())}. Rename the labels to those classes."
        )
    return np.unique(np.concatenate([classes, new_classes]))


def _cast_labels(labels: list[Value], classes: NDArray[Any]) -> NDArray[Any] | None:
    """Return `labels` in the dtype of `classes`, or None if that dtype cannot represent them."""
    if isinstance(classes[0], str):
        return np.array([*map(str, labels)], object if classes.dtype == object else str)
    try:
        integers = [int(normalize_value(label)) for label in labels]
        cast_labels = np.array(integers, classes.dtype)
    except ValueError, OverflowError:
        return None
    return cast_labels if cast_labels.tolist() == integers else None
