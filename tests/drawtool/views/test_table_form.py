"""The form that opens a table: recent work, the preview, and changes made from the editor."""

import re
import threading
from contextlib import closing

import numpy as np
import pandas as pd
import platformdirs
import pytest

from drawtool.editor.opening import open_choice
from drawtool.editor.table_choice import TableChoice
from drawtool.views.app import App
from rules import Drawing, compare
from server.access import Address
from tests.drawtool.views.page_client import PageClient


@pytest.fixture
def frame():
    generator = np.random.default_rng(0)
    x, y = generator.uniform(0, 10, (2, 200)).round(3)
    frame = pd.DataFrame({"x": x, "y": y, "site": np.arange(200) % 10})
    frame.loc[:19, "y"] = -999
    return frame.assign(side=np.where(x < 5, "left", "right"), level=np.where(y < 5, "low", "high"))


@pytest.fixture
def data_path(frame, tmp_path):
    frame.to_csv(tmp_path / "rows.csv", index=False)
    return tmp_path / "rows.csv"


@pytest.fixture
def app(start_app, data_path):
    app = start_app(open_choice(TableChoice((data_path,), target="side")))
    PageClient(app).draw_box(0, 5)
    return app


def change_settings(app, *actions):
    """Run `actions`, each a name and its arguments, in the editor's form, and submit it."""
    client = PageClient(app)
    client.run_action("show_table_form", is_for_open_table=True)
    for action, arguments in actions:
        client.run_action(action, **arguments)
    client.run_action("open_table")
    return client


def upload_table(app, path):
    ticket, upload_path = app.server.transfers.reserve_file(path.name)
    upload_path.write_bytes(path.read_bytes())
    client = PageClient(app)
    client.run_action("load_table", ticket=ticket)
    return client


def get_hidden_rows(app):
    return set(range(len(app.content.table.frame))) - set(app.content.rows.source_indices)


def test_tests_do_not_use_the_real_state_directory(tmp_path_factory):
    assert platformdirs.user_state_path("drawtool").is_relative_to(tmp_path_factory.getbasetemp())


def test_recent_work_reopens_as_it_was_after_a_restart(app, start_app):
    change_settings(
        app,
        ("accept_offer", {"option": "missing", "value": "-999"}),
        ("choose_holdout_key", {"value": {"group": "site"}}),
    )
    expected = app.content
    app.close()
    restarted = start_app(None)
    client = PageClient(restarted)
    assert "rows.csv side 1 region" in client.get_text("welcome")
    client.run_action(
        "open_recent_work", **client.get_bound_arguments("welcome", "open_recent_work")
    )
    assert restarted.content.drawing == expected.drawing
    assert restarted.content.rows.frame.equals(expected.rows.frame)
    assert restarted.content.table.frame["y"].isna().sum() == 20


def test_work_whose_table_is_deleted_is_reported_and_unlisted(app, start_app, data_path):
    client = PageClient(start_app(None))
    arguments = client.get_bound_arguments("welcome", "open_recent_work")
    data_path.unlink()
    client.run_action("open_recent_work", **arguments)
    assert client.get_errors() == ["That drawing or its table has been moved or deleted."]
    assert "Recent work" not in client.get_text("welcome")


def test_shared_server_lists_only_its_own_work(app, data_path, tmp_path):
    shared = App(None, Address(port=0, allowed_hosts=("drawtool.test",)), tmp_path)
    try:
        assert shared.list_recent_work() == []
        upload_table(shared, data_path).run_action("open_table")
        [work] = shared.list_recent_work()
        assert work.rules_path.is_relative_to(tmp_path / "drawtool-uploads")
    finally:
        shared.close()


def test_unwritable_state_directory_does_not_prevent_drawing(data_path, start_app, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(data_path))
    monkeypatch.setenv("WIN_PD_OVERRIDE_LOCAL_APPDATA", str(data_path))
    assert start_app(open_choice(TableChoice((data_path,)))).list_recent_work() == []


