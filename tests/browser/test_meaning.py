"""Regions mean what was intended: hierarchies, unbounded sides, dates and time zones."""

import numpy as np
import pandas as pd
from playwright.sync_api import expect
from typer.testing import CliRunner

from drawtool.cli.app import app
from rules import Axis, InteractivePreprocessor
from tests.browser.driver import make_ellipse


def get_labels(editor, *points):
    frame = pd.DataFrame(points, columns=["x", "y"])
    return editor.drawing.label(frame).fillna("-").tolist()


def assert_fill_matches_labels(editor):
    """Compare the painted area of the only region with the labels, across the view."""
    fractions = np.random.default_rng(0).uniform(0.01, 0.99, (300, 2))
    (left, right), (bottom, top) = editor.get_axis_ranges()
    points = [(left + x * (right - left), top - y * (top - bottom)) for x, y in fractions]
    is_filled = editor.page.evaluate(
        """async (fractions) => {
            await new Promise(requestAnimationFrame) // a pan replaces the polygon in the next frame
            const polygon = document.querySelector(".surface polygon[data-region]")
            const {width, height} = polygon.ownerSVGElement.getBoundingClientRect()
            const points = fractions.map(([x, y]) => new DOMPoint(x * width, y * height))
            return points.map((point) => polygon.isPointInFill(point))
        }""",
        fractions.tolist(),
    )
    assert any(is_filled)
    assert is_filled == [label != "-" for label in get_labels(editor, *points)]


def test_child_and_inner_region_win_and_appear_as_tree(editor):
    editor.draw_box((1.5, 1.5), (3.5, 3.5)).press_keys("2").draw_box((0.5, 0.5), (8.5, 8.5))
    assert get_labels(editor, (3, 3), (7, 7)) == ["A", "B"]
    editor.click_point((3, 3))
    editor.page.get_by_label("Wins over B (r2)").uncheck()
    expect(editor["#conflict"]).to_have_text("4 in conflict")
    editor.page.get_by_label("Wins over").check()
    editor.page.get_by_label("Priority", exact=False).first.fill("-1")
    editor.press_keys("Enter")
    assert get_labels(editor, (3, 3)) == ["B"]

    editor["tr[data-region=r2]"].click()
    editor.click_button("Chart inside").select_axes("x", "y", 1).press_keys("Escape")
    editor["#labels .row"].first.click()
    editor.draw_box((4.6, 4.6), (8.2, 8.2), 1)
    assert get_labels(editor, (7, 7), (7, 2)) == ["A", "B"]
    expect(editor["#conflict"]).to_have_text("0 in conflict")
    expect(editor["#regions .share"]).to_have_text(["52.9% of all rows", "25.0% of rows in B (r2)"])
    expect(editor["#chart-list .name"]).to_have_text(["x vs y", "x vs y in B (r2)"])
    expect(editor[".branch"]).to_have_count(2)


def test_box_over_edge_is_unbounded_and_inspector_changes_sides(editor):
    editor.draw_box((6.5, 2.5), (10.8, 5.5))
    assert get_labels(editor, (50_000, 4), (50_000, 6), (6, 4)) == ["A", "-", "-"]
    expect(editor[".arrowhead"]).to_have_count(1)
    editor.mouse.move(*editor.to_pixels([(3, 3)])[0])
    editor.mouse.wheel(0, 300)
    editor.page.wait_for_timeout(200)
    assert editor.get_axis_ranges()[0][1] > 14
    assert_fill_matches_labels(editor)

    editor.click_point((13, 4))
    editor.drag_mouse(editor.to_pixels([editor.drawing.regions[0].outline[1], (12, 1.5)]))
    assert get_labels(editor, (50_000, 2), (50_000, 5)) == ["A", "A"]
    editor.click_button("No limit at the top")
    assert get_labels(editor, (50_000, 50_000)) == ["A"]
    assert_fill_matches_labels(editor)
    editor.click_button("No limit at the right")
    assert get_labels(editor, (50_000, 4), (7, 50_000)) == ["-", "A"]
    editor.press_keys("Control+z")
    assert editor.drawing.regions[0].unbounded == ("right", "top")


def test_lasso_over_edge_is_unbounded_where_it_crosses(editor):
    editor.draw_lasso(make_ellipse(4, 9, 2, 2))
    assert get_labels(editor, (4, 1e6), (2.1, 1e6), (2.2, 9)) == ["A", "-", "A"]
    editor.press_keys("Control+z")
    # Two arms that join beyond the edge: cutting the outline there retraces the gap between them.
    editor.draw_lasso([(6, 1), (11, 1), (11, 7), (6, 7), (6, 5), (10.75, 5), (10.75, 3), (6, 3)])
    assert get_labels(editor, (1e6, 2), (1e6, 4), (8, 4)) == ["A", "A", "-"]
    editor.drag_mouse(editor.to_pixels([(8, 4), (3, 4)]), button="right")
    assert_fill_matches_labels(editor)


def test_dates_are_shown_and_typed_in_zone_of_column(editor_factory, tmp_path):
    times = pd.date_range("2022-03-07", periods=7 * 24, freq="h", tz="+09:00")
    frame = pd.DataFrame({"when": times.astype(str), "load": np.arange(len(times)) % 24})
    frame.to_csv(tmp_path / "load.csv", index=False)
    editor = editor_factory(frame.assign(when=times), Axis("when", "date"), "load")
    expect(editor[".time-zone"]).to_have_text("UTC+09:00")
    expect(editor["#rows tbody tr"].first).to_contain_text("2022-03-07 00:00:00+09:00")
    ticks, texts = editor.evaluate_plot(
        """((ticks) => [ticks, plot.below[0].formatter.doFormat(ticks, {})])(
            plot.below[0].ticker.get_ticks(plot.x_range.start, plot.x_range.end).major)"""
    )
    assert ticks
    assert ticks == [pd.Timestamp(text, tz="+09:00").timestamp() * 1000 for text in texts]
    noon = pd.Timestamp("2022-03-10 12:00+09:00").timestamp() * 1000
    editor.mouse.move(*editor.to_pixels([(noon, 12)])[0])
    expect(editor["#tip"]).to_contain_text("2022-03-10 12:00:00+09:00")

    editor.draw_box((noon - 1e8, -0.5), (noon + 1e8, 23.5)).click_point((noon, 5))
    editor.click_button("Coordinates")
    for index in range(4):
        editor.page.get_by_label(f"when (UTC+09:00) {index + 1}").fill("2022-03-10")
    editor.click_button("Apply")
    assert editor.count_region_rows("r1") == 24
    expected = (times.day == 10).tolist()
    arguments = [editor.rules_path, tmp_path / "load.csv", "-o", tmp_path / "out.csv"]
    assert CliRunner().invoke(app, ["apply", *map(str, arguments)]).exit_code == 0
    assert pd.read_csv(tmp_path / "out.csv")["drawn_label"].notna().tolist() == expected
    for X in (frame, frame.assign(when=times.tz_convert("America/Chicago"))):
        counts = InteractivePreprocessor(editor.drawing).fit_transform(X)
        assert np.asarray(counts)[:, 0].tolist() == expected
