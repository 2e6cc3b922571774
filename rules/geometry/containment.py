"""Determines which shapes lie strictly inside which."""

from collections.abc import Sequence
from functools import cache

import numpy as np
import shapely

from rules.geometry.polygon_index import compute_scale_factors
from rules.geometry.unbounded import Side, compute_extent, extend_outline, pad_bounds
from rules.utils.array_types import BoolArray, FloatArray


def find_nested_ranges(ranges: FloatArray) -> BoolArray:
    """Return a matrix that is true at `[inner, outer]` for a proper subset among `ranges`."""
    is_subset = _compare_extents(ranges[:, None])
    return is_subset & ~is_subset.T


def find_nested_outlines(
    outlines: Sequence[FloatArray], unbounded: Sequence[Sequence[Side]]
) -> BoolArray:
    """Return a matrix that is true at `[inner, outer]` for a proper subset among `outlines`."""
    bounds = pad_bounds(compute_extent(np.concatenate(outlines)))
    scale_factors = compute_scale_factors(np.abs(bounds).max(axis=1)) * 2.0**-400
    outlines = [
        extend_outline(outline, sides, bounds) * scale_factors
        for outline, sides in zip(outlines, unbounded, strict=True)
    ]

    @cache
    def build_polygon(index: int) -> shapely.Geometry:
        ring = np.vstack([outlines[index], outlines[index][:1]])
        polygon = shapely.make_valid(shapely.Polygon(ring))  # fills by the even-odd rule
        shapely.prepare(polygon)
        return polygon

    extents = np.array([compute_extent(outline) for outline in outlines])
    candidates = _compare_extents(extents)
    np.fill_diagonal(candidates, False)
    order = np.argsort(np.diff(extents).sum(axis=(1, 2)), kind="stable")
    # Small outers first and large inners first, so that transitivity decides most pairs.
    covers = np.zeros_like(candidates)
    for outer in order[candidates.any(axis=0)[order]].tolist():
        remaining = order[candidates[order, outer]]
        while len(remaining):
            inner, remaining = int(remaining[-1]), remaining[:-1]
            if shapely.covers(build_polygon(outer), build_polygon(inner)):
                covers[outer] |= covers[inner]
                covers[outer, inner] = True
                remaining = remaining[~covers[outer, remaining]]
    return covers.T & ~covers


def _compare_extents(extents: FloatArray) -> BoolArray:
    """Return whether each of `extents`, of shape (shapes, axes, 2), lies within each other one."""
    is_within = np.ones((len(extents), len(extents)), np.bool_)
    for low, high in extents.transpose(1, 2, 0):
        is_within &= (low[:, None] >= low) & (high[:, None] <= high)
    return is_within
