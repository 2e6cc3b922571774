"""What `drawtool draw` opens, and that the page agrees with the other commands."""

import json
import zipfile

import numpy as np
import pandas as pd
import pytest

from drawtool.cli import draw
from drawtool.editor.opening import open_choice
from drawtool.editor.table_choice import TableChoice
from drawtool.views.app import App
from server.access import Address
from tests.drawtool.views.page_client import PageClient

SAMPLE_SIZES = {"a.csv": 120, "b.csv": 80, "c.parquet": 40}


@pytest.fixture
def run_command(drawtool):
    def run_command(arguments):
        exit_code, _, errors = drawtool(arguments)
        assert exit_code == 0, errors

    return run_command


@pytest.fixture
def run_draw(run_command, monkeypatch, tmp_path):
    """Runs the command, and returns its running `App` instead of waiting for Ctrl-C."""
    apps = []
    monkeypatch.setattr(
        draw,
        "serve_app",
        lambda content, *_, **__: apps.append(App(content, Address(port=0), tmp_path)),
    )

    def run_draw(arguments):
        if apps:
            apps.pop().close()
        run_command(f"draw {arguments}")
        return apps[-1]

    yield run_draw
    for app in apps:
        app.close()


@pytest.fixture
def plate(tmp_path):
    directory, generator = tmp_path / "plate", np.random.default_rng(0)
    directory.mkdir()
    for name, row_count in SAMPLE_SIZES.items():
        x, y = generator.uniform(0, 10, (2, row_count)).round(3)
        frame = pd.DataFrame({"x": x, "y": y, "side": np.where(x < 5, "left", "right")})
        write_file = frame.to_csv if name.endswith("csv") else frame.to_parquet
        write_file(directory / name, index=False)
    return directory


def test_each_target_finds_its_drawing_and_a_new_one_is_refused(run_draw, drawtool, plate):
    PageClient(run_draw("plate/a.csv --target side")).draw_box(0, 5)
    open_choice(TableChoice((plate / "a.csv",), target="y")).close()
    assert run_draw("plate/a.csv --target Y").content.autosave.path.name == "a.y.rules.json"
    assert "made for the target 'side'" in drawtool("draw plate/a.csv --target x")[0]
    workspace = run_draw("plate/a.csv").content
    assert (workspace.autosave.path.name, len(workspace.drawing.regions)) == ("a.rules.json", 1)
    assert workspace.unseen_count < workspace.rows.holdout_count


def test_page_download_apply_and_benchmark_agree_on_several_files(
    run_draw, run_command, plate, tmp_path
):
    paths = [plate / name for name in SAMPLE_SIZES]
    listed = " ".join(f"plate/{name}" for name in SAMPLE_SIZES)
    app = run_draw(f"{listed} --target side")
    workspace, client = app.content, PageClient(app)
    client.draw_box(0, 5)
    run_command(f"apply plate/all-files.rules.json {listed} -o out.csv")
    client.run_action("download_table", file_format="csv")
    [download] = client.get_replies("download")
    with zipfile.ZipFile(app.server.transfers.get_path(download["ticket"])) as archive:
        downloaded = {name: archive.read(name) for name in archive.namelist()}
    assert downloaded == {path.name: path.read_bytes() for path in (tmp_path / "out.csv").iterdir()}

    client.run_action("show_sample_counts")
    counts_text = client.get_text("dialog")
    for path in paths:
        labelled = pd.read_csv(tmp_path / "out.csv" / f"{path.stem}.csv")
        visible = labelled[~workspace.drawing.split.sealed(labelled)]
        count = visible["drawn_label"].count()
        assert 0 < count < len(visible) < len(labelled)
        assert f"{path.name} {len(visible)} {count} {count / len(visible):.1%}" in counts_text
        client.run_action("select_sample", value=path.name)
        assert len(client.get_data_source().data["x"]) == len(visible)
        assert f"{len(visible)} rows of {path.name}" in client.get_text("rows")
        assert f" {count} {count / len(visible):.1%}" in client.get_text("scores")

    run_command(
        f"benchmark plate/all-files.rules.json {listed} --opponent dummy --json report.json"
    )
    assert json.loads((tmp_path / "report.json").read_text())["sealed"]
    assert run_draw("plate").content.drawing == workspace.drawing


def test_download_refuses_a_directory_whose_files_have_changed(run_draw, plate):
    client = PageClient(run_draw("plate"))
    (plate / "d.csv").write_text("x,y,side\n1,2,left\n")
    client.run_action("download_table", file_format="csv")
    assert client.get_errors() == [
        "Files have been added to or removed from plate (3 files). Open it again."
    ]
