"""Coordinates of float32 columns, which are exact only where a region's edge is near.

Converting every float32 to its decimal value takes longer than matching. The conversion changes a
value by at most half a unit in the last place, so a plain cast decides all other rows.
"""

from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rules.data.columns import Columns
from rules.data.float32 import widen_float32
from rules.model.axis import Axis
from rules.utils.array_types import FloatArray, IndexArray

_RELATIVE_ERROR = 2.0**-22  # twice the error of a ratio of two casts


class ApproximateAxis:
    """The `coordinates` of `data` on `axis`, each within a margin of the exact coordinate."""

    def __init__(self, axis: Axis, data: Columns) -> None:
        self._axis = axis
        columns = () if axis.map else axis.columns
        self._float32_names = {name for name in columns if data.is_float32(name)}
        if not axis.transform.is_numeric or (axis.weights and axis.transform.is_nonlinear):
            self._float32_names.clear()  # their error has no bound
        if self._float32_names:
            self._numbers = {
                name: data.read_axis_numbers(name, exact=False) for name in axis.columns
            }
            data = Columns(self._numbers)
        self._data = data

    @cached_property
    def coordinates(self) -> FloatArray:
        return self._axis.compute_coordinates(self._data)

    def get_integers(self) -> NDArray[Any] | None:
        """Return the coordinates without a conversion, if they are stored as integers."""
        axis = self._axis
        if axis.column is None or not axis.transform.is_numeric or axis.transform.is_nonlinear:
            return None
        numbers = self._data.get_number_array(axis.column)
        return numbers if numbers is not None and numbers.dtype.kind in "iu" else None

    def compute_margin(self, vertices: FloatArray) -> float:
        """Bound the error of the coordinates that lie within the extent of `vertices`."""
        if not self._float32_names:
            return 0.0
        axis = self._axis
        if axis.weights:
            return _RELATIVE_ERROR * sum(
                abs(weight) * _find_max_magnitude(self._numbers[name])
                for name, weight in axis.weights
            ) + _RELATIVE_ERROR**2 * abs(axis.offset)
        vertices = vertices[np.isfinite(vertices)]
        with np.errstate(over="ignore"):
            shifted = axis.to_scaled(axis.from_scaled(vertices) * (1 + _RELATIVE_ERROR))
        return float(np.abs(shifted - vertices).max(initial=0))

    def shift_breakpoints(self, breakpoints: FloatArray) -> FloatArray | None:
        """Return bounds that divide `coordinates` as `breakpoints` divide the exact ones.

        They exist only for a single column, whose exact coordinates keep their order.
        """
        axis = self._axis
        if axis.column is None:
            return None
        with np.errstate(over="ignore"):
            nearest = axis.from_scaled(breakpoints).astype(np.float32)
            below, above = (np.nextafter(nearest, np.float32(end)) for end in (-np.inf, np.inf))
        shifted = above
        for candidates in (nearest, below):
            is_reached = axis.to_scaled(widen_float32(candidates)) >= breakpoints
            shifted = np.where(is_reached, candidates, shifted)
        return axis.to_scaled(shifted)

    def read_exact(self, indices: IndexArray) -> FloatArray:
        """Return the exact coordinates of the rows at `indices`."""
        if not self._float32_names:
            return self.coordinates[indices]
        subset = {
            name: numbers[indices].astype(np.float32 if name in self._float32_names else np.float64)
            for name, numbers in self._numbers.items()
        }
        return self._axis.compute_coordinates(Columns(subset))


def _find_max_magnitude(numbers: FloatArray) -> float:
    """Return the largest finite magnitude in `numbers`."""
    magnitude = max(np.fmax.reduce(numbers, initial=0), -np.fmin.reduce(numbers, initial=0))
    if np.isinf(magnitude):
        return _find_max_magnitude(numbers[np.isfinite(numbers)])
    return float(magnitude)
