"""End to end: draw in a browser, save JSON, predict, benchmark."""

import json
import shutil
import subprocess
import sys
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from drawtool.demo import PENGUINS
from rules import Drawing, InteractiveClassifier
from tests.browser.driver import DRAWTOOL_PROGRAM, EditorDriver, make_ellipse


def test_draw_save_predict_benchmark(server_factory, page_factory, tmp_path, penguins):
    shutil.copy(PENGUINS, tmp_path)
    rules_path = tmp_path / "penguins.rules.json"
    server, page, hosts = (
        server_factory("draw", "penguins.csv", "--target", "species", program=DRAWTOOL_PROGRAM),
        page_factory(),
        set(),
    )
    page.on("request", lambda request: hosts.add(urlsplit(request.url).netloc))
    page.goto(server.url)
    editor = (
        EditorDriver(page, rules_path)
        .wait_until_idle()
        .select_axes("bill_length_mm", "bill_depth_mm")
    )
    expect(editor[".hint"]).to_contain_text("Drag around the Adelie points")

    editor.draw_lasso(make_ellipse(38, 18.4, 6, 3.2, turns=1.1))
    editor.press_keys("2").draw_lasso(make_ellipse(51, 18.9, 7, 2.1))
    editor.press_keys("3").draw_lasso(make_ellipse(48, 14.7, 9, 1.9))

    drawing = editor.drawing
    assert [region.label for region in drawing.regions] == ["Adelie", "Chinstrap", "Gentoo"]
    is_holdout = drawing.split.sealed(penguins)
    visible, holdout = penguins[~is_holdout], penguins[is_holdout]
    visible_accuracy = (drawing.label(visible) == visible.species).mean()
    expect(editor["#accuracy"]).to_have_text(f"{visible_accuracy:.1%}")
    expect(editor["#practice"]).to_contain_text("%")
    assert page.evaluate("document.documentElement.scrollHeight <= innerHeight")
    assert hosts == {urlsplit(server.url).netloc}

    model = InteractiveClassifier.from_json(rules_path).fit(visible, visible.species)
    holdout_accuracy = model.score(holdout, holdout.species)
    assert holdout_accuracy > 0.8

    editor.click_button("Final test").click_button("Run the test")
    expect(page.frame_locator(".report").locator("body")).to_contain_text(
        f"{holdout_accuracy:.3f}", timeout=90_000
    )

    assert "drawtool benchmark" in server.stop()
    assert server.process.returncode == 0
    arguments = [
        "benchmark",
        rules_path,
        "penguins.csv",
        "--target",
        "species",
        "--json",
        "out.json",
    ]
    subprocess.run([sys.executable, "-m", "drawtool", *arguments], cwd=tmp_path, check=True)
    report = json.loads((tmp_path / "out.json").read_text())
    assert (report["sealed"], report["test_rows"]) == (True, 86)
    assert report["scores"]["drawing"]["accuracy"]["value"] == pytest.approx(holdout_accuracy)

    page.goto(server_factory("draw", "penguins.csv").url)
    expect(editor["#accuracy"]).to_have_text(f"{visible_accuracy:.1%}")
    expect(editor["polygon[data-region]"]).to_have_count(3)
    reopened = Drawing.load(rules_path)
    assert reopened.replace(history=drawing.history) == drawing
    assert [test.regions for test in reopened.history.final_tests] == [("r1", "r2", "r3")]


def test_first_drag_in_demo_creates_region(server_factory, page_factory, tmp_path):
    server, page = server_factory("demo"), page_factory()
    page.goto(server.url)
    rules_path = tmp_path / "drawtool-demo" / "penguins.rules.json"
    editor = EditorDriver(page, rules_path).wait_until_idle()
    editor.drag_mouse(editor.to_frame_pixels(make_ellipse(0.4, 0.4, 0.2, 0.2)), steps=1)
    assert [region.label for region in editor.drawing.regions] == ["Adelie"]
    assert str(rules_path) in server.output
    assert "CC0" in server.output


def test_holdout_rows_are_never_sent_to_browser(server_factory, page_factory, tmp_path, penguins):
    penguins["tag"] = [f"bird{number:03}x" for number in range(len(penguins))]
    penguins.to_csv(tmp_path / "birds.csv", index=False)
    server, page, websocket_frames = (
        server_factory("draw", "birds.csv", "--target", "species"),
        page_factory(),
        [],
    )
    is_holdout = Drawing.load(tmp_path / "birds.rules.json").split.sealed(penguins)
    page.on(
        "websocket",
        lambda websocket: websocket.on(
            "framereceived", lambda frame: websocket_frames.append(str(frame))
        ),
    )
    page.goto(server.url)
    editor = EditorDriver(page).wait_until_idle().select_axes("bill_length_mm", "bill_depth_mm")
    plotted_points = editor.evaluate_plot("[...data.x].map((x, index) => [x, data.y[index]])")
    visible = penguins[~is_holdout].dropna(subset="bill_length_mm")
    assert sorted(plotted_points) == sorted(
        visible[["bill_length_mm", "bill_depth_mm"]].values.tolist()
    )
    for last_row_number in range(50, 276, 25):
        editor.click_button("Later rows")
        expect(editor["#rows header"]).to_contain_text(f"\N{EN DASH}{min(last_row_number, 258)}")
    editor.draw_lasso(make_ellipse(38, 18.4, 6, 3.2)).click_button("Final test").click_button(
        "Run the test"
    )
    editor[".report"].wait_for(timeout=90_000)
    received_text = "".join(websocket_frames)
    assert [tag in received_text for tag in penguins.tag] == (~is_holdout).tolist()
