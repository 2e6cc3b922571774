"""Finds the holdout rows of the table that a drawing was made on, batch by batch.

A split would assign a part of any table to the holdout, and by time all of next month. It therefore
applies to data that share rows with the table that was split, and to data that may.
"""

from collections.abc import Sequence
from contextlib import closing
from typing import Any

from rules.analysis.inputs.table_recognition import Origin, find_origin
from rules.analysis.inputs.table_scan import TableScan, select_present
from rules.data.columns import Columns
from rules.data.repeats import OccurrenceCounter
from rules.drawing import Drawing
from rules.errors import format_values
from rules.model.split import Split
from rules.utils.array_types import BoolArray

_UNKNOWN_ORIGIN_NOTE = (
    "Some data have no row that the drawing's sample of sealed rows covers, so they cannot be told "
    "from an extract of the table that was drawn on, and its split applies to them. If they are "
    "new, pass --new-data."
)


def find_split_scans(drawing: Drawing, scans: Sequence[TableScan]) -> list[TableScan]:
    """Return those of `scans` that `drawing.split` applies to, and note any doubt on the scan."""
    split = drawing.split
    if split is None:
        return []
    origins = {scan: _find_scan_origin(drawing, split, scan) for scan in scans}
    # The sample may miss one of many files, so a match in any file counts for all.
    is_one_table = split.by != "time" and Origin.SPLIT_TABLE in origins.values()
    split_scans = []
    for scan, origin in origins.items():
        if origin is Origin.SPLIT_TABLE or (is_one_table and origin is not Origin.UNREADABLE):
            split_scans.append(scan)
        elif scan.is_new_data:
            continue
        elif origin is Origin.UNKNOWN:
            split_scans.append(scan)
            scan.holdout_note = _UNKNOWN_ORIGIN_NOTE
        elif origin is Origin.UNREADABLE:
            scan.holdout_note = _describe_unreadable(drawing, split, scan)
    return split_scans


def list_split_columns(drawing: Drawing, split: Split, scan: TableScan) -> list[str]:
    """Return the columns of `scan` that decide whether a row is in the holdout."""
    names = (*split.columns, split.target, drawing.target)
    return select_present(names, scan.list_columns(drawing))


def list_recognition_columns(drawing: Drawing, split: Split, scan: TableScan) -> list[str]:
    """Return `list_split_columns`, and the columns of `scan` that the holdout samples hash."""
    names = (name for sample in split.holdout_samples for name in sample.columns)
    sample_columns = select_present(names, scan.list_columns(drawing))
    return list_split_columns(drawing, split, scan) + sample_columns


def compute_holdout_mask(
    drawing: Drawing, split: Split, data: Columns, counter: OccurrenceCounter
) -> BoolArray:
    """Return a mask of the rows that the page hides. Pass one `counter` for all batches."""
    is_holdout = split.assign_rows(data, number_repeats=counter.number_batch).is_holdout
    for target in select_present([drawing.target], data.names):
        is_holdout &= data.get_series(target).notna().to_numpy()
    return is_holdout


def _find_scan_origin(drawing: Drawing, split: Split, scan: TableScan) -> Origin:
    if len(select_present(split.columns, scan.list_columns(drawing))) < len(split.columns):
        return Origin.UNREADABLE
    names = list_recognition_columns(drawing, split, scan)
    frames: Any = scan.iter_frames(drawing, dict.fromkeys(names))
    with closing(frames):
        return find_origin(split, frames)


def _describe_unreadable(drawing: Drawing, split: Split, scan: TableScan) -> str:
    present = select_present(split.columns, scan.list_columns(drawing))
    missing = [name for name in split.columns if name not in present]
    cause = f"without {format_values(missing)}" if missing else "with these column types"
    return (
        f"Sealed rows cannot be recognised {cause}, so all rows are used. If they come from the "
        "table that was drawn on, use that table to keep its final test fair."
    )
