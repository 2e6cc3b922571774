import pytest

from drawtool.editor.workspace import Workspace
from drawtool.tables import Table


@pytest.fixture
def rules_path(tmp_path):
    return tmp_path / "rules.json"


@pytest.fixture
def open_workspace(rules_path):
    """A factory that closes the previous workspace first, as a restart of the command does."""
    workspaces = []

    def reopen_workspace(frame, **options):
        if workspaces:
            workspaces[-1].close()
        workspaces.append(Workspace(Table.from_frame(frame), rules_path, **options))
        return workspaces[-1]

    yield reopen_workspace
    for workspace in workspaces:
        workspace.close()
