"""Opens the sides of a region, and gives the shape of an unbounded region for display.

`bounds` is a `(low, high)` pair for each axis of the chart, in scaled space.
"""

import numpy as np
from numpy.typing import ArrayLike

from rules.geometry.unbounded import clip_outline, extend_outline
from rules.model.chart import Chart, Region, get_axis_values
from rules.utils.array_types import FloatArray


def open_reached_sides(chart: Chart, region: Region, bounds: ArrayLike) -> Region:
    """Return `region`, cut at `bounds` and unbounded on each side where it reaches them.

    >>> from rules import Axis
    >>> chart = Chart("c1", Axis("amount"), Axis("age"))
    >>> box = Region("r1", outline=[(5, 2), (12, 2), (12, 4), (5, 4)])
    >>> opened = open_reached_sides(chart, box, [(0, 10), (0, 10)])
    >>> opened.unbounded, opened.outline
    (('right',), ((5.0, 2.0), (10.0, 2.0), (10.0, 4.0), (5.0, 4.0)))
    """
    shape = chart.scale_region(region)
    if region.range is not None:
        ((low, high),) = np.asarray(bounds)
        start, stop = region.range
        return region.replace(
            range=(
                None if shape[0] <= low <= shape[1] else start,
                None if shape[0] <= high <= shape[1] else stop,
            )
        )
    clipped, sides = clip_outline(extend_outline(shape, region.unbounded, bounds), bounds)
    if set(sides) <= set(region.unbounded):
        return region
    outline = unscale_outline(chart, region, clipped)
    return region.replace(outline=outline, unbounded={*region.unbounded, *sides})


def unscale_outline(chart: Chart, region: Region, outline: FloatArray) -> list[tuple[float, ...]]:
    """Convert `outline` to data units. A coordinate that `region` has keeps its exact value."""
    shape = chart.scale_region(region)
    columns = []
    for axis_index, axis in enumerate(chart.axes):
        exact_values = dict(
            zip(shape[:, axis_index].tolist(), get_axis_values(region, axis_index), strict=True)
        )
        coordinates = outline[:, axis_index]
        columns.append(
            map(exact_values.get, coordinates.tolist(), axis.from_scaled(coordinates), strict=True)
        )
    return list(zip(*columns, strict=True))


def compute_visible_shape(chart: Chart, region: Region, bounds: ArrayLike) -> FloatArray:
    """Return `chart.scale_region(region)`, with each unbounded side extended to `bounds`.

    The result is finite, and is not cut at `bounds`. To hide the stroke of an unbounded side, pass
    bounds that are slightly larger than the view.
    """
    shape = chart.scale_region(region)
    if region.range is None:
        return extend_outline(shape, region.unbounded, bounds)
    finite = np.append(bounds, shape[np.isfinite(shape)])
    return shape.clip(finite.min(), finite.max())
