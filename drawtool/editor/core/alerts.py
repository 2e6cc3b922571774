"""Scores for one rare class. An alert is a row that the drawing gives that class."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from drawtool.editor.core.instance_cache import cache_per_instance
from drawtool.editor.core.snapshot import Snapshot, compute_fraction
from drawtool.editor.core.visible_rows import VisibleRows
from rules.data.budget import AlertBudget
from rules.data.columns import Columns
from rules.data.target import MAX_CLASSES_WITH_POSITIVE, find_rare_classes
from rules.data.values import Value
from rules.matching.votes import Votes
from rules.utils.array_types import BoolArray, FloatArray

_MAX_CURVE_POINTS = 200


@dataclass(frozen=True)
class AlertOptions:
    """`amount_column` weights precision, recall and gain. The limits select regions to keep."""

    amount_column: str | None = None
    budget: AlertBudget | None = None
    min_precision: float | None = None


class OperatingPoint(NamedTuple):
    alert_count: int
    precision: float
    recall: float


@dataclass(frozen=True, eq=False)
class RankedRows:
    """A model's `scores` for the visible rows at `indices`, each standing for `weights` rows."""

    indices: NDArray[np.intp]
    weights: FloatArray
    scores: FloatArray


@dataclass(frozen=True)
class AlertScores:
    """`gains` has, by region id, the true alerts that the region adds minus the false ones.

    `curve` has the operating point after each region, the most precise first. `kept_ids` are the
    regions that satisfy the limits, or None without limits, and `kept_point` is their result.
    """

    label: Value
    point: OperatingPoint
    gains: dict[str, float]
    curve: list[tuple[str, OperatingPoint]]
    kept_ids: frozenset[str] | None
    kept_point: OperatingPoint | None
    model_point: OperatingPoint | None
    model_curve: list[OperatingPoint]


@cache_per_instance(maxsize=1)
def find_alert_classes(rows: VisibleRows) -> tuple[int, ...]:
    """Return the rare classes if there is one, or only one common class; largest first."""
    class_count = len(rows.classes)
    if not 2 <= class_count <= MAX_CLASSES_WITH_POSITIVE:
        return ()
    rare_classes = find_rare_classes(np.bincount(rows.class_codes)[:class_count])
    return tuple(rare_classes) if len(rare_classes) in (1, class_count - 1) else ()


def choose_alert_class(rows: VisibleRows, active_label: Value | None) -> int | None:
    """Return the index of the class to score: `active_label` if it is rare, else the default."""
    indices = find_alert_classes(rows)
    active_indices = [index for index in indices if rows.classes[index] == active_label]
    return next(iter([*active_indices, *indices]), None)


@cache_per_instance(maxsize=1)
def list_amount_columns(rows: VisibleRows) -> list[str]:
    """Return the numeric columns that have a positive value and no negative one."""
    numbers = rows.features.select_dtypes("number", exclude="timedelta")
    return [str(name) for name, column in numbers.items() if _is_amount(column)]


def _is_amount(column: Any) -> bool:
    return bool(column.count() and column.min() >= 0 and column.max() > 0)


@cache_per_instance(maxsize=1)
def _get_amounts(rows: VisibleRows, column: str | None) -> FloatArray | None:
    if column is None:
        return None
    return np.nan_to_num(Columns(rows.features).read_numbers(column), posinf=0)


class _Totals:
    """Sums over groups of rows: their number, and the weight of the true and of the false ones."""

    def __init__(self, sums: FloatArray) -> None:
        self.sums = sums  # (groups, 3)
        self._positive_weight = sums[:, 1].sum()

    def build_point(self, sums: Any) -> OperatingPoint:
        row_count, true_weight, false_weight = sums
        return OperatingPoint(
            round(row_count),
            compute_fraction(true_weight, true_weight + false_weight),
            compute_fraction(true_weight, self._positive_weight),
        )


