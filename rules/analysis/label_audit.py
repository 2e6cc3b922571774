"""Measures how often the regions' labels are right, from a blind review of random rows.

Each row has a permanent random priority, hashed from its key. The rows of one drawn label are a
stratum, and are reviewed in order of priority. Its sample is its rows up to the first one without
an answer: a simple random sample under any regions, so answers stay valid when regions move.
Manual labels play no part, since those rows were not chosen at random.
"""

from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
lazy from scipy.special import betaincinv

from rules.data.columns import Columns
from rules.data.repeats import number_occurrences
from rules.errors import DrawingError
from rules.matching.match import match_rows
from rules.matching.row_keys import hash_row_keys
from rules.matching.row_labels import LabelledRows, find_labelled_rows
from rules.model.base_drawing import BaseDrawing
from rules.utils.array_types import CountArray, IndexArray, UInt64Array

_TAIL_PROBABILITY = 0.025  # on each side of a 95% interval
_MAX_PRIORITY = np.iinfo(np.uint64).max


class Precision(NamedTuple):
    """The share of `row_count` rows that is right, and its 95% interval. NaN without a sample."""

    row_count: int
    sample_count: int
    correct_count: int
    precision: float
    low: float
    high: float


@dataclass(frozen=True)
class LabelAudit:
    """Counts for each of `drawing.classes`, and the row to review next, if any is left.

    `pending_count` answers are on labelled rows beyond the end of their stratum's sample.
    """

    row_counts: CountArray
    sample_counts: CountArray
    correct_counts: CountArray
    pending_count: int
    next_row: int | None

    @classmethod
    def from_answers(
        cls, labels: IndexArray, label_count: int, priorities: UInt64Array, answers: LabelledRows
    ) -> Self:
        """`labels` has each row's drawn label, as an index below `label_count`, or -1."""
        open_priorities = priorities.copy()
        open_priorities[answers.rows] = _MAX_PRIORITY
        cutoffs = np.full(label_count + 1, _MAX_PRIORITY)  # the last is for the label -1
        np.minimum.at(cutoffs, labels, open_priorities)
        drawn = labels[answers.rows]
        is_sampled = (drawn >= 0) & (priorities[answers.rows] < cutoffs[drawn])
        row_counts = np.bincount(labels + 1, minlength=label_count + 1)[1:]
        sample_counts = np.bincount(drawn[is_sampled], minlength=label_count)
        correct_labels = drawn[is_sampled & (drawn == answers.labels)]
        next_row = None
        if (sample_counts < row_counts).any():
            label = _choose_next_label(row_counts, sample_counts, cutoffs[:-1])
            next_row = int(np.argmax(open_priorities == cutoffs[label]))
        return cls(
            row_counts,
            sample_counts,
            np.bincount(correct_labels, minlength=label_count),
            int(((drawn >= 0) & ~is_sampled).sum()),
            next_row,
        )

    def estimate_precision(self, label_index: int | None = None) -> Precision:
        """Estimate the share right of one label's rows, or by default of all labelled rows."""
        strata = slice(None) if label_index is None else slice(label_index, label_index + 1)
        return _estimate_share(
            self.row_counts[strata], self.sample_counts[strata], self.correct_counts[strata]
        )


def compute_priorities(key_hashes: UInt64Array) -> UInt64Array:
    """Return a distinct random number for each row. Equal rows count as separate draws."""
    return number_occurrences(key_hashes)


def audit_labels(drawing: BaseDrawing, X: Any) -> pd.DataFrame:
    """Return what the review of `drawing` shows about `X`, the table that was reviewed.

    There is one row for each label, and a last one, with a missing `label`, for all labelled rows.
    `precision` is the share that the regions label rightly, and `low` to `high` its 95% interval.
    Sealed rows are left out, as they are on the page.
    """
    if drawing.row_key is None or not drawing.review_answers:
        raise DrawingError("The drawing has no review answers. Use Review on the page first.")
    data = Columns.from_data(X).mask_missing_codes(drawing.reading.missing_codes)
    if drawing.split:
        is_visible = ~drawing.split.sealed(data)
        data = Columns({name: data.get_series(name).array[is_visible] for name in data.names})
    matches = match_rows(drawing, data)
    audit = LabelAudit.from_answers(
        matches.expand_to_rows(matches.votes.label),
        len(drawing.classes),
        compute_priorities(hash_row_keys(drawing.row_key, data)),
        find_labelled_rows(drawing, drawing.review_answers, data),
    )
    frame = pd.DataFrame(map(audit.estimate_precision, [*range(len(drawing.classes)), None]))
    frame.insert(0, "label", pd.Series([*drawing.classes, None], dtype=object))
    return frame


def _choose_next_label(
    row_counts: CountArray, sample_counts: CountArray, next_priorities: UInt64Array
) -> int:
    """Allocate in proportion to the square root of a label's size, so that rare labels are seen.

    The random offset keeps the order of the labels unpredictable, and so the review blind.
    """
    offsets = 2 * (next_priorities % np.uint64(1024)) / 1024
    progress = (sample_counts + offsets) / np.sqrt(np.maximum(row_counts, 1))
    return int(np.where(sample_counts < row_counts, progress, np.inf).argmin())


def _estimate_share(
    row_counts: CountArray, sample_counts: CountArray, correct_counts: CountArray
) -> Precision:
    """Return the stratified estimate. A stratum with no sample may be all wrong or all right."""
    totals = int(row_counts.sum()), int(sample_counts.sum()), int(correct_counts.sum())
    row_count, sample_count, correct_count = totals
    if not sample_count:
        return Precision(*totals, np.nan, np.nan, np.nan)
    has_sample = sample_counts > 0
    share, low, high = _compute_interval(
        row_counts[has_sample], sample_counts[has_sample], correct_counts[has_sample]
    )
    weight = float(row_counts[has_sample].sum() / row_count)
    return Precision(
        *totals,
        share,
        max(weight * low, correct_count / row_count),
        min(1 - weight * (1 - high), 1 - (sample_count - correct_count) / row_count),
    )


def _compute_interval(
    row_counts: CountArray, sample_counts: CountArray, correct_counts: CountArray
) -> tuple[float, float, float]:
    """Return the share, and the Clopper-Pearson interval at the effective sample size.

    That size is the smaller of Kish's, from the weights, and the one from the observed variance.
    """
    weights, shares = row_counts / row_counts.sum(), correct_counts / sample_counts
    share = float(row_counts @ shares / row_counts.sum())
    variance_factors = weights**2 * (1 - sample_counts / row_counts) / sample_counts
    if not variance_factors.any():  # every row has an answer
        return share, share, share
    size = 1 / variance_factors.sum()
    if variance := variance_factors @ (shares * (1 - shares)):
        size = min(size, share * (1 - share) / variance)
    correct, wrong = size * share, size * (1 - share)
    low = betaincinv(correct, wrong + 1, _TAIL_PROBABILITY) if correct else 0.0
    high = betaincinv(correct + 1, wrong, 1 - _TAIL_PROBABILITY) if wrong else 1.0
    return share, float(low), float(high)
