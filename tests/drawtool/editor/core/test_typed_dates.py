"""Dates are shown and typed in the zone of their column, and a typed end day is included."""

import pandas as pd
import pytest

from drawtool.editor.core.gestures import format_coordinates, parse_coordinates
from drawtool.tables import Table, read_table
from rules import Axis, Chart, Drawing, DrawingError, Region
from tests.rules.drawings import make_box

RANGE = Region("r", "a", range=(0, 1))
BOX = Region("r", "a", outline=make_box(0, 0, 1, 1))


def type_coordinates(time_zone, region, *cells):
    chart = Chart(
        "c", Axis("t", "date", time_zone=time_zone), Axis("y") if region.outline else None
    )
    region = region.replace(**parse_coordinates(chart, region, cells))
    return Drawing(charts=[chart.replace(regions=[region])])


@pytest.mark.parametrize("region", [RANGE, BOX], ids=["range", "box"])
@pytest.mark.parametrize(
    ("time_zone", "first", "last", "hour_count"),
    [
        (None, "2022-03-30", "2022-03-31", 48),
        ("+09:00", "2022-03-10", "2022-03-10", 24),
        ("Europe/Berlin", "2022-03-27", "2022-03-27", 23),
        ("America/Santiago", "2022-04-02", "2022-04-02", 25),
        ("-03:30", "2022-02", "2022-02", 28 * 24),
        ("UTC", "2022", "2022", 365 * 24),
    ],
)
def test_typed_period_is_included_whole(region, time_zone, first, last, hour_count):
    cells = [first, "0", last, "0", last, "1", first, "1"] if region.outline else [first, last]
    drawing = type_coordinates(time_zone, region, *cells)
    hours = pd.date_range("2021-12-30", "2023-01-03", freq="h", tz=time_zone)
    frame = pd.DataFrame({"t": hours.append(hours - pd.Timedelta(1, "us")), "y": 0.5})
    periods = frame["t"].dt.tz_localize(None).astype(str).str[: len(first)]
    is_labelled = drawing.label(frame).notna()
    assert is_labelled.tolist() == periods.between(first, last).tolist()
    assert is_labelled.sum() == 2 * hour_count
    chart, typed = drawing.find_region("r")
    shown = [cell for point in format_coordinates(chart, typed) for cell in point]
    assert not any(":" in cell for cell in shown)
    assert typed.replace(**parse_coordinates(chart, typed, shown)) == typed


def test_end_at_midnight_is_shown_with_its_time_and_an_offset_is_respected():
    drawing = type_coordinates("+09:00", RANGE, "2022-03-09T15:00Z", "2022-03-31 00:00")
    assert "2022-03-10 <= t (UTC+09:00) <= 2022-03-31 00:00:00" in str(drawing)


@pytest.mark.parametrize("text", ["today", "2022-02-30", "31/03/2022", "9999-12-31"])
def test_invalid_date_is_rejected(text):
    with pytest.raises(DrawingError, match="is not a date such as"):
        type_coordinates(None, RANGE, "", text)


@pytest.mark.parametrize(
    ("time_zone", "expected"),
    [
        (None, None),
        ("UTC", "UTC"),
        ("Asia/Tokyo", "+09:00"),
        ("Europe/Paris", "Europe/Berlin"),
        ("Australia/Lord_Howe", "UTC"),
    ],
)
def test_zone_is_read_from_types_and_detected_in_text(tmp_path, time_zone, expected):
    frame = pd.DataFrame({"t": pd.date_range("2022", periods=3000, freq="3h", tz=time_zone)})
    frame.to_csv(tmp_path / "times.csv", index=False)
    typed, text = Table.from_frame(frame), read_table(tmp_path / "times.csv")
    assert typed.reading.resolve_column("t").time_zone == time_zone
    assert text.frame.equals(typed.frame)
    plain = Drawing(charts=[Chart("c", Axis("t", "date"), regions=[RANGE])])
    drawing = plain.replace(reading=text.reading)
    assert drawing.charts[0].x.time_zone == expected
    assert drawing.compute_rules_digest() == plain.compute_rules_digest()


def test_invalid_zone_is_rejected():
    with pytest.raises(DrawingError, match="got 'Tokio'"):
        Axis("t", "date", time_zone="Tokio")
    with pytest.raises(DrawingError, match="Only a date axis"):
        Axis("t", time_zone="UTC")
