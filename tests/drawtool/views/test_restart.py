"""Edits that a tab sends again after a server restart apply exactly once."""

import pytest

from drawtool.editor import autosave
from drawtool.editor.workspace import Workspace
from tests.drawtool.views.page_client import PageClient

BOX = {"chart": "c1", "pixel_size": [0.01, 0.01]}
EDITS = [
    ("draw_region", BOX | {"points": [[1, 1], [3, 1], [3, 3], [1, 3]]}),
    ("duplicate_region", {"region": "r1"}),
    ("add_label", {"name": "new"}),
    ("add_chart", {}),
    ("delete_region", {"region": "absent"}),
    ("draw_region", BOX | {"points": [[6, 6], [8, 6], [8, 8], [6, 8]]}),
]


def send_edits(app, edits, *, is_replay=False):
    client = PageClient(app, "tab")
    for edit_id, (action, arguments) in enumerate(edits, start=1):
        client.send_request(action, envelope={"edit": edit_id, "replay": is_replay}, **arguments)
    client.wait_until_idle()


def replay_after_restart(app, start_app):
    previous = app.content
    previous.autosave.close()  # as the end of the process does, without a last save
    restarted = start_app(Workspace(previous.table, previous.autosave.path))
    send_edits(restarted, EDITS, is_replay=True)
    drawing = restarted.content.drawing
    assert [region.label for region in drawing.regions] == ["high", "high", "new"]
    assert len(drawing.charts) == 2
    [rejected] = restarted.content.clients["tab"].rejected_edits
    assert rejected.startswith("Delete region")


@pytest.mark.parametrize("handled_count", [2, 3, 6])
def test_saved_edits_are_not_applied_again(app, start_app, handled_count):
    send_edits(app, EDITS[:handled_count])
    replay_after_restart(app, start_app)


def test_edits_that_never_reached_the_file_are_applied(app, start_app, monkeypatch):
    def raise_disk_full(*_):
        raise OSError(28, "No space left on device")

    send_edits(app, EDITS[:1])
    with monkeypatch.context() as patch:
        patch.setattr(autosave, "replace_file_atomically", raise_disk_full)
        send_edits(app, EDITS[:4])
    replay_after_restart(app, start_app)


def test_edit_is_recorded_before_its_save(app, start_app, monkeypatch):
    with monkeypatch.context() as patch:  # the process ends before the handler returns
        patch.setattr(Workspace, "record_handled_request", lambda self: None)
        send_edits(app, EDITS[:2])
    replay_after_restart(app, start_app)
