"""One class per axis scale. Call them through `Axis.transform`, and do not compare `Axis.scale`.

>>> from rules import Axis
>>> scale = Axis("price", "log").transform
>>> scale.is_nonlinear, scale.to_scaled([1, 100]).tolist(), scale.is_in_domain([0, 1]).tolist()
(True, [0.0, 2.0], [False, True])
"""

from datetime import time
from typing import ClassVar, Literal, get_args, override

import msgspec
import numpy as np
from numpy.typing import ArrayLike

from rules.data.categories import find_category_indices
from rules.data.columns import Columns
from rules.data.time_zones import to_local_time
from rules.data.values import Value
from rules.utils.array_types import BoolArray, FloatArray

ScaleName = Literal["linear", "log", "symlog", "date", "category"]
SCALE_NAMES: tuple[ScaleName, ...] = get_args(ScaleName)

_MIN_TIMESTAMP, _MAX_TIMESTAMP = -6.2e13, 2.5e14  # epoch milliseconds, within years 1 to 9999


class Scale(msgspec.Struct, frozen=True):
    """Reads a column in data units, and converts between data units and scaled coordinates.

    The default methods implement the identity transform on a numeric column.
    """

    is_nonlinear: ClassVar[bool] = False  # log and symlog: coordinates differ from data units
    is_temporal: ClassVar[bool] = False  # date
    is_categorical: ClassVar[bool] = False  # category

    @property
    def is_numeric(self) -> bool:
        """Whether data units are plain numbers: true for linear, log and symlog."""
        return not (self.is_temporal or self.is_categorical)

    @property
    def preserves_integers(self) -> bool:
        """Whether integer values or category indices are coordinates: linear and category."""
        return not (self.is_nonlinear or self.is_temporal)

    def read_column(self, data: Columns, column: str) -> FloatArray:
        """Return `column` in data units, with NaN for missing values."""
        return data.read_axis_numbers(column)

    def to_scaled(self, values: ArrayLike) -> FloatArray:
        """Convert `values` from data units to coordinates, non-finite outside the domain."""
        return np.asarray(values, dtype=np.float64)

    def from_scaled(self, coordinates: ArrayLike) -> FloatArray:
        """Convert `coordinates` to data units: the inverse of `to_scaled`."""
        return np.asarray(coordinates, dtype=np.float64)

    def is_in_domain(self, values: ArrayLike) -> BoolArray:
        """Return a mask of the `values` that have a finite coordinate."""
        return np.asarray(np.isfinite(self.to_scaled(values)))

    def format_value(self, value: float, digits: int = 4) -> str:
        """Format `value`, in data units, with at least `digits` significant digits."""
        if 1e-4 <= abs(value) < 1e15:
            decimals = max(0, digits - 1 - int(np.floor(np.log10(abs(value)))))
            return np.format_float_positional(value, decimals, trim="-")
        return f"{value:.{digits}g}"

    def format_upper_bound(self, value: float) -> str:
        """Format `value` as the inclusive end of an interval."""
        return self.format_value(value)

    def format_exact_value(self, value: float, *, is_upper_bound: bool = False) -> str:
        """Format `value` without rounding to significant digits, for an input field."""
        return repr(value).removesuffix(".0")


class LinearScale(Scale, frozen=True):
    """The identity transform."""


class LogScale(Scale, frozen=True):
    """`log10(value)`, defined for positive values."""

    is_nonlinear: ClassVar[bool] = True

    @override
    def to_scaled(self, values: ArrayLike) -> FloatArray:
        with np.errstate(all="ignore"):
            return np.log10(_to_contiguous(values))

    @override
    def from_scaled(self, coordinates: ArrayLike) -> FloatArray:
        with np.errstate(over="ignore"):
            return np.power(10.0, np.asarray(coordinates, dtype=np.float64))


class SymlogScale(Scale, frozen=True):
    """`sign(value) * log10(1 + abs(value) / linear_width)`."""

    is_nonlinear: ClassVar[bool] = True
    linear_width: float

    @override
    def to_scaled(self, values: ArrayLike) -> FloatArray:
        numbers = _to_contiguous(values)
        with np.errstate(all="ignore"):
            magnitudes = np.log1p(np.abs(numbers) / self.linear_width) / np.log(10)
            return np.asarray(np.copysign(magnitudes, numbers))

    @override
    def from_scaled(self, coordinates: ArrayLike) -> FloatArray:
        numbers = np.asarray(coordinates, dtype=np.float64)
        with np.errstate(over="ignore"):
            magnitudes = np.expm1(np.abs(numbers) * np.log(10)) * self.linear_width
            return np.asarray(np.copysign(magnitudes, numbers))


class DateScale(Scale, frozen=True):
    """Data units are epoch milliseconds in UTC. They are formatted in `time_zone`."""

    is_temporal: ClassVar[bool] = True
    time_zone: str | None = None

    @override
    def read_column(self, data: Columns, column: str) -> FloatArray:
        return data.read_dates(column)

    @override
    def format_value(self, value: float, digits: int = 4) -> str:
        return self._format_time(value, time.min)

    @override
    def format_upper_bound(self, value: float) -> str:
        return self._format_time(value, time.max)

    @override
    def format_exact_value(self, value: float, *, is_upper_bound: bool = False) -> str:
        return self.format_upper_bound(value) if is_upper_bound else self.format_value(value)

    def _format_time(self, value: float, implied_time: time) -> str:
        """Omit the time of day if it is `implied_time`: a date alone stands for the whole day."""
        if not _MIN_TIMESTAMP < value < _MAX_TIMESTAMP:
            return super().format_value(value)
        local_time = to_local_time(value, self.time_zone).replace(tzinfo=None)
        return str(local_time.date() if local_time.time() == implied_time else local_time)


class CategoryScale(Scale, frozen=True):
    """Data units are indices into `categories`. Any other cell value is read as NaN."""

    is_categorical: ClassVar[bool] = True
    categories: tuple[Value, ...]

    @override
    def read_column(self, data: Columns, column: str) -> FloatArray:
        codes, uniques = data.format_times().factorize_column(column)
        # The appended entry is for code -1, a missing value.
        indices = np.append(find_category_indices(uniques.tolist(), self.categories), -1)
        return np.where(indices < 0, np.nan, indices)[codes]


def create_scale(
    name: ScaleName,
    linear_width: float,
    categories: tuple[Value, ...],
    time_zone: str | None = None,
) -> Scale:
    match name:
        case "linear":
            return LinearScale()
        case "log":
            return LogScale()
        case "symlog":
            return SymlogScale(linear_width)
        case "date":
            return DateScale(time_zone)
        case "category":
            return CategoryScale(categories)


def _to_contiguous(values: ArrayLike) -> FloatArray:
    # NumPy may round a strided array differently, which would move a point off a region's edge.
    return np.asarray(values, dtype=np.float64, order="C")
