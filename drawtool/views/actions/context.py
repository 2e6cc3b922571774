"""The objects that a handler of the editor page may use."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from drawtool.editor.client_record import ClientRecord
from drawtool.editor.core.visible_rows import VisibleRows
from drawtool.editor.workspace import Workspace
from drawtool.views.channel import PageChannel
from drawtool.views.map_state import MapState
from drawtool.views.plot_manager import PlotManager
from drawtool.views.state import ViewState
from rules.data.values import Value
from rules.drawing import Drawing
from rules.errors import DrawingError
from server.transfers import Transfers


@dataclass
class ActionContext:
    workspace: Workspace
    state: ViewState
    channel: PageChannel
    plots: PlotManager
    transfers: Transfers
    maps: MapState
    query_string: str  # holds the token
    allows_table_settings: bool
    client_id: str = ""

    @property
    def client(self) -> ClientRecord:
        return self.workspace.clients[self.client_id]

    @property
    def drawing(self) -> Drawing:
        return self.workspace.drawing

    @property
    def rows(self) -> VisibleRows:
        return self.workspace.rows

    def get_image_url(self, size_name: str, row_index: int) -> str | None:
        """Return the URL of the row's thumbnail, or None if the table has no images."""
        if self.workspace.images.find_column(self.drawing, self.rows.frame) is None:
            return None
        return f"thumbnail/{size_name}/{row_index}{self.query_string}"

    def resolve_label(self, label: Value | None) -> Value | None:
        """Return the current value of `label`, which another tab may have renamed or removed."""
        resolved = self.workspace.resolve_label(label)
        if resolved is None and label is not None:
            raise DrawingError(f"The label {label!r} has been removed.")
        return resolved

    def apply_edit(self, edit: Callable[..., Drawing], /, *args: Any, **kwargs: Any) -> Drawing:
        """Apply `edit(drawing, *args, **kwargs)` as one undo step, and return the new drawing."""
        return self.workspace.apply_edit(
            lambda drawing: edit(drawing, *args, **kwargs), self.client_id
        )
