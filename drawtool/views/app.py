"""The running application: its server, and the content that its browser tabs show."""

import threading
import zlib
from collections.abc import Callable
from contextlib import nullcontext
from functools import partial
from pathlib import Path

lazy from bokeh.document import Document

from drawtool.demo import DIRECTORY_NAME
from drawtool.editor.maps.thumbnails import THUMBNAIL_SIZES
from drawtool.editor.recent_work import RecentWork, list_recent_work, record_work
from drawtool.editor.sketch import Sketch
from drawtool.editor.table_choice import TableChoice
from drawtool.editor.workspace import Workspace
from drawtool.tables.samples import get_input_paths
from server.access import Address
from server.listener import Listener
lazy from drawtool.views.pages.editor import EditorPage
lazy from drawtool.views.pages.sketch import SketchPage
lazy from drawtool.views.pages.start import StartPage
lazy from drawtool.views.rendering import ASSET_DIRECTORY
lazy from drawtool.views.table_form import UPLOAD_DIRECTORY_NAME
lazy from server.bokeh_server import BokehServer

_FILE_POLL_INTERVAL = 0.5  # seconds
_MAX_RECENT_COUNT = 8


class App:
    """Serves the editor or the sketch page for `content`, or the start page if it is None.

    Pages create their files in `directory`. `on_listening` receives the URL before Bokeh is
    imported, so that a browser can start meanwhile. On a shared `address`, a page may change the
    sheet, the target and the holdout only with `allows_table_settings`.
    """

    def __init__(
        self,
        content: Workspace | Sketch | None,
        address: Address,
        directory: Path,
        on_listening: Callable[[str], None] = lambda url: None,
        *,
        allows_table_settings: bool = False,
    ) -> None:
        self.allows_table_settings = allows_table_settings or address.is_private
        self.content, self.directory = content, directory
        self._listeners: list[Callable[[], None]] = []
        self._opening_lock = threading.Lock()
        self._is_private = address.is_private
        self._opened_paths: list[Path] = []
        subject = str(content.autosave.path.resolve()) if isinstance(content, Workspace) else None
        try:
            listener = Listener(address, subject)
            on_listening(listener.url)
            self.server = BokehServer(
                self.create_page, ASSET_DIRECTORY, listener, self._render_thumbnail
            )
        except BaseException:
            self._close_workspace()
            raise
        self._record_work()
        self._closed = threading.Event()
        threading.Thread(target=self._poll_rules_file, daemon=True).start()

    def create_page(self, document: Document, server: BokehServer) -> None:
        """Attach the page for `content` to `document`, whose callbacks keep the page alive."""
        match self.content:
            case Workspace() as workspace:
                # A tab replays its unconfirmed edits only on the drawing that they were made on.
                drawing_id = zlib.crc32(bytes(workspace.autosave.path.resolve()))
                document.template_variables["drawing_id"] = drawing_id
                EditorPage(self, document, server, workspace)
            case Sketch() as sketch:
                SketchPage(self, document, server, sketch)
            case None:
                StartPage(self, document, server)

    def open_workspace(self, create_workspace: Callable[[], Workspace]) -> None:
        """Run `create_workspace` on this worker thread, and hand the result to the server thread.

        The current workspace is closed first, since the new one may have the same file. If
        `create_workspace` raises, the current one stays open.
        """
        with self._opening_lock:  # one tab at a time
            current = self.content
            with current.release_file() if isinstance(current, Workspace) else nullcontext():
                workspace = create_workspace()
            if not self.server.call_on_server_thread(partial(self._set_content, workspace)):
                workspace.close()

    def get_open_choice(self) -> TableChoice | None:
        """Return the choice that opens the current workspace again, if it was read from files."""
        content = self.content
        if isinstance(content, Workspace) and (input_paths := get_input_paths(content.table)):
            return TableChoice(input_paths, content.autosave.path)
        return None

    def list_recent_work(self) -> list[RecentWork]:
        """Return the latest work. A shared link reaches only what this server opened or stores."""
        stored = [self.directory.resolve() / n for n in (UPLOAD_DIRECTORY_NAME, DIRECTORY_NAME)]
        directories = None if self._is_private else [*stored, *self._opened_paths]
        return list_recent_work(_MAX_RECENT_COUNT, directories)

    def add_switch_listener(self, listener: Callable[[], None]) -> Callable[[], None]:
        self._listeners.append(listener)
        return lambda: self._listeners.remove(listener)

    def close(self) -> None:
        self._closed.set()
        self.server.stop()
        self._close_workspace()

    def _render_thumbnail(self, size_name: str, row_index: int) -> bytes | None:
        """`row_index` counts the visible rows, so no index names the image of a holdout row."""
        workspace, size = self.content, THUMBNAIL_SIZES.get(size_name)
        if not (isinstance(workspace, Workspace) and size and row_index < len(workspace.rows)):
            return None
        frame, images = workspace.rows.frame, workspace.images
        column = images.find_column(workspace.drawing, frame)
        cell = frame[column].iloc[row_index] if column else None
        return images.render_thumbnail(cell.strip(), size) if isinstance(cell, str) else None

    def _set_content(self, workspace: Workspace) -> None:
        previous = self.content
        if isinstance(previous, Workspace):
            workspace.keep_image_options(previous)
        self.content = workspace
        self._record_work()
        for listener in list(self._listeners):
            listener()

    def _record_work(self) -> None:
        if (choice := self.get_open_choice()) and choice.preferred_path:
            record_work(choice.preferred_path, choice.input_paths)
            self._opened_paths.append(choice.preferred_path.resolve())

    def _poll_rules_file(self) -> None:
        while not self._closed.wait(_FILE_POLL_INTERVAL):
            if isinstance(content := self.content, Workspace):
                content.check_file()

    def _close_workspace(self) -> None:
        if isinstance(self.content, Workspace):
            self.content.close()
