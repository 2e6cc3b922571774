"""Filters that select the rows to highlight on every chart and to list in the table."""

from dataclasses import dataclass

import numpy as np

from drawtool.editor.core.edits import add_nested_ranges
from drawtool.editor.core.snapshot import Snapshot
from rules.data.values import Value
from rules.drawing import Drawing
from rules.matching.votes import CONFLICT, UNCOVERED
from rules.model.axis import Axis
from rules.utils.array_types import BoolArray, IndexArray

type Brush = tuple[Axis, tuple[float | None, float | None]]


@dataclass(frozen=True)
class RowFilter:
    depends_on_drawing = True

    def compute_mask(self, snapshot: Snapshot) -> BoolArray:
        raise NotImplementedError

    def sort_rows(self, indices: IndexArray) -> IndexArray:
        """Return `indices`, which are ascending and in the mask, in the order to list them."""
        return indices

    def describe_rows(self, drawing: Drawing) -> str:
        """Return the phrase that follows the row count, as in "12 rows in conflict"."""
        raise NotImplementedError


@dataclass(frozen=True)
class RegionFilter(RowFilter):
    region: str

    def compute_mask(self, snapshot: Snapshot) -> BoolArray:
        return snapshot.matches.expand_to_rows(snapshot.matches.get_region_mask(self.region))

    def describe_rows(self, drawing: Drawing) -> str:
        return f"in {drawing.find_region(self.region)[1].title}"


@dataclass(frozen=True)
class UndecidedFilter(RowFilter):
    conflict: bool

    def compute_mask(self, snapshot: Snapshot) -> BoolArray:
        votes = snapshot.matches.votes
        if snapshot.rows.has_numeric_target:
            return snapshot.matches.expand_to_rows(votes.region_counts == 0)
        return snapshot.matches.expand_to_rows(
            votes.status == (CONFLICT if self.conflict else UNCOVERED)
        )

    def describe_rows(self, drawing: Drawing) -> str:
        return "in conflict" if self.conflict else "uncovered"


@dataclass(frozen=True)
class ConfusionFilter(RowFilter):
    """One cell of the confusion matrix."""

    true_class: Value
    label: Value | None

    def compute_mask(self, snapshot: Snapshot) -> BoolArray:
        matches, labels = snapshot.matches, [*snapshot.drawing.classes, None]
        drawn = np.array([label == self.label for label in labels])[matches.votes.label]
        has_class = snapshot.rows.class_codes == snapshot.rows.classes.index(self.true_class)
        return np.asarray(matches.expand_to_rows(drawn) & has_class)

    def describe_rows(self, drawing: Drawing) -> str:
        drawn = "undecided" if self.label is None else f"drawn as {self.label}"
        return f"of {self.true_class}, {drawn}"


@dataclass(frozen=True)
class TextFilter(RowFilter):
    """A case-insensitive substring search in `column`, or in all text columns if it is None."""

    text: str
    column: str | None
    depends_on_drawing = False

    def compute_mask(self, snapshot: Snapshot) -> BoolArray:
        rows = snapshot.rows
        mask = np.zeros(len(rows), np.bool_)
        for column in rows.text_columns if self.column is None else [self.column]:
            cells = rows.frame[column].str
            mask |= cells.contains(self.text, case=False, regex=False, na=False).to_numpy(bool)
        return mask

    def describe_rows(self, drawing: Drawing) -> str:
        return f"with “{self.text}”"


@dataclass(frozen=True)
class SimilarityFilter(RowFilter):
    """The rows nearest to a query in a map's embedding. `indices` has the nearest first."""

    indices: tuple[int, ...]
    query_title: str
    depends_on_drawing = False

    def compute_mask(self, snapshot: Snapshot) -> BoolArray:
        return np.isin(np.arange(len(snapshot.rows)), self.indices)

    def sort_rows(self, indices: IndexArray) -> IndexArray:
        return np.array(self.indices)[np.isin(self.indices, indices)]

    def describe_rows(self, drawing: Drawing) -> str:
        return f"most like {self.query_title}"


@dataclass(frozen=True)
class BrushFilter(RowFilter):
    """Rows within all `ranges`, matched through the same regions that saving the brush adds."""

    ranges: tuple[Brush, ...]
    depends_on_drawing = False

    def compute_mask(self, snapshot: Snapshot) -> BoolArray:
        matches = snapshot.rows.match_drawing(add_nested_ranges(Drawing(), self.ranges, None))
        return matches.expand_to_rows(matches.inside[:, -1])

    def describe_rows(self, drawing: Drawing) -> str:
        return "in the brush"
