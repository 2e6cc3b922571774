"""What a drawing says about the parsing of a table's columns."""

from dataclasses import dataclass
from typing import Self

from rules.errors import format_values
from rules.model.base_drawing import BaseDrawing
from rules.model.chart import get_axis_values
from rules.model.reading import EMPTY_READING, Reading

# The POSIX convention, with which every drawing in format version 1 was made.
_VERSION_1_FIRST_YEAR = 1969
_EPOCH_MILLISECONDS_1960 = -3653 * 86_400_000


@dataclass(frozen=True)
class ParsingHints:
    """A drawing's recorded `reading`, and what its other fields imply where that is silent.

    In the `verbatim_columns`, whose names are case-folded, values such as `$5`, `08:30`, `01` and
    `16-07-18` stay text: the drawing has them as categories or labels, or has hashed them as text.
    The `vector_columns`, also case-folded, are parsed as text if they hold lists of numbers.
    """

    reading: Reading = EMPTY_READING
    verbatim_columns: frozenset[str] = frozenset()
    first_year: int | None = None
    vector_columns: frozenset[str] = frozenset()

    @classmethod
    def from_drawing(cls, drawing: BaseDrawing | None) -> Self:
        if drawing is None:
            return cls()
        splits = (drawing.split, *drawing.history.earlier_splits)
        version_1_splits = [split for split in splits if split and not split.holdout_samples]
        names = {name for split in version_1_splits for name in split.columns}
        axes = [axis for chart in drawing.charts for axis in chart.axes]
        for axis in axes:
            if not axis.transform.is_categorical and not axis.map:
                names.difference_update(axis.columns)
        for axis in axes:
            if any(isinstance(category, str) for category in axis.categories):
                names.update(axis.columns)
        if drawing.target and any(isinstance(label, str) for label in drawing.classes):
            names.add(drawing.target)
        is_version_1 = version_1_splits or (
            drawing.reading == EMPTY_READING and not _has_region_before_1960(drawing)
        )
        required_names = {
            name for part in (*drawing.maps, *splits) if part for name in part.columns
        }
        return cls(
            drawing.reading,
            frozenset(name.strip().casefold() for name in names),
            _VERSION_1_FIRST_YEAR if is_version_1 else None,
            frozenset(name.strip().casefold() for name in required_names),
        )

    @property
    def notes(self) -> list[str]:
        if not self.reading.missing:
            return []
        return [f"Missing values, as the drawing records: {format_values(self.reading.missing)}."]


def _has_region_before_1960(drawing: BaseDrawing) -> bool:
    """Return whether a region is centred on a date that no two-digit year gave in version 1."""
    for chart in drawing.charts:
        for axis_index, axis in enumerate(chart.axes):
            for region in chart.regions if axis.transform.is_temporal else ():
                coordinates = get_axis_values(region, axis_index)
                if coordinates and sum(coordinates) / len(coordinates) < _EPOCH_MILLISECONDS_1960:
                    return True
    return False


NO_HINTS = ParsingHints()
