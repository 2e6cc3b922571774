"""Suggested regions for one chart."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pandas as pd

from drawtool.editor.suggest.detail import DEFAULT_DETAIL, Detail
from drawtool.editor.suggest.gain_map import GainMap
from drawtool.editor.suggest.greedy_cover import Layer, cover_classes
from drawtool.editor.suggest.raster import Raster
from drawtool.editor.suggest.sample import (
    Sample,
    TargetArray,
    compute_bin_edges,
    is_numeric_target,
    merge_rare_classes,
    sample_chart_rows,
)
from drawtool.editor.suggest.tree_search import TREE_SAMPLE_SIZE, fit_value_regions
from rules.data.target import find_rare_classes
from rules.data.values import Value, find_indices
from rules.errors import DataError
from rules.model.axis import Axis
from rules.model.chart import Chart, Region
from rules.utils.array_types import BoolArray, FloatArray

MAX_SUGGESTED_CLASSES = 30
REGION_SAMPLE_SIZE = 40_000

_CORE_BETA, _WIDE_BETA = 0.5, 2.0
_MAX_CORE_FRACTION = 0.7  # of the rows of the wider region

type RegionTag = tuple[Value | None, str]  # the label and the name of the regions of one class


def suggest_regions(
    frame: pd.DataFrame,
    y_true: TargetArray,
    classes: Sequence[Value],
    x: Axis,
    y: Axis | None,
    row_mask: BoolArray | None = None,
    label: Value | None = None,
    detail: Detail = DEFAULT_DETAIL,
) -> list[Region]:
    """Fit at least one region to the rows in `row_mask`, for `label` or for all classes.

    A numeric `y_true` gives unlabelled regions. A rare `label` gets a precise core inside a wider
    region, where the two differ.
    """
    chart = Chart("", x, y)
    sample_size = TREE_SAMPLE_SIZE if is_numeric_target(y_true) else REGION_SAMPLE_SIZE
    sample, coordinates = sample_chart_rows(frame, y_true, chart, sample_size, row_mask)
    if is_numeric_target(y_true):
        regions = fit_value_regions(chart, coordinates, y_true[sample.row_indices], detail)
    elif label is None:
        tags = create_region_tags(y_true, classes)
        regions = fit_class_regions(chart, coordinates, sample, tags, detail)
    else:
        class_code = int(find_indices([label], tuple(classes))[0])
        if class_code not in sample.class_codes:
            raise DataError(f"No row on this chart has the label {label!r}.")
        regions = _fit_label_regions(chart, coordinates, sample, class_code, label, detail)
    if not regions:
        subject = "Nothing" if label is None else f"The label {label!r} nowhere"
        raise DataError(f"{subject} stands out on this chart. Try other axes.")
    return regions


def create_region_tags(y_true: TargetArray, classes: Sequence[Value]) -> list[RegionTag]:
    """Return one tag per class code, or per bin of a numeric `y_true`."""
    if not is_numeric_target(y_true):
        return [(label, "") for label in classes]
    edges = [Axis("").format_value(edge) for edge in compute_bin_edges(y_true)]
    inner_names = (f"{low} to {high}" for low, high in pairwise(edges))
    return [(None, name) for name in (f"up to {edges[0]}", *inner_names, f"over {edges[-1]}")]


def fit_class_regions(
    chart: Chart,
    coordinates: FloatArray,
    sample: Sample,
    tags: Sequence[RegionTag],
    detail: Detail,
    margin_scale: float = 1.0,
) -> list[Region]:
    """Return regions for the most frequent classes of `sample`. `coordinates` must be finite."""
    codes, retained = merge_rare_classes(sample.class_codes, MAX_SUGGESTED_CLASSES)
    sample = replace(sample, class_codes=codes)
    gain_map = GainMap.from_sample(chart, coordinates, sample, margin_scale)
    layers = cover_classes(gain_map, len(retained), detail)
    return _create_regions(gain_map.raster, layers, [tags[code] for code in retained], detail)


def _fit_label_regions(
    chart: Chart,
    coordinates: FloatArray,
    sample: Sample,
    class_code: int,
    label: Value,
    detail: Detail,
) -> list[Region]:
    is_rare = class_code in find_rare_classes(np.bincount(sample.class_codes, sample.weights))
    codes, _ = merge_rare_classes(sample.class_codes, MAX_SUGGESTED_CLASSES, class_code)
    gain_map = GainMap.from_sample(
        chart, coordinates, replace(sample, class_codes=codes), required_class=0
    )
    wide_map = gain_map.binarise_classes(0, _WIDE_BETA if is_rare else 1)
    layers = cover_classes(wide_map, 1, detail)
    if is_rare:
        density, wide_masks = gain_map.mass.sum(axis=0), [layer.mask for layer, _ in layers]
        core_map = gain_map.binarise_classes(0, _CORE_BETA)
        core_detail = detail._replace(max_regions=detail.max_regions - len(layers))
        for core, _ in cover_classes(core_map, 1, core_detail):
            outer_mass = sum(density[mask].sum() for mask in wide_masks if mask[core.mask].any())
            if density[core.mask].sum() < _MAX_CORE_FRACTION * outer_mass:
                layers.append((replace(core, class_code=1), 1))
    return _create_regions(gain_map.raster, layers, [(label, ""), (label, "Core")], detail)


def _create_regions(
    raster: Raster, layers: list[tuple[Layer, int]], tags: list[RegionTag], detail: Detail
) -> list[Region]:
    return [
        Region(
            f"s{index}",
            *tags[layer.class_code],
            priority=priority,
            suggested=True,
            **raster.convert_vertices(layer.vertices, detail.max_vertices),
        )
        for index, (layer, priority) in enumerate(layers, start=1)
    ]
