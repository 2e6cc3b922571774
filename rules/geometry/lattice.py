"""Locates points with integer coordinates, which often lie on edges, by one lookup each."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rules.geometry.bin_selection import sample_points
from rules.geometry.binning import AxisBins, BinSpan
from rules.geometry.grid_index import GridIndex
from rules.utils.array_types import FloatArray
from rules.utils.factorize import Encoding
from rules.utils.parallel import map_chunks

_MIN_POINTS_PER_CELL = 8
_MAX_CELLS = 2**20
_MAX_COORDINATE = 2.0**50  # nearby integers are exact in float64


def locate_on_lattice(
    x: NDArray[Any],
    y: NDArray[Any],
    spans: tuple[BinSpan, BinSpan],
    locate: Callable[[FloatArray, FloatArray], Encoding],
) -> Encoding | None:
    """Return `locate(x, y)`, by calling it only on the integer points in and around `spans`.

    Beyond each end of a span, `locate` must not depend on that coordinate. Return None if a
    coordinate has a fractional part, or if there are too many integer points.
    """
    if _has_fractions(sample_points(x, y)) or not np.abs(spans)[:, :2].max() < _MAX_COORDINATE:
        return None
    x_range, y_range = (range(math.floor(low) - 1, math.ceil(high) + 2) for low, high, _ in spans)
    if len(x_range) * len(y_range) > min(len(x) // _MIN_POINTS_PER_CELL, _MAX_CELLS):
        return None
    if any(map_chunks(lambda rows: _has_fractions(x[rows]) or _has_fractions(y[rows]), len(x))):
        return None
    lattice_x, lattice_y = np.meshgrid(np.array(x_range, float), np.array(y_range, float))
    cells, masks = locate(lattice_x.ravel(), lattice_y.ravel())
    x_bins, y_bins = AxisBins.from_integers(x_range), AxisBins.from_integers(y_range)
    grid = GridIndex(x_bins, y_bins, cells, masks, np.zeros_like(masks), len(masks))
    return grid.look_up_points(x, y)[0], masks


def _has_fractions(values: NDArray[Any]) -> bool:
    """Return whether any of the finite `values` is not an integer."""
    return values.dtype.kind == "f" and bool((np.floor(values) < values).any())
