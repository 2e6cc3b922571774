"""Ranking of column pairs. The first chart waits for it, so it uses no SciPy or scikit-learn."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from itertools import combinations

import numpy as np
import pandas as pd

from drawtool.editor.suggest.features import select_feature_axes
from drawtool.editor.suggest.pair_scores import score_clustering, score_separation
from drawtool.editor.suggest.sample import Sample, TargetArray, merge_rare_classes, sample_rows
from rules.model.axis import Axis
from rules.utils.array_types import BoolArray, FloatArray, IndexArray

_SAMPLE_SIZE = 4_000
_MAX_PAIRED_COLUMNS = 64  # a wider table is first screened by univariate scores
_MAX_RANKED_CLASSES = 12
_JITTER_SCORE_FACTOR = 0.92  # per jittered axis, because such an axis offers few boundaries
_BASE_ROW_WEIGHT = 0.2  # for rows outside `focus_mask`: reduces the variance if the mask is small


@dataclass(frozen=True)
class RankedChart:
    """The axes of a candidate chart, with a `score` from 0 (uninformative) to 1."""

    x: Axis
    y: Axis | None
    score: float


def rank_charts(
    frame: pd.DataFrame,
    y_true: TargetArray | None,
    focus_mask: BoolArray | None = None,
    count: int = 12,
) -> list[RankedChart]:
    """Return between 1 and `count` charts in descending order of score.

    With `y_true`, the score is the class separation, weighted towards the rows in `focus_mask`.
    Without it, the score is the multimodality of those rows.
    """
    axes = select_feature_axes(frame)
    if focus_mask is not None and not focus_mask.any():
        focus_mask = None
    sample = _sample_labelled_rows(len(frame), y_true, focus_mask)
    if len(np.unique(sample.class_codes)) > 1:
        sample_focus = None if focus_mask is None else focus_mask[sample.row_indices]
        coordinates = sample.compute_coordinates(frame, axes)
        return rank_by_separation(axes, coordinates, sample.class_codes, count, sample_focus)
    sample = sample_rows(len(frame), None, _SAMPLE_SIZE // 2, focus_mask)
    coordinates = sample.compute_coordinates(frame, axes)
    return _rank_pairs(axes, coordinates, partial(score_clustering, axes, coordinates), count)


def rank_by_separation(
    axes: list[Axis],
    coordinates: FloatArray,
    class_codes: IndexArray,
    count: int,
    focus_mask: BoolArray | None = None,
) -> list[RankedChart]:
    """Rank pairs of `axes` by class separation. `coordinates` has shape (rows, axes)."""
    row_weights = np.ones(len(class_codes))
    if focus_mask is not None and focus_mask.any():
        row_weights = _BASE_ROW_WEIGHT + (1 - _BASE_ROW_WEIGHT) * focus_mask / focus_mask.mean()
    class_codes, _ = merge_rare_classes(class_codes, _MAX_RANKED_CLASSES)
    score_pairs = partial(score_separation, axes, coordinates, class_codes, row_weights)
    return _rank_pairs(axes, coordinates, score_pairs, count)


def select_best_axes(
    axes: list[Axis], coordinates: FloatArray, class_codes: IndexArray
) -> IndexArray:
    """Return the indices of the axes that vary and that best separate the classes on their own."""
    class_codes, _ = merge_rare_classes(class_codes, _MAX_RANKED_CLASSES)
    score_pairs = partial(
        score_separation, axes, coordinates, class_codes, np.ones(len(class_codes))
    )
    return _screen_axes(coordinates, score_pairs)


def select_second_axis(axes: list[Axis], coordinates: FloatArray, class_codes: IndexArray) -> Axis:
    """Return the axis that gives the best class separation when paired with `axes[0]`."""
    pairs = np.array([(0, index) for index in range(1, len(axes))])
    class_codes, _ = merge_rare_classes(class_codes, _MAX_RANKED_CLASSES)
    scores = score_separation(axes, coordinates, class_codes, np.ones(len(class_codes)), pairs)
    return axes[1 + int(scores.argmax())]


def _sample_labelled_rows(
    row_count: int, y_true: TargetArray | None, focus_mask: BoolArray | None
) -> Sample:
    """Return a sample that includes rows of `focus_mask`, however few it selects."""
    sample = sample_rows(row_count, y_true, _SAMPLE_SIZE)
    if focus_mask is None or y_true is None or row_count <= _SAMPLE_SIZE:
        return sample
    focus_sample = sample_rows(row_count, y_true, _SAMPLE_SIZE // 8, focus_mask)
    row_indices, first_occurrences = np.unique(
        np.append(sample.row_indices, focus_sample.row_indices), return_index=True
    )
    class_codes = np.append(sample.class_codes, focus_sample.class_codes)[first_occurrences]
    return Sample(row_indices, class_codes, np.ones(len(row_indices)))


def _rank_pairs(
    axes: list[Axis],
    coordinates: FloatArray,
    score_pairs: Callable[[IndexArray], FloatArray],
    count: int,
) -> list[RankedChart]:
    """`score_pairs` takes pairs of axis indices; the pair (i, i) gives the univariate score."""
    indices = _screen_axes(coordinates, score_pairs)
    if len(indices) == 1:
        (score,) = score_pairs(np.column_stack([indices, indices]))
        return [RankedChart(axes[indices[0]], None, float(np.clip(score, 0, 1)))]
    pairs = np.array(list(combinations(indices, 2)))
    jittered_counts = np.array([axis.jitter for axis in axes])[pairs].sum(axis=1)
    scores = score_pairs(pairs)
    scores *= np.where(scores > 0, _JITTER_SCORE_FACTOR**jittered_counts, 1)
    best = np.lexsort([jittered_counts, -scores])[:count]
    return [
        RankedChart(axes[x], axes[y], float(np.clip(score, 0, 1)))
        for (x, y), score in zip(pairs[best], scores[best], strict=True)
    ]


def _screen_axes(
    coordinates: FloatArray, score_pairs: Callable[[IndexArray], FloatArray]
) -> IndexArray:
    """Return the indices of up to `_MAX_PAIRED_COLUMNS` axes that vary, by univariate score."""
    is_finite = np.isfinite(coordinates)
    minima = coordinates.min(axis=0, where=is_finite, initial=np.inf)
    indices = np.flatnonzero(coordinates.max(axis=0, where=is_finite, initial=-np.inf) > minima)
    if len(indices) <= _MAX_PAIRED_COLUMNS:
        return indices if len(indices) else np.arange(min(coordinates.shape[1], 2))
    scores = score_pairs(np.column_stack([indices, indices]))
    return np.sort(indices[np.argsort(-scores, kind="stable")[:_MAX_PAIRED_COLUMNS]])
