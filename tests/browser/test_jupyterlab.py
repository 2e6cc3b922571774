import json
import os
import shutil
import socket
import subprocess
import sys
import time
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from rules import Drawing
from tests.browser.driver import EditorDriver, make_ellipse

NOTEBOOK = Path(__file__).parents[2] / "examples" / "notebook.ipynb"


@pytest.fixture
def jupyterlab_url(tmp_path):
    shutil.copy(NOTEBOOK, tmp_path)
    directory_variables = (
        "JUPYTER_RUNTIME_DIR",
        "JUPYTER_CONFIG_DIR",
        "JUPYTER_DATA_DIR",
        "IPYTHONDIR",
        "XDG_STATE_HOME",
    )
    options = [
        *("--no-browser", "--allow-root", "--ip=127.0.0.1", "--port=0"),
        *("--LabApp.news_url=", "--LabApp.extension_manager=readonly"),
        "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
    ]
    env = os.environ | {name: str(tmp_path / ".jupyter") for name in directory_variables}
    with subprocess.Popen(
        [sys.executable, "-m", "jupyterlab", *options], cwd=tmp_path, env=env
    ) as process:
        while not list(tmp_path.glob(".jupyter/jpserver-*-open.html")):
            assert process.poll() is None
            time.sleep(0.2)
        server_info = json.loads(next(tmp_path.glob(".jupyter/jpserver-*.json")).read_text())
        # The host name differs from the editor's, so the iframe is cross-origin as in normal use.
        yield f"http://localhost:{server_info['port']}/lab/tree/notebook.ipynb?token={server_info['token']}"
        process.terminate()


def test_drawing_in_a_cell_is_usable_and_survives_rerun(jupyterlab_url, browser, tmp_path):
    page = browser.new_page(viewport={"width": 1500, "height": 1300})
    page.set_default_timeout(90_000)
    page.goto(jupyterlab_url)
    page.get_by_text("| Idle").wait_for()
    cells = page.locator(".jp-CodeCell")

    def run_cell(index):
        cells.nth(index).locator(".cm-content").click()
        page.keyboard.press("Control+Enter")

    def get_editor():
        frame = page.locator("iframe[title=drawtool]")
        frame.scroll_into_view_if_needed()
        return EditorDriver(page, frame=frame.element_handle().content_frame()).wait_until_idle()

    run_cell(0)
    editor = get_editor()
    editor.draw_lasso(make_ellipse(38, 18.4, 6, 3.2)).press_keys("3").draw_lasso(
        make_ellipse(48, 14.7, 9, 1.9)
    )
    expect(editor["#toolbar"]).to_contain_text("86 sealed")
    first_url = page.get_by_role("link", name="Open the editor in a tab").get_attribute("href")

    run_cell(1)
    expect(cells.nth(1)).to_contain_text("decided", timeout=90_000)
    saved = Drawing.load(tmp_path / "penguins.drawn.json")
    assert [region.label for region in saved.regions] == ["Adelie", "Gentoo"]
    run_cell(2)
    report = cells.nth(2).frame_locator("iframe").locator("body")
    expect(report).to_contain_text("Fair test", timeout=90_000)

    run_cell(0)
    expect(page.locator("iframe[title=drawtool]")).not_to_have_attribute("src", first_url)
    expect(get_editor()["polygon[data-region]"]).to_have_count(2)
    with pytest.raises(ConnectionRefusedError):
        socket.create_connection(("127.0.0.1", urlsplit(first_url).port))
    page.close()
