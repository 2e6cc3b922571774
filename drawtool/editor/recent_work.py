"""The drawings that this user has opened, kept in the user's state directory."""

import hashlib
import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

import msgspec
import platformdirs

from drawtool.tables.export.multi_file import is_multi_file
from rules.drawing import Drawing
from rules.errors import RulesError
from rules.utils.atomic_write import replace_file_atomically

_MAX_RECORD_COUNT = 100


class _Record(msgspec.Struct, frozen=True):
    """Absolute paths, as bytes since a file name need not be valid Unicode."""

    rules_path: bytes
    input_paths: list[bytes]


@dataclass(frozen=True)
class RecentWork:
    """The drawing at `rules_path` records all else that is needed to open `input_paths` again."""

    id: str
    rules_path: Path
    input_paths: tuple[Path, ...]
    target: str | None
    sheet: str | None
    region_count: int
    modified: datetime


def record_work(rules_path: Path, input_paths: Sequence[Path]) -> None:
    """Make this drawing the latest. Each has its own file, so that processes need no lock."""
    record = _Record(bytes(rules_path.resolve()), [bytes(path.absolute()) for path in input_paths])
    name = f"{hashlib.sha256(record.rules_path).hexdigest()[:16]}.json"
    with suppress(OSError):  # drawing must work without a writable home directory
        _get_directory().mkdir(mode=0o700, parents=True, exist_ok=True)
        with replace_file_atomically(_get_directory() / name) as temporary_path:
            temporary_path.write_bytes(msgspec.json.encode(record))
        for record_path in _list_record_paths()[_MAX_RECORD_COUNT:]:
            record_path.unlink()


def list_recent_work(max_count: int, directories: Sequence[Path] | None = None) -> list[RecentWork]:
    """Return the latest work whose files still exist, within `directories` if they are given."""
    entries: list[RecentWork] = []
    for record_path in _list_record_paths():
        with suppress(OSError, RulesError, msgspec.MsgspecError):
            record = msgspec.json.decode(record_path.read_bytes(), type=_Record)
            rules_path = Path(os.fsdecode(record.rules_path))
            input_paths = tuple(Path(os.fsdecode(path)) for path in record.input_paths)
            is_allowed = directories is None or any(map(rules_path.is_relative_to, directories))
            if is_allowed and all(path.exists() or is_multi_file(path) for path in input_paths):
                entries.append(_load_entry(record_path.stem, rules_path, input_paths))
        if len(entries) == max_count:
            break
    return entries


def _load_entry(entry_id: str, rules_path: Path, input_paths: tuple[Path, ...]) -> RecentWork:
    drawing = Drawing.load(rules_path)
    return RecentWork(
        entry_id,
        rules_path,
        input_paths,
        drawing.target,
        drawing.reading.sheet,
        len(drawing.regions),
        datetime.fromtimestamp(rules_path.stat().st_mtime),
    )


def _get_directory() -> Path:
    return platformdirs.user_state_path("drawtool") / "recent"


def _list_record_paths() -> list[Path]:
    """Return the records, latest first."""
    times = {}
    for path in _get_directory().glob("*.json"):
        with suppress(OSError):  # removed by another process
            times[path] = path.stat().st_mtime_ns
    return sorted(times, key=times.__getitem__, reverse=True)
