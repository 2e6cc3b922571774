"""Divides a map into outlines that share their borders, each around the points of one class."""

from typing import Any, NamedTuple

import numpy as np
import shapely
from numpy.typing import NDArray
lazy from scipy import ndimage

from rules.utils.array_types import FloatArray

_GRID_SIZE = 192
_MARGIN_CELLS = 10  # how far an outline extends into empty space
_MIN_BANDWIDTH_CELLS = 1.0
_BANDWIDTH_FACTOR = 45  # in cells; divided by the square root of the row count
_SIMPLIFY_CELLS = 2.0
_MIN_ROWS = 3
_MIN_CLASS_FRACTION = 0.02
_MAX_OUTLINES = 500


class ClassOutline(NamedTuple):
    """`depth` is the number of other outlines that enclose this one."""

    class_code: int
    vertices: FloatArray
    depth: int


def partition_points(points: FloatArray, class_codes: NDArray[Any]) -> list[ClassOutline]:
    """Return outlines of the areas where each class is the densest, by class and then by size.

    Rows with a negative code or a non-finite point are ignored.
    """
    is_usable = (class_codes >= 0) & np.isfinite(points).all(axis=1)
    points, class_codes = points[is_usable], class_codes[is_usable].astype(np.intp)
    if not len(points):
        return []
    cell_size = (np.ptp(points, axis=0).max() or 1.0) / (_GRID_SIZE - 2 * _MARGIN_CELLS - 1)
    origin = points.min(axis=0) - (_MARGIN_CELLS + 0.5) * cell_size
    cells = tuple(((points - origin) / cell_size).astype(np.intp).T)
    grid = _remove_small_areas(_find_densest_classes(cells, class_codes), cells, class_codes)
    areas = _trace_areas(grid)
    shells = [shapely.Polygon(polygon.exterior) for _, polygon in areas]
    return [
        ClassOutline(
            code,
            origin + cell_size * shapely.get_coordinates(shell)[:-1],
            int(shapely.covers(shells, shell).sum()) - 1,
        )
        for (code, _), shell in zip(areas, shells, strict=True)
    ]


def _find_densest_classes(cells: tuple[Any, ...], class_codes: NDArray[Any]) -> NDArray[np.intp]:
    """Return the class with the highest kernel density in each cell, or -1 far from any point."""
    bandwidth = max(_MIN_BANDWIDTH_CELLS, _BANDWIDTH_FACTOR / np.sqrt(len(class_codes)))
    shape = (_GRID_SIZE, _GRID_SIZE)
    flat_cells = np.ravel_multi_index(cells, shape)
    grid, best_density = np.full(shape, -1), np.zeros(shape)
    for code in np.unique(class_codes):
        counts = np.bincount(flat_cells[class_codes == code], minlength=grid.size).reshape(shape)
        # The wider kernel decides where the points are sparse.
        density = sum(
            ndimage.gaussian_filter(counts, factor * bandwidth, output=float, mode="constant")
            for factor in (1, 3)
        )
        grid[density > best_density] = code
        best_density = np.maximum(best_density, density)
    is_empty = np.bincount(flat_cells, minlength=grid.size).reshape(shape) == 0
    grid[ndimage.distance_transform_edt(is_empty) > _MARGIN_CELLS] = -1
    return grid


def _remove_small_areas(
    grid: NDArray[np.intp], cells: tuple[Any, ...], class_codes: NDArray[Any]
) -> NDArray[np.intp]:
    """Give each connected area with few rows of its class to the nearest remaining class."""
    area_ids, supports = _measure_areas(grid, cells, class_codes)
    class_sizes = np.bincount(class_codes)
    min_support = max(_MIN_ROWS, np.sort(supports)[-_MAX_OUTLINES - 1 :][0] + 1)
    is_kept = supports[area_ids] >= np.maximum(min_support, _MIN_CLASS_FRACTION * class_sizes[grid])
    if not is_kept.any():
        return np.full_like(grid, -1)
    nearest = ndimage.distance_transform_edt(~is_kept, return_distances=False, return_indices=True)
    filled = np.where(grid < 0, -1, grid[tuple(nearest)])
    area_ids, _ = _measure_areas(filled, cells, class_codes)
    return np.asarray(np.where(np.isin(area_ids, area_ids[is_kept]), filled, -1))


def _measure_areas(
    grid: NDArray[np.intp], cells: tuple[Any, ...], class_codes: NDArray[Any]
) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """Return each cell's connected area (0 for none), and each area's count of matching rows."""
    area_ids, area_count = np.zeros_like(grid), 0
    for code in np.unique(grid[grid >= 0]):
        labels, count = ndimage.label(grid == code)
        area_ids[labels > 0] = labels[labels > 0] + area_count
        area_count += count
    matching_ids = area_ids[cells][grid[cells] == class_codes]
    return area_ids, np.bincount(matching_ids, minlength=area_count + 1)


def _trace_areas(grid: NDArray[np.intp]) -> list[tuple[int, shapely.Polygon]]:
    """Return the class and the simplified polygon, in cells, of each connected area of `grid`."""
    codes, polygons = [], []
    for code in np.unique(grid[grid >= 0]).tolist():
        labels, count = ndimage.label(grid == code)
        sizes = np.bincount(labels.ravel())[1 : count + 1]
        for label in np.argsort(-sizes, kind="stable") + 1:
            x, y = np.nonzero(labels == label)
            union = shapely.coverage_union_all(shapely.box(x, y, x + 1, y + 1))
            codes.append(code)
            polygons.append(shapely.make_valid(union, method="structure"))
    return list(zip(codes, shapely.coverage_simplify(polygons, _SIMPLIFY_CELLS), strict=True))