def compute_alert_scores(
    snapshot: Snapshot, class_index: int, options: AlertOptions, model: RankedRows | None
) -> AlertScores:
    rows, matches, regions = snapshot.rows, snapshot.matches, snapshot.drawing.regions
    amounts = _get_amounts(rows, options.amount_column)
    weights = snapshot.class_counts
    if amounts is not None:
        weights = matches.count_rows(rows.class_codes, len(rows.classes) + 1, amounts)
    true_weights = weights[:, class_index]
    false_weights = np.delete(weights[:, :-1], class_index, axis=1).sum(axis=1)
    totals = _Totals(
        np.column_stack([snapshot.class_counts.sum(axis=1), true_weights, false_weights]) * 1.0
    )

    def find_alerts(is_kept: Any, patterns: Any = slice(None)) -> BoolArray:
        inside = matches.inside[patterns] & is_kept
        votes = Votes(snapshot.drawing, inside, matches.abstentions[patterns])
        return np.asarray(snapshot.label_class_indices[votes.label] == class_index)

    is_alert, gains = find_alerts(True), {}
    for index, region in enumerate(regions):
        patterns = np.flatnonzero(matches.inside[:, index])
        change = is_alert[patterns] * 1 - find_alerts(np.arange(len(regions)) != index, patterns)
        gains[region.id] = float(change @ (true_weights - false_weights)[patterns])

    is_alerting = snapshot.label_class_indices[matches.votes.region_labels] == class_index
    candidates = matches.inside & is_alerting & is_alert[:, None]
    curve = [(regions[i].id, point) for i, point in _rank_regions(candidates, totals, None, 0)]
    kept_ids = kept_point = None
    if options.budget or options.min_precision:
        max_alerts = (
            options.budget.compute_fraction(len(rows)) * len(rows) if options.budget else None
        )
        ranking = _rank_regions(candidates, totals, max_alerts, options.min_precision or 0)
        is_kept = ~is_alerting
        is_kept[[index for index, _ in ranking]] = True
        kept_ids = frozenset(
            region.id for region, kept in zip(regions, is_kept, strict=True) if kept
        )
        kept_point = totals.build_point(find_alerts(is_kept) @ totals.sums)

    point = totals.build_point(is_alert @ totals.sums)
    model_point, model_curve = None, list[OperatingPoint]()
    if model:
        is_positive = rows.class_codes[model.indices] == class_index
        model_amounts = 1.0 if amounts is None else amounts[model.indices]
        model_point, *model_curve = _trace_model(
            model, is_positive, model_amounts, point.alert_count / len(rows)
        )
    label = rows.classes[class_index]
    return AlertScores(label, point, gains, curve, kept_ids, kept_point, model_point, model_curve)


def _rank_regions(
    candidates: BoolArray, totals: _Totals, max_alerts: float | None, min_precision: float
) -> list[tuple[int, OperatingPoint]]:
    """Add the region whose new alerts are most precise, while any fits within the limits.

    `candidates`, of shape (patterns, regions), marks the alerts of each region.
    """
    ranking, total = list[tuple[int, OperatingPoint]](), np.zeros(3)
    remaining = np.einsum("pr,ps->rs", candidates, totals.sums)
    is_unclaimed = np.ones(len(candidates), bool)
    while True:
        row_counts, true_weights, false_weights = (total + remaining).T
        is_allowed = (remaining[:, 0] > 0) & (row_counts <= (max_alerts or np.inf) + 1e-6)
        is_allowed &= true_weights >= (min_precision - 1e-12) * (true_weights + false_weights)
        if not is_allowed.any():
            return ranking
        precisions = remaining[:, 1] / np.maximum(remaining[:, 1:].sum(axis=1), 1e-300)
        index = int(np.argmax(np.where(is_allowed, precisions, -1)))
        patterns = np.flatnonzero(candidates[:, index] & is_unclaimed)
        is_unclaimed[patterns] = False
        total += totals.sums[patterns].sum(axis=0)
        remaining -= np.einsum("pr,ps->rs", candidates[patterns], totals.sums[patterns])
        ranking.append((index, totals.build_point(total)))


def _trace_model(
    model: RankedRows, is_positive: BoolArray, amounts: Any, alert_fraction: float
) -> list[OperatingPoint]:
    """Return the point at `alert_fraction` of the rows, and then the points of the curve.

    Interpolation makes rows with equal scores share the alerts, as in the benchmark.
    """
    codes = np.unique(-model.scores, return_inverse=True)[1]
    factors = 1, amounts * is_positive, amounts * ~is_positive
    totals = _Totals(np.column_stack([np.bincount(codes, model.weights * f) for f in factors]))
    cumulative = np.vstack([np.zeros(3), totals.sums.cumsum(axis=0)])
    counts = cumulative[:, 0]
    curve_counts = np.geomspace(counts[1], counts[-1], _MAX_CURVE_POINTS)
    alert_counts = np.append(alert_fraction * counts[-1], curve_counts)
    sums = np.column_stack([np.interp(alert_counts, counts, column) for column in cumulative.T])
    return [totals.build_point(row) for row in sums]
