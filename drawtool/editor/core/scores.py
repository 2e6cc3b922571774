"""The live scores of a snapshot, computed on all the visible rows."""

from dataclasses import dataclass, field

import numpy as np

from drawtool.editor.core.instance_cache import cache_per_instance
from drawtool.editor.core.regression_scores import get_regression_fit
from drawtool.editor.core.snapshot import CORRECT, INCORRECT, Snapshot, compute_fraction
from rules.data.values import Value
from rules.matching.drawn_values import compute_pattern_values
from rules.matching.votes import CONFLICT, UNCOVERED, Votes
from rules.utils.array_types import CountArray, FloatArray

_MAX_CONFUSION_SIZE = 12


@dataclass(frozen=True)
class RegionScore:
    """`loss` is the decrease in correct rows if the region casts no vote.

    It counts labelled rows if there is no target, and is the rise in error if that is numeric.
    """

    row_count: int
    conflict_count: int
    loss: float
    precision: float = np.nan
    value: float = np.nan


@dataclass(frozen=True)
class Confusion:
    """Row counts by true class and drawn label. The label None means undecided."""

    classes: list[Value]
    labels: list[Value | None]
    counts: list[list[int]]


@dataclass
class Scores:
    """A fraction is NaN if its denominator is zero."""

    row_count: int
    covered_count: int
    conflict_count: int
    uncovered_count: int
    unplaceable_count: int
    unplaceable_by_chart: dict[str, int]
    label_counts: dict[Value, int] = field(default_factory=dict)
    regions: dict[str, RegionScore] = field(default_factory=dict)
    accuracy_covered: float = np.nan
    accuracy: float = np.nan
    confusion: Confusion | None = None
    error: float = np.nan
    error_of_mean: float = np.nan

    @property
    def coverage(self) -> float:
        return compute_fraction(self.covered_count, self.row_count)


@cache_per_instance(maxsize=1)
def get_scores(snapshot: Snapshot) -> Scores:
    """Return the cached scores. A row with any vote is covered, even if it is in conflict."""
    votes, pattern_sizes = snapshot.matches.votes, snapshot.class_counts.sum(axis=1)
    covered = (
        votes.region_counts > 0 if snapshot.rows.has_numeric_target else votes.status != UNCOVERED
    )
    visible_charts = (chart for chart in snapshot.drawing.charts if not chart.hidden)
    scores = Scores(
        row_count=int(pattern_sizes.sum()),
        covered_count=int(pattern_sizes[covered].sum()),
        conflict_count=int(pattern_sizes[votes.status == CONFLICT].sum()),
        uncovered_count=int(pattern_sizes[~covered].sum()),
        unplaceable_count=int(pattern_sizes[votes.unplaceable].sum()),
        unplaceable_by_chart={
            chart.id: snapshot.count_unplaceable(chart) for chart in visible_charts
        },
    )
    if snapshot.rows.has_numeric_target:
        _add_regression_scores(scores, snapshot, pattern_sizes)
        return scores
    labelled = _count_labels(snapshot, pattern_sizes)
    scores.label_counts = dict(zip(snapshot.drawing.classes, labelled.tolist(), strict=True))
    for index, region in enumerate(snapshot.drawing.regions):
        scores.regions[region.id] = _compute_region_score(snapshot, index, pattern_sizes)
    if snapshot.rows.classes:
        known_counts, outcomes = snapshot.class_counts[:, :-1], snapshot.compute_outcomes()[:, :-1]
        correct_counts = known_counts * (outcomes == CORRECT)
        scores.accuracy = compute_fraction(correct_counts.sum(), known_counts.sum())
        scores.accuracy_covered = compute_fraction(
            correct_counts[covered].sum(), known_counts[covered].sum()
        )
        scores.confusion = _compute_confusion(
            snapshot, known_counts, known_counts * (outcomes == INCORRECT)
        )
    return scores


