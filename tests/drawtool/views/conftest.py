import pytest

from drawtool.editor.core.holdout_options import HoldoutOptions
from drawtool.editor.workspace import Workspace
from drawtool.tables import Table
from drawtool.views.app import App
from rules import Axis, Chart, Drawing
from server.access import Address
from tests.drawtool.views.page_client import PageClient


@pytest.fixture
def start_app(tmp_path, caplog):
    """Starts an `App`. The test fails if a page logs an unexpected error."""
    apps = []

    def start_app(content):
        apps.append(App(content, Address(port=0), tmp_path))
        return apps[-1]

    yield start_app
    for app in apps:
        app.close()
    assert [r.exc_info for r in caplog.get_records("call") if r.levelname == "ERROR"] == []


@pytest.fixture
def workspace(grid, tmp_path):
    """The grid on one chart with no holdout. Its target is "low" where x < 5, else "high"."""
    frame = grid.assign(level=["low" if x < 5 else "high" for x in grid["x"]], note="plain")
    frame.loc[:2, "note"] = "marked"
    return Workspace(
        Table.from_frame(frame),
        tmp_path / "rules.json",
        target="level",
        holdout_options=HoldoutOptions(holdout=0),
        initial_drawing=Drawing(target="level", charts=[Chart("c1", Axis("x"), Axis("y"))]),
    )


@pytest.fixture
def app(start_app, workspace):
    return start_app(workspace)


@pytest.fixture
def editor(app):
    return PageClient(app)
