"""One drawing applied to the visible rows, with lazily computed and cached results."""

from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from drawtool.editor.core.manual_labels import find_visible_rows
from drawtool.editor.core.visible_rows import VisibleRows
from rules.data.values import find_indices
from rules.drawing import Drawing
from rules.matching.match import Matches
from rules.matching.row_labels import LabelledRows
from rules.matching.votes import CONFLICT
from rules.model.chart import Chart
from rules.utils.array_types import CountArray

OUTCOMES = ("right", "wrong", "conflict", "uncovered", "no target")
CORRECT, INCORRECT, IN_CONFLICT, NOT_COVERED, NO_TARGET = range(5)


class Snapshot:
    def __init__(self, drawing: Drawing, rows: VisibleRows) -> None:
        self.drawing, self.rows = drawing, rows

    @cached_property
    def matches(self) -> Matches:
        return self.rows.match_drawing(self.drawing)

    @cached_property
    def manual_rows(self) -> LabelledRows:
        return find_visible_rows(self.drawing, self.drawing.manual_labels, self.rows)

    @cached_property
    def class_counts(self) -> CountArray:
        """Row counts by pattern and class. The last column counts rows with a missing target."""
        column_count = len(self.rows.classes) + 1
        return np.asarray(self.matches.count_rows(self.rows.class_codes, column_count))

    @cached_property
    def label_class_indices(self) -> CountArray:
        """Each label's class index or -1, then a final -1, so that label -1 has no class."""
        return np.append(find_indices(list(self.drawing.classes), self.rows.classes), -1)

    def compute_outcomes(self) -> NDArray[np.uint8]:
        """Return indices into `OUTCOMES`, with the shape of `class_counts`."""
        votes, class_count = self.matches.votes, len(self.rows.classes)
        is_correct = self.label_class_indices[votes.label][:, None] == np.arange(class_count + 1)
        outcomes = np.where(is_correct, CORRECT, INCORRECT).astype(np.uint8)
        outcomes[:, class_count] = NO_TARGET
        outcomes[votes.label < 0] = NOT_COVERED
        outcomes[votes.status == CONFLICT] = IN_CONFLICT
        return outcomes

    def expand_to_rows(self, table: NDArray[Any]) -> NDArray[Any]:
        """Return each row's entry in `table`, which has the shape of `class_counts`."""
        return np.asarray(table[self.matches.codes, self.rows.class_codes])

    def count_unplaceable(self, chart: Chart) -> int:
        """Count the rows that `chart` cannot display, except those that its parent excludes."""
        unplaceable_indices = self.rows.get_unplaceable_indices(chart.axes)
        if chart.parent is None:
            return len(unplaceable_indices)
        abstains, codes = self.matches.get_abstention_mask(chart), self.matches.codes
        in_parent = self.matches.get_parent_mask(chart.parent)
        return int(
            self.class_counts[abstains].sum()
            + (in_parent & ~abstains)[codes[unplaceable_indices]].sum()
        )

    def get_scope_key(self, chart: Chart) -> tuple[Any, ...]:
        """Return a cache key of everything that determines the scope mask of `chart`."""
        if chart.parent is None:
            return ()
        parent_chart, region = self.drawing.find_region(chart.parent.region)
        return (
            chart.parent,
            parent_chart.axes,
            region.outline,
            region.unbounded,
            region.range,
            self.get_scope_key(parent_chart),
        )


def compute_fraction(numerator: float | np.integer, denominator: float | np.integer) -> float:
    return float(numerator / denominator) if denominator else np.nan
