"""Maps on the editor page."""

import json
import re
import threading
import zipfile

import numpy as np
import pandas as pd
import pytest

from drawtool.editor.core.holdout_options import HoldoutOptions
from drawtool.editor.maps.map_charts import MapOptions
from drawtool.editor.workspace import Workspace
from drawtool.tables import Table, read_table
from rules import Chart, Drawing, MapReference
from tests.drawtool.views.page_client import TIMEOUT, PageClient
from tests.map_inputs import TOPICS, draw_topics, make_numbers, make_texts, make_vectors

TEXTS = make_texts(90)


@pytest.fixture(scope="module")
def reference():
    return MapReference.fit(TEXTS, "text")


@pytest.fixture
def open_editor(start_app, tmp_path):
    def open_editor(frame, drawing=None, path="rules.json", **options):
        table = frame if isinstance(frame, Table) else Table.from_frame(frame)
        app = start_app(Workspace(table, tmp_path / path, initial_drawing=drawing, **options))
        return app, PageClient(app)

    return open_editor


@pytest.fixture
def drawn(open_editor, reference):
    """An app and its client, with a region around each topic of the texts and no target."""
    return open_editor(TEXTS[["text"]], draw_topics(reference, TEXTS).replace(target=None))


def upload_file(app, name, content):
    ticket, path = app.server.transfers.reserve_file(name)
    path.write_bytes(content)
    return ticket


def get_download(app, client):
    return app.server.transfers.get_path(client.get_replies("download")[-1]["ticket"])


def test_uploaded_texts_open_on_a_map_with_keywords(start_app):
    app = start_app(None)
    client, frame = PageClient(app), TEXTS[["text"]].assign(ticket_id=range(90), source="web")
    client.run_action("load_table", ticket=upload_file(app, "a.csv", frame.to_csv().encode()))
    client.run_action("open_table")
    assert client.get_errors() == []
    assert [chart.title for chart in Drawing.load(app.content.autosave.path).charts] == [
        "Map of text"
    ]
    editor = PageClient(app)
    words = [keyword["text"].split(", ") for keyword in editor.state["surfaces"]["c1"]["keywords"]]
    for vocabulary in TOPICS.values():
        assert any(cluster[0] in vocabulary.split() for cluster in words)
    editor.run_action("show_best_charts")
    assert editor.get_errors() == []


def test_table_with_other_columns_opens_without_a_map(open_editor):
    app, client = open_editor(TEXTS.assign(amount=np.arange(90) % 7))
    assert app.content.drawing.maps == ()
    assert "Add a map" in client.panels["strip"]


def test_controls_for_columns_are_left_out(drawn):
    _, client = drawn
    page = "".join(client.panels.values())
    for action in ("add_chart", "show_best_charts", "set_axis", "set_parallel", "show_sql_form"):
        assert f'data-do="{action}' not in page


def test_reopening_and_closing_keep_the_fitted_map(open_editor, reference, monkeypatch):
    app, client = open_editor(TEXTS[["text"]], Drawing(charts=[Chart.from_map("c1", reference)]))
    client.run_action("close_chart", chart="c1")
    app.close()
    monkeypatch.delattr(MapReference, "fit")
    app, client = open_editor(TEXTS[["text"]], map_options=MapOptions(("TEXT",)))
    assert app.content.drawing.maps == (reference,)
    assert list(client.state["surfaces"]) == ["c1"]


def test_holdout_rows_reach_no_map(open_editor):
    frame = TEXTS.assign(id=range(90))
    options = {"target": "topic", "holdout_options": HoldoutOptions(0.3, id="id")}
    app, client = open_editor(frame, **options)
    drawing = app.content.drawing
    assert drawing.maps == (MapReference.fit(frame[~drawing.split.sealed(frame)], "text"),)
    assert len(client.get_data_source().data["x"]) <= len(app.content.rows) < 90

    app.close()
    app, _ = open_editor(frame, target="topic", holdout_options=HoldoutOptions(0.5, id="id"))
    assert app.content.drawing.maps == (MapReference.fit(app.content.rows.frame, "text"),)


def test_suggestion_and_practice_score_use_the_map(open_editor, reference):
    drawing = Drawing("topic", charts=[Chart.from_map("c1", reference)])
    app, client = open_editor(TEXTS, drawing)
    client.run_action("suggest_regions", chart="c1", all_labels=True)
    client.run_action("accept_proposal")
    assert (app.content.drawing.label(TEXTS) == TEXTS["topic"]).mean() > 0.9
    job = app.content.baseline_job
    job._publish_result()
    assert job.score.value > 0.9


@pytest.mark.parametrize("labels", [(), ("mine",)])
def test_suggested_clusters_become_labels_unless_the_user_has_some(open_editor, reference, labels):
    drawing = Drawing(charts=[Chart.from_map("c1", reference)])
    app, client = open_editor(TEXTS[["text"]], drawing, labels=labels)
    names = {keyword["text"] for keyword in client.state["surfaces"]["c1"]["keywords"]}
    client.run_action("suggest_regions", chart="c1", all_labels=True)
    client.run_action("accept_proposal")
    drawing = app.content.drawing
    assert {region.name or region.label for region in drawing.regions} == names
    assert set(drawing.classes) == (set(labels) or names)


def test_selected_region_shows_its_words_and_typical_rows(drawn):
    _, client = drawn
    client.run_action("select_region", region="travel")
    words = re.findall(r'with this word">(\w+)<', client.panels["rows"])
    assert set(words) == set(TOPICS["travel"].split())
    assert client.panels["rows"].count(">typical<") == 3
    assert TEXTS["topic"][client.get_bound_arguments("rows", "show_row")["row_index"]] == "travel"
    client.run_action("select_region", region=None)
    assert "typical" not in client.panels["rows"]


