"""Atomic file replacement: after a crash the file has either its old or its new content."""

import os
import secrets
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

_RETRY_DELAYS_SECONDS = (0.01, 0.05, 0.1, 0.3, 0.5, 1.0)
_WINDOWS_FILE_IN_USE_ERRORS = (5, 32, 33)  # access denied, sharing violation, lock violation


@contextmanager
def replace_file_atomically(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield a temporary path, and rename it to `path` if the block raises no exception."""
    resolved_path = Path(path).resolve()  # replace the target of a symbolic link, not the link
    temporary_path = resolved_path.with_name(
        f".{resolved_path.name[:100]}.{secrets.token_hex(4)}.tmp"
    )
    try:
        temporary_path.touch(exist_ok=False)
    except OSError as error:
        raise OSError(error.errno, error.strerror, os.fspath(path)) from None
    try:
        with suppress(FileNotFoundError):
            shutil.copymode(resolved_path, temporary_path)
        yield temporary_path
        with temporary_path.open("r+b") as file:
            os.fsync(file.fileno())
        replace_path(temporary_path, resolved_path)
    finally:
        temporary_path.unlink(missing_ok=True)


def replace_path(source: Path, destination: Path) -> None:
    """Rename `source` to `destination`, retrying for two seconds while either is in use.

    On Windows, a rename fails while an antivirus scanner or a sync client has the file open.
    """
    for delay in (*_RETRY_DELAYS_SECONDS, None):
        try:
            source.replace(destination)
            return
        except OSError as error:
            if delay is None or getattr(error, "winerror", 0) not in _WINDOWS_FILE_IN_USE_ERRORS:
                raise OSError(error.errno, error.strerror, os.fspath(destination)) from None
            time.sleep(delay)
