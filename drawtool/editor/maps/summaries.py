"""What the editor derives from a map: clusters, a region's summary, and similar rows. Slow."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from drawtool.editor.core.instance_cache import cache_per_instance
from drawtool.editor.core.snapshot import Snapshot
from drawtool.editor.core.visible_rows import VisibleRows
from drawtool.editor.display.row_filters import RegionFilter, SimilarityFilter
from drawtool.editor.maps.clusters import Clusters, find_clusters
from drawtool.editor.maps.keywords import find_keywords, find_text_column
from drawtool.editor.maps.similarity import find_similar_rows, find_typical_rows
from rules.data.columns import find_column
from rules.errors import DataError
from rules.model.chart import Chart
from rules.model.map_reference import MapReference
from rules.utils.array_types import FloatArray

_TYPICAL_ROW_COUNT = 3
_TYPICAL_SAMPLE_SIZE = 256
_SIMILAR_ROW_COUNT = 50


@dataclass(frozen=True)
class RegionSummary:
    """The distinctive `words` of a region, from `text_column`, and its `typical_rows` by index."""

    region_id: str
    text_column: str | None
    words: list[str]
    typical_rows: list[int]


@cache_per_instance(maxsize=16)
def get_text_column(rows: VisibleRows, reference: MapReference, /) -> str | None:
    name = find_text_column(rows.features, reference)
    return name and find_column(name, rows.frame.columns)


@cache_per_instance(maxsize=2)
def get_embeddings(rows: VisibleRows, reference: MapReference, /) -> NDArray[np.float32]:
    return reference.compute_embeddings(rows.features)


def compute_chart_points(snapshot: Snapshot, chart: Chart) -> FloatArray:
    """Return the x and y of each row on `chart`, NaN for a row outside its scope."""
    points = np.column_stack([snapshot.rows.get_coordinates(axis) for axis in chart.axes])
    if (scope_mask := snapshot.matches.get_scope_mask(chart)) is not None:
        points[~scope_mask] = np.nan
    return points


def find_chart_clusters(snapshot: Snapshot, chart: Chart) -> Clusters:
    """Cluster the rows of `chart`. On a map with a text column, the names are keywords."""
    rows = snapshot.rows
    text_column = chart.map and get_text_column(rows, chart.map)
    cells: pd.Series[Any] | None = rows.frame[text_column] if text_column else None
    return find_clusters(compute_chart_points(snapshot, chart), cells)


def summarise_region(snapshot: Snapshot, region_id: str, reference: MapReference) -> RegionSummary:
    rows, mask = snapshot.rows, RegionFilter(region_id).compute_mask(snapshot)
    text_column = get_text_column(rows, reference)
    if not mask.any():
        return RegionSummary(region_id, text_column, [], [])
    words = find_keywords(rows.frame[text_column], mask) if text_column else []
    # A sample, since a pretrained model takes minutes to embed every row.
    sample = np.random.default_rng(0).permutation(np.flatnonzero(mask))[:_TYPICAL_SAMPLE_SIZE]
    embeddings = reference.compute_embeddings(rows.features.take(sample))
    typical = find_typical_rows(embeddings, np.ones(len(sample), np.bool_), _TYPICAL_ROW_COUNT)
    return RegionSummary(region_id, text_column, words, sample[typical].tolist())


def find_rows_like_row(
    rows: VisibleRows, reference: MapReference, row_index: int
) -> SimilarityFilter:
    query = get_embeddings(rows, reference)[row_index]
    return _rank_rows(rows, reference, query, f"row {rows.source_indices[row_index] + 1}")


def find_rows_like_text(rows: VisibleRows, reference: MapReference, text: str) -> SimilarityFilter:
    [query] = reference.compute_embeddings({reference.columns[0]: [text]})
    return _rank_rows(rows, reference, query, f"“{text}”")


def _rank_rows(
    rows: VisibleRows, reference: MapReference, query: NDArray[Any], query_title: str
) -> SimilarityFilter:
    indices = find_similar_rows(get_embeddings(rows, reference), query, _SIMILAR_ROW_COUNT)
    if not len(indices):
        raise DataError(f"The map knows nothing like {query_title}, so no row is similar.")
    return SimilarityFilter(tuple(indices.tolist()), query_title)
