"""The form that opens a table, on the start page and in a dialog of the editor."""

import hashlib
import shutil
from collections.abc import Callable
from dataclasses import Field, fields, replace
from functools import partial
from pathlib import Path
from typing import Any, Protocol

from msgspec import UNSET

from drawtool.editor.core.holdout_options import HoldoutOptions
from drawtool.editor.maps.map_charts import StepCallback
from drawtool.editor.opening import get_holdout_options, open_choice
from drawtool.editor.recent_work import RecentWork
from drawtool.editor.table_choice import TableChoice
from drawtool.editor.table_preview import TablePreview, load_preview
from drawtool.editor.workspace import Workspace
from drawtool.tables import ReadOptions
from drawtool.views.channel import PageChannel
from drawtool.views.map_job import MapJobRunner
from rules.errors import RulesError

UPLOAD_DIRECTORY_NAME = "drawtool-uploads"
VALUE_SEPARATOR = ";"
_OPENING_STEP = "Opening"

# The preview has its own controls for the others.
_OPTION_FIELDS = tuple(
    option
    for option in fields(ReadOptions)
    if option.name not in ("sheet", "text_columns", "number_columns")
)


class WorkspaceOpener(Protocol):
    directory: Path
    allows_table_settings: bool

    def open_workspace(self, create_workspace: Callable[[], Workspace]) -> None:
        """Show the result of `create_workspace` in every tab. Call this on a worker thread."""

    def get_open_choice(self) -> TableChoice | None: ...

    def list_recent_work(self) -> list[RecentWork]: ...


class TableForm:
    """`preview` is that of the latest `choice` that has been loaded.

    Unless `app.allows_table_settings`, a `choice` is only ever of a file that this tab uploaded.
    """

    option_fields = _OPTION_FIELDS

    def __init__(
        self, app: WorkspaceOpener, channel: PageChannel, send_update: Callable[[], None]
    ) -> None:
        self.app, self._channel = app, channel
        self.opening = MapJobRunner(channel, send_update, _OPENING_STEP)
        self.choice: TableChoice | None = None
        self.preview: TablePreview | None = None
        self.recent_work: list[RecentWork] = []
        self._load_count = 0

    @property
    def is_making_map(self) -> bool:
        """Whether the table is being opened, and has reached a step that can be cancelled."""
        return bool(self.opening.job and self.opening.job.step != _OPENING_STEP)

    @property
    def target(self) -> str | None:
        choice = self.get_choice()
        if "Reading" in self._channel.progress and choice.target is not UNSET:
            return choice.target
        return self.preview.target if self.preview else None

    @property
    def holdout_options(self) -> HoldoutOptions:
        if self.preview is None:
            return HoldoutOptions()
        return get_holdout_options(self.get_choice(), self.preview)

    @property
    def changes_saved_holdout(self) -> bool:
        saved = self.preview.saved if self.preview else None
        if saved is None or saved.target is None:
            return False
        return self.holdout_options != HoldoutOptions.from_split(saved.split)

    @property
    def affected_targets(self) -> list[str]:
        """The targets of the other drawings whose holdout rows may be shown for the first time."""
        preview = self.preview
        if preview is None or (preview.saved_path and not self.changes_saved_holdout):
            return []
        others = (d for path, d in preview.files.drawings.items() if path != preview.saved_path)
        return list(dict.fromkeys(other.target for other in others if other.split and other.target))

    def get_choice(self) -> TableChoice:
        if self.choice is None:
            raise RulesError("Choose a table first.")
        return self.choice

    def update_choice(self, **changes: Any) -> TableChoice:
        self.choice = replace(self.get_choice(), **changes)
        return self.choice

    def format_option(self, option: Field[Any]) -> str:
        """Return the text of the control for `option`: the chosen value, or else the recorded."""
        recorded = getattr(self.preview and self.preview.reading, option.name, None)
        value = self.get_choice().option_changes.get(option.name, recorded)
        if isinstance(value, tuple):
            return f"{VALUE_SEPARATOR} ".join(value)
        return "" if value is None else str(value)

    def reset_form(self) -> None:
        self._load_count += 1
        self.choice = self.preview = None
        self.recent_work = self.app.list_recent_work()

    def load_upload(self, upload_path: Path) -> None:
        self.choice = self.preview = None
        store = partial(_store_upload, upload_path, self.app.directory / UPLOAD_DIRECTORY_NAME)
        self._run_load(store, lambda path: self.load_choice(TableChoice((path,))))

    def load_choice(self, choice: TableChoice, *, open_if_readable: bool = False) -> None:
        def apply_preview(preview: TablePreview) -> None:
            if preview.files.default_error and not open_if_readable:
                self._channel.show_notice(str(preview.files.default_error), is_error=True)
            self.preview = preview
            if open_if_readable and preview.table:
                self.open_choice()

        self.choice = choice
        self._run_load(partial(load_preview, choice, self.preview), apply_preview)

    def open_choice(self) -> None:
        self.open_in_background(partial(open_choice, self.get_choice(), self.preview))

    def open_in_background(self, create_workspace: Callable[[StepCallback], Workspace]) -> None:
        # The job passes the workspace to the application, not to this page: the workspace holds
        # a file lock, which nothing would release if the tab were closed in the meantime.
        def open_workspace(on_progress: StepCallback) -> None:
            self.app.open_workspace(partial(create_workspace, on_progress))

        self.opening.cancel_job()
        self.opening.start_job(open_workspace)

    def _run_load[T](self, load: Callable[[], T], apply_result: Callable[[T], None]) -> None:
        self._load_count = load_number = self._load_count + 1

        def apply_if_latest(result: T) -> None:
            if load_number == self._load_count:
                apply_result(result)

        self._channel.run_with_progress("Reading", lambda _: load(), apply_if_latest)


def _store_upload(upload_path: Path, parent_directory: Path) -> Path:
    """Move the upload to a directory named by its hash, where a repeat finds its drawing."""
    with upload_path.open("rb") as file:
        directory = parent_directory / hashlib.file_digest(file, "sha256").hexdigest()[:10]
    directory.mkdir(parents=True, exist_ok=True)
    if not (path := directory / upload_path.name).exists():  # an open editor may be reading it
        shutil.move(upload_path, path)
    return path
