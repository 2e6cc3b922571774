"""The autosave files of notebook cells."""

import hashlib
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from drawtool.editor.core.holdout_options import HoldoutOptions
from drawtool.tables import Table
from rules.data.columns import Columns
from rules.data.row_hash import hash_rows
from rules.drawing import Drawing
from rules.errors import RulesError

_DIRECTORY = Path("drawtool-notebook")


@dataclass(frozen=True)
class CellFile:
    """The digests that name a cell's autosave file. `cell` is that of None without a cell id."""

    task: str
    cell: str
    data: str
    version_1_name: str

    @classmethod
    def from_arguments(
        cls,
        task: tuple[Any, Any, Any],
        cell_id: str | None,
        table: Table,
        holdout_options: HoldoutOptions,
    ) -> Self:
        """`task` holds the arguments that must be equal for a drawing to carry over."""
        column_names = list(table.frame.columns)
        content_hash = int(hash_rows(Columns(table.frame), column_names).sum())
        data = (column_names, content_hash, holdout_options)
        version_1_name = _format_version_1_name(task, cell_id, *data)
        task_digest, cell_digest, data_digest = map(_compute_digest, (task, cell_id, data))
        return cls(task_digest, cell_digest, data_digest, version_1_name)

    def create_path(self) -> Path:
        _DIRECTORY.mkdir(exist_ok=True)
        return _DIRECTORY / f"{self.task}-{self.cell}-{self.data}.rules.json"

    def find_predecessor(self) -> tuple[Path, Drawing] | None:
        """Return this cell's latest other drawing that has regions, and its path.

        Without a cell id, that of any cell qualifies, and one with the same data is preferred.
        """
        has_cell_id = self.cell != _compute_digest(None)
        paths = sorted(
            _DIRECTORY.glob(f"{self.task}-{self.cell if has_cell_id else '*'}-*.rules.json"),
            key=lambda path: (f"-{self.data}." in path.name, path.stat().st_mtime_ns),
        )
        for path in (*reversed(paths), _DIRECTORY / self.version_1_name):
            with suppress(RulesError, OSError):
                if path != self.create_path() and (drawing := Drawing.load(path)).regions:
                    return path, drawing
        return None


def _format_version_1_name(
    task: tuple[Any, Any, Any],
    cell_id: str | None,
    column_names: list[str],
    content_hash: int,
    holdout_options: HoldoutOptions,
) -> str:
    """Return the name under which release 0.1.0 saved this cell's drawing."""
    target, labels, initial_data = task
    initial_data = initial_data and {**initial_data, "version": 1}
    arguments = (cell_id, target, labels, holdout_options, initial_data)
    text = repr((column_names, content_hash, arguments)).replace("HoldoutOptions(", "Sealing(")
    return f"{hashlib.sha256(text.encode()).hexdigest()[:10]}.rules.json"


def _compute_digest(value: object) -> str:
    return hashlib.sha256(repr(value).encode()).hexdigest()[:8]
