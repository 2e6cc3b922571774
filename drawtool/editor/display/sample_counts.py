"""For a table of several files: the visible rows of each, and how many lie in each region."""

from bisect import bisect_left
from dataclasses import dataclass
from itertools import accumulate, pairwise

import numpy as np

from drawtool.editor.core.instance_cache import cache_per_instance
from drawtool.editor.core.snapshot import Snapshot
from drawtool.editor.core.visible_rows import VisibleRows
from drawtool.editor.display.row_filters import RowFilter
from drawtool.tables import Table
from drawtool.tables.samples import SampleTable
from rules.drawing import Drawing
from rules.utils.array_types import BoolArray


@dataclass(frozen=True)
class SampleFilter(RowFilter):
    """The file `name`, whose visible rows have the indices `row_indices`."""

    name: str
    row_indices: range
    depends_on_drawing = False

    def compute_mask(self, snapshot: Snapshot) -> BoolArray:
        mask = np.zeros(len(snapshot.rows), np.bool_)
        mask[self.row_indices.start : self.row_indices.stop] = True
        return mask

    def describe_rows(self, drawing: Drawing) -> str:
        return f"of {self.name}"


@cache_per_instance(maxsize=1)
def list_samples(rows: VisibleRows, table: Table, /) -> tuple[SampleFilter, ...]:
    """Return a filter for each file of `table`; none unless it is a `SampleTable`."""
    if not isinstance(table, SampleTable):
        return ()
    offsets = accumulate((sample.row_count for sample in table.samples), initial=0)
    bounds = pairwise(bisect_left(rows.source_indices, offset) for offset in offsets)
    return tuple(
        SampleFilter(sample.source.name, range(start, stop))
        for sample, (start, stop) in zip(table.samples, bounds, strict=True)
    )


@cache_per_instance(maxsize=1024)
def count_region_rows(snapshot: Snapshot, sample: SampleFilter, /) -> dict[str, int]:
    """Return the number of visible rows of `sample` in each region, by region id."""
    matches, indices = snapshot.matches, sample.row_indices
    codes = matches.codes[indices.start : indices.stop]
    counts = np.bincount(codes, minlength=len(matches.inside)) @ matches.inside
    return {
        region.id: int(count)
        for region, count in zip(snapshot.drawing.regions, counts, strict=True)
    }
