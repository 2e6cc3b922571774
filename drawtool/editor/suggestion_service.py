"""Thumbnails of the best charts for a snapshot."""

from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from drawtool.editor.core.snapshot import CORRECT, NO_TARGET, Snapshot
from drawtool.editor.display.coloring import Coloring
from drawtool.editor.suggest.ranking import rank_charts
from rules.data.columns import Columns
from rules.data.display_sample import sample_for_display
from rules.errors import DataError
from rules.formats.svg import render_chart_svg
from rules.model.axis import Axis
from rules.model.chart import Chart
from rules.utils.array_types import BoolArray
lazy from drawtool.editor.suggest.projections import compute_lda_axes, compute_pca_axes

_PAIR_COUNT = 10
_THUMBNAIL_POINT_COUNT = 400


@dataclass(frozen=True)
class Thumbnail:
    chart: Chart
    caption: str
    svg: str


def build_thumbnails(snapshot: Snapshot, coloring: Coloring) -> list[Thumbnail]:
    """Return thumbnails of the top-ranked column pairs, then of LDA and PCA where defined."""
    rows = snapshot.rows
    ranked = rank_charts(
        rows.features, rows.y_true, _compute_unresolved_mask(snapshot), _PAIR_COUNT
    )
    candidates = [(pair.x, pair.y, f"Score {pair.score:.2f}") for pair in ranked]
    if rows.classes:
        with suppress(DataError):
            candidates.append(
                (*compute_lda_axes(rows.features, rows.y_true), "LDA: best separation")
            )
    with suppress(DataError):
        candidates.append((*compute_pca_axes(rows.features), "PCA: most variation"))
    generator = np.random.default_rng(0)
    sample = sample_for_display(rows.class_codes, _THUMBNAIL_POINT_COUNT)
    columns = Columns(rows.features.take(sample))
    colors = [coloring.palette[code] for code in coloring.codes[sample]]
    thumbnails = []
    for x, y, caption in candidates:
        chart = Chart("", x, y)
        coordinates = [
            axis.compute_coordinates(columns)
            + axis.jitter * generator.uniform(-0.3, 0.3, len(columns))
            for axis in chart.axes
        ]
        titled_chart = Chart("", *(Axis(axis.name or axis.title) for axis in chart.axes))  # type: ignore[arg-type]
        thumbnails.append(
            Thumbnail(chart, caption, render_chart_svg(titled_chart, {}, coordinates, colors))
        )
    return thumbnails


def _compute_unresolved_mask(snapshot: Snapshot) -> BoolArray | None:
    """Return the mask of misclassified or undecided rows; None without regions or such rows."""
    matches = snapshot.matches
    if not snapshot.drawing.regions:
        return None
    if snapshot.rows.classes:
        unresolved = snapshot.expand_to_rows(
            ~np.isin(snapshot.compute_outcomes(), (CORRECT, NO_TARGET))
        )
    else:
        unresolved = matches.expand_to_rows(matches.votes.region_counts == 0)
    return unresolved if unresolved.any() else None
