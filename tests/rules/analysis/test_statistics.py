import json

import numpy as np
import pandas as pd
import pytest

from rules import (
    Axis,
    Chart,
    DataError,
    Drawing,
    DrawingError,
    MapReference,
    Region,
    compute_statistics,
)
from rules.model.reading import ColumnReading, Reading
from tests.map_inputs import make_numbers
from tests.rules.analysis.tables import BatchedScan, make_drawing, make_table
from tests.rules.drawings import make_box
from tests.simulation import drift


def assert_matches_explanation(regions, charts, drawing, table):
    explanation = drawing.explain(table)
    inside = {r.id: explanation["regions"].map({r.id}.issubset) for r in drawing.regions}
    outside_r1 = ~inside["r1"] & table["x"].notna()
    parent_counts = {"r3": inside["r1"].sum(), "r4": outside_r1.sum()}
    for region in drawing.regions:
        rows, actual = table[inside[region.id]], regions.loc[region.id]
        expected = {
            "row_count": len(rows),
            "share": len(rows) / len(table),
            "parent_share": len(rows) / parent_counts.get(region.id, len(table)),
            "precision": (rows["kind"].dropna() == region.label).mean() if region.label else np.nan,
            "median_z": rows["z"].median(),
        }
        assert actual[list(expected)].to_dict() == pytest.approx(expected, nan_ok=True)
    for chart in drawing.charts:
        expected_count = explanation["abstained"].map({chart.id}.issubset).sum()
        assert charts["abstained_count"][chart.id] == expected_count


@pytest.mark.parametrize("batch_size", [97, 600])
def test_statistics_match_the_explanation_of_each_row(batch_size):
    drawing, table = make_drawing(), make_table().sort_values("site", ascending=False)
    table.loc[::7, "kind"] = None
    table.loc[::11, "kind"] = "unlisted"
    report = compute_statistics(drawing, [BatchedScan(table, batch_size)], by="site")
    assert_matches_explanation(report.regions, report.charts, drawing, table)
    assert list(report.regions_by_group.index.unique("group")) == ["north", "south", "(missing)"]
    for site, rows in table.groupby(table["site"].fillna("(missing)")):
        frames = report.regions_by_group.loc[site], report.charts_by_group.loc[site]
        assert_matches_explanation(*frames, drawing, rows)


@pytest.mark.parametrize(
    ("by", "time_zone", "expected"),
    [
        ("time", None, ["2025-12", "2026-04"]),
        ("time:month", "Asia/Tokyo", ["2026-01", "2026-04"]),
        ("time:hour", "+05:45", ["2026-01-01 04:00", "2026-04-08 05:00"]),
        ("time:day", None, ["2025-12-31", "2026-04-08"]),
        ("time:week", None, ["2025-12-29", "2026-04-06"]),
        ("time:quarter", None, ["2025Q4", "2026Q2"]),
        ("time:year", None, ["2025", "2026"]),
        ("number", None, ["9", "10"]),
    ],
)
def test_groups_are_named_and_sorted(by, time_zone, expected):
    times = pd.to_datetime([None, "2026-04-08 00:00", "2025-12-31 23:00"])
    table = make_table(row_count=3).assign(time=times, number=[np.nan, 10, 9])
    reading = Reading(columns=[ColumnReading("time", "dates", time_zone=time_zone)])
    report = compute_statistics(make_drawing(reading=reading), table, by=by, medians=())
    assert list(report.charts_by_group.index.unique("group")) == [*expected, "(missing)"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"by": "sight"}, "no column 'sight'. Did you mean 'site'"),
        ({"by": "time:decade"}, "'decade' is not a period. Choose from 'hour'"),
        ({"by": "site:month"}, "must hold dates"),
        ({"by": "y"}, "more than 5,000 groups"),
        ({"medians": ["site"]}, "must hold numbers"),
        ({"reference": make_table().iloc[:0]}, "no rows in the reference"),
    ],
)
def test_bad_input_names_the_cause(options, message):
    with pytest.raises(DataError, match=message):
        compute_statistics(make_drawing(), make_table(row_count=5_100), **options)


