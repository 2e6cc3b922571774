"""The state of the editor that belongs to one browser tab. The drawing is in the `Workspace`."""

from dataclasses import dataclass, field
from typing import Self

from drawtool.editor.core.alerts import AlertOptions, choose_alert_class
from drawtool.editor.core.snapshot import Snapshot
from drawtool.editor.display.coloring import ColorBy
from drawtool.editor.display.parallel_coordinates import ParallelCoordinates
from drawtool.editor.display.row_filters import RegionFilter, RowFilter
from drawtool.editor.display.sample_counts import SampleFilter
from drawtool.editor.proposals import Proposal
from rules.data.values import Value
from rules.drawing import Drawing


@dataclass
class ViewState:
    """New regions get `active_label`. `highlight` selects the rows that are listed and opaque."""

    color_by: ColorBy
    active_label: Value | None = None
    highlight: RowFilter | None = None
    table_page: int = 0
    sample: SampleFilter | None = None  # the one file whose rows are shown
    proposal: Proposal | None = None
    alert_options: AlertOptions = field(default_factory=AlertOptions)
    parallel: ParallelCoordinates | None = None

    @classmethod
    def from_snapshot(cls, snapshot: Snapshot, color_column: str | None = None) -> Self:
        color_by = ColorBy("target" if snapshot.rows.target else "label")
        if color_column not in (None, snapshot.rows.target):
            color_by = ColorBy("column", str(color_column))
        return cls(color_by, _choose_initial_label(snapshot))

    @property
    def selected_region_id(self) -> str | None:
        return self.highlight.region if isinstance(self.highlight, RegionFilter) else None

    def set_highlight(self, highlight: RowFilter | None) -> None:
        self.highlight, self.table_page = highlight, 0

    def toggle_highlight(self, highlight: RowFilter) -> None:
        self.set_highlight(None if self.highlight == highlight else highlight)

    def select_region(self, region_id: str | None) -> None:
        self.set_highlight(None if region_id is None else RegionFilter(region_id))

    def drop_stale_references(self, drawing: Drawing) -> None:
        """Reset references to anything that an undo or another tab removed from `drawing`."""
        is_removed = self.active_label is not None and self.active_label not in drawing.classes
        if is_removed or drawing.predicts_values:
            self.active_label = _get_first_label(drawing)
        selected_id = self.selected_region_id
        if selected_id and all(region.id != selected_id for region in drawing.regions):
            self.set_highlight(None)
        if self.proposal and not self.proposal.is_applicable(drawing):
            self.proposal = None


def _choose_initial_label(snapshot: Snapshot) -> Value | None:
    """Return the rare class that the scores describe, if there is one, or else the first label."""
    index = choose_alert_class(snapshot.rows, None)
    if index is not None and snapshot.rows.classes[index] in snapshot.drawing.classes:
        return snapshot.rows.classes[index]
    return _get_first_label(snapshot.drawing)


def _get_first_label(drawing: Drawing) -> Value | None:
    return drawing.labels[0].value if drawing.labels and not drawing.predicts_values else None