def test_similar_rows_are_highlighted_and_listed_nearest_first(drawn):
    _, client = drawn
    client.run_action("find_similar_rows", row_index=40)
    assert "50 rows most like row 41" in client.get_text("rows")
    assert (client.get_data_source().data["alpha"] > 0.5).sum() == 50
    assert client.get_bound_arguments("rows", "show_row") == {"row_index": 40}
    client.run_action("show_row", row_index=40)
    assert "1 of 50" in client.get_text("dialog")

    client.run_action("find_similar_text", text="garlic butter recipes")
    assert TEXTS["topic"][client.get_bound_arguments("rows", "show_row")["row_index"]] == "cooking"
    client.run_action("find_similar_text", text="зжщ")
    assert client.get_errors() == ["The map knows nothing like “зжщ”, so no row is similar."]


def test_child_map_is_fitted_on_the_rows_of_its_region(drawn):
    app, client = drawn
    in_region = (app.content.drawing.label(TEXTS) == "travel").to_numpy()
    client.run_action("add_child_map", region="travel")
    child = Drawing.load(app.content.autosave.path).charts[1]
    assert child.parent.region == "travel"
    assert child.map == MapReference.fit(TEXTS[in_region], "text")
    assert len(client.get_data_source(1).data["x"]) <= in_region.sum()
    client.run_action("undo_edit")
    assert len(app.content.drawing.charts) == 1


def test_fit_from_the_start_page_can_be_cancelled_and_restarted(start_app, monkeypatch):
    is_fitting, is_cancelled, fit_map = threading.Event(), threading.Event(), MapReference.fit

    def fit_after_cancel(*arguments, on_progress, **options):
        on_progress("Reading the texts", 0.5)
        is_fitting.set()
        assert is_cancelled.wait(TIMEOUT)
        return fit_map(*arguments, on_progress=on_progress, **options)

    monkeypatch.setattr(MapReference, "fit", fit_after_cancel)
    app = start_app(None)
    client, content = PageClient(app), TEXTS[["text"]].to_csv(index=False).encode()
    client.run_action("load_table", ticket=upload_file(app, "a.csv", content))
    client.send_request("open_table")
    assert is_fitting.wait(TIMEOUT)
    client.run_scheduled_callbacks()
    assert "Reading the texts… Cancel" in client.get_text("welcome")
    client.send_request("cancel_opening")
    is_cancelled.set()
    client.wait_until_idle()
    assert (app.content, client.get_errors()) == (None, [])
    assert "Cancel" not in client.get_text("welcome")
    client.run_action("open_table")
    assert len(app.content.drawing.maps) == 1


def test_fit_shows_progress_and_can_be_cancelled(open_editor):
    app, client = open_editor(make_numbers(60))
    arguments = {"column": None, "numeric_columns": ["n0", "n1", "n2"]}
    client.run_action("add_map", **arguments, included=[True, False, False])
    assert client.get_errors() == ["Tick at least two numeric columns."]

    with app.content.lock:  # so that the fit cannot be saved before it is cancelled
        client.send_request("add_map", **arguments, included=[True] * 3)
        assert "Cancel" in client.get_text("toolbar")
        client.send_request("cancel_map")
        assert "Cancel" not in client.get_text("toolbar")
    client.wait_until_idle()
    assert app.content.drawing.maps == ()

    client.run_action("add_map", **arguments, included=[True, False, True])
    assert app.content.drawing.maps[0].columns == ("n0", "n2")
    assert any("Computing the layout" in p.get("toolbar", "") for p in client.get_replies("panels"))
    assert "Cancel" not in client.get_text("toolbar")


def test_column_of_lists_is_read_when_it_is_mapped(open_editor, tmp_path):
    make_vectors(60, width=8).to_parquet(tmp_path / "vectors.parquet")
    app, client = open_editor(read_table(tmp_path / "vectors.parquet"))
    client.run_action("show_map_form")
    assert "vector (vectors)" in client.get_text("dialog")
    client.run_action("add_map", column="vector")
    assert len(client.get_data_source(1).data["x"]) > 50

    app, _ = open_editor(read_table(tmp_path / "vectors.parquet"), path="b.json", target="topic")
    assert app.content.drawing.maps[0].kind == "vector"


def test_downloads_and_uploads_carry_the_map(drawn, open_editor, tmp_path):
    app, client = drawn
    expected = app.content.drawing
    client.run_action("download_table", file_format="csv")
    labelled = pd.read_csv(get_download(app, client))
    assert labelled["drawn_label"].fillna("").tolist() == expected.label(TEXTS).fillna("").tolist()
    client.run_action("download_figure", chart="c1", file_format="svg")
    assert "travel" in get_download(app, client).read_text()
    client.run_action("download_drawing")
    archive = get_download(app, client)
    with zipfile.ZipFile(archive) as file:
        assert file.namelist() == ["rules.json", expected.maps[0].file]
        json_content = file.read("rules.json")
    client.run_action("open_drawing", ticket=upload_file(app, "alone.json", json_content))
    assert client.get_errors() == []  # its map is beside the open drawing

    (tmp_path / "other").mkdir()
    app, client = open_editor(TEXTS[["text"]].assign(n=np.arange(90) % 7), path="other/a.json")
    client.run_action("open_drawing", ticket=upload_file(app, "alone.json", json_content))
    assert "map.npz is missing" in client.get_errors()[0]
    client.run_action("open_drawing", ticket=upload_file(app, archive.name, archive.read_bytes()))
    assert Drawing.load(tmp_path / "other/a.json").charts == expected.charts
    assert len(client.get_replies("notice")) == 1  # none says that another tab removed a label
    assert client.state["pen"] == json.dumps({"label": expected.classes[0]})
