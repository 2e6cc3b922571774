"""The visible rows. Holdout rows are dropped here, before any other code can read them."""

from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from drawtool.editor.core.axis_selection import choose_axis, find_plottable_columns, list_scales
from drawtool.editor.core.edits import add_labels
from drawtool.editor.core.holdout_options import DEFAULT_HOLDOUT, HoldoutOptions
from drawtool.editor.core.instance_cache import cache_per_instance
from rules.data.columns import Columns, find_column
from rules.data.target import MAX_CLASSES, Task, encode_target, infer_task
from rules.data.values import Value
from rules.drawing import Drawing
from rules.errors import DataError
from rules.matching.chart_geometry import ChartGeometry
from rules.matching.match import Matches, match_rows
from rules.model.axis import Axis
from rules.model.scales import ScaleName
from rules.model.split import Split
from rules.utils.array_types import BoolArray, CodeArray, FloatArray, UInt64Array
from rules.utils.gather import gather_rows

_NO_ROWS_MESSAGE = "The table has no rows to draw on."


def create_drawing(
    frame: pd.DataFrame, target: str | None, holdout_options: HoldoutOptions
) -> Drawing:
    """Return an empty drawing with the holdout split and a label for each visible class."""
    if target is None:
        if holdout_options not in (HoldoutOptions(), HoldoutOptions(holdout=0)):
            raise DataError("Rows are sealed only when there is a target. Name one with --target.")
        return Drawing()
    target = find_column(target, frame.columns)
    drawing, y_true = Drawing(target=target), frame[target]
    if not len(frame):
        raise DataError(_NO_ROWS_MESSAGE)
    if holdout_options.holdout != 0 and y_true.notna().any():
        split = Split.plan(
            frame,
            target=target,
            holdout=DEFAULT_HOLDOUT if holdout_options.holdout is None else holdout_options.holdout,
            id=holdout_options.id,
            group=holdout_options.group,
            time=holdout_options.time,
        )
        drawing, y_true = drawing.replace(split=split), y_true[~split.sealed(frame)]
    if infer_task(y_true) == "regression":
        return drawing
    return add_labels(drawing, encode_target(y_true, code_dtype=np.int16).classes)


def _find_hidden_rows(frame: pd.DataFrame, split: Split, target: str | None) -> BoolArray:
    """Return the holdout mask. A row without a target cannot be scored, so it is shown."""
    if target in frame.columns:
        return split.sealed(frame) & frame[target].notna().to_numpy()
    # The table that was split stays hidden even if its target column is renamed.
    verification = split.verify_rows(frame)
    return verification.is_holdout & (verification.mismatch is None)


class CentredTarget:
    """A numeric target minus its mean, so that sums of squares keep their precision."""

    def __init__(self, y_true: FloatArray) -> None:
        known_mask = ~np.isnan(y_true)
        self.known_mask = None if known_mask.all() else known_mask
        self.mean = float(y_true[known_mask].mean()) if known_mask.any() else 0.0
        self.deviations = np.where(known_mask, y_true - self.mean, 0.0)
        self.sum_of_squares = float(self.deviations @ self.deviations)


