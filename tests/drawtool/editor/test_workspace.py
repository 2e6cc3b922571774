import gc
import json
import threading
import weakref
from dataclasses import asdict
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from drawtool.editor.autosave import Autosave
from drawtool.editor.core import edits
from drawtool.editor.core.holdout_options import HoldoutOptions
from drawtool.editor.core.scores import get_scores
from drawtool.editor.display.coloring import ColorBy, compute_coloring
from drawtool.editor.display.marks import Marks
from drawtool.editor.display.row_table import build_row_table
from drawtool.editor.drawing_files import get_rules_path
from drawtool.editor.replacement import open_drawing
from drawtool.editor.workspace import Workspace
from drawtool.tables import Table
from rules import Axis, DataError, Drawing, DrawingError, Region, Split

BILL_AXES = Axis("bill_length_mm"), Axis("bill_depth_mm")


def draw_region(workspace, left=33.0, label="Adelie"):
    outline = [(left, 15.123456789012345), (left + 10, 15.5), (left + 10, 22), (left, 22)]

    def add_box(drawing):
        drawing = edits.add_chart(drawing, *BILL_AXES)
        chart = next(chart for chart in drawing.charts if chart.axes == BILL_AXES)
        return edits.add_region(drawing, chart.id, Region("", label, outline=outline))

    return workspace.apply_edit(add_box)


@pytest.fixture
def workspace(open_workspace, penguins):
    return open_workspace(penguins, target="species")


def test_split_is_saved_on_open_and_drawing_after_each_edit(workspace, rules_path):
    initial = Drawing.load(rules_path)
    assert (initial.split is not None, workspace.rows.holdout_count) == (True, 86)
    drawn = draw_region(workspace)
    assert Drawing.load(rules_path) == drawn != initial
    workspace.undo()
    history = initial.history.replace(last_region_number=1)
    assert Drawing.load(rules_path) == initial.replace(history=history)
    workspace.redo()
    assert Drawing.load(rules_path) == drawn.replace(history=history)
    workspace.undo()
    draw_region(workspace, 40)
    assert not workspace.clients[""].redo_stack
    assert [region.id for region in workspace.drawing.regions] == ["r2"]


def test_reopening_with_shuffled_rows_preserves_scores_and_file(
    workspace, open_workspace, penguins, rules_path
):
    draw_region(workspace)
    before, content = get_scores(workspace.snapshot), rules_path.read_bytes()
    reopened = open_workspace(penguins.sample(frac=1, random_state=0))
    assert reopened.split_mismatch is None
    np.testing.assert_equal(asdict(get_scores(reopened.snapshot)), asdict(before))  # NaN equals NaN
    reopened.save()
    assert rules_path.read_bytes() == content


def test_holdout_rows_do_not_affect_labels_charts_or_axes(open_workspace, penguins, rules_path):
    penguins["ring"] = np.random.default_rng(0).permutation(len(penguins))
    options = HoldoutOptions(time="ring")  # the only split that is independent of the classes
    first = open_workspace(penguins, target="species", holdout_options=options)
    holdout_mask = first.drawing.split.sealed(penguins)
    penguins.loc[holdout_mask, ["species", "island", "bill_length_mm"]] = "Emperor", "Ross", 1e6
    rules_path.unlink()
    second = open_workspace(penguins, target="species", holdout_options=options)
    assert (second.drawing.labels, second.drawing.charts) == (
        first.drawing.labels,
        first.drawing.charts,
    )
    assert second.rows.get_extent(BILL_AXES[0]) == first.rows.get_extent(BILL_AXES[0])
    assert "Ross" not in second.rows.get_axis("island").categories


def test_concurrent_edits_are_all_saved(workspace, rules_path):
    threads = [threading.Thread(target=draw_region, args=(workspace, left)) for left in range(20)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert len(Drawing.load(rules_path).regions) == 20


def test_second_workspace_on_locked_file_is_rejected(workspace, rules_path, tmp_path):
    (tmp_path / "link.json").symlink_to(rules_path)
    for path in (rules_path, tmp_path / "link.json"):
        with pytest.raises(DrawingError, match="open in another drawtool"):
            Workspace(workspace.table, path)


@pytest.mark.parametrize(
    ("corrupt", "message"),
    [
        (lambda text: text[:-40], "rules.json"),
        (lambda text: "", "rules.json"),
        (lambda text: text.replace('"version": 2', '"version": 99'), "99"),
        (lambda text: text.replace("bill_depth_mm", "wing"), "other data.*'wing'"),
    ],
)
def test_corrupt_or_incompatible_file_raises_and_is_not_modified(
    workspace, open_workspace, penguins, rules_path, corrupt, message
):
    draw_region(workspace)
    rules_path.write_text(content := corrupt(rules_path.read_text()))
    with pytest.raises(DrawingError, match=message):
        open_workspace(penguins, target="species")
    assert rules_path.read_text() == content


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"target": "island"}, "made for the target 'species'"),
        ({"holdout_options": HoldoutOptions(holdout=0.5)}, "rows that were seen cannot be sealed"),
        (
            {"holdout_options": HoldoutOptions(group="island")},
            "rows that were seen cannot be sealed",
        ),
    ],
)
def test_reopening_with_different_target_or_split_is_rejected(
    workspace, open_workspace, penguins, options, message
):
    draw_region(workspace)
    with pytest.raises(DrawingError, match=message):
        open_workspace(penguins, **options)


