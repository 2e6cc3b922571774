"""Saves the rules file after every edit, without overwriting an external change."""

import errno
import hashlib
import os
import tempfile
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime
from itertools import count
from pathlib import Path

from filelock import FileLock, Timeout

from rules.drawing import Drawing
from rules.errors import DrawingError
from rules.formats import drawing_json
from rules.formats.map_files import save_maps
from rules.utils.atomic_write import replace_file_atomically


def write_backup(path: Path, content: bytes) -> Path:
    """Write `content` to an unused, timestamped path beside `path`, and return that."""
    stem = f"{path.stem}.{datetime.now():%Y%m%d-%H%M%S}"
    paths = (path.with_name(f"{stem}{f'-{number}' if number else ''}.json") for number in count())
    backup_path = next(candidate for candidate in paths if not candidate.exists())
    with replace_file_atomically(backup_path) as temporary_path:
        temporary_path.write_bytes(content)
    return backup_path


class Autosave:
    """Locks the rules file at `path` against other drawtool processes until `close`.

    `error_message` is the reason why the last save failed, or None if it succeeded.
    `before_save` receives the content of each save, before it is written.
    """

    def __init__(self, path: Path, before_save: Callable[[bytes], None] | None = None) -> None:
        self.path, self._before_save = path, before_save
        self.error_message: str | None = None
        self.has_external_change = False
        self._expected_content: bytes | None = None
        self._is_foreign_format = False
        # The lock file is in the temporary directory because the parent of `path` may be
        # read-only or under version control.
        lock_key = os.fsencode(Path.home() / path.resolve().relative_to(path.resolve().anchor))
        lock_name = f"drawtool-{hashlib.sha256(lock_key).hexdigest()[:24]}.lock"
        self._lock = FileLock(Path(tempfile.gettempdir(), lock_name), thread_local=False)
        self.acquire_lock()

    def acquire_lock(self) -> None:
        try:
            self._lock.acquire(blocking=False)
        except Timeout:
            raise DrawingError(
                f"{self.path} is open in another drawtool. Use that one's link, stop it, "
                "or choose another file with --rules."
            ) from None

    def close(self) -> None:
        # Unlinked before the release: afterwards, the file may be another process's lock. filelock
        # rejects a lock on an unlinked inode. On Windows the unlink fails, and `release` does it.
        if self._lock.is_locked:
            with suppress(OSError):
                Path(self._lock.lock_file).unlink()
        self._lock.release()

    def read_drawing(self) -> tuple[Drawing, bytes] | None:
        """Return the saved drawing and the file's bytes, or None if the file does not exist."""
        content = self._read_content()
        if content is None:
            return None
        return drawing_json.load_content(content, self.path, Drawing), content

    def accept_content(self, content: bytes | None) -> None:
        """Allow `save` to overwrite the file as long as it contains `content`."""
        self._expected_content = content
        self._is_foreign_format = bool(content) and b"drawn-rules" not in (content or b"")

    def save(self, drawing: Drawing) -> None:
        try:
            content = drawing_json.to_bytes(drawing)
            if self._before_save:
                self._before_save(content)
            if self.path.exists() and not os.access(self.path, os.W_OK):
                raise OSError(errno.EACCES, "The file is read-only")
            replaceable_contents = (None, self._expected_content, content)
            self.has_external_change = self._read_content() not in replaceable_contents
            if self.has_external_change:
                self.error_message = f"Something else has changed {self.path.name}."
                return
            if self._is_foreign_format:
                self.save_backup()
            save_maps(drawing, self.path.parent)
            with replace_file_atomically(self.path) as temporary_path:
                temporary_path.write_bytes(content)
        except (OSError, DrawingError) as error:
            reason = getattr(error, "strerror", None) or str(error).rstrip(".")
            self.error_message = f"Cannot write {self.path.name}: {reason}."
        else:
            self.accept_content(content)
            self.error_message = None

    def detect_external_change(self) -> bool:
        """Compare the file with the last save, and return whether `error_message` changed."""
        previous_message = self.error_message
        with suppress(OSError, DrawingError):  # the next save reports an unreadable file
            content = self._read_content()
            if content != self._expected_content:
                self.has_external_change = content is not None
                verb = "changed" if self.has_external_change else "deleted"
                self.error_message = f"Something else has {verb} {self.path.name}."
        return self.error_message != previous_message

    def save_backup(self, drawing: Drawing | None = None) -> Path | None:
        """Write `drawing`, or else the file's content, to a timestamped path, and return it."""
        content = self._read_content() if drawing is None else drawing_json.to_bytes(drawing)
        if content is None:
            return None
        if drawing is not None:
            save_maps(drawing, self.path.parent)
        backup_path = write_backup(self.path, content)
        if drawing is None:
            self._expected_content, self._is_foreign_format = content, False
        return backup_path

    def _read_content(self) -> bytes | None:
        try:
            return drawing_json.read_bytes(self.path)
        except FileNotFoundError:
            return None
