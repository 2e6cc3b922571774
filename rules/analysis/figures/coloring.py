"""The colour of each row of a figure, and its legend."""

from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from matplotlib import colormaps
from matplotlib.colors import to_hex
from numpy.typing import NDArray

from rules.analysis.inputs.batches import Batch, BatchReader, has_target
from rules.analysis.serialization import format_significant
from rules.data.values import Value
from rules.utils.array_types import IndexArray

GREY, LIGHT_GREY = "#8b95a5", "#c9ced6"
_MAX_CLASS_COUNT = 20
_VALUE_STEP_COUNT = 6


class LegendEntry(NamedTuple):
    text: str
    color: str


class Coloring(NamedTuple):
    """`encode_rows` returns an index into `entries` for each row of a batch."""

    title: str
    entries: Sequence[LegendEntry]
    encode_rows: Callable[[Batch], NDArray[np.integer[Any]]]


def choose_coloring(reader: BatchReader) -> Coloring:
    """Colour by the target if the table has it, and otherwise by the label of the regions."""
    drawing = reader.drawing
    if not has_target(drawing, reader.scans):
        return _color_by_label(reader)
    if drawing.predicts_values:
        return _color_by_value(reader)

    def read_classes(batch: Batch) -> IndexArray:
        return batch.read_target_classes(drawing.classes)

    entries, entry_indices = _list_class_entries(reader, read_classes)
    entries += [LegendEntry("other", GREY), LegendEntry("unknown", LIGHT_GREY)]
    # The last two are for the negative indices `UNKNOWN_CLASS` and `OTHER_CLASS`.
    lookup = np.append(entry_indices, [len(entries) - 1, len(entries) - 2])
    return Coloring(str(drawing.target), entries, lambda batch: lookup.take(read_classes(batch)))


def _color_by_label(reader: BatchReader) -> Coloring:
    entries, entry_indices = _list_class_entries(
        reader, lambda batch: batch.matches.expand_to_rows(batch.matches.votes.label)
    )
    entries += [
        LegendEntry("other", LIGHT_GREY),
        LegendEntry("no label" if entries else "rows", GREY),
    ]
    lookup = np.append(entry_indices, len(entries) - 1)
    return Coloring(
        "drawn label" if reader.drawing.classes else "",
        entries,
        lambda batch: batch.matches.expand_to_rows(lookup.take(batch.matches.votes.label)),
    )


def _list_class_entries(
    reader: BatchReader, read_classes: Callable[[Batch], IndexArray]
) -> tuple[list[LegendEntry], IndexArray]:
    """Return entries for a limited number of classes, and each class's index: the end for none.

    Classes with a region come first, and then those with the most rows in `read_classes`.
    """
    drawing = reader.drawing
    row_counts = np.zeros(len(drawing.classes), np.intp)
    if len(drawing.classes) > _MAX_CLASS_COUNT:
        for class_indices in map(read_classes, reader):
            row_counts += np.bincount(class_indices[class_indices >= 0], minlength=len(row_counts))
    drawn = {region.label for region in drawing.regions}
    is_undrawn = [value not in drawn for value in drawing.classes]
    ranked = [drawing.classes[index] for index in np.lexsort([-row_counts, is_undrawn])]
    shown: dict[Value, int] = {v: i for i, v in enumerate(sorted(ranked[:_MAX_CLASS_COUNT]))}
    colors = drawing.colors
    indices = np.array([shown.get(value, len(shown)) for value in drawing.classes], np.intp)
    return [LegendEntry(str(value), colors[value]) for value in shown], indices


def _color_by_value(reader: BatchReader) -> Coloring:
    """Divide a numeric target at rounded quantiles of the first batch that has values."""
    finite_values = (
        values[np.isfinite(values)] for values in map(Batch.read_target_numbers, reader)
    )
    sample = next((values for values in finite_values if len(values)), np.zeros(1))
    quantiles = np.quantile(sample, np.linspace(0, 1, _VALUE_STEP_COUNT + 1)[1:-1])
    # Enough digits to tell the quantiles apart, as with 2019 and 2021.
    spread = float(np.ptp(quantiles)) or np.inf
    digits = 2 + int(np.clip(np.log10(max(np.abs(quantiles).max() / spread, 1)), 0, 10))
    edges = np.unique([float(f"{quantile:.{digits}g}") for quantile in quantiles])
    names = [format_significant(edge, digits) for edge in edges]
    texts = [f"below {names[0]}", *map(" to ".join, pairwise(names)), f"from {names[-1]}"]
    colors = colormaps["viridis"](np.linspace(0, 0.92, len(texts)))
    entries = [*map(LegendEntry, texts, map(to_hex, colors), strict=True)]

    def encode_rows(batch: Batch) -> NDArray[np.intp]:
        values = batch.read_target_numbers()
        return np.where(np.isnan(values), len(texts), np.searchsorted(edges, values, "right"))

    title = str(reader.drawing.target)
    return Coloring(title, [*entries, LegendEntry("unknown", LIGHT_GREY)], encode_rows)
