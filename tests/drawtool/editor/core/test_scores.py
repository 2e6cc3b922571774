"""Compares the live scores with a per-row reference computation."""

import numpy as np
import pandas as pd
import pytest

from drawtool.editor.core import edits
from drawtool.editor.core.scores import get_scores
from drawtool.editor.core.snapshot import Snapshot
from drawtool.editor.core.visible_rows import VisibleRows
from rules import Axis, Chart, Drawing, Parent, Region


def generate_case(seed):
    generator = np.random.default_rng(seed)
    frame = pd.DataFrame(generator.uniform(size=(400, 3)), columns=list("xyz"))
    frame["kind"] = generator.choice(list("abc"), len(frame))
    frame = frame.mask(generator.uniform(size=frame.shape) < 0.1)
    regions = [
        Region(
            f"r{index}",
            label=[*"abcd", None][generator.integers(5)],
            priority=int(generator.integers(4) == 0),
            outline=generator.uniform(size=(5, 2)).tolist(),
        )
        for index in range(9)
    ]
    charts = [
        Chart("c1", Axis("x"), Axis("y"), regions=regions[:6]),
        Chart("c2", Axis("y"), Axis("z"), Parent("r0", bool(seed % 2)), regions=regions[6:]),
    ]
    return frame, Drawing("kind", default_label="a" if seed % 3 else None, charts=charts)


@pytest.mark.parametrize("seed", range(6))
def test_scores_match_per_row_computation(seed):
    frame, drawing = generate_case(seed)
    scores, explanation = (
        get_scores(Snapshot(drawing, VisibleRows(frame, drawing))),
        drawing.explain(frame),
    )
    known, covered = frame.kind.notna(), explanation.status != "uncovered"

    def compute_correct_mask(drawing):
        return drawing.label(frame).astype(object) == frame.kind

    assert scores.coverage == pytest.approx(covered.mean())
    assert scores.conflict_count == (explanation.status == "conflict").sum()
    assert scores.accuracy == pytest.approx(compute_correct_mask(drawing)[known].mean())
    assert scores.accuracy_covered == pytest.approx(
        compute_correct_mask(drawing)[known & covered].mean()
    )
    assert scores.unplaceable_by_chart["c1"] == frame[["x", "y"]].isna().any(axis=1).sum()
    for true_class, counts in zip(scores.confusion.classes, scores.confusion.counts, strict=True):
        drawn = explanation.label[frame.kind == true_class].astype(object).fillna("none")
        assert counts == [(drawn == (label or "none")).sum() for label in scores.confusion.labels]
    for region in drawing.regions:
        score, in_region = scores.regions[region.id], explanation.regions.map(set).ge({region.id})
        ablated = edits.change_region(drawing, region.id, label=None)
        assert score.row_count == in_region.sum()
        assert score.conflict_count == (in_region & (explanation.status == "conflict")).sum()
        assert (
            score.loss == compute_correct_mask(drawing).sum() - compute_correct_mask(ablated).sum()
        )
        if region.label and (in_region & known).any():
            precision = (frame.kind[in_region & known] == region.label).mean()
            assert score.precision == pytest.approx(precision)
