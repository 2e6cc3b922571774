"""Refitting of an existing region to the rows in and near it."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import shapely

from drawtool.editor.core.gestures import Shape
from drawtool.editor.core.side_edits import list_open_sides
from drawtool.editor.suggest.detail import DEFAULT_DETAIL
from drawtool.editor.suggest.gain_map import GainMap
from drawtool.editor.suggest.greedy_cover import fit_enclosing_layer
from drawtool.editor.suggest.sample import (
    Sample,
    TargetArray,
    is_numeric_target,
    merge_rare_classes,
    sample_rows,
)
from drawtool.editor.suggest.scaler import standardise_values
from drawtool.editor.suggest.shapes import ShapeBuilder
from rules.data.columns import Columns
from rules.data.values import Value, find_indices
from rules.errors import DataError
from rules.geometry.unbounded import compute_extent, locate_side, pad_bounds
from rules.matching.chart_geometry import ChartGeometry
from rules.model.chart import Chart, Region
from rules.model.open_sides import compute_visible_shape
from rules.utils.array_types import BoolArray, FloatArray

_SAMPLE_SIZE = 40_000
_MAX_REFIT_CLASSES = 8
_MAX_VERTICES = 40
_MAX_TRIMMED_FRACTION = 0.15
_DISCRETE_MARGIN = 0.5  # half the distance between adjacent values of a discrete axis

# Fractions of the extent of the points.
_NEIGHBOURHOOD_MARGIN = 0.25
_MAX_GROWTH = 0.1
_HULL_MARGIN = 0.04


def tighten_region(
    frame: pd.DataFrame,
    y_true: TargetArray | None,
    classes: Sequence[Value],
    chart: Chart,
    region: Region,
    row_mask: BoolArray | None = None,
    beta: float = 1.0,
) -> Region:
    """Return `region` with the shape that has the best F-`beta` score on the rows in and near it.

    The positive rows are those of its label, or those whose numeric target resembles its mean.
    Otherwise it shrinks around the rows that it contains. A `beta` below 1 gives a more precise
    shape, and one above 1 a wider one. Only a side that is unbounded can remain so.
    """
    columns = Columns(frame)
    all_coordinates = [axis.compute_coordinates(columns) for axis in chart.axes]
    if row_mask is None:
        row_mask = np.ones(len(frame), np.bool_)
    region_mask = _compute_region_mask(chart, region, all_coordinates) & row_mask
    if not region_mask.any():
        raise DataError("The region holds no row, so there is nothing to tighten it around.")
    neighbourhood = row_mask & _compute_neighbourhood_mask(all_coordinates, region_mask, beta)
    target = _encode_target(y_true, classes, region, region_mask, neighbourhood)
    codes, class_code = target or (region_mask.astype(np.int8), 1)
    sample = sample_rows(len(frame), codes, _SAMPLE_SIZE, neighbourhood)
    coordinates = np.column_stack([values[sample.row_indices] for values in all_coordinates])
    is_positive = sample.class_codes == class_code
    seed_mask = is_positive & region_mask[sample.row_indices]
    if not seed_mask.any():
        return region

    def compute_f_beta(candidate: Region) -> float:
        is_inside = _compute_region_mask(chart, candidate, list(coordinates.T))
        true_positives = sample.weights[is_inside & is_positive].sum()
        return float(true_positives / (sample.weights @ (is_inside + beta**2 * is_positive)))

    bounds = _find_open_bounds(region, coordinates[seed_mask])
    shapes = list(_clip_to_hull(chart, region, coordinates[seed_mask], bounds, beta))
    if target is None:
        return region.replace(**shapes[0]) if shapes else region
    shapes[:0] = _fit_to_class(
        chart, region, coordinates, sample, class_code, seed_mask, bounds, beta
    )
    return max([*(region.replace(**shape) for shape in shapes), region], key=compute_f_beta)


def _encode_target(
    y_true: TargetArray | None,
    classes: Sequence[Value],
    region: Region,
    region_mask: BoolArray,
    neighbourhood: BoolArray,
) -> tuple[TargetArray, int] | None:
    """Return each row's class code and the code of the positive rows, or None if undefined."""
    if y_true is None:
        return None
    if is_numeric_target(y_true):
        is_known = np.isfinite(y_true)
        groups = [y_true[is_known & mask] for mask in (region_mask, neighbourhood & ~region_mask)]
        if not all(map(len, groups)):
            return None
        inside_distances, outside_distances = (np.abs(y_true - group.mean()) for group in groups)
        return np.where(is_known, inside_distances < outside_distances, -1), 1
    class_code = int(find_indices([region.label], tuple(classes))[0])
    if class_code < 0:
        return None
    if not (y_true[region_mask] == class_code).any():
        raise DataError(f"The region holds no row with its label, {region.label!r}.")
    return y_true, class_code


