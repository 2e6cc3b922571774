import numpy as np
import pandas as pd
import pytest

from drawtool.editor.core.holdout_options import HoldoutOptions
from drawtool.editor.core.snapshot import Snapshot
from drawtool.editor.core.visible_rows import VisibleRows, create_drawing
from drawtool.editor.display.coloring import ColorBy, compute_coloring
from drawtool.editor.proposals import apply_proposal, propose_refit, propose_regions
from drawtool.editor.suggestion_service import build_thumbnails
from drawtool.editor.workspace import Workspace
from drawtool.tables import Table
from rules import Axis, Chart, Drawing, Region
from tests.drawtool.views.page_client import PageClient
from tests.rules.drawings import make_box


@pytest.fixture
def create_workspace(tmp_path):
    """A function that opens `frame` on one chart of x and y, with no holdout."""

    def create_workspace(frame, target=None, regions=()):
        chart = Chart("c1", Axis("x"), Axis("y"), regions=regions)
        return Workspace(
            Table.from_frame(frame),
            tmp_path / "rules.json",
            target=target,
            holdout_options=HoldoutOptions(holdout=0),
            initial_drawing=Drawing(target=target, charts=[chart]),
        )

    return create_workspace


def test_accepting_the_same_suggestion_twice_adds_no_duplicates(app, editor, workspace):
    other_editor = PageClient(app)
    for client in (editor, other_editor):
        client.run_action("suggest_regions", chart="c1", all_labels=True)
    for client in (editor, other_editor):
        client.run_action("accept_proposal")
    editor.run_action("suggest_regions", chart="c1", all_labels=True)
    editor.run_action("accept_proposal")
    assert sorted(region.label for region in workspace.drawing.regions) == ["high", "low"]
    assert editor.get_errors() == ["This chart already has the suggested regions."]


def test_adjustment_does_not_reopen_a_rejected_proposal(editor):
    editor.run_action("suggest_regions", chart="c1", all_labels=True)
    editor.send_request("adjust_proposal", value="0")
    editor.run_action("reject_proposal")
    assert editor.state["surfaces"]["c1"]["proposed"] == []


def test_thumbnails_show_every_row_of_a_rare_class():
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(10_000, 2)), columns=["x", "y"])
    frame["is_fraud"] = frame.index < 129
    drawing = create_drawing(frame, "is_fraud", HoldoutOptions(holdout=0))
    snapshot = Snapshot(drawing, VisibleRows(frame, drawing))
    for thumbnail in build_thumbnails(snapshot, compute_coloring(snapshot, ColorBy("target"))):
        *_, top_path = (part for part in thumbnail.svg.split("<path") if "h0" in part)
        assert (top_path.count("h0"), drawing.colors[True] in top_path) == (129, True)


def test_accepted_clusters_become_labels_without_a_target(create_workspace):
    centres = np.tile([(0, 0), (9, 0), (4, 9)], (50, 1))
    frame = pd.DataFrame(np.random.default_rng(0).normal(centres), columns=["x", "y"])
    snapshot = create_workspace(frame).snapshot
    proposal = propose_regions(snapshot, snapshot.drawing.charts[0], None, level=1)
    label_counts = apply_proposal(snapshot.drawing, proposal).label(frame).value_counts()
    assert label_counts.to_dict() == {"Cluster 1": 50, "Cluster 2": 50, "Cluster 3": 50}


def test_refit_reports_the_means_that_an_overridden_region_predicts(create_workspace, grid):
    frame = grid.assign(price=grid["x"] + grid["y"] / 7)
    regions = [
        Region("r1", outline=make_box(-0.5, -0.5, 7.5, 7.5)),
        Region("r2", outline=make_box(3.5, -0.5, 9.5, 9.5), priority=1),
    ]
    snapshot = create_workspace(frame, "price", regions).snapshot
    proposal = propose_refit(snapshot, "r1", level=0)
    drawings = snapshot.drawing, apply_proposal(snapshot.drawing, proposal)
    expected = [dict(drawing.fit_values(frame).values.regions)["r1"] for drawing in drawings]
    assert [proposal.original.mean, proposal.regions[0].mean] == pytest.approx(expected)


def test_first_region_gets_the_rare_class(create_workspace, start_app, grid):
    workspace = create_workspace(grid.assign(fraud=(grid.index < 3) * 1), "fraud")
    PageClient(start_app(workspace)).draw_box(0, 2)
    assert [region.label for region in workspace.drawing.regions] == [1]
