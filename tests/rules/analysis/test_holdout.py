"""No analysis reveals the targets or the points of the rows that a drawing seals."""

import numpy as np
import pandas as pd
import pytest

from rules import Split, compute_statistics, diff_drawings, plot_drawing
from rules.analysis.inputs.batches import BatchReader
from rules.data.columns import Columns
from tests.rules.analysis.tables import BatchedScan, make_drawing, make_table


def read_holdout_mask(drawing, *tables):
    reader = BatchReader(drawing, [BatchedScan(table, 250) for table in tables])
    return np.concatenate([batch.is_holdout for batch in reader])


@pytest.mark.parametrize("options", [{}, {"id": "key"}, {"group": "key"}, {"time": "time"}])
def test_split_applies_to_its_own_table_and_not_to_next_month(options):
    table, later = (
        make_table(seed, start=start).assign(
            key=np.arange(600) % (40 if "group" in options else 600)
        )
        for seed, start in enumerate(["2026-01-01", "2026-05-01"])
    )
    drawing = make_drawing(split=Split.plan(table, target="kind", **options))
    expected = drawing.split.sealed(table)
    assert (read_holdout_mask(drawing, table[:300], table[300:]) == expected).all()
    assert (read_holdout_mask(drawing, table[::-1]) == expected[::-1]).all()
    assert drawing.split.sealed(later).any()
    assert not read_holdout_mask(drawing, later).any()
    assert (read_holdout_mask(drawing, table[:60]) == expected[:60]).all()
    cumulative = pd.concat([table, later, later], ignore_index=True).sample(frac=1, random_state=0)
    assert (read_holdout_mask(drawing, cumulative) == drawing.split.sealed(cumulative)).all()


def test_equal_rows_are_numbered_across_batches():
    table = make_table().drop(columns="time").round()
    drawing = make_drawing(split=Split.plan(table, target="kind"))
    assert drawing.split.discrete
    assert (read_holdout_mask(drawing, table) == drawing.split.sealed(table)).all()


def test_start_of_a_long_holdout_period_stays_sealed_beside_a_later_file():
    table = make_table(row_count=12_000).sort_values("time")
    drawing = make_drawing(split=Split.plan(table, target="kind", time="time"))
    first_sealed, later = table[9_010:9_100], make_table(1, 50, start="2026-05-01")
    assert read_holdout_mask(drawing, first_sealed, later).tolist() == [True] * 90 + [False] * 50


def test_reports_do_not_depend_on_sealed_targets():
    table = make_table()
    drawing = make_drawing(split=Split.plan(table, target="kind"))
    edited = drawing.delete_regions(["r2"]).replace(split=None)
    is_sealed = drawing.split.sealed(table)
    reports = [
        (
            compute_statistics(drawing, data, by="kind", reference=data).to_json(),
            diff_drawings(drawing, edited, data).to_json(),
            diff_drawings(edited, drawing, data).to_json(),
        )
        for data in (table, table.assign(kind=table["kind"].mask(is_sealed, "a")))
    ]
    assert reports[0] == reports[1]
    regions = compute_statistics(drawing, table).regions
    unsealed = drawing.replace(split=None)
    pd.testing.assert_series_equal(
        regions["share"], compute_statistics(unsealed, table).regions["share"]
    )
    visible_regions = compute_statistics(unsealed, table[~is_sealed]).regions
    pd.testing.assert_series_equal(regions["precision"], visible_regions["precision"])


def test_figure_has_only_visible_points_and_their_range():
    table = make_table()
    table.loc[table["time"].idxmax(), ["x", "y"]] = 1_000
    drawing = make_drawing(split=Split.plan(table, target="kind", time="time"))
    [axes] = plot_drawing(drawing, table, charts=["c1"]).axes
    expected = table.loc[~drawing.split.sealed(table), ["x", "y"]].dropna().to_numpy()
    assert sorted(axes.collections[0].get_offsets().tolist()) == sorted(expected.tolist())
    assert max(*axes.get_xlim(), *axes.get_ylim()) < 10
    assert "sealed rows left out" in axes.get_title("left")


@pytest.mark.parametrize("options", [{}, {"id": "key"}, {"group": "group"}, {"time": "day"}])
def test_small_extract_of_a_large_table_stays_sealed(options):
    table = make_table(row_count=40_000).assign(key=np.arange(40_000), group=np.arange(40_000) % 8)
    table["day"] = table["group"] // 2  # more rows share the last time than a sample holds
    drawing = make_drawing(split=Split.plan(table, target="kind", **options))
    expected = drawing.split.sealed(table)
    for start in range(0, 200, 20):
        rows = slice(start, start + 20)
        assert (read_holdout_mask(drawing, table[rows]) == expected[rows]).all()
    later = make_table(1).assign(key=np.arange(600) + 40_000, group=np.arange(600) % 8, day=4)
    assert not read_holdout_mask(drawing, later).any()


def test_ambiguous_data_are_explained_and_can_be_declared_new():
    table = make_table(row_count=20_000)
    drawing = make_drawing(split=Split.plan(table, target="kind"))
    keys = drawing.split.assign_rows(Columns(table)).keys
    unsampled = table[(keys >= drawing.split.cutoff) & (keys < drawing.split.sample_cutoff)][:50]
    scan = BatchedScan(unsampled, 250)
    assert "cannot be told from an extract" in str(diff_drawings(drawing, drawing, [scan]).notes)
    assert compute_statistics(drawing, [scan]).regions["target_count"].sum() == 0
    for data, expected in ((unsampled, 0), (table, drawing.split.sealed(table).sum())):
        scan = BatchedScan(data, 5_000)
        scan.is_new_data = True
        assert sum(batch.is_holdout.sum() for batch in BatchReader(drawing, [scan])) == expected
    notes = compute_statistics(drawing, table[:50].drop(columns="site")).notes
    assert "Sealed rows cannot be recognised without 'site'" in str(notes)