def test_preview_has_types_and_an_offer_and_keeps_the_choices(start_app, data_path):
    app = start_app(None)
    client = upload_table(app, data_path)
    assert "Treat -999 as missing? 20 in 'y'" in client.get_text("welcome")
    assert "site whole numbers" in client.get_text("welcome")
    client.run_action("choose_target", value="side")
    client.run_action("choose_labels", value="middle")
    client.run_action("accept_offer", **client.get_bound_arguments("welcome", "accept_offer"))
    assert "y 20 missing" in client.get_text("welcome")
    assert "Treat" not in client.get_text("welcome")
    client.run_action("choose_column_kind", column="site", value="text")
    client.run_action("reload_table", names=["footer_rows"], values=["1"])
    client.run_action("open_table")
    assert app.content.drawing.target == "side"
    assert set(app.content.drawing.classes) == {"left", "right", "middle"}
    assert app.content.table.frame.shape == (199, 5)
    assert app.content.table.frame["site"].dtype.kind == "O"


def test_error_offers_its_fixes(start_app, frame, data_path):
    frame.astype({"x": str}).replace({"x": {str(frame.x[50]): "lost"}}).to_csv(
        data_path, index=False
    )
    client = upload_table(start_app(None), data_path)
    assert "Treat lost as missing? Read as text: x" in client.get_text("welcome")
    assert "--" not in client.get_text("welcome")
    client.run_action("accept_offer", option="text_columns", value="x")
    assert "Start drawing" in client.get_text("welcome")


def test_each_sheet_has_its_own_drawing(start_app, frame, tmp_path):
    with pd.ExcelWriter(tmp_path / "book.xlsx") as writer:
        frame[:120].to_excel(writer, sheet_name="May", index=False)
        frame[120:].to_excel(writer, sheet_name="June", index=False)
    app = start_app(None)
    client = upload_table(app, tmp_path / "book.xlsx")
    assert "Sheet May June" in client.get_text("welcome")
    client.run_action("choose_sheet", name="May")
    client.run_action("choose_target", value="side")
    client.run_action("open_table")
    PageClient(app).draw_box(0, 5)
    may = app.content.drawing
    change_settings(app, ("choose_sheet", {"name": "June"}))
    june = app.content
    assert (june.autosave.path.name, june.drawing.regions) == ("book.june.side.rules.json", ())
    assert june.unseen_count == june.rows.holdout_count == 20
    change_settings(app, ("choose_sheet", {"name": "May"}))
    assert app.content.drawing == may


def test_each_target_has_its_own_drawing_and_both_leave_out_seen_rows(app, frame):
    first, first_hidden = app.content, get_hidden_rows(app)
    client = change_settings(app, ("choose_target", {"value": "level"}))
    assert "already has a drawing of side" in client.get_text("dialog")
    assert (app.content.autosave.path.name, app.content.drawing.regions) == (
        "rows.level.rules.json",
        (),
    )
    never_shown = first_hidden & get_hidden_rows(app)
    assert 0 < app.content.unseen_count == len(never_shown) < len(first_hidden)
    report = compare(Drawing.load(first.autosave.path), frame, opponents=["dummy"])
    assert report.sealed
    # The benchmark also leaves out a row that a visible one equals in all columns but one.
    assert 0 < int(re.search(r"on (\d+) rows", report.verdict)[1]) <= len(never_shown)
    change_settings(app, ("choose_target", {"value": "side"}))
    assert app.content.drawing.regions == first.drawing.regions
    assert app.content.unseen_count == len(never_shown)


def test_changed_holdout_scores_only_rows_that_were_never_shown(app, frame):
    regions, never_shown = app.content.drawing.regions, get_hidden_rows(app)
    for action, value in [("choose_holdout_fraction", 0.5), ("choose_holdout_key", {"time": "x"})]:
        client = change_settings(app, (action, {"value": value}))
        assert "cannot be unseen" in client.get_text("dialog")
        never_shown &= get_hidden_rows(app)
        assert app.content.rows.holdout_count == 100
        assert app.content.unseen_count == len(never_shown) > 0
    change_settings(app, ("choose_holdout_fraction", {"value": 0}))
    assert app.content.rows.holdout_count == 0
    change_settings(app, ("choose_holdout_fraction", {"value": 0.25}))
    saved = Drawing.load(app.content.autosave.path)
    assert (saved.regions, app.content.unseen_count) == (regions, 0)
    assert not compare(saved, frame, opponents=["dummy"]).sealed


