import random
import resource
import signal
import threading

import pytest
from playwright.sync_api import expect

from rules import Drawing
from tests.browser.driver import EditorDriver

DRAW_ARGUMENTS = ("draw", "grid.csv", "--rules", "rules.json")


@pytest.fixture
def grid_server_factory(server_factory, grid, tmp_path):
    grid.to_csv(tmp_path / "grid.csv", index=False)
    return lambda **options: server_factory(*DRAW_ARGUMENTS, **options)


def open_editor(page_factory, url, rules_path):
    page = page_factory()
    page.goto(url)
    return EditorDriver(page, rules_path).wait_until_idle()


def get_rendered_region_ids(editor):
    return set(
        editor["polygon[data-region]"].evaluate_all(
            "(shapes) => shapes.map((shape) => shape.dataset.region)"
        )
    )


def test_sigkill_during_rapid_edits_loses_no_confirmed_edit(
    grid_server_factory, page_factory, tmp_path
):
    rng, server = random.Random(0), grid_server_factory()
    editor = open_editor(page_factory, server.url, tmp_path / "rules.json")
    editor.keyboard.down("Shift")
    for _ in range(50):
        box_origins = editor.to_frame_pixels(
            [(rng.uniform(0.1, 0.9), rng.uniform(0.1, 0.9)) for _ in range(99)]
        )
        kill_timer = threading.Timer(rng.uniform(0.05, 0.3), server.process.kill)
        kill_timer.start()
        while kill_timer.is_alive():
            x, y = box_origins.pop()
            editor.drag_mouse([(x, y), (x + 12, y + 12)], steps=1, wait=False)
        expect(editor["#offline"]).to_be_visible()
        confirmed_ids = get_rendered_region_ids(editor)
        assert confirmed_ids <= {region.id for region in Drawing.load(editor.rules_path).regions}
        with editor.page.expect_navigation(timeout=60_000):
            server = grid_server_factory(port=server.port)
        assert confirmed_ids <= get_rendered_region_ids(editor.wait_until_idle())
    assert len(confirmed_ids) >= 25


def test_unconfirmed_edit_is_resent_after_restart(grid_server_factory, page_factory, tmp_path):
    first = grid_server_factory()
    editor = open_editor(page_factory, first.url, tmp_path / "rules.json").press_keys("2")
    first.process.send_signal(signal.SIGSTOP)
    editor.drag_mouse(editor.to_frame_pixels([(0.2, 0.2), (0.6, 0.2), (0.6, 0.6)]), wait=False)
    expect(editor["#saved"]).to_have_text("Saving…", use_inner_text=True)
    first.stop(signal.SIGKILL)
    expect(editor["#offline"]).to_contain_text("connection to drawtool is lost")
    with editor.page.expect_navigation():
        second = grid_server_factory(port=first.port)
    assert second.url != first.url
    assert [region.label for region in editor.drawing.regions] == ["B"]


def test_page_recovers_from_reload_and_closed_websocket(editor):
    editor.page.add_init_script(
        """const NativeWebSocket = WebSocket
        WebSocket = function (...args) { return (window.socket = new NativeWebSocket(...args)) }"""
    )
    editor.draw_box((1, 1), (3, 3)).page.reload()
    assert get_rendered_region_ids(editor.wait_until_idle()) == {"r1"}
    with editor.page.expect_navigation():
        editor.page.evaluate("socket.close()")
        expect(editor["#offline"]).to_be_visible()
    editor.wait_until_idle().draw_box((5, 5), (7, 7)).press_keys("Control+z", "Control+z")
    assert editor.drawing.regions == ()


def test_stalled_edits_are_replayed_in_order_and_failures_are_listed(editor, page_factory):
    editor.page.add_init_script(
        """const NativeWebSocket = WebSocket
        WebSocket = function (...args) { return (window.socket = new NativeWebSocket(...args)) }"""
    )
    editor.draw_box((1, 1), (3, 3)).draw_box((7, 1), (9, 3)).wait_until_idle().page.reload()
    other = open_editor(page_factory, editor.page.url, editor.rules_path)
    for tab, point in ((editor, (2, 2)), (other, (2, 2))):
        tab.wait_until_idle().mouse.click(*tab.to_pixels([point])[0])
        expect(tab.page.get_by_label("Note")).to_be_visible()
    editor.page.evaluate("() => { socket.send = () => {} }")
    editor.page.get_by_label("Note").fill("check these")
    editor.page.get_by_label("New label").fill("C")
    editor.keyboard.press("Enter")
    editor.drag_mouse(editor.to_frame_pixels([(0.5, 0.5), (0.8, 0.5), (0.8, 0.8)]), wait=False)
    other.press_keys("Delete")
    expect(editor["#saved"]).to_contain_text("not answering", use_inner_text=True)
    with editor.page.expect_event("dialog") as prompt:
        editor.page.once("dialog", lambda dialog: dialog.dismiss())
        editor.page.evaluate("location.reload()")
    assert prompt.value.type == "beforeunload"

    with editor.page.expect_navigation():
        editor.page.evaluate("socket.close()")
    expect(editor["#banner"]).to_contain_text("Set region note “check these”")
    assert [(r.id, r.label) for r in editor.drawing.regions] == [("r2", "A"), ("r3", "C")]
    expect(editor.click_button("Dismiss")["#banner"]).to_be_empty()


