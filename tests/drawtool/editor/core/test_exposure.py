"""The workspace records what it shows, and undo does not remove that record."""

import numpy as np
import pytest

from drawtool.editor.core import edits
from drawtool.editor.core.holdout_options import HoldoutOptions
from drawtool.editor.replacement import open_drawing
from rules import Axis, Drawing, Region, Split, compare


@pytest.fixture
def open_penguins(open_workspace, penguins):
    def open_with_options(**options):
        return open_workspace(penguins, target="species", holdout_options=HoldoutOptions(**options))

    return open_with_options


def draw_range(workspace, label="Gentoo", low=205):
    def edit(drawing):
        drawing = edits.add_chart(drawing, Axis("flipper_length_mm"), None)
        region = Region("", label, range=(low, None))
        return edits.add_region(drawing, drawing.charts[-1].id, region)

    return workspace.apply_edit(edit)


def run_benchmark(workspace, table, **options):
    return compare(workspace.autosave.path, table, opponents="dummy", **options)


def test_holdout_added_after_showing_every_row_is_not_fair(open_penguins, penguins):
    workspace = open_penguins(holdout=0)
    draw_range(workspace)
    workspace.undo()
    workspace = open_penguins(holdout=0.25)
    draw_range(workspace)
    assert "shown with none sealed" in workspace.split_mismatch
    assert "shown with none sealed" in run_benchmark(workspace, penguins).warnings[0]


def test_larger_holdout_scores_only_the_rows_that_were_never_shown(open_penguins, penguins):
    open_penguins(holdout=0.25)
    workspace = open_penguins(holdout=0.5)
    draw_range(workspace)
    report = run_benchmark(workspace, penguins)
    assert (workspace.rows.holdout_count, workspace.unseen_count) == (172, 86)
    assert (report.sealed, report.test_rows) == (True, 86)


def test_test_table_that_was_shown_without_a_holdout_is_not_fair(open_penguins, penguins):
    workspace = open_penguins(holdout=0)
    draw_range(workspace)
    assert not run_benchmark(workspace, penguins[::2], test=penguins[1::2]).sealed


def test_final_test_record_survives_undo_and_restart(open_penguins, penguins):
    workspace = open_penguins()
    draw_range(workspace)
    tested = draw_range(workspace, "Adelie", low=220)
    workspace.record_final_test(tested, "The first verdict.")
    workspace.apply_edit(lambda drawing: edits.change_region(drawing, "r1", name="long"))
    assert run_benchmark(workspace, penguins).sealed
    workspace.undo()
    workspace.undo()
    content = workspace.autosave.path.read_bytes()
    assert run_benchmark(workspace, penguins).warnings[0].endswith("The first verdict.")
    assert workspace.autosave.path.read_bytes() == content
    assert open_penguins().drawing.is_tuned


def test_opening_an_earlier_copy_keeps_the_final_test_record(open_penguins):
    workspace = open_penguins()
    earlier = draw_range(workspace)
    workspace.record_final_test(draw_range(workspace, "Adelie", low=220), "The first verdict.")
    open_drawing(workspace, earlier)
    assert Drawing.load(workspace.autosave.path).is_tuned


@pytest.mark.parametrize("is_version_1", [False, True])
def test_every_row_without_a_target_is_shown(open_workspace, penguins, is_version_1):
    penguins.loc[::2, "species"] = None
    split = Split("values", sorted(penguins.columns.drop("species")), 0.25, 0.75)
    initial_drawing = Drawing(target="species", split=split) if is_version_1 else None
    workspace = open_workspace(penguins, target="species", initial_drawing=initial_drawing)
    is_hidden = ~np.isin(penguins.index, workspace.rows.source_indices)
    assert penguins.species[is_hidden].notna().all()
    assert workspace.rows.holdout_count == workspace.unseen_count == is_hidden.sum() > 30


def test_renamed_target_does_not_reveal_the_holdout(open_penguins, open_workspace, penguins):
    draw_range(open_penguins())
    assert open_workspace(penguins.rename(columns={"species": "name"})).rows.holdout_count == 86


def test_rows_shown_under_other_ids_are_not_scored(open_workspace, penguins):
    table, options = penguins.assign(ring=penguins.index), HoldoutOptions(id="ring")
    draw_range(open_workspace(table, target="species", holdout_options=options))
    renumbered = table.sort_values("body_mass_g").assign(ring=range(len(table)))
    workspace = open_workspace(renumbered, target="species")
    draw_range(workspace, "Adelie", low=220)
    shown_indices = renumbered.index[workspace.rows.source_indices]
    unseen_indices = table.index[workspace.drawing.split.sealed(table)].difference(shown_indices)
    assert run_benchmark(workspace, table).test_rows == len(unseen_indices) < 40
