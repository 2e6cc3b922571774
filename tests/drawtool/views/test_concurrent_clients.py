"""Two clients on one workspace: undo, shared labels and notes, replay, and external writes."""

import random

import pytest

from rules import Drawing
from tests.drawtool.views.page_client import PageClient


@pytest.fixture
def other(app):
    return PageClient(app)


def get_region_ids(drawing):
    return [region.id for region in drawing.regions]


def test_undo_and_redo_keep_later_edits_of_another_client(editor, other, workspace):
    editor.draw_box(0.5, 3.5)
    editor.run_action("set_region_name", region="r1", value="name")
    other.run_action("set_region_note", region="r1", value="note")
    other.draw_box(5.5, 7.5)
    editor.run_action("undo_edit")
    assert [(r.name, r.note) for r in workspace.drawing.regions] == [("", "note"), ("", "")]
    editor.run_action("redo_edit")
    assert [(r.name, r.note) for r in workspace.drawing.regions] == [("name", "note"), ("", "")]


@pytest.mark.parametrize(
    ("action", "arguments"),
    [
        ("add_label", {"name": "new"}),
        ("set_axis_scale", {"chart": "c1", "side": "x", "value": "symlog"}),
    ],
)
def test_undo_that_a_later_region_depends_on_is_refused(
    editor, other, workspace, action, arguments
):
    editor.run_action(action, **arguments)
    other.run_action("set_active_label", label=workspace.drawing.labels[-1].value)
    other.draw_box(0.5, 1.5)
    drawing = workspace.drawing
    editor.run_action("undo_edit")
    assert workspace.drawing == drawing
    assert "cannot be undone" in editor.get_errors()[0]


def test_active_label_follows_another_clients_rename_undo_and_removal(editor, other, workspace):
    editor.run_action("add_label", name="old")
    other.run_action("change_label", label="old", color="#123456", name="new")
    editor.draw_box(0.5, 1.5)
    assert workspace.drawing.regions[0].label == "new"
    editor.run_action("undo_edit")
    other.run_action("undo_edit")
    editor.draw_box(2.5, 3.5)
    assert workspace.drawing.regions[0].label == "old"
    other.run_action("remove_label", label="old")
    editor.draw_box(4.5, 5.5)
    assert workspace.drawing.regions[1].label is None


def test_rename_to_an_existing_label_is_refused(editor, workspace):
    editor.run_action("add_label", name="new")
    editor.run_action("change_label", label="new", color="#123456", name="low")
    assert "new" in workspace.drawing.classes
    assert "exists already" in editor.get_errors()[0]


def test_note_that_another_client_overwrites_is_backed_up(editor, other, tmp_path):
    editor.draw_box(0.5, 3.5)
    for client, text in ((editor, "first"), (other, "sec"), (other, "second")):
        client.run_action("set_region_note", region="r1", value=text)
    [backup_path] = tmp_path.glob("rules.*.json")
    assert Drawing.load(backup_path).regions[0].note == "first"


def test_gesture_on_replaced_axes_is_refused(editor, other, workspace):
    digest = editor.state["axes_digests"]["c1"]
    other.run_action("set_axis_scale", chart="c1", side="x", value="symlog")
    points = [[0, 0], [1, 0], [1, 1]]
    editor.run_action(
        "draw_region", chart="c1", points=points, pixel_size=[0.01, 0.01], axes_digest=digest
    )
    assert not workspace.drawing.regions
    assert "axes of that chart changed" in editor.get_errors()[0]


def test_tighten_preview_is_dropped_with_its_region(editor, workspace):
    editor.run_action("set_active_label", label="low")
    editor.draw_box(0.5, 6.5)
    editor.run_action("tighten_region", region="r1")
    assert editor.state["surfaces"]["c1"]["proposed"]
    editor.run_action("delete_region", region="r1")
    assert not editor.state["surfaces"]["c1"]["proposed"]
    editor.draw_box(7.5, 8.5)
    assert get_region_ids(workspace.drawing) == ["r2"]


