"""The report's coverage figures, compared with the editor's live scores on the same rows."""

import numpy as np
import pytest

from drawtool.editor.core.scores import get_scores
from drawtool.editor.core.snapshot import Snapshot
from drawtool.editor.core.visible_rows import VisibleRows
from rules import CaseWhenRuler, compare
from tests.rules.drawings import make_range_drawing

RANGES = ("a", 0, 0.3), ("b", 0.2, 0.35), ("b", 0.8, 1)


@pytest.mark.parametrize("default_label", [None, "b"])
def test_accuracies_and_precisions_equal_editor_scores(table, default_label):
    table["x"] = table.x.mask(table.ward == 0)
    drawing = make_range_drawing(*RANGES, target="kind", default_label=default_label)
    train, test = table[:200], table[200:]
    report = compare(drawing, train, test=test, opponents=[])
    expected = get_scores(Snapshot(drawing, VisibleRows(test, drawing)))
    coverage = report.coverage["drawing"]
    assert expected.conflict_count > 0
    assert (coverage.fraction.value, coverage.on_covered.value, coverage.on_all.value) == (
        pytest.approx((expected.coverage, expected.accuracy_covered, expected.accuracy))
    )
    assert coverage.on_all.value < report.scores["drawing"]["accuracy"].value
    assert report.regions.id.tolist() == list(expected.regions)
    assert report.regions.rows.tolist() == [
        region.row_count for region in expected.regions.values()
    ]
    assert report.regions.precision.tolist() == pytest.approx(
        [region.precision for region in expected.regions.values()]
    )


def test_report_names_learned_class_of_uncovered_rows(table):
    test = table[200:]
    report = compare(
        make_range_drawing(("a", 0, 0.5)), table[:200], "kind", test=test, opponents=[]
    )
    count = int((test.x > 0.5).sum())
    assert report.scores["drawing"]["accuracy"].value == 1
    assert report.to_dict()["coverage"]["drawing"]["filled"] == [{"class": "b", "rows": count}]
    sentence = (
        f"a class learned from the training rows: b for {count}. Counting those rows as not "
        f"right, accuracy on all rows is {1 - count / 200:.3f}."
    )
    assert sentence in report.to_text()
    assert sentence in report.to_html()


@pytest.mark.parametrize(("default", "expected_accuracy"), [(None, 0.5), ("b", 1)])
def test_unmatched_rows_of_ruler_need_default_to_be_correct(table, default, expected_accuracy):
    ruler = CaseWhenRuler(default).add_rule(lambda d: d.x < 0.5, "a")
    report = compare(ruler, table, "kind", cv=2, opponents=[])
    assert report.coverage["rules"].on_all.value == expected_accuracy


def test_region_precision_follows_class_codes(table):
    y = np.where(table.pop("kind") == "a", 0, 1)
    drawing = make_range_drawing(("a", 0, 0.5), ("b", 0.5, 1))
    assert compare(drawing, table, y, opponents=[]).regions.precision.tolist() == [1, 1]
