import gc

import pytest
from playwright.sync_api import sync_playwright

from drawtool.editor.core.holdout_options import HoldoutOptions
from drawtool.editor.workspace import Workspace
from drawtool.tables import Table
from drawtool.views.app import App
from rules import Axis, Chart, Drawing
from server.access import Address
from tests.browser.driver import EditorDriver, ServerProcess, launch_chromium


# Module scope: Playwright keeps an event loop running, which conflicts with other tests' loops.
@pytest.fixture(scope="module")
def browser():
    gc.freeze()  # Bokeh runs two full collections whenever a session ends
    with sync_playwright() as playwright:
        yield launch_chromium(playwright)
    gc.unfreeze()


@pytest.fixture
def page_factory(browser):
    """A factory of 1366 x 768 pages. An uncaught JavaScript error on any of them fails the test."""
    context = browser.new_context(viewport={"width": 1366, "height": 768})
    errors = []
    context.on("weberror", lambda web_error: errors.append(web_error.error.stack))
    yield context.new_page
    context.close()
    assert errors == []


@pytest.fixture
def server_factory(tmp_path):
    """A function that starts `drawtool`: forked, unless it is given a `program`."""
    servers = []

    def start_server(*arguments, program=None, **options):
        servers.append(ServerProcess(tmp_path, *arguments, program=program, **options))
        return servers[-1]

    yield start_server
    for server in servers:
        assert "Traceback" not in server.stop()


@pytest.fixture
def editor_factory(page_factory, tmp_path, caplog):
    """A function that opens a data frame in an in-process editor, by default with no holdout."""
    apps = []

    def open_editor(frame, *axes, **options):
        axes = [Axis(axis) if isinstance(axis, str) else axis for axis in axes]
        options.setdefault(
            "initial_drawing", Drawing(charts=[Chart("c1", *axes)]) if axes else None
        )
        options.setdefault("holdout_options", HoldoutOptions(holdout=0))
        path = tmp_path / f"drawing{len(apps)}.json"
        apps.append(
            App(Workspace(Table.from_frame(frame), path, **options), Address(port=0), tmp_path)
        )
        page = page_factory()
        page.goto(apps[-1].server.url)
        return EditorDriver(page, path).wait_until_idle()

    yield open_editor
    for app in apps:
        app.close()
    assert [
        record.getMessage() for record in caplog.get_records("call") if record.levelname == "ERROR"
    ] == []


@pytest.fixture
def editor(editor_factory, grid):
    return editor_factory(grid, "x", "y")