class VisibleRows:
    """The rows of `full_frame` outside the holdout set, with caches that all pages share.

    `y_true` is None without a target, floats for a numeric target, and otherwise indices into
    `classes` with -1 for missing. `source_indices` has each row's index in `full_frame`.
    """

    def __init__(self, full_frame: pd.DataFrame, drawing: Drawing) -> None:
        self.source_indices: Any = range(len(full_frame))
        self.frame = full_frame
        self.reading = drawing.reading
        if drawing.split:
            self.source_indices = np.flatnonzero(
                ~_find_hidden_rows(full_frame, drawing.split, drawing.target)
            )
            self.frame = full_frame.take(self.source_indices).reset_index(drop=True)
        self.holdout_count = len(full_frame) - len(self.frame)
        if not len(self.frame):
            raise DataError(
                "Every row is sealed, so there is none to draw on."
                if len(full_frame)
                else _NO_ROWS_MESSAGE
            )
        self.target = drawing.target if drawing.target in full_frame.columns else None
        self.features = self.frame.drop(columns=self.target) if self.target else self.frame
        self.y_true: NDArray[Any] | None = None
        self.classes: tuple[Value, ...] = ()
        self.has_numeric_target = False
        if self.target:
            inferred_task = infer_task(self.frame[self.target], has_labels=bool(drawing.labels))
            if drawing.values and drawing.predicts_values:  # even if this table has few values
                inferred_task = "regression"
            self.has_numeric_target = (drawing.task or inferred_task) == "regression"
            if self.has_numeric_target:
                values = Columns(self.frame).read_numbers(self.target)
                self.y_true = np.where(np.isfinite(values), values, np.nan)
            else:
                encoded = encode_target(self.frame[self.target], code_dtype=np.int16)
                self.y_true, self.classes = encoded.codes, encoded.classes
        self.has_missing_target = bool(self.target and self.frame[self.target].hasnans)
        self.text_columns = [name for name, dtype in self.frame.dtypes.items() if dtype.kind == "O"]
        self.plottable_columns = find_plottable_columns(self.features)
        if not self.plottable_columns and not self.features.notna().any(axis=None):
            raise DataError("No column holds numbers, dates, categories or text to draw on.")
        self.columns = Columns(self.features)

    def __len__(self) -> int:
        return len(self.frame)

    @property
    def task(self) -> Task:
        return "regression" if self.has_numeric_target else "classification"

    @cached_property
    def can_switch_task(self) -> bool:
        """Whether the target holds whole numbers, few enough to be classes."""
        if self.target is None or self.frame[self.target].dtype.kind not in "iuf":
            return False
        target = self.frame[self.target]
        for sample in (target.head(10_000), target):  # the first rows usually rule it out
            values = sample.dropna().unique()
            if not len(values) <= MAX_CLASSES or (np.floor(values) != values).any():
                return False
        return len(values) > 2

    def match_drawing(self, drawing: Drawing) -> Matches:
        """Match the rows to `drawing`, reusing the results of charts with unchanged geometry."""
        return match_rows(drawing, self.columns, self._locate_points)

    @cached_property
    def class_codes(self) -> NDArray[Any]:
        """Each row's class index, or `len(classes)` if it has no class."""
        if self.y_true is None or self.has_numeric_target:
            return np.zeros(len(self), np.uint8)
        codes = np.roll(np.arange(len(self.classes) + 1), 1)
        return gather_rows(codes.astype(np.min_scalar_type(len(codes))), self.y_true + 1)

    @cached_property
    def centred_target(self) -> CentredTarget:
        return CentredTarget(np.asarray(self.y_true))

    def is_integer_axis(self, axis: Axis) -> bool:
        """Return whether a sample of the coordinates on `axis` contains only integers."""
        sample = self.get_coordinates(axis)[:: max(1, len(self) // 10_000)]
        sample = sample[np.isfinite(sample)]
        return axis.transform.preserves_integers and bool((sample == np.floor(sample)).all())

    @cache_per_instance(maxsize=256)
    def get_axis(self, column: str, scale: ScaleName | None = None, /) -> Axis:
        return self.reading.assign_time_zone(choose_axis(self.features, column, scale))

    @cache_per_instance(maxsize=256)
    def get_scales(self, column: str, /) -> tuple[ScaleName, ...]:
        return list_scales(self.features, column)

    @cache_per_instance(maxsize=12)
    def get_coordinates(self, axis: Axis, /) -> FloatArray:
        return axis.compute_coordinates(self.columns)

    @cache_per_instance(maxsize=256)
    def get_extent(self, axis: Axis, /) -> tuple[float, float]:
        """Return the minimum and maximum finite coordinate, or (inf, -inf) if there is none."""
        coordinates = self.get_coordinates(axis)
        finite = np.isfinite(coordinates)
        coordinates = coordinates if finite.all() else coordinates[finite]
        return float(coordinates.min(initial=np.inf)), float(coordinates.max(initial=-np.inf))

    @cache_per_instance(maxsize=16)
    def get_unplaceable_indices(self, axes: tuple[Axis, ...], /) -> NDArray[np.intp]:
        return np.flatnonzero(
            ~np.logical_and.reduce([np.isfinite(self.get_coordinates(axis)) for axis in axes])
        )

    @cache_per_instance(maxsize=32)
    def _locate_points(self, geometry: ChartGeometry) -> tuple[CodeArray, UInt64Array]:
        return geometry.locate_points([self.get_coordinates(axis) for axis in geometry.axes])
