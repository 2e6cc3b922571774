"""Applies a drawing to the batches of one or more scans."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rules.analysis.inputs.holdout import (
    compute_holdout_mask,
    find_split_scans,
    list_split_columns,
)
from rules.analysis.inputs.table_scan import ColumnKinds, TableScan, select_present
from rules.data.columns import Columns, find_column
from rules.data.repeats import OccurrenceCounter
from rules.data.values import find_indices
from rules.drawing import Drawing
from rules.errors import DataError
from rules.matching.match import Matches, match_rows
from rules.utils.array_types import BoolArray, FloatArray, IndexArray

OTHER_CLASS, UNKNOWN_CLASS = -1, -2
_MAX_CACHED_CELLS = 2_000_000


@dataclass(frozen=True)
class Batch:
    """Consecutive rows of the scan `source_name`. The target of a holdout row reads as unknown."""

    drawing: Drawing
    source_name: str
    data: Columns
    is_holdout: BoolArray

    def __len__(self) -> int:
        return len(self.data)

    @cached_property
    def matches(self) -> Matches:
        return match_rows(self.drawing, self.data)

    @cached_property
    def target(self) -> str | None:
        """The name of the target column, or None if the batch has none."""
        names = select_present([self.drawing.target], self.data.names)
        return find_column(names[0], self.data.names) if names else None

    def is_target(self, name: str) -> bool:
        return find_column(name, self.data.names) == self.target

    def read_numbers(self, name: str) -> FloatArray:
        numbers = self.data.read_numbers(name)
        return np.where(self.is_holdout, np.nan, numbers) if self.is_target(name) else numbers

    def read_target_numbers(self) -> FloatArray:
        return self.read_numbers(self.target) if self.target else np.full(len(self), np.nan)

    def read_target_classes(self, classes: tuple[object, ...]) -> IndexArray:
        """Return each row's index into `classes`, or else `OTHER_CLASS` or `UNKNOWN_CLASS`."""
        if self.target is None:
            return np.full(len(self), UNKNOWN_CLASS)
        codes, uniques = self.data.factorize_column(self.target)
        indices = np.append(find_indices(uniques.tolist(), classes), UNKNOWN_CLASS)
        return np.asarray(indices.take(np.where(self.is_holdout, -1, codes)))


class BatchReader:
    """Iterates over the batches of `scans`, repeatedly. A small table is read only once.

    A batch has the columns of `drawing`, its target if the scan has it, and `columns`.
    Finding the holdout rows costs a pass, so with `marks_holdout=False` no row is marked.
    """

    def __init__(
        self,
        drawing: Drawing,
        scans: Sequence[TableScan],
        columns: ColumnKinds | None = None,
        *,
        marks_holdout: bool = True,
    ) -> None:
        self.drawing, self.scans, self._columns = drawing, scans, dict(columns or {})
        for scan in scans:
            names = scan.list_columns(drawing)
            try:
                for name in self._columns:
                    find_column(name, names)
            except DataError as error:
                raise DataError(f"{scan.name}: {error}") from None
        self._split_scans = find_split_scans(drawing, scans) if marks_holdout else []
        self._cached_batches: list[Batch] | None = None

    def __iter__(self) -> Iterator[Batch]:
        if self._cached_batches is not None:
            yield from self._cached_batches
            return
        batches, cell_count = list[Batch](), 0
        for batch in self._read_batches():
            yield batch
            cell_count += len(batch) * len(batch.data.names)
            batches = [*batches, batch] if cell_count <= _MAX_CACHED_CELLS else []
        if cell_count <= _MAX_CACHED_CELLS:
            self._cached_batches = batches

    def _read_batches(self) -> Iterator[Batch]:
        drawing, counter = self.drawing, OccurrenceCounter()
        for scan in self.scans:
            split = drawing.split if scan in self._split_scans else None
            names = select_present([drawing.target], scan.list_columns(drawing))
            names += list_split_columns(drawing, split, scan) if split else []
            for data in scan.iter_frames(drawing, dict.fromkeys(names) | self._columns):
                is_holdout = (
                    compute_holdout_mask(drawing, split, data, counter)
                    if split
                    else np.zeros(len(data), np.bool_)
                )
                masked_data = data.mask_missing_codes(drawing.reading.missing_codes)
                yield Batch(drawing, scan.name, masked_data, is_holdout)


def has_target(drawing: Drawing, scans: Sequence[TableScan]) -> bool:
    return any(select_present([drawing.target], scan.list_columns(drawing)) for scan in scans)


def describe_scans(scans: Sequence[TableScan]) -> str:
    return scans[0].name if len(scans) == 1 else f"{len(scans):,} files"


def list_scan_notes(scans: Sequence[TableScan]) -> list[str]:
    notes = (note for scan in scans for note in (*scan.notes, scan.holdout_note) if note)
    return list(dict.fromkeys(notes))
