"""Suggested regions on a map: the areas of the target's classes, or else its clusters."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from drawtool.editor.core.edits import add_labels
from drawtool.editor.maps.clusters import find_clusters
from drawtool.editor.maps.keywords import find_text_column
from drawtool.editor.maps.partition import partition_points
from drawtool.editor.suggest.regions import RegionTag, create_region_tags
from drawtool.editor.suggest.sample import TargetArray, discretise_target
from rules.data.values import Value
from rules.drawing import Drawing
from rules.errors import DataError
from rules.model.chart import Chart, Region
from rules.model.map_reference import MapReference
from rules.utils.array_types import FloatArray

_DECIMALS = 3


def suggest_map_drawing(
    frame: pd.DataFrame,
    y_true: TargetArray | None,
    drawing: Drawing,
    reference: MapReference,
    points: FloatArray,
) -> Drawing:
    """Add a chart of `reference`, where the rows of `frame` have `points`, to an empty `drawing`.

    Without `y_true`, each cluster becomes a label, named by its keywords.
    """
    if y_true is None:
        text_column = find_text_column(frame, reference)
        clusters = find_clusters(points, frame[text_column] if text_column else None)
        regions = outline_classes(points, clusters.codes, [(name, name) for name in clusters.names])
        drawing = add_labels(drawing, [region.name for region in regions])
    else:
        regions = suggest_map_regions(points, y_true, drawing.classes)
    if not regions:
        raise DataError("No region stands out on the map. More rows may help.")
    return drawing.replace(charts=[Chart.from_map("c1", reference).replace(regions=regions)])


def suggest_map_regions(
    points: FloatArray, y_true: TargetArray, classes: Sequence[Value]
) -> list[Region]:
    """Return regions for each of `classes`, or for each bin of a numeric `y_true`."""
    return outline_classes(points, discretise_target(y_true), create_region_tags(y_true, classes))


def outline_classes(points: FloatArray, codes: TargetArray, tags: list[RegionTag]) -> list[Region]:
    """Return regions around the `points` of each code, with the label and name in `tags`."""
    return [
        Region(
            f"r{number}",
            *tags[outline.class_code],
            priority=outline.depth,
            suggested=True,
            outline=np.round(outline.vertices, _DECIMALS).tolist(),
        )
        for number, outline in enumerate(partition_points(points, codes), start=1)
    ]