def test_drawing_without_regions_is_rejected():
    with pytest.raises(DrawingError, match="no regions"):
        compute_statistics(Drawing(), make_table())


def test_change_is_reported_with_its_effect_and_interval():
    chart = Chart("c1", Axis("x"), regions=[Region("r1", "a", "alerts", range=(0, 1))])
    drawing = Drawing(target="kind", charts=[chart])
    reference = pd.DataFrame({"x": 1.0, "kind": ["a"] * 32 + ["b"] * 18})
    report = compute_statistics(drawing, reference.assign(kind="b"), reference=reference)
    [change] = report.changes.itertuples()
    assert (change.id, change.reference, change.current, change.effect) == ("r1", 0.64, 0, -0.64)
    assert -1 < change.low < -0.64 < change.high < 0
    assert "Region alerts: precision fell from 64.0% to 0% (-64.0 points; interval" in str(report)
    assert json.loads(report.to_json())["has_drift"] is True


def test_significant_but_trivial_differences_are_not_drift():
    rng = np.random.default_rng(0)
    reference, current = (drift.make_table(rng, 300_000, change) for change in (None, "trivial"))
    report = compute_statistics(drift.make_drawing(3), current, reference=reference, medians=())
    is_significant = (report.drift["low"] > 0) | (report.drift["high"] < 0)
    assert {"share", "abstention", "distribution"} <= set(report.drift["measure"][is_significant])
    assert not report.has_drift


@pytest.mark.parametrize("zero_fraction", [0, 0.9])
def test_unit_change_is_found_in_a_signed_or_mostly_zero_column(zero_fraction):
    reference, current = make_table(0, 3_000), make_table(1, 3_000)
    for table in (reference, current):
        table.loc[table.index < 3_000 * zero_fraction, "z"] = 0
    report = compute_statistics(make_drawing(), current.eval("z = z * 100"), reference=reference)
    change = report.changes.iloc[0]
    assert (change["kind"], change["id"]) == ("column", "z")
    assert change["current"] / change["reference"] == pytest.approx(100, rel=0.3)
    assert "check its unit" in str(report)


def test_numeric_target_is_compared_in_each_region():
    regions = [Region("low", range=(None, 0)), Region("high", range=(0, None))]
    drawing = Drawing(target="z", charts=[Chart("c1", Axis("y"), regions=regions)])
    current = make_table(1).eval("z = z + 2 * (y > 0)")
    report = compute_statistics(drawing, current, reference=make_table())
    assert report.changes[["id", "measure"]].to_numpy().tolist() == [["high", "target"]]
    assert report.regions["median_z"].tolist() == pytest.approx([0, 2], abs=0.3)


def test_missing_target_is_noted_and_the_rest_is_checked():
    current = make_table(1).drop(columns="kind")
    report = compute_statistics(make_drawing(), current, reference=make_table())
    assert set(report.drift["measure"]) == {"share", "abstention", "distribution"}
    assert "no column 'kind' in the table" in str(report)


@pytest.mark.parametrize(("unplaceable_fraction", "expected"), [(0.02, False), (0.3, True)])
def test_map_tolerates_the_abstentions_of_a_fresh_sample(unplaceable_fraction, expected):
    rows = make_numbers(40)[["n0", "n1", "n2"]]
    chart = Chart.from_map("c1", MapReference.fit(rows, list(rows)))
    drawing = Drawing(charts=[chart.replace(regions=[Region("r1", outline=make_box(0, 0, 1, 1))])])
    reference = pd.concat([rows] * 50, ignore_index=True)
    current = reference.copy()
    current.iloc[: int(unplaceable_fraction * len(current))] = np.nan
    checks = compute_statistics(drawing, current, reference=reference).drift.set_index("measure")
    assert checks.loc["abstention", "low"] > 0
    assert checks.loc["abstention", "changed"] == expected
