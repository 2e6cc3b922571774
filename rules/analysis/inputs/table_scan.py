"""`TableScan`, through which an analysis reads a frame or a file of any size."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any, override

from rules.data.columns import Columns, find_column
from rules.drawing import Drawing
from rules.errors import DataError
from rules.model.reading import ValueKind

# Column names, each with the kind of value that it must have, or None for any.
type ColumnKinds = Mapping[str, ValueKind | None]


class TableScan(ABC):
    """A table that can be read in batches, repeatedly. `notes` has what reading it assumed.

    `is_new_data` settles a doubt about whether it has sealed rows, which `holdout_note` describes.
    """

    name: str
    is_new_data = False
    holdout_note: str | None = None
    notes: Sequence[str] = ()

    @abstractmethod
    def list_columns(self, drawing: Drawing) -> list[str]:
        """Return the names of all columns."""

    @abstractmethod
    def iter_frames(self, drawing: Drawing, columns: ColumnKinds) -> Iterator[Columns]:
        """Yield the rows in order, with at least `drawing.columns` and `columns`."""


class FrameScan(TableScan):
    """A frame in memory, as one batch."""

    def __init__(self, frame: Any, name: str = "the table") -> None:
        self.name, self._data = name, Columns.from_data(frame)

    @override
    def list_columns(self, drawing: Drawing) -> list[str]:
        return self._data.names

    @override
    def iter_frames(self, drawing: Drawing, columns: ColumnKinds) -> Iterator[Columns]:
        if len(self._data):
            yield self._data


def convert_to_scans(data: Any, name: str = "the table") -> list[TableScan]:
    """Return `data`, which is a frame or a list of scans, as a list of scans."""
    if isinstance(data, list) and data and all(isinstance(item, TableScan) for item in data):
        return data
    return [FrameScan(data, name)]


def select_present(names: Iterable[str | None], available: Sequence[str]) -> list[str]:
    """Return those of `names` that `find_column` finds in `available`."""
    present = []
    for name in filter(None, names):
        with suppress(DataError):
            find_column(name, available)
            present.append(name)
    return present
