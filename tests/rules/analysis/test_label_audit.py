import numpy as np
import pandas as pd
import pytest
from scipy.stats import binomtest

from rules import Axis, Chart, Drawing, DrawingError, Region, Split, audit_labels
from rules.analysis.label_audit import LabelAudit, compute_priorities
from rules.data.columns import Columns
from rules.matching.row_keys import hash_row_keys
from rules.matching.row_labels import LabelledRows
from rules.model.manual_labels import RowKey, RowLabel

RUN_COUNT = 200
ROW_KEY = RowKey("id", ["id"], ["numbers"])


def review_rows(labels, truth, priorities, answered_rows, answer_count):
    """Add `answer_count` rows to `answered_rows` as the page would, and return the audit."""
    while True:
        rows = np.array(sorted(answered_rows), np.intp)
        audit = LabelAudit.from_answers(labels, 3, priorities, LabelledRows(rows, truth[rows]))
        if not answer_count or audit.next_row is None:
            return audit
        answered_rows.add(audit.next_row)
        answer_count -= 1


def simulate_review(seed, moves_regions):
    """Return the estimates and true shares, for three labels and overall, after 60 answers."""
    rng = np.random.default_rng(seed)
    labels = np.repeat([0, 1, 2], [800, 160, 40])
    is_wrong = rng.random(len(labels)) > np.array([0.95, 0.7, 0.4])[labels]
    truth = np.where(is_wrong, (labels + 2) % 3, labels)
    priorities = rng.integers(2**64 - 1, size=len(labels), dtype=np.uint64)
    answered_rows = set()
    review_rows(labels, truth, priorities, answered_rows, 45)
    if moves_regions:  # the rare label, which is sampled densely, takes rows of the common one
        labels[:60], labels[800:840] = 2, 0
    audit = review_rows(labels, truth, priorities, answered_rows, 15)
    is_correct = labels == truth
    shares = [*(is_correct[labels == label].mean() for label in range(3)), is_correct.mean()]
    return [audit.estimate_precision(label)[3:] for label in (0, 1, 2, None)], shares


@pytest.mark.parametrize("moves_regions", [False, True])
def test_intervals_cover_the_true_share_without_bias(moves_regions):
    runs = [simulate_review(seed, moves_regions) for seed in range(RUN_COUNT)]
    estimates, shares = map(np.array, zip(*runs, strict=True))
    precision, low, high = estimates.transpose(2, 0, 1)
    coverage = ((low <= shares) & (shares <= high)).mean(axis=0)
    assert coverage.min() >= 0.95
    errors = precision - shares
    assert (np.abs(errors.mean(axis=0)) < 3 * errors.std(axis=0) / RUN_COUNT**0.5).all()
    assert (high - low)[:, -1].mean() < 0.3


def test_one_large_stratum_has_the_exact_binomial_interval():
    audit = LabelAudit(np.array([10**9]), np.array([40]), np.array([34]), 0, None)
    assert audit.estimate_precision()[4:] == pytest.approx(binomtest(34, 40).proportion_ci())


def test_label_without_a_sample_may_be_all_wrong_or_all_right():
    audit = LabelAudit(np.array([10, 30]), np.array([10, 0]), np.array([8, 0]), 0, None)
    assert audit.estimate_precision(0)[3:] == pytest.approx((0.8, 0.8, 0.8))
    assert np.isnan(audit.estimate_precision(1).precision)
    assert audit.estimate_precision()[4:] == pytest.approx((8 / 40, 38 / 40))


@pytest.mark.parametrize("has_split", [False, True])
def test_audit_ignores_row_order_corrections_and_answers_that_were_not_sampled(has_split):
    frame = pd.DataFrame({"id": range(200), "x": np.linspace(0, 1, 200)})
    split = Split.plan(frame, id="id") if has_split else None
    visible = frame[~split.sealed(frame)] if split else frame
    ids = visible["id"].to_numpy()[
        compute_priorities(hash_row_keys(ROW_KEY, Columns(visible))).argsort()
    ]
    drawing = Drawing(
        charts=[Chart("c1", Axis("x"), regions=[Region("r1", "a", range=(0, 1))])],
        split=split,
        row_key=ROW_KEY,
    )
    with pytest.raises(DrawingError, match="no review answers"):
        audit_labels(drawing, frame)
    answers = [RowLabel(id, "a" if index % 4 else "b") for index, id in enumerate(ids[:20])]
    expected = audit_labels(drawing.replace(review_answers=answers), frame)
    assert expected.iloc[-1].tolist()[:5] == [None, len(visible), 20, 15, 0.75]
    corrected = drawing.replace(
        review_answers=[*answers, RowLabel(ids[50], "b")],
        manual_labels=[RowLabel(id, "b") for id in ids[::4]],
    )
    pd.testing.assert_frame_equal(audit_labels(corrected, frame[::-1]), expected)