def test_revealing_a_hidden_region_keeps_redo(editor, workspace):
    editor.draw_box(0.5, 3.5)
    editor.run_action("close_chart", chart="c1")
    editor.run_action("add_label", name="new")
    editor.run_action("undo_edit")
    editor.run_action("reveal_region", region="r1")
    editor.run_action("redo_edit")
    assert "new" in workspace.drawing.classes
    assert not workspace.drawing.get_chart("c1").hidden


def test_deleted_file_is_reported_and_written_on_close(editor, workspace):
    editor.draw_box(0.5, 3.5)
    workspace.autosave.path.unlink()
    workspace.check_file()
    editor.wait_until_idle()
    assert "Something else has deleted rules.json" in editor.get_text("banner")
    workspace.close()
    assert Drawing.load(workspace.autosave.path) == workspace.drawing


class ModelledClient:
    """A client with an edit queue, and a model of which of its regions must exist.

    Each region is identified by its own label, which the client adds before drawing.
    """

    def __init__(self, app, name):
        self.app, self.name, self.page = app, name, PageClient(app, name)
        self.edit_count, self.pending = 0, []
        self.connection = "open"  # or "drops_requests", or "drops_replies"
        self.undo_stack, self.redo_stack = [], []

    def send_edit(self, action, **arguments):
        self.edit_count += 1
        if self.connection != "open":
            self.pending.append((self.edit_count, action, arguments))
        if self.connection != "drops_requests":
            self.page.send_request(action, envelope={"edit": self.edit_count}, **arguments)

    def change_connection(self, rng):
        if self.connection == "open":
            self.connection = rng.choice(["drops_requests", "drops_replies"])
        elif self.connection == "drops_replies" and rng.random() < 0.5:
            self.connection = "drops_requests"
        else:
            self.reconnect()

    def reconnect(self):
        self.page = PageClient(self.app, self.name)
        for edit_id, action, arguments in self.pending:
            self.page.send_request(action, envelope={"edit": edit_id, "replay": True}, **arguments)
        self.pending, self.connection = [], "open"

    def draw_region(self, low):
        label = f"{self.name}{self.edit_count}"
        self.send_edit("add_label", name=label)
        points = [[low, low], [low + 1, low], [low, low + 1]]
        self.send_edit("draw_region", chart="c1", points=points, pixel_size=[0.01, 0.01])
        self.undo_stack += [None, label]
        self.redo_stack.clear()

    def revert_edit(self, action, source, destination):
        if source:
            self.send_edit(action)
            destination.append(source.pop())


@pytest.mark.parametrize("seed", range(4))
def test_random_edits_undos_cuts_and_external_writes_lose_nothing(app, workspace, tmp_path, seed):
    rng, path = random.Random(seed), workspace.autosave.path
    clients = [ModelledClient(app, name) for name in "ab"]
    external_drawing, external_labels = workspace.drawing, set()
    for step in range(70):
        client = rng.choice(clients)
        match rng.choices(["draw", "undo", "redo", "cut", "write", "keep"], [5, 4, 2, 4, 1, 1])[0]:
            case "draw":
                client.draw_region(rng.uniform(0, 9))
            case "undo":
                client.revert_edit("undo_edit", client.undo_stack, client.redo_stack)
            case "redo":
                client.revert_edit("redo_edit", client.redo_stack, client.undo_stack)
            case "cut":
                client.change_connection(rng)
            case "write" if not workspace.autosave.has_external_change:
                external_labels.add(f"external{step}")
                external_drawing.replace(default_label=f"external{step}").save(path)
                workspace.check_file()
            case "keep" if workspace.autosave.has_external_change:
                client.page.send_request("overwrite_external_change")
    for client in clients:
        client.reconnect()
        assert workspace.clients[client.name].rejected_edits == []
    workspace.close()

    expected = sorted(label for client in clients for label in client.undo_stack if label)
    saved = Drawing.load(workspace.exit_backup_path or path)
    assert sorted(region.label for region in saved.regions) == expected
    assert external_labels <= {Drawing.load(p).default_label for p in tmp_path.glob("rules*.json")}
