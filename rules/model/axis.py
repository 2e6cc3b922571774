"""Maps rows to coordinates on one axis of a chart."""

from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from rules.data.columns import Columns
from rules.data.time_zones import format_time_zone, parse_time_zone
from rules.data.values import Value, to_json_value
from rules.model.base import FrozenModel, are_all_finite, check_condition, check_unique
from rules.model.map_reference import MapReference
from rules.model.scales import SCALE_NAMES, Scale, ScaleName, create_scale
from rules.utils.array_types import FloatArray


class Axis(FrozenModel, frozen=True):
    """A `column`, a `ratio` of two columns, `offset` plus a sum with `weights`, or a `map` axis.

    `dimension` is 0 for a map's x and 1 for its y. The values are shown on a `scale`.
    Data units are the column's own; epoch milliseconds (UTC) on a date axis; and indices into
    `categories` on a category axis. `jitter` and `time_zone` affect only the display.
    """

    column: str | None = None
    scale: ScaleName = "linear"
    ratio: tuple[str, str] | None = None
    weights: tuple[tuple[str, float], ...] = ()
    offset: float = 0.0
    name: str = ""
    categories: tuple[Value, ...] = ()
    linear_width: float = 1.0
    jitter: bool = False
    map: MapReference | None = None
    dimension: Literal[0, 1] = 0
    time_zone: str | None = None

    def __post_init__(self) -> None:
        self._set_field("categories", tuple(map(to_json_value, self.categories)))
        check_condition(
            self.scale in SCALE_NAMES, f"`scale` {self.scale!r} is not one of {SCALE_NAMES}"
        )
        super().__post_init__()
        # Sorted, because the order of a floating-point sum changes its last digit.
        self._set_field("weights", tuple(sorted(self.weights)))
        source_count = (self.column is not None) + bool(self.ratio) + bool(self.weights)
        check_condition(
            source_count + bool(self.map) == 1,
            "An axis needs exactly one of `column`, `ratio`, `weights` and `map`",
        )
        check_condition(self.map or not self.dimension, "Only a `map` axis has a `dimension`")
        check_condition(
            self.column is not None or self.transform.is_numeric,
            f"A {self.scale} axis needs a single `column`",
        )
        check_condition(
            bool(self.categories) == self.transform.is_categorical,
            "`categories` must be non-empty on a category axis and empty on any other, "
            f"got {len(self.categories)} with scale={self.scale!r}",
        )
        if self.time_zone is not None:
            check_condition(self.transform.is_temporal, "Only a date axis has a `time_zone`")
            parse_time_zone(self.time_zone)
        check_unique(self.categories, "category")
        check_condition(
            are_all_finite([self.offset, *(weight for _, weight in self.weights)]),
            "`offset` and `weights` must be finite",
        )
        check_condition(
            0 < self.linear_width < np.inf,
            f"`linear_width` must be positive and finite, got {self.linear_width}",
        )

    @property
    def transform(self) -> Scale:
        """The object that implements `scale`, with flags such as `is_nonlinear`."""
        return create_scale(self.scale, self.linear_width, self.categories, self.time_zone)

    @property
    def columns(self) -> tuple[str, ...]:
        if self.column is not None:
            return (self.column,)
        if self.map:
            return self.map.columns
        return self.ratio or tuple(column for column, _ in self.weights)

    @property
    def title(self) -> str:
        """The display name. A weighted sum shows its three largest weights."""
        if self.map:
            return self.name or f"Map of {self.map.title} ({'xy'[self.dimension]})"
        if self.time_zone:
            return f"{self.name or self.column} ({format_time_zone(self.time_zone)})"
        if not self.weights:
            return self.name or " / ".join(self.columns)
        sorted_weights = sorted(self.weights, key=lambda term: -abs(term[1]))
        terms = " ".join(f"{weight:+.2g} {column}" for column, weight in sorted_weights[:3])
        terms += " ..." if len(sorted_weights) > 3 else ""
        return f"{self.name}: {terms}" if self.name else terms

    def remove_display_options(self) -> Axis:
        """Return a copy without the fields that have no effect on a row's coordinate."""
        if self.name or self.jitter or self.time_zone:
            return self.replace(name="", jitter=False, time_zone=None)
        return self

    def read_values(self, data: Columns) -> FloatArray:
        """Return each row of `data` in data units, non-finite where a value is missing."""
        if self.column is not None:
            return self.transform.read_column(data, self.column)
        if self.map:
            return self.map.compute_points(data)[:, self.dimension]
        with np.errstate(all="ignore"):
            if self.ratio:
                numerator, denominator = map(data.read_axis_numbers, self.ratio)
                return np.where(np.isinf(denominator), np.nan, numerator / denominator)
            total = np.full(len(data), self.offset)
            for column, weight in self.weights:
                total += weight * data.read_axis_numbers(column)
            return total

    def compute_coordinates(self, data: Columns) -> FloatArray:
        """Return each row of `data` in scaled space, non-finite if missing or out of domain."""
        return self.to_scaled(self.read_values(data))

    def to_scaled(self, values: ArrayLike) -> FloatArray:
        return self.transform.to_scaled(values)

    def from_scaled(self, coordinates: ArrayLike) -> FloatArray:
        return self.transform.from_scaled(coordinates)

    def format_value(self, value: float, digits: int = 4) -> str:
        return self.transform.format_value(value, digits)
