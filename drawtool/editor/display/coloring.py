"""The colour of each row, and the legend."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from drawtool.editor.core.instance_cache import cache_per_instance
from drawtool.editor.core.scores import predict_patterns
from drawtool.editor.core.snapshot import OUTCOMES, Snapshot
from drawtool.editor.core.visible_rows import VisibleRows
from rules.data.column_types import infer_column_type
from rules.data.columns import Columns
from rules.matching.row_labels import compute_row_labels
from rules.model.axis import Axis
from rules.model.base_drawing import PALETTE
from rules.utils.array_types import BoolArray, FloatArray
from rules.utils.gather import gather_rows

GREY = "#9aa3b2"
_DARK_GREY = "#1a2230"
OUTCOME_COLORS = dict(
    zip(OUTCOMES, ("#56b4e9", "#d55e00", "#332288", GREY, "#dfd8c0"), strict=True)
)
# Viridis, without its lightest yellow, which has too little contrast on white.
RAMP = (
    *("#440154", "#481f70", "#443983", "#3b528b", "#31688e", "#287c8e"),
    *("#21918c", "#20a486", "#35b779", "#5ec962", "#90d743", "#c8e020"),
)


@dataclass(frozen=True)
class ColorBy:
    kind: Literal["target", "label", "outcome", "column"]
    column: str = ""


@dataclass(frozen=True)
class Coloring:
    """Row `i` has the colour `palette[codes[i]]`. A ramp has `ramp_labels` and no `legend`."""

    codes: NDArray[Any]
    palette: tuple[str, ...]
    legend: tuple[tuple[str, str], ...] = ()
    ramp_labels: tuple[str, str] | None = None

    def darken_grey_rows(self, mask: BoolArray) -> Coloring:
        """Return a colouring in which the grey rows of `mask` stand out from faded ones."""
        is_dark = mask & (np.array(self.palette) == GREY)[self.codes]
        codes = np.where(is_dark, len(self.palette), self.codes.astype(np.int32))
        return replace(self, codes=codes, palette=(*self.palette, _DARK_GREY))


def get_coloring_key(snapshot: Snapshot, color_by: ColorBy) -> Hashable:
    """Return a cache key of the colouring's inputs, so that unrelated edits cause no repaint."""
    drawing = snapshot.drawing
    if color_by.kind in ("label", "outcome"):
        return color_by, drawing
    return color_by, (drawing.labels, snapshot.rows.task) if color_by.kind == "target" else None


def compute_coloring(snapshot: Snapshot, color_by: ColorBy) -> Coloring:
    rows, colors = snapshot.rows, snapshot.drawing.colors
    if color_by.kind == "column":
        return _color_by_column(rows, color_by.column)
    if color_by.kind == "target" and rows.target and rows.has_numeric_target:
        return _color_by_column(rows, rows.target)
    if color_by.kind == "target":
        return _color_by_target(rows, tuple(colors.get(value, GREY) for value in rows.classes))
    return _color_by_drawing(snapshot, color_by)


@cache_per_instance(maxsize=2)
def _color_by_drawing(snapshot: Snapshot, color_by: ColorBy) -> Coloring:
    rows, matches, drawing = snapshot.rows, snapshot.matches, snapshot.drawing
    if rows.has_numeric_target:
        values = matches.expand_to_rows(predict_patterns(snapshot))
        if color_by.kind == "outcome":
            values = np.abs(values - rows.y_true)
        return _build_ramp_coloring(values, Axis("value"))
    if color_by.kind == "outcome":
        legend = tuple(OUTCOME_COLORS.items())
        codes = snapshot.expand_to_rows(snapshot.compute_outcomes())
        return Coloring(
            codes, tuple(OUTCOME_COLORS.values()), legend[: 4 + rows.has_missing_target]
        )
    colors = drawing.colors
    entries = [*((str(value), colors[value]) for value in drawing.classes), ("no label", GREY)]
    if len(snapshot.manual_rows.rows):
        labels = compute_row_labels(matches, snapshot.manual_rows) % len(entries)
        return _build_categorical_coloring(np.arange(len(entries)), entries, labels)
    return _build_categorical_coloring(matches.votes.label % len(entries), entries, matches.codes)


@cache_per_instance(maxsize=2)
def _color_by_target(rows: VisibleRows, colors: tuple[str, ...]) -> Coloring:
    entries = [*zip(map(str, rows.classes), colors, strict=True), ("no target", GREY)]
    coloring = _build_categorical_coloring(np.arange(len(entries)), entries, rows.class_codes)
    return Coloring(
        coloring.codes, coloring.palette, coloring.legend[: len(colors) + rows.has_missing_target]
    )


@cache_per_instance(maxsize=4)
def _color_by_column(rows: VisibleRows, column: str) -> Coloring:
    columns = Columns(rows.frame)
    series = rows.frame[column]
    column_type = infer_column_type(series)
    if column_type == "date":
        axis = rows.reading.assign_time_zone(Axis(column, "date"))
        return _build_ramp_coloring(columns.read_numbers(column), axis)
    if column_type == "number" and (
        series.dtype.kind == "f" or series.nunique() > len(PALETTE) // 2
    ):
        return _build_ramp_coloring(columns.read_numbers(column), Axis(column))
    codes, values = columns.factorize_column(column)
    value_counts = np.bincount(codes + 1, minlength=len(values) + 1)[1:]
    most_frequent = sorted(
        np.argsort(-value_counts)[: len(PALETTE)].tolist(), key=lambda index: str(values[index])
    )
    entries = [
        (str(values[index]), color) for index, color in zip(most_frequent, PALETTE, strict=False)
    ]
    entry_indices = np.full(len(values) + 1, len(entries))
    entry_indices[np.array(most_frequent, np.intp) + 1] = np.arange(len(entries))
    if value_counts[most_frequent].sum() < len(codes):
        entries.append(("other" if len(values) > len(PALETTE) else "missing", GREY))
    return _build_categorical_coloring(
        np.minimum(entry_indices, len(entries) - 1), entries, codes + 1
    )


def _build_categorical_coloring(
    entry_indices: NDArray[Any], entries: Sequence[tuple[str, str]], codes: NDArray[Any]
) -> Coloring:
    """Colour row `i` as `entries[entry_indices[codes[i]]]`, with one code per distinct colour."""
    palette = tuple(dict.fromkeys(color for _, color in entries))
    palette_indices = np.array(
        [palette.index(color) for _, color in entries], np.min_scalar_type(len(palette))
    )
    return Coloring(gather_rows(palette_indices[entry_indices], codes), palette, tuple(entries))


def _build_ramp_coloring(values: FloatArray, axis: Axis) -> Coloring:
    """Map the 1st to 99th percentile of `values` to `RAMP`, so outliers do not compress it."""
    sample = values[:: max(1, len(values) // 100_000)]
    sample = sample[np.isfinite(sample)]
    low, high = np.quantile(sample, [0.01, 0.99]) if len(sample) else (0.0, 0.0)
    steps = np.clip((values - low) * (len(RAMP) / ((high - low) or 1)), 0, len(RAMP) - 1)
    codes = np.nan_to_num(steps, copy=False, nan=len(RAMP)).astype(np.uint8)
    return Coloring(
        codes, (*RAMP, GREY), ramp_labels=(axis.format_value(low, 3), axis.format_value(high, 3))
    )
