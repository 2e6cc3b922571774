import numpy as np
import pandas as pd
import pytest

from drawtool.editor.baseline_job import BaselineJob
from drawtool.editor.core.alerts import (
    AlertOptions,
    RankedRows,
    choose_alert_class,
    compute_alert_scores,
    list_amount_columns,
)
from drawtool.editor.core.snapshot import Snapshot
from drawtool.editor.core.visible_rows import VisibleRows
from rules import Drawing
from rules.data.budget import AlertBudget
from tests.rules.drawings import make_range_drawing

# By x: the numbers of fraud rows and of all rows.
GROUPS = {0: (10, 100), 1: (40, 50), 2: (15, 30), 3: (35, 9_820)}
FRAME = pd.DataFrame(
    [
        (float(x), 3.0 if x == 1 else 1.0, -1.0, "fraud" if index < fraud_count else "ok")
        for x, (fraud_count, row_count) in GROUPS.items()
        for index in range(row_count)
    ],
    columns=["x", "amount", "balance", "kind"],
)
DRAWING = make_range_drawing(*(("fraud", x, x) for x in range(3)), target="kind")
WIDE, TIGHT, MIDDLE = (region.id for region in DRAWING.regions)


def score_alerts(drawing=DRAWING, model=None, **options):
    snapshot = Snapshot(drawing, VisibleRows(FRAME, drawing))
    return compute_alert_scores(snapshot, 0, AlertOptions(**options), model)


def test_scores_and_gains_count_false_alarms():
    scores = score_alerts()
    assert scores.point == pytest.approx((180, 65 / 180, 0.65))
    assert scores.gains == {WIDE: -80, TIGHT: 30, MIDDLE: 0}
    assert [region_id for region_id, _ in scores.curve] == [TIGHT, MIDDLE, WIDE]
    assert scores.curve[1][1] == pytest.approx((80, 55 / 80, 0.55))
    assert scores.kept_ids is None


def test_overlap_counts_once_and_an_exception_gains_the_false_alarms_that_it_removes():
    drawing = make_range_drawing(("fraud", 0, 2), ("fraud", 1, 1), ("ok", 0, 0), target="kind")
    scores = score_alerts(drawing)
    assert list(scores.gains.values()) == [0, 0, 80]
    assert [point.alert_count for _, point in scores.curve] == [50, 80]


def test_amount_weights_the_scores_but_not_the_alert_count():
    scores = score_alerts(amount_column="amount")
    assert scores.point == pytest.approx((180, 145 / 280, 145 / 180))
    assert scores.gains[TIGHT] == 90
    assert list_amount_columns(VisibleRows(FRAME, DRAWING)) == ["x", "amount"]


@pytest.mark.parametrize(
    ("options", "expected_ids", "alert_count"),
    [
        ({"budget": AlertBudget.parse("0.8%")}, {TIGHT, MIDDLE}, 80),
        ({"budget": AlertBudget.parse(40)}, {MIDDLE}, 30),
        ({"budget": AlertBudget.parse(5)}, set(), 0),
        ({"min_precision": 0.8}, {TIGHT}, 50),
        ({"min_precision": 0.3}, {TIGHT, MIDDLE, WIDE}, 180),
    ],
)
def test_limits_select_regions(options, expected_ids, alert_count):
    scores = score_alerts(**options)
    assert (scores.kept_ids, scores.kept_point.alert_count) == (expected_ids, alert_count)


def test_model_is_scored_at_the_same_count_and_ties_share_alerts():
    scores = FRAME["x"].map({0: 0.1, 1: 0.8, 2: 0.5, 3: 0}).to_numpy()
    model = RankedRows(np.arange(len(FRAME)), np.ones(len(FRAME)), scores)
    only_wide = DRAWING.delete_regions([TIGHT, MIDDLE])
    assert score_alerts(only_wide, model).model_point == pytest.approx((100, 0.57, 0.57))


def test_baseline_sample_keeps_rare_rows_with_weights_that_undo_it():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"x": rng.random(100_000)})
    frame["kind"] = np.where(frame["x"] > 0.998, "fraud", "ok")
    job = BaselineJob(VisibleRows(frame, DRAWING), None, lambda: None)
    job._publish_result()
    ranking, is_fraud = job.rankings[0], (frame["kind"] == "fraud").to_numpy()
    assert is_fraud[ranking.indices].sum() == is_fraud.sum()
    assert ranking.weights.sum() == pytest.approx(len(frame))
    assert ranking.scores[is_fraud[ranking.indices]].mean() > 0.9


@pytest.mark.parametrize(
    ("counts", "active_label", "expected"),
    [([60, 40], 1, None), ([99, 1], 0, 1), ([95, 2, 3], 0, 2), ([95, 2, 3], 1, 1)],
)
def test_alert_class_is_the_rare_one(counts, active_label, expected):
    frame = pd.DataFrame({"x": np.arange(100.0), "kind": np.repeat(range(len(counts)), counts)})
    assert choose_alert_class(VisibleRows(frame, Drawing(target="kind")), active_label) == expected