def test_failed_save_is_retried_on_close(open_workspace, penguins, tmp_path):
    directory = tmp_path / "absent"
    workspace = Workspace(
        open_workspace(penguins).table, directory / "rules.json", target="species"
    )
    drawn = draw_region(workspace)
    assert workspace.autosave.error_message.startswith("Cannot write rules.json")
    directory.mkdir()
    workspace.close()
    assert Drawing.load(directory / "rules.json") == drawn


def test_human_learn_file_is_backed_up_before_conversion(open_workspace, grid, rules_path):
    polygons = {"1": {"x": [[0, 2, 2]], "y": [[0, 0, 2]]}}
    rules_path.write_text(
        original := json.dumps([{"chart_id": "a", "x": "x", "y": "y", "polygons": polygons}])
    )
    workspace = open_workspace(grid.assign(kind=(grid.x < 3).astype(int)), target="kind")
    assert workspace.drawing.split is None  # its author saw every row
    assert workspace.drawing.classes == (0, 1)
    assert rules_path.read_text() == original
    workspace.apply_edit(lambda drawing: drawing.replace(default_label=0))
    assert [backup.read_text() for backup in rules_path.parent.glob("rules.*.json")] == [original]


def test_opening_a_drawing_with_a_different_split_clears_the_split(workspace, penguins):
    other_split = Split.plan(penguins, target="species", seed=1)
    foreign = draw_region(workspace).replace(split=other_split, default_label="Gentoo")
    assert workspace.drawing.split not in (None, other_split)
    open_drawing(workspace, foreign)
    assert workspace.drawing == foreign.replace(split=None)


@pytest.mark.parametrize(
    ("frame", "options", "message"),
    [
        ({"x": [], "y": []}, {}, "no rows"),
        ({"x": [1.0, 2], "kind": list("ab")}, {"target": "kinds"}, "'kinds'.*'kind'"),
        ({"kind": list("abababab")}, {"target": "kind"}, "needs another column"),
        ({"note": [None, None]}, {}, "No column holds"),
        ({"x": [1.0, 2]}, {"holdout_options": HoldoutOptions(holdout=0.5)}, "--target"),
    ],
)
def test_unusable_table_raises_data_error(open_workspace, rules_path, frame, options, message):
    with pytest.raises(DataError, match=message):
        open_workspace(pd.DataFrame(frame), **options)
    assert not rules_path.exists()


def test_default_rules_path_is_in_data_directory():
    assert get_rules_path(Path("in/a.2026.csv.gz")) == Path("in/a.2026.rules.json")
    assert get_rules_path(Path("a.csv.zst")) == Path("a.rules.json")


def test_closed_workspace_releases_its_table(penguins, rules_path):
    def populate_caches(workspace):
        chart, snapshot = draw_region(workspace).charts[-1], workspace.snapshot
        get_scores(snapshot)
        build_row_table(snapshot, None, "", 0)
        for color_by in (ColorBy("target"), ColorBy("label"), ColorBy("column", "island")):
            Marks(snapshot.rows, chart, compute_coloring(snapshot, color_by)).build_points()

    workspace = Workspace(Table.from_frame(penguins.copy()), rules_path, target="species")
    populate_caches(workspace)
    references = [*map(weakref.ref, (workspace.table.frame, workspace.rows, workspace.rows.frame))]
    workspace.close()
    del workspace
    gc.collect()
    assert [reference() is None for reference in references] == [True, True, True]


def test_close_removes_only_its_own_lock_file(tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    (first := Autosave(tmp_path / "a.json")).close()
    assert not list(tmp_path.glob("*.lock"))
    second = Autosave(tmp_path / "a.json")
    first.close()
    with pytest.raises(DrawingError, match="open in another drawtool"):
        Autosave(tmp_path / "a.json")
    second.close()
