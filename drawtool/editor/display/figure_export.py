"""A chart as a figure file, with the rows, colours and zoom that the page shows."""

import numpy as np

from drawtool.editor.core.snapshot import Snapshot
from drawtool.editor.display.coloring import ColorBy, Coloring, compute_coloring
from drawtool.editor.display.marks import Viewport
from rules.analysis.figures.chart_figure import render_charts
from rules.analysis.figures.coloring import LegendEntry
from rules.analysis.figures.marks import TableLayer, collect_marks
from rules.analysis.figures.style import encode_figure
from rules.analysis.inputs.batches import Batch
from rules.model.chart import Chart
from rules.utils.array_types import BoolArray


def export_figure(
    snapshot: Snapshot,
    chart: Chart,
    color_by: ColorBy,
    viewport: Viewport,
    row_mask: BoolArray | None,
    file_format: str,
) -> bytes:
    """Return the file's content. `row_mask` selects among the visible rows; None is all."""
    rows, coloring = snapshot.rows, compute_coloring(snapshot, color_by)
    is_hidden = np.zeros(len(rows), np.bool_) if row_mask is None else ~row_mask
    batch = Batch(snapshot.drawing, "", rows.columns, is_hidden)
    entries = _list_entries(coloring)
    [marks] = collect_marks(
        [chart],
        [TableLayer([batch], lambda _: coloring.codes)],
        len(entries),
        (viewport.x, viewport.y),
    )
    marks.omits_holdout = rows.holdout_count > 0
    titles = {"target": rows.target or "", "column": color_by.column, "label": "drawn label"}
    title = titles.get(color_by.kind, color_by.kind)
    return encode_figure(render_charts(snapshot.drawing, [marks], title, entries), file_format)


def _list_entries(coloring: Coloring) -> list[LegendEntry]:
    """Return an entry for each colour of the palette. A ramp names only its two ends."""
    names: dict[str, list[str]] = {color: [] for color in coloring.palette}
    for text, color in coloring.legend:
        names[color].append(text)
    if coloring.ramp_labels:
        first, *_, last, missing = coloring.palette
        low, high = coloring.ramp_labels
        names |= {first: [low], last: [high], missing: ["missing"]}
    return [LegendEntry(", ".join(names[color]), color) for color in coloring.palette]
