"""One table and one drawing, shared by every open tab."""

import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from drawtool.editor.autosave import Autosave
from drawtool.editor.baseline_job import BaselineJob, select_embedded_maps
from drawtool.editor.client_record import UndoStep
from drawtool.editor.core.edits import change_region, retire_region_ids
from drawtool.editor.core.exposure import (
    add_final_test,
)
from drawtool.editor.core.holdout_options import HoldoutOptions
from drawtool.editor.core.label_successors import LabelSuccessors
from drawtool.editor.core.merge import apply_difference
from drawtool.editor.core.stored_values import create_snapshot, restore_values
from drawtool.editor.core.visible_rows import VisibleRows
from drawtool.editor.edit_journal import EditJournal
from drawtool.editor.initial_state import load_initial_state
from drawtool.editor.maps.map_charts import MapOptions
from drawtool.editor.maps.sources import MapChoices, list_map_choices
from drawtool.tables import Table
from drawtool.tables.samples import get_input_paths
from rules.data.values import Value
from rules.drawing import Drawing
from rules.errors import DrawingError


class Workspace:
    """Applies edits serially, saves each one and notifies the listeners. Thread-safe.

    The drawing at `path` is loaded if that file exists; otherwise `initial_drawing` is used.
    A `replacement` is used in either case, and overwrites the file once it is found to fit.
    Each `client_id` has its own undo stack; the default one belongs to callers in Python.
    """

    initial_color_column: str | None = None  # colours the points in a newly opened page

    def __init__(
        self,
        table: Table,
        path: Path,
        *,
        target: str | None = None,
        labels: Sequence[Value] = (),
        holdout_options: HoldoutOptions = HoldoutOptions(),  # noqa: B008 - immutable
        initial_drawing: Drawing | None = None,
        replacement: Drawing | None = None,
        add_first_chart: bool = True,
        map_options: MapOptions = MapOptions(),  # noqa: B008 - immutable
    ) -> None:
        self._journal = EditJournal(path)
        self.clients = self._journal.clients
        self.autosave = Autosave(path, self._journal.record_content)
        try:
            saved, content = self.autosave.read_drawing() or (initial_drawing, None)
            state = load_initial_state(
                table,
                replacement or saved,
                target=target,
                labels=labels,
                holdout_options=holdout_options,
                add_first_chart=add_first_chart,
                map_options=map_options,
            )
        except BaseException:
            self.autosave.close()
            raise
        self.table, self.images, self.snapshot = state.table, state.images, state.snapshot
        self.rows = state.snapshot.rows
        self.unseen_count, self.split_mismatch = state.holdout_status
        self._journal.restore_clients(content)
        self.autosave.accept_content(content)
        if content is None or replacement or state.needs_save:
            self.autosave.save(self.drawing)  # persist the split before any row is displayed
        self.baseline_job = self._create_baseline_job()
        self.has_edits = False
        self._initial_drawing = self.drawing
        self.exit_backup_path: Path | None = None
        self.label_successors = LabelSuccessors()
        self._text_authors: dict[tuple[str, str], str] = {}
        self._listeners: list[Callable[[], None]] = []
        self.lock = threading.RLock()
        self._is_closed = False

    @property
    def drawing(self) -> Drawing:
        return self.snapshot.drawing

    @property
    def map_choices(self) -> MapChoices:
        return list_map_choices(self.rows, tuple(self.table.vector_columns))

    def add_vector_columns(self, names: Sequence[str]) -> None:
        """Read those of `names` that are columns of lists, which `table` omits until now. Slow."""
        table = self.table.add_vector_columns(names)
        with self.lock:
            if table is not self.table:
                self.table, self.rows = table, VisibleRows(table.frame, self.drawing)
                self.snapshot = create_snapshot(self.drawing, self.rows)

    def keep_image_options(self, previous: Workspace) -> None:
        """Take the image column and the image root of `previous`, if it had the same files."""
        is_same_table = get_input_paths(previous.table) == get_input_paths(self.table)
        if is_same_table and previous.images.column in (None, *self.table.frame):
            self.images = previous.images

    def apply_edit(self, edit: Callable[[Drawing], Drawing], client_id: str | None = "") -> Drawing:
        """Apply `edit` to the current drawing, and return the result.

        It is one undo step of `client_id`, or of no client if that is None.
        """
        with self.lock:
            before = self.drawing
            after = self._keep_history(edit(before))
            if after != before:
                self._set_drawing(after)
                if client_id is not None:
                    self.has_edits = True
                    self.clients[client_id].undo_stack.append(UndoStep(before, after))
                    self.clients[client_id].redo_stack.clear()
                self._notify_listeners()
            return self.drawing

    def undo(self, client_id: str = "") -> None:
        client = self.clients[client_id]
        self._revert_step(client.undo_stack, client.redo_stack, "undone")

    def redo(self, client_id: str = "") -> None:
        client = self.clients[client_id]
        self._revert_step(client.redo_stack, client.undo_stack, "redone")

    def set_region_text(self, region_id: str, field: str, text: str, client_id: str) -> Path | None:
        """Set a region's name or note. Return the backup's path if another client's is lost."""
        with self.lock:
            key, backup_path = (region_id, field), None
            previous_text = getattr(self.drawing.find_region(region_id)[1], field)
            if self._text_authors.get(key, client_id) != client_id and previous_text not in text:
                backup_path = self.autosave.save_backup(self.drawing)
            self.apply_edit(
                lambda drawing: change_region(drawing, region_id, **{field: text}), client_id
            )
            if text != previous_text:
                self._text_authors[key] = client_id
            return backup_path

    def record_handled_request(self) -> None:
        """Persist the state of `clients`, which a request may change without saving."""
        with self.lock:
            if not self._is_closed:
                self._journal.record_clients(is_saved=not self.autosave.error_message)

    def resolve_label(self, label: Value | None) -> Value | None:
        """Return the current value of `label` after renames and merges, or None if removed."""
        return self.label_successors.resolve_label(label, self.drawing.classes)

    def has_held_regions(self, drawing: Drawing) -> bool:
        """Return whether every region of `drawing` is in a version that this workspace knows."""
        with self.lock:
            versions = [self._initial_drawing, self.drawing]
            for client in list(self.clients.values()):
                for step in (*client.undo_stack, *client.redo_stack):
                    versions += step
        return set(drawing.regions) <= {r for version in versions for r in version.regions}

    def check_file(self) -> None:
        """Notify the listeners if another program has changed or deleted the file."""
        with self.lock:
            if not self._is_closed and self.autosave.detect_external_change():
                self._notify_listeners()

    def save(self) -> None:
        """Save the current drawing, for example to retry after a failure."""
        with self.lock:
            self._set_drawing(self.drawing)
            self._notify_listeners()

    def record_final_test(self, tested: Drawing, verdict: str, replaced_verdict: str = "") -> None:
        """Save that a final test of `tested` is being shown. This is not an undo step."""
        with self.lock:
            self._set_drawing(add_final_test(self.drawing, tested, verdict, replaced_verdict))
            self._notify_listeners()

    def subscribe(self, listener: Callable[[], None]) -> Callable[[], None]:
        """Call `listener` after every change. Return a function that unsubscribes it."""
        self._listeners.append(listener)
        return lambda: self._listeners.remove(listener)

    def close(self) -> None:
        """Retry a failed save. If the file was overwritten, save to `exit_backup_path`."""
        with self.lock:
            if not self._is_closed:
                self._save_on_close()
            self._is_closed = True
            self.autosave.close()

    @contextmanager
    def release_file(self) -> Iterator[None]:
        """Close this workspace, so that another can open its file. Reopen it on an exception."""
        with self.lock:
            self.check_file()
            if self.autosave.error_message and self.has_edits:
                raise DrawingError(
                    f"This drawing is not saved, so it stays open. {self.autosave.error_message}"
                )
            self.close()
        try:
            yield
        except BaseException:
            with self.lock:
                self.autosave.acquire_lock()
                self._is_closed = False
            raise

    def _save_on_close(self) -> None:
        self.autosave.detect_external_change()
        if self.autosave.error_message:
            self.autosave.save(self.drawing)
        if self.autosave.has_external_change and (self.has_edits or self.drawing.regions):
            with suppress(OSError):  # the caller reports `autosave.error_message`
                self.exit_backup_path = self.autosave.save_backup(self.drawing)

    def _revert_step(
        self, source: deque[UndoStep], destination: deque[UndoStep], participle: str
    ) -> None:
        """Revert the last step of `source`, and push the reversal onto `destination`."""
        with self.lock:
            if not source:
                return
            step, current = source.pop(), self.drawing
            try:
                reverted = apply_difference(step.after, step.before, current)
            except DrawingError:
                raise DrawingError(
                    f"That edit cannot be {participle}, since a later edit, as from another tab, "
                    "depends on it or has replaced it. It is skipped."
                ) from None
            self._set_drawing(self._keep_history(restore_values(reverted, step.before)))
            destination.append(UndoStep(current, self.drawing))
            self._notify_listeners()

    def _keep_history(self, drawing: Drawing) -> Drawing:
        """Add the current history to `drawing`: no edit makes rows unseen, or frees an id."""
        history = self.drawing.history
        if drawing.history != history:
            drawing = drawing.replace(history=history.merge_with(drawing.history))
        return retire_region_ids(self.drawing, drawing)

    def _set_drawing(self, drawing: Drawing) -> None:
        if self._is_closed:
            raise DrawingError("This drawing has been closed. Open it again to edit it.")
        snapshot = self.snapshot
        if drawing is not self.drawing:
            has_new_task = drawing.task != self.drawing.task
            rows = VisibleRows(self.table.frame, drawing) if has_new_task else self.rows
            snapshot = create_snapshot(drawing, rows)
        self.autosave.save(snapshot.drawing)
        has_new_maps = select_embedded_maps(drawing.maps) != select_embedded_maps(self.drawing.maps)
        self.snapshot = snapshot
        if has_new_maps or snapshot.rows is not self.rows:
            self.rows = snapshot.rows
            self.baseline_job = self._create_baseline_job()
            self.baseline_job.start()

    def _create_baseline_job(self) -> BaselineJob:
        maps = select_embedded_maps(self.drawing.maps)
        return BaselineJob(self.rows, self.drawing.split, self._notify_listeners, maps)

    def _notify_listeners(self) -> None:
        for listener in list(self._listeners):
            listener()
