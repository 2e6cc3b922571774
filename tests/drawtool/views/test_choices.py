"""The page offers only choices that it accepts, and words its refusals as the user typed."""

import json
import re
from itertools import count

import pandas as pd
import pytest
from markupsafe import Markup

from drawtool.editor.core import edits
from drawtool.editor.core.holdout_options import HoldoutOptions
from drawtool.editor.workspace import Workspace
from drawtool.tables import Table
from drawtool.tables.export.writers import MAX_SHEET_ROWS
from rules import Axis, Chart, Drawing
from rules.model.chart import Parent, Region
from tests.drawtool.views.page_client import PageClient

DROPDOWN_PATTERN = r'(?s)<select[^>]*data-do="(\w+)" data-arguments="(.*?)"(.*?)</select>'


@pytest.fixture
def open_editor(start_app, tmp_path):
    paths = (tmp_path / f"rules{index}.json" for index in count())

    def open_editor(frame, *charts):
        workspace = Workspace(
            Table.from_frame(frame),
            next(paths),
            holdout_options=HoldoutOptions(holdout=0),
            initial_drawing=edits.add_labels(Drawing(), ["A"]).replace(charts=charts),
        )
        return PageClient(start_app(workspace)), workspace

    return open_editor


@pytest.fixture
def frame():
    return pd.DataFrame(
        {
            "size": [1.5, 20.0, 300.0],
            "debt": [-1.0, -2.0, 0.0],
            "day": pd.to_datetime(["2022-03-01", "2022-03-15", "2022-03-31"]),
            "kind": ["a", "b", "a"],
            "empty": float("nan"),
        }
    )


def test_every_dropdown_choice_is_accepted(open_editor, frame):
    editor, workspace = open_editor(
        frame,
        Chart("c1", Axis("size"), regions=[Region("r1", range=(0, 50))]),
        Chart("c2", Axis("debt"), parent=Parent("r1"), regions=[Region("r2", range=(-3, 0))]),
        Chart("c3", Axis("size"), Axis("debt"), Parent("r2")),
    )
    editor.run_action("select_region", region="r1")
    drawing = workspace.drawing
    choices = [
        (action, Markup(arguments).unescape(), Markup(value).unescape())
        for action, arguments, body in re.findall(DROPDOWN_PATTERN, "".join(editor.panels.values()))
        for value in re.findall(r'<option value="(.+?)"', body)
    ]
    assert {"set_chart_parent", "set_axis_scale", "set_coloring"} <= {c[0] for c in choices}
    for action, arguments, value in choices:
        editor.run_action(action, **json.loads(arguments), value=json.loads(value))
        assert editor.get_errors() == [], (action, arguments, value)
        workspace.apply_edit(lambda _: drawing, client_id=None)


def test_ratio_dropdown_lists_only_numeric_columns(open_editor, frame):
    editor, _ = open_editor(frame, Chart("c1", Axis("size")))
    editor.run_action("show_best_charts")
    dropdown = re.search(r'name="numerator".*?</select>', editor.panels["dialog"], re.S)[0]
    assert re.findall(r">(\w+)</option>", dropdown) == ["size", "debt"]


def test_file_menu_omits_excel_if_the_rows_do_not_fit_a_sheet(open_editor, frame):
    editor, _ = open_editor(frame, Chart("c1", Axis("size")))
    assert "(Excel)" in editor.get_text("toolbar")
    long_frame = pd.DataFrame({"size": range(MAX_SHEET_ROWS + 1)})
    editor, _ = open_editor(long_frame, Chart("c1", Axis("size")))
    assert "(Excel)" not in editor.get_text("toolbar")
    assert "(Parquet)" in editor.get_text("toolbar")


def test_one_column_has_no_parallel_button(open_editor, frame):
    editor, _ = open_editor(frame[["size"]], Chart("c1", Axis("size")))
    assert "Parallel" not in editor.get_text("strip")


def test_refused_coordinates_are_described_as_typed(open_editor, frame):
    editor, _ = open_editor(
        frame,
        Chart("c1", Axis("day", "date"), regions=[Region("r1", range=(0, 1))]),
        Chart("c2", Axis("size"), regions=[Region("r2", range=(1, 2))]),
        Chart("c3", Axis("size", "log"), regions=[Region("r3", range=(1, 2))]),
    )
    for region, cells in [
        ("r1", ["2022-03-31", "2022-03-01"]),
        ("r2", ["1", "1e999"]),
        ("r3", ["0", "2"]),
    ]:
        editor.run_action("set_coordinates", region=region, cells=cells)
    assert editor.get_errors() == [
        "From (2022-03-31) must not be after To (2022-03-01).",
        "A coordinate on size must be a finite number.",
        "size is on a log scale, which needs positive numbers, not 0.",
    ]
