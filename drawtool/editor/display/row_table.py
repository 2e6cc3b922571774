"""Rows as text, for the table and for hover."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from drawtool.editor.core.instance_cache import cache_per_instance
from drawtool.editor.core.manual_labels import find_visible_rows
from drawtool.editor.core.scores import predict_patterns
from drawtool.editor.core.snapshot import Snapshot
from drawtool.editor.core.visible_rows import VisibleRows
from rules.data.time_zones import parse_time_zone
from rules.matching.votes import STATUSES
from rules.utils.array_types import IndexArray

ROWS_PER_PAGE = 25
_MAX_COLUMNS = 200


@dataclass(frozen=True)
class TableRow:
    """`index` is 0-based in the visible rows; `row_number` is 1-based in the full table."""

    index: int
    row_number: int
    prediction: str
    color: str | None
    cells: dict[str, str]
    is_manual: bool = False


@dataclass(frozen=True)
class RowTable:
    title: str
    row_count: int
    page: int
    rows: list[TableRow]

    @property
    def start_index(self) -> int:
        return self.page * ROWS_PER_PAGE

    @property
    def has_next_page(self) -> bool:
        return self.start_index + ROWS_PER_PAGE < self.row_count


def build_row_table(
    snapshot: Snapshot, listed: IndexArray | None, title: str, page: int
) -> RowTable:
    """Return a `page` of the rows at the indices `listed`, or of all rows if that is None."""
    indices: Any = range(len(snapshot.rows)) if listed is None else listed
    page = max(0, min(page, (len(indices) - 1) // ROWS_PER_PAGE))
    page_indices = indices[page * ROWS_PER_PAGE : (page + 1) * ROWS_PER_PAGE]
    return RowTable(title, len(indices), page, format_rows(snapshot, list(page_indices)))


def format_rows(snapshot: Snapshot, indices: list[int]) -> list[TableRow]:
    rows, drawing = snapshot.rows, snapshot.drawing
    cells = _format_cells(rows, tuple(indices))
    votes, classes, colors = snapshot.matches.votes, drawing.classes, drawing.colors
    values = predict_patterns(snapshot) if rows.has_numeric_target else None
    manual = find_visible_rows(drawing, drawing.manual_labels, rows, indices)
    manual_labels = {indices[offset]: label for offset, label in zip(*manual, strict=True)}
    table_rows = []
    for index, row in zip(indices, cells, strict=True):
        pattern = snapshot.matches.codes[index]
        is_manual, label_index = (
            index in manual_labels,
            manual_labels.get(index, votes.label[pattern]),
        )
        drawn, color = "no label" if is_manual else STATUSES[votes.status[pattern]], None
        if values is not None:
            drawn = "unplaceable" if np.isnan(values[pattern]) else f"{values[pattern]:,.6g}"
        elif label_index >= 0:
            label = classes[label_index]
            drawn, color = str(label), colors[label]
        table_rows.append(
            TableRow(int(index), int(rows.source_indices[index]) + 1, drawn, color, row, is_manual)
        )
    return table_rows


@cache_per_instance(maxsize=8)  # most edits leave the same rows on the page
def _format_cells(rows: VisibleRows, indices: tuple[int, ...]) -> list[dict[str, str]]:
    """Return the formatted cells of the rows at `indices`, with the target column first."""
    names = sorted(rows.frame.columns, key=lambda name: name != rows.target)[:_MAX_COLUMNS]
    columns = [_read_cells(rows, name, indices) for name in names]
    return [
        dict(zip(names, map(_format_cell, row), strict=True)) for row in zip(*columns, strict=True)
    ]


def _read_cells(rows: VisibleRows, name: str, indices: tuple[int, ...]) -> list[Any]:
    cells = rows.frame[name].take(list(indices))
    if cells.dtype.kind == "M" and (time_zone := rows.reading.resolve_column(name).time_zone):
        cells = pd.to_datetime(cells, utc=True).dt.tz_convert(parse_time_zone(time_zone))
    return cells.tolist()


def _format_cell(cell: Any) -> str:
    if pd.isna(cell):
        return ""
    if isinstance(cell, pd.Timestamp):
        return str(cell).removesuffix(" 00:00:00")
    return f"{cell:.10g}" if isinstance(cell, float) else str(cell)
