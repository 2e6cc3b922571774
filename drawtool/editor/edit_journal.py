"""Records which edits of each tab the rules file holds, so that a restart applies none twice.

An entry is appended before each save, with a digest of the content to be saved. Whenever the
process ends, the last entry with the digest of the file therefore describes that file.
"""

import hashlib
import os
from collections import defaultdict
from contextlib import suppress
from pathlib import Path

import msgspec
import platformdirs

from drawtool.editor.client_record import ClientRecord
from rules.data.values import Value
from rules.utils.atomic_write import replace_file_atomically

_MAX_CLIENT_COUNT = 50
_MAX_ERROR_COUNT = 20  # for each client
_MAX_ENTRY_COUNT = 1_000
_MAX_JOURNAL_COUNT = 100

# By client id: its `last_edit_id`, `active_label` and `edit_errors`.
type _ClientStates = dict[str, tuple[int, Value | None, dict[int, str]]]


class _Entry(msgspec.Struct, array_like=True):
    digest: str
    clients: _ClientStates


class EditJournal:
    """The journal of the rules file at `rules_path`, kept in the user's state directory.

    Entries are not synced to disk: after a power cut, a pending edit may be repeated, but not lost.
    """

    def __init__(self, rules_path: Path) -> None:
        self.clients: defaultdict[str, ClientRecord] = defaultdict(ClientRecord)
        name = hashlib.sha256(os.fsencode(rules_path.resolve())).hexdigest()[:16]
        self._path = platformdirs.user_state_path("drawtool") / "edits" / f"{name}.jsonl"
        self._digest = ""
        self._entry_count = 0

    def restore_clients(self, content: bytes | None) -> None:
        """Load the clients as they were when the rules file had `content`."""
        self._digest = _compute_digest(content or b"")
        clients: _ClientStates = {}
        with suppress(OSError):
            for line in self._path.read_bytes().splitlines():
                with suppress(msgspec.MsgspecError):  # a crash can truncate the last line
                    entry = msgspec.json.decode(line, type=_Entry)
                    clients = entry.clients if entry.digest == self._digest else clients
        for client_id, (last_edit_id, active_label, edit_errors) in clients.items():
            self.clients[client_id] = ClientRecord(
                last_edit_id=last_edit_id, active_label=active_label, edit_errors=edit_errors
            )
        self._entry_count = _MAX_ENTRY_COUNT  # so that the first request discards old entries

    def record_content(self, content: bytes) -> None:
        """Record that `content`, which is about to be saved, has the clients' edits so far."""
        self._digest = _compute_digest(content)
        self.record_clients(is_saved=False)

    def record_clients(self, *, is_saved: bool) -> None:
        """Record the clients for the latest content. `is_saved` means that the file has it."""
        clients = [
            (client_id, (client.last_edit_id, client.active_label, _get_last_errors(client)))
            for client_id, client in list(self.clients.items())
            if client.last_edit_id >= 0
        ]
        if not clients:
            return
        line = msgspec.json.encode(_Entry(self._digest, dict(clients[-_MAX_CLIENT_COUNT:]))) + b"\n"
        with suppress(OSError):  # drawing must work without a writable home directory
            self._path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            if is_saved and self._entry_count >= _MAX_ENTRY_COUNT:
                self._replace_entries(line)
            else:
                with self._path.open("ab") as file:
                    file.write(b"\n" + line)  # the newline ends any truncated entry
            self._entry_count += 1

    def _replace_entries(self, line: bytes) -> None:
        with replace_file_atomically(self._path) as temporary_path:
            temporary_path.write_bytes(line)
        self._entry_count = 0
        paths = sorted(self._path.parent.glob("*.jsonl"), key=lambda path: path.stat().st_mtime_ns)
        for path in paths[:-_MAX_JOURNAL_COUNT]:
            path.unlink()


def _get_last_errors(client: ClientRecord) -> dict[int, str]:
    return dict(list(client.edit_errors.items())[-_MAX_ERROR_COUNT:])


def _compute_digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:32]
