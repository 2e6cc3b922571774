"""Derives from a drawing which region overrides which.

A region votes on a row unless a region that overrides it also contains that row.
"""

from collections import defaultdict
from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import compress
from typing import Literal, NamedTuple

import numpy as np

from rules.geometry.containment import find_nested_outlines, find_nested_ranges
from rules.geometry.unbounded import SIDES, Side
from rules.model.base_drawing import BaseDrawing
from rules.model.chart import Chart, Region
from rules.utils.array_types import BoolArray

_TRANSPOSED_SIDES = dict(zip(SIDES, SIDES[2:] + SIDES[:2], strict=True))


class Override(NamedTuple):
    """`winner` has a higher priority, is a descendant of the other region, or lies inside it."""

    winner: Region
    reason: Literal["priority", "descendant", "inside"]


@dataclass(frozen=True)
class Precedence:
    """The overrides among `regions`. The matrices are indexed by `[winner, loser]`.

    `nested` has the overrides among regions of equal priority. Whatever the labels and priorities,
    `is_inside` is true for a shape strictly inside another on the same axes, and `is_enclosed` also
    for a descendant.
    """

    regions: tuple[Region, ...]
    nested: BoolArray
    is_inside: BoolArray
    is_enclosed: BoolArray

    def list_enclosing(self, region: Region) -> list[Region]:
        """Return the ancestors of `region` and the regions that it lies inside."""
        return list(compress(self.regions, self.is_enclosed[self.regions.index(region)]))

    def list_overridden(self, region: Region) -> list[Region]:
        """Return those of `list_enclosing` that `region` overrides at equal priority."""
        return list(compress(self.regions, self.nested[self.regions.index(region)]))

    def list_overrides(self, region_index: int) -> list[Override]:
        """Return what overrides `regions[region_index]`. Only labelled regions override a label."""
        loser = self.regions[region_index]
        overrides = []
        for index, region in enumerate(self.regions):
            if self.nested[index, region_index]:
                is_inside = self.is_inside[index, region_index]
                overrides.append(Override(region, "inside" if is_inside else "descendant"))
            elif region.priority > loser.priority and (
                region.label is not None or loser.label is None
            ):
                overrides.append(Override(region, "priority"))
        return overrides


@lru_cache(maxsize=16)
def compute_precedence(drawing: BaseDrawing) -> Precedence:
    """Return the precedence among `drawing.regions`.

    A higher priority overrides a lower one. At equal priority, a region overrides its ancestors and
    the regions that it lies inside, if their labels differ or neither has one.

    >>> from rules import Axis, Drawing
    >>> regions = [Region("r1", "small", range=(2, 3)), Region("r2", "any", range=(0, 9))]
    >>> precedence = compute_precedence(Drawing(charts=[Chart("c1", Axis("x"), regions=regions)]))
    >>> [(winner.id, reason) for winner, reason in precedence.list_overrides(1)]
    [('r1', 'inside')]
    """
    regions = drawing.regions
    is_inside = _find_nested_shapes(drawing)
    is_enclosed = is_inside | _find_ancestors(drawing, is_inside)
    nested = is_enclosed.copy()
    if nested.any():
        class_indices: dict[object, int] = {value: i for i, value in enumerate(drawing.classes)}
        labels = np.array([class_indices.get(region.label, -1) for region in regions], np.intp)
        priorities = np.array([region.priority for region in regions])
        is_unlabelled = labels < 0
        nested &= is_unlabelled[:, None] == is_unlabelled
        nested &= (labels[:, None] != labels) | is_unlabelled
        nested &= priorities[:, None] == priorities
        nested[[not region.overrides_enclosing for region in regions]] = False
    return Precedence(regions, nested, is_inside, is_enclosed)


def disable_nested_overrides[T: BaseDrawing](drawing: T) -> T:
    """Return `drawing` with the meaning of format version 1, where only priorities override."""
    is_winner = compute_precedence(drawing).nested.any(axis=1)
    winner_ids = {
        region.id for region, wins in zip(drawing.regions, is_winner, strict=True) if wins
    }
    if not winner_ids:
        return drawing
    charts = [
        chart.replace(
            regions=[
                region.replace(overrides_enclosing=False) if region.id in winner_ids else region
                for region in chart.regions
            ]
        )
        for chart in drawing.charts
    ]
    return drawing.replace(charts=charts)


def _find_nested_shapes(drawing: BaseDrawing) -> BoolArray:
    """Return `[inner, outer]`. Charts are compared if they share their parent and set of axes."""
    groups = defaultdict(list)
    region_count = 0
    for chart in drawing.charts:
        axes = [repr(axis.remove_display_options()) for axis in chart.axes]
        is_transposed = axes != sorted(axes)
        for region in chart.regions:
            shape, sides = chart.scale_region(region), region.unbounded
            if is_transposed:
                shape, sides = shape[:, ::-1], tuple(_TRANSPOSED_SIDES[side] for side in sides)
            groups[len(axes), chart.parent, *sorted(axes)].append(
                (region_count, shape.tobytes(), sides)
            )
            region_count += 1
    is_inside = np.zeros((region_count, region_count), np.bool_)
    for (axis_count, *_), members in groups.items():
        if len(members) > 1:
            indices, shapes, unbounded = zip(*members, strict=True)
            is_inside[np.ix_(indices, indices)] = _compare_shapes(axis_count, shapes, unbounded)
    return is_inside


@lru_cache(maxsize=32)
def _compare_shapes(
    axis_count: int, shapes: tuple[bytes, ...], unbounded: tuple[tuple[Side, ...], ...]
) -> BoolArray:
    """Cached, so that an edit compares only the shapes of the chart that it changed."""
    arrays = [np.frombuffer(shape).reshape(-1, 2) for shape in shapes]
    if axis_count == 1:
        return find_nested_ranges(np.concatenate(arrays))
    return find_nested_outlines(arrays, unbounded)


def _find_ancestors(drawing: BaseDrawing, is_inside: BoolArray) -> BoolArray:
    """Return `[descendant, ancestor]`. A region around a parent counts as an ancestor too."""
    charts = [chart for chart in drawing.charts for _ in chart.regions]
    region_indices = {region.id: index for index, region in enumerate(drawing.regions)}

    @cache
    def find_chart_ancestors(chart: Chart) -> BoolArray:
        if chart.parent is None:
            return np.zeros(len(charts), np.bool_)
        parent_index = region_indices[chart.parent.region]
        ancestors = find_chart_ancestors(charts[parent_index]).copy()
        if chart.parent.inside:
            ancestors |= is_inside[parent_index]
            ancestors[parent_index] = True
        return ancestors

    ancestors = np.zeros_like(is_inside)
    for chart in drawing.charts:
        if chart.parent:
            ancestors[[region_indices[region.id] for region in chart.regions]] = (
                find_chart_ancestors(chart)
            )
    return ancestors