def _find_open_bounds(region: Region, points: FloatArray) -> FloatArray:
    """Return the central range of `points` on the open sides of `region`, else infinity."""
    bounds = np.tile([-np.inf, np.inf], (points.shape[1], 1))
    central_range = np.quantile(points, [0.02, 0.98], axis=0).T
    for position in map(locate_side, list_open_sides(region)):
        bounds[position] = central_range[position]
    return bounds


def _compute_region_mask(chart: Chart, region: Region, coordinates: list[FloatArray]) -> BoolArray:
    geometry = ChartGeometry.from_chart(chart.replace(regions=[region]))[0]
    codes, masks = geometry.locate_points(coordinates)
    return np.asarray(geometry.unpack_masks(masks)[:, 0][codes])


def _compute_neighbourhood_mask(
    coordinates: list[FloatArray], row_mask: BoolArray, beta: float
) -> BoolArray:
    """Return the mask of the rows inside the padded bounding box of the rows in `row_mask`."""
    is_inside = np.ones(len(row_mask), np.bool_)
    for values in coordinates:
        low, high = values[row_mask].min(), values[row_mask].max()
        margin = _NEIGHBOURHOOD_MARGIN * max(beta, 1) * (high - low)
        is_inside &= (values >= low - margin) & (values <= high + margin)
    return is_inside


def _fit_to_class(
    chart: Chart,
    region: Region,
    coordinates: FloatArray,
    sample: Sample,
    class_code: int,
    seed_mask: BoolArray,
    bounds: FloatArray,
    beta: float,
) -> Iterator[Shape]:
    """Yield at most one shape for `class_code`, within `_MAX_GROWTH` of the rows in `seed_mask`."""
    codes, _ = merge_rare_classes(sample.class_codes, _MAX_REFIT_CLASSES, class_code)
    gain_map = GainMap.from_sample(
        chart, coordinates, replace(sample, class_codes=codes), margin_scale=0.6, required_class=0
    )
    raster = gain_map.raster
    seed_cells = np.zeros(raster.shape, np.float32)
    seed_cells.flat[raster.locate_cells(coordinates[seed_mask])[0]] = 1
    mass = gain_map.mass.copy()
    mass[0] *= raster.smooth_cells(seed_cells, _MAX_GROWTH * max(beta, 1) / 2) > np.exp(-2)
    max_vertices = int(np.clip(len(region.outline), DEFAULT_DETAIL.max_vertices, _MAX_VERTICES))
    if layer := fit_enclosing_layer(
        replace(gain_map, mass=mass).binarise_classes(0, beta), max_vertices
    ):
        yield raster.convert_vertices(layer.vertices, max_vertices, bounds)


def _clip_to_hull(
    chart: Chart, region: Region, points: FloatArray, bounds: FloatArray, beta: float
) -> Iterator[Shape]:
    """Yield the intersection of `region` and the padded hull of `points`, if it is one polygon.

    A `beta` below 1 leaves out the most distant points, and one above 1 adds padding.
    """
    outline = compute_visible_shape(chart, region, pad_bounds(compute_extent(points)))
    outline = outline.reshape(-1, len(chart.axes))
    distances = (standardise_values(points.T) ** 2).sum(axis=0)
    points = points[
        distances <= np.quantile(distances, 1 - _MAX_TRIMMED_FRACTION * max(1 - beta, 0))
    ]
    hull_margin = _HULL_MARGIN * max(beta, 1)
    origin, extent = points.min(axis=0), np.ptp(points, axis=0)
    fallback_extent = np.minimum(np.ptp(outline, axis=0), np.maximum(np.abs(origin), 1))
    extent = np.where(extent > 0, extent, fallback_extent)
    extent = np.where(extent > 0, extent, 1)
    is_discrete = [axis.jitter or axis.transform.is_categorical for axis in chart.axes]
    margin = np.where(is_discrete, _DISCRETE_MARGIN / extent, hull_margin)
    builder = ShapeBuilder(chart, points, (extent / 1000).tolist(), _MAX_VERTICES, bounds)
    points, outline = (points - origin) / extent, (outline - origin) / extent
    box = np.array([-margin, points.max(axis=0) + margin])
    if chart.y is None:
        vertices = np.clip(box, outline[0], outline[1])
    else:
        if any(is_discrete):
            hull = shapely.box(*box.ravel())
        else:
            multipoint: Any = shapely.multipoints(points)
            hull = multipoint.convex_hull.buffer(hull_margin).simplify(_HULL_MARGIN * 0.6)
        clipped: Any = hull & shapely.make_valid(shapely.Polygon(outline))
        if clipped.geom_type != "Polygon" or clipped.is_empty or clipped.interiors:
            return
        vertices = shapely.get_coordinates(clipped)[:-1]
    yield builder.create_shape(vertices * extent + origin)
