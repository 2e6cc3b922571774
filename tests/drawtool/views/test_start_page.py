import pytest

from tests.drawtool.views.page_client import PageClient


@pytest.fixture
def app(start_app):
    return start_app(None)


@pytest.fixture
def client(app):
    return PageClient(app)


def upload_file(app, name, text):
    ticket, path = app.server.transfers.reserve_file(name)
    path.write_text(text)
    return ticket


def test_uploaded_table_opens_in_every_tab(app, client, grid):
    other = PageClient(app)
    client.run_action("load_table", ticket=upload_file(app, "grid.csv", grid.to_csv(index=False)))
    assert "121 rows" in client.get_text("welcome")
    client.run_action("choose_labels", value="near, far")
    client.run_action("open_table")
    other.wait_until_idle()
    assert [label.value for label in app.content.drawing.labels] == ["near", "far"]
    assert client.get_replies("reload") == other.get_replies("reload") == [True]


def test_stale_load_result_is_dropped(app, client):
    client.send_request("load_table", ticket=upload_file(app, "first.csv", "a,b\n1,2\n3,4\n"))
    client.join_workers()
    client.run_action("load_table", ticket=upload_file(app, "second.csv", "c,d\n1,2\n3,4\n"))
    assert "second.csv" in client.get_text("welcome")
    assert not any("first.csv" in p.get("welcome", "") for p in client.get_replies("panels"))


def test_unreadable_table_shows_its_error_and_the_read_options(app, client):
    client.run_action("load_table", ticket=upload_file(app, "empty.csv", ""))
    assert 'id="problem"' in client.panels["welcome"]
    assert "Read it again" in client.get_text("welcome")


def test_damaged_drawing_is_reported_and_the_table_is_kept(app, client, tmp_path):
    client.run_action("load_table", ticket=upload_file(app, "rows.csv", "a,b\n1,2\n3,4\n"))
    [path] = tmp_path.rglob("rows.csv")
    path.with_suffix(".rules.json").write_text("{")
    client.run_action("reload_table", names=[], values=[])
    [error] = client.get_errors()
    assert "rows.rules.json" in error
    assert "Start drawing" in client.get_text("welcome")


def test_failed_job_reports_its_error_and_removes_its_progress_bar(app, client):
    client.run_action("load_table", ticket=upload_file(app, "rows.csv", "a,b\n1,2\n3,4\n"))
    client.run_action("choose_target", value="b")
    client.run_action("choose_holdout_key", value={"id": "absent"})
    client.send_request("open_table")
    assert "Opening" in client.get_text("welcome")
    client.wait_until_idle()
    [error] = client.get_errors()
    assert "'absent'" in error
    assert "Opening" not in client.get_text("welcome")
    assert app.content is None


def test_history_shortcuts_are_ignored(client):
    client.run_action("undo_edit")
    client.run_action("redo_edit")
    assert client.get_errors() == []


def test_uploaded_drawing_supplies_the_reading_options(app, client):
    client.run_action("load_table", ticket=upload_file(app, "rows.csv", "a;b\n1.250;2\n-9;4\n"))
    assert "Read it as a saved drawing does" in client.get_text("welcome")
    reading = '"reading": {"missing": ["-9"], "decimal": "comma"}'
    drawing = f'{{"format": "drawn-rules", "version": 2, {reading}}}'
    client.run_action("load_drawing", ticket=upload_file(app, "rules.json", drawing))
    client.run_action("open_table")
    assert app.content.rows.frame["a"].fillna(0).tolist() == [1250, 0]
    assert app.content.drawing.reading.missing == ("-9",)
