"""`apply` prints the page's counts for the table on which the drawing was made."""

import re

import pytest

from drawtool.cli import visible_counts
from drawtool.demo import PENGUINS
from drawtool.editor.workspace import Workspace
from drawtool.tables import read_table
from drawtool.views.app import App
from rules import Axis, Chart, Drawing
from rules.model.chart import Region
from server.access import Address
from tests.drawtool.views.page_client import PageClient


@pytest.fixture
def page_text(tmp_path):
    """Save a drawing with a holdout as rules.json, and return the text of its panels."""
    workspace = Workspace(read_table(PENGUINS), tmp_path / "rules.json", target="species")
    regions = [Region("r1", "Adelie", range=(30, 43)), Region("r2", "Gentoo", range=(42, 50))]
    chart = Chart("c1", Axis("bill_length_mm"), regions=regions)
    workspace.apply_edit(lambda drawing: drawing.replace(charts=[chart]), client_id=None)
    app = App(workspace, Address(port=0), tmp_path)
    page = PageClient(app)
    app.close()
    return " ".join(map(page.get_text, ("toolbar", "side", "scores")))


def test_counts_equal_those_on_the_page(page_text, drawtool):
    patterns = [r"(\d+) rows \+", r"Adelie (\d+)", r"Gentoo (\d+)", r"(\d+) uncov", r"(\d+) in con"]
    visible, adelie, gentoo, uncovered, conflict = (re.search(p, page_text)[1] for p in patterns)
    assert (visible, "0" in (adelie, gentoo, uncovered, conflict)) == ("258", False)
    assert (
        f"The page shows the 258 rows that are not sealed, and counts {adelie} 'Adelie', "
        f"0 'Chinstrap', {gentoo} 'Gentoo', {uncovered} uncovered, {conflict} in conflict."
    ) in drawtool(f"apply rules.json {PENGUINS} -o labelled.csv")[2]


@pytest.mark.usefixtures("page_text")
def test_other_and_large_tables_have_no_visible_counts(drawtool, penguins, monkeypatch):
    assert Drawing.load("rules.json").split
    penguins.head(50).to_csv("fewer.csv", index=False)
    penguins.assign(body_mass_g=1).to_csv("other.csv", index=False)
    for name in ("fewer.csv", "other.csv"):
        exit_code, _, stderr = drawtool(f"apply rules.json {name} -o -")
        assert not exit_code
        assert "sealed" not in stderr
    monkeypatch.setattr(visible_counts, "MAX_CELLS", 100)
    assert "include any sealed rows" in drawtool(f"apply rules.json {PENGUINS} -o -")[2]