def test_undo_keeps_the_region_of_another_tab(editor, page_factory):
    other = open_editor(page_factory, editor.page.url, editor.rules_path)
    editor.draw_box((1, 1), (3, 3))
    other.draw_box((5, 5), (7, 7))
    editor.press_keys("Control+z").draw_box((1, 5), (3, 7))
    assert [region.id for region in editor.drawing.regions] == ["r2", "r3"]


def test_overwritten_file_is_reported_at_once_and_copied_on_exit(
    grid_server_factory, page_factory, tmp_path
):
    server = grid_server_factory()
    editor = open_editor(page_factory, server.url, tmp_path / "rules.json")
    drawing = editor.draw_box((1, 1), (3, 3)).drawing
    editor.rules_path.write_text("other content")
    expect(editor["#saved"]).to_have_text("Not saved", use_inner_text=True)
    output = server.stop()
    [backup_path] = tmp_path.glob("rules.*.json")
    assert backup_path.name in output
    assert (Drawing.load(backup_path), editor.rules_path.read_text()) == (drawing, "other content")


def test_edit_is_saved_when_tab_closes_immediately(editor, page_factory):
    url = editor.page.url
    editor.drag_mouse(
        editor.to_frame_pixels([(0.2, 0.2), (0.6, 0.2), (0.6, 0.6)]), wait=False
    ).page.close()
    assert len(open_editor(page_factory, url, editor.rules_path).drawing.regions) == 1


def test_failed_write_shows_status_and_offers_download(grid_server_factory, page_factory, tmp_path):
    server = grid_server_factory()
    editor = open_editor(page_factory, server.url, tmp_path / "rules.json")
    saved_drawing = editor.draw_box((1, 1), (3, 3)).drawing
    # As on a full disk, a write now fails after a partial write.
    resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (100, resource.RLIM_INFINITY))
    editor.draw_box((5, 5), (7, 7))
    expect(editor["#saved"]).to_have_text("Not saved", use_inner_text=True)
    assert editor.drawing == saved_drawing
    with editor.page.expect_download() as download:
        editor.click_button("Download the drawing")
    assert len(Drawing.load(download.value.path()).regions) == 2
    resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
    assert editor.click_button("Try again").drawing == Drawing.load(download.value.path())
    expect(editor["#banner"]).to_be_empty()


def test_unsaved_edits_are_downloadable_after_server_exit(
    grid_server_factory, page_factory, tmp_path
):
    server = grid_server_factory()
    editor = open_editor(page_factory, server.url, tmp_path / "rules.json")
    resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (100, resource.RLIM_INFINITY))
    editor.draw_box((5, 5), (7, 7))
    server.stop(signal.SIGKILL)
    grid_server_factory(port=server.port)
    editor.page.wait_for_timeout(1_000)  # longer than the page's reconnection interval
    with editor.page.expect_navigation(), editor.page.expect_download() as download:
        editor.get_button("Download my edits").click()
    assert len(Drawing.load(download.value.path()).regions) == 1


@pytest.mark.parametrize("choice", ["Keep my version", "Use the file's version"])
def test_external_modification_prompts_and_backs_up_other_version(editor, tmp_path, choice):
    external_drawing = editor.draw_box((1, 1), (3, 3)).drawing.replace(default_label="B")
    external_drawing.save(editor.rules_path)
    expect(editor.draw_box((5, 5), (7, 7))["#banner"]).to_contain_text("Something else has changed")
    assert editor.drawing == external_drawing
    current_drawing = editor.click_button(choice).drawing
    (backup_drawing,) = map(Drawing.load, tmp_path.glob("drawing0.*.json"))
    editor_version, file_version = (
        (current_drawing, backup_drawing)
        if choice == "Keep my version"
        else (backup_drawing, current_drawing)
    )
    assert len(editor_version.regions) == 2
    assert file_version.replace(history=external_drawing.history) == external_drawing


def test_concurrent_edits_from_twenty_tabs_are_all_saved(
    grid_server_factory, page_factory, tmp_path
):
    server = grid_server_factory()
    tabs = [open_editor(page_factory, server.url, tmp_path / "rules.json") for _ in range(20)]
    for index, tab in enumerate(tabs):
        x = 0.05 + index / 25
        first, *rest = tab.to_frame_pixels([(x, 0.2), (x + 0.03, 0.2), (x + 0.03, 0.6)])
        tab.mouse.move(*first)
        tab.mouse.down()
        for pixel in rest:
            tab.mouse.move(*pixel)
    server.process.send_signal(signal.SIGSTOP)  # so that all twenty edits arrive at once
    for tab in tabs:
        tab.mouse.up()
    server.process.send_signal(signal.SIGCONT)
    for tab in tabs:
        expect(tab["polygon[data-region]"]).to_have_count(20)
    assert len({region.outline for region in tabs[0].drawing.regions}) == 20


def test_sketch_is_saved_on_exit(server_factory, page_factory, tmp_path):
    server = server_factory("sketch")
    sketch = open_editor(page_factory, server.url, None)
    sketch.drag_mouse(sketch.to_frame_pixels([(0.3, 0.3), (0.6, 0.6)]))
    assert "sketch-1.csv" in server.stop()
    header, *rows = (tmp_path / "sketch-1.csv").read_text().splitlines()
    assert (header, len(rows) > 5) == ("x,y,label", True)