def test_rows_shown_under_other_reading_options_stay_seen(app):
    first_hidden = get_hidden_rows(app)
    change_settings(app, ("accept_offer", {"option": "missing", "value": "-999"}))
    never_shown = first_hidden & get_hidden_rows(app)
    assert never_shown < first_hidden
    change_settings(app, ("reload_table", {"names": ["missing"], "values": [""]}))
    assert app.content.drawing.reading.missing == ()
    assert get_hidden_rows(app) == first_hidden
    assert app.content.unseen_count == len(never_shown)


def test_refused_change_leaves_the_drawing_open_and_a_new_one_can_start(app):
    workspace, content = app.content, app.content.autosave.path.read_bytes()
    change = ("reload_table", {"names": ["separator"], "values": ["pipe"]})
    client = change_settings(app, change)
    [error] = client.get_errors()
    assert "Start a new drawing" in error
    assert (app.content, workspace.autosave.path.read_bytes()) == (workspace, content)
    PageClient(app).draw_box(5, 9)
    assert len(Drawing.load(workspace.autosave.path).regions) == 2
    change_settings(app, ("choose_new_drawing", {"value": True}))
    assert app.content.autosave.path.name == "rows.side.rules.json"
    assert app.content.unseen_count == workspace.unseen_count


def test_unsaved_drawing_is_not_closed(app):
    workspace = app.content
    workspace.autosave.path.write_text(workspace.autosave.path.read_text() + "\n")
    [error] = change_settings(app, ("choose_target", {"value": "level"})).get_errors()
    assert error.startswith("This drawing is not saved")
    assert app.content is workspace


def test_workspace_is_switched_on_the_server_thread_or_else_closed(app, data_path):
    thread_names = []
    app.add_switch_listener(lambda: thread_names.append(threading.current_thread().name))
    change_settings(app)
    app.close()
    app.open_workspace(lambda: open_choice(TableChoice((data_path,))))
    assert thread_names == ["drawtool server"]
    open_choice(TableChoice((data_path,))).close()  # the file is not locked


@pytest.mark.parametrize("is_allowed", [False, True])
def test_shared_link_changes_the_sheet_and_the_holdout_only_if_allowed(frame, tmp_path, is_allowed):
    with pd.ExcelWriter(path := tmp_path / "book.xlsx") as writer:
        for name in ("public", "private"):
            frame.head(20).to_excel(writer, sheet_name=name, index=False)
    workspace = open_choice(TableChoice((path,), option_changes={"sheet": "public"}, target="side"))
    address = Address(port=0, allowed_hosts=("drawtool.test",))
    with closing(App(workspace, address, tmp_path, allows_table_settings=is_allowed)) as app:
        client = PageClient(app)
        assert ("Table settings" in client.get_text("toolbar")) == is_allowed
        ticket, upload_path = app.server.transfers.reserve_file("unsealed.json")
        workspace.drawing.replace(split=None).save(upload_path)
        client.run_action("open_drawing", ticket=ticket)
        assert (workspace.drawing.split is None) == is_allowed
        change_settings(app, ("choose_holdout_fraction", {"value": 0}))
        assert (app.content.rows.holdout_count == 0) == is_allowed
        change_settings(app, ("choose_sheet", {"name": "private"}))
        assert (app.content.table.source.sheet_name == "private") == is_allowed


def test_recent_work_gives_a_shared_link_no_settings(data_path, tmp_path):
    workspace = open_choice(TableChoice((data_path,), target="side"))
    with closing(
        App(workspace, Address(port=0, allowed_hosts=("drawtool.test",)), tmp_path)
    ) as app:
        client = PageClient(app)
        client.run_action("open_recent_work", id=app.list_recent_work()[0].id)
        client.run_action("choose_holdout_fraction", value=0)
        assert client.get_errors() == ["Choose a table first."]
        assert app.content is not workspace
        assert app.content.drawing.split == workspace.drawing.split