def _count_labels(snapshot: Snapshot, pattern_sizes: CountArray) -> CountArray:
    """Count the rows of each label as the download does, with the manual labels."""
    labels, manual = snapshot.matches.votes.label, snapshot.manual_rows
    counts = np.bincount(labels + 1, pattern_sizes, len(snapshot.drawing.classes) + 1).astype(int)
    np.add.at(counts, labels[snapshot.matches.codes[manual.rows]] + 1, -1)
    np.add.at(counts, manual.labels + 1, 1)
    return counts[1:]


def _compute_region_score(snapshot: Snapshot, index: int, pattern_sizes: CountArray) -> RegionScore:
    matches, votes = snapshot.matches, snapshot.matches.votes
    patterns = np.flatnonzero(matches.inside[:, index] & (pattern_sizes > 0))
    sizes, known_counts = pattern_sizes[patterns], snapshot.class_counts[patterns, :-1]

    def count_correct(labels: CountArray) -> int:
        if not snapshot.rows.classes:
            return int(sizes[(labels >= 0) & (labels == votes.label[patterns])].sum())
        classes = snapshot.label_class_indices[labels]
        return int(known_counts[np.arange(len(patterns)), classes][classes >= 0].sum())

    inside_others = matches.inside[patterns]
    inside_others[:, index] = False
    ablated_votes = Votes(snapshot.drawing, inside_others, matches.abstentions[patterns])
    region_label = votes.region_labels[index]
    precision = np.nan
    if region_label >= 0 and snapshot.rows.classes:
        true_positives = count_correct(np.full(len(patterns), region_label))
        precision = compute_fraction(true_positives, known_counts.sum())
    return RegionScore(
        row_count=int(sizes.sum()),
        conflict_count=int(sizes[votes.status[patterns] == CONFLICT].sum()),
        loss=count_correct(votes.label[patterns]) - count_correct(ablated_votes.label),
        precision=precision,
    )


def _compute_confusion(
    snapshot: Snapshot, known_counts: CountArray, error_counts: CountArray
) -> Confusion:
    """Keep the top `_MAX_CONFUSION_SIZE` classes by errors, then labelled rows, then size."""
    classes, labels = snapshot.rows.classes, [*snapshot.drawing.classes, None]
    counts = np.zeros((len(labels), len(classes)), np.intp)
    np.add.at(counts, snapshot.matches.votes.label, known_counts)
    class_order = np.lexsort(
        (known_counts.sum(axis=0), counts[:-1].sum(axis=0), error_counts.sum(axis=0))
    )
    class_indices = np.sort(class_order[-_MAX_CONFUSION_SIZE:])
    label_counts = counts[:-1].sum(axis=1)
    if len(labels) <= 6:
        label_indices = np.arange(len(label_counts))
    else:
        most_frequent = np.argsort(label_counts)[-_MAX_CONFUSION_SIZE:]
        label_indices = np.sort(most_frequent[label_counts[most_frequent] > 0])
    label_indices = np.append(label_indices, -1)
    return Confusion(
        [classes[index] for index in class_indices],
        [labels[index] for index in label_indices],
        counts[np.ix_(label_indices, class_indices)].T.tolist(),
    )


def predict_patterns(snapshot: Snapshot) -> FloatArray:
    """Return the value of each pattern for a numeric target; NaN if it is unplaceable."""
    return compute_pattern_values(snapshot.matches, get_regression_fit(snapshot).means)


def _add_regression_scores(scores: Scores, snapshot: Snapshot, pattern_sizes: CountArray) -> None:
    fit = get_regression_fit(snapshot)
    scores.error, scores.error_of_mean = fit.error, fit.error_of_mean
    for index, region in enumerate(snapshot.drawing.regions):
        scores.regions[region.id] = RegionScore(
            row_count=int(pattern_sizes[snapshot.matches.inside[:, index]].sum()),
            conflict_count=0,
            loss=fit.compute_gain(region.id),
            value=float(fit.means.regions[index]),
        )
