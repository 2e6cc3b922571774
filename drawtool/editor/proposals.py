"""Suggested regions that wait for the user to accept or reject them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from drawtool.editor.core.edits import DEFAULT_LABELS, add_labels, append_regions, change_region
from drawtool.editor.core.regression_scores import get_regression_fit
from drawtool.editor.core.snapshot import Snapshot, compute_fraction
from drawtool.editor.maps.clusters import find_clusters
from drawtool.editor.maps.summaries import compute_chart_points, find_chart_clusters
from drawtool.editor.suggest.detail import DETAILS, Detail
from drawtool.editor.suggest.sample import Sample, sample_chart_rows
from rules.data.values import Value, find_indices
from rules.drawing import Drawing
from rules.errors import DataError
from rules.model.chart import Chart, Region
lazy from drawtool.editor.maps.map_regions import outline_classes, suggest_map_regions
lazy from drawtool.editor.suggest.refit import tighten_region
lazy from drawtool.editor.suggest.regions import (
    REGION_SAMPLE_SIZE,
    fit_class_regions,
    suggest_regions,
)
lazy from drawtool.editor.suggest.scaler import standardise_values

DEFAULT_LEVEL = 1

_TIGHTEN_BETAS = (0.35, 1.0, 3.0)


@dataclass(frozen=True)
class ScoredRegion:
    """`precision` and `recall` need a label of the target, and `mean` a numeric one; else NaN."""

    region: Region
    row_count: int
    precision: float
    recall: float
    mean: float


@dataclass(frozen=True)
class Proposal:
    """Suggested `regions` for `chart`, for `label` or else for all. A refit replaces `original`.

    `level` is 0, 1 or 2: from simpler to more accurate, or for a refit from precise to wide.
    """

    chart: Chart
    regions: tuple[ScoredRegion, ...]
    level: int
    label: Value | None = None
    original: ScoredRegion | None = None

    def is_applicable(self, drawing: Drawing) -> bool:
        """Return whether `drawing` still shows the chart, with the same axes and `original`."""
        if self.original and self.original.region not in drawing.regions:
            return False
        return any(
            chart.id == self.chart.id and chart.axes == self.chart.axes and not chart.hidden
            for chart in drawing.charts
        )


def propose_regions(snapshot: Snapshot, chart: Chart, label: Value | None, level: int) -> Proposal:
    """Suggest regions that `chart` does not have yet. Without a target, they outline clusters."""
    rows, detail = snapshot.rows, list(DETAILS.values())[level]
    if chart.map:
        regions = _suggest_on_map(snapshot, chart, label)
    elif rows.y_true is None:
        regions = _outline_clusters(snapshot, chart, detail)
    else:
        scope_mask = snapshot.matches.get_scope_mask(chart)
        regions = suggest_regions(
            rows.features, rows.y_true, rows.classes, chart.x, chart.y, scope_mask, label, detail
        )
    if not regions:
        raise DataError("No cluster stands out on this chart. Try Best charts.")
    if not (regions := _select_new_regions(chart, regions)):
        raise DataError("This chart already has the suggested regions.")
    return Proposal(chart, _score_regions(snapshot, chart, regions), level, label)


def propose_refit(snapshot: Snapshot, region_id: str, level: int) -> Proposal:
    rows, (chart, region) = snapshot.rows, snapshot.drawing.find_region(region_id)
    scope_mask, beta = snapshot.matches.get_scope_mask(chart), _TIGHTEN_BETAS[level]
    refit = tighten_region(
        rows.features, rows.y_true, rows.classes, chart, region, scope_mask, beta
    )
    (original,) = _score_regions(snapshot, chart, [region])
    (scored_refit,) = _score_regions(snapshot, chart, [refit])
    if rows.has_numeric_target:  # the predicted value depends on the regions that override it
        refitted = Snapshot(change_region(snapshot.drawing, region_id, **_get_shape(refit)), rows)
        index = snapshot.drawing.regions.index(region)
        original = replace(original, mean=get_regression_fit(snapshot).means.regions[index])
        scored_refit = replace(scored_refit, mean=get_regression_fit(refitted).means.regions[index])
    return Proposal(chart, (scored_refit,), level, original=original)


def apply_proposal(drawing: Drawing, proposal: Proposal) -> Drawing:
    regions = [scored.region for scored in proposal.regions]
    if proposal.original is None:
        # Another tab may have accepted the same regions since they were proposed.
        chart = drawing.get_chart(proposal.chart.id)
        regions = _select_new_regions(chart, regions)
        if _has_unused_default_labels(drawing):
            names = sorted(region.name for region in regions)
            drawing = add_labels(drawing.replace(labels=()), names)
            regions = [region.replace(label=region.name, name="") for region in regions]
        return append_regions(drawing, chart.id, regions)
    return change_region(drawing, regions[0].id, suggested=True, **_get_shape(regions[0]))


def _suggest_on_map(snapshot: Snapshot, chart: Chart, label: Value | None) -> list[Region]:
    rows, points = snapshot.rows, compute_chart_points(snapshot, chart)
    if rows.y_true is None:
        clusters = find_chart_clusters(snapshot, chart)
        return outline_classes(points, clusters.codes, [(None, name) for name in clusters.names])
    regions = suggest_map_regions(points, rows.y_true, rows.classes)
    return [region for region in regions if label in (None, region.label)]


def _has_unused_default_labels(drawing: Drawing) -> bool:
    """Return whether the user has chosen no labels, so that each cluster can become one."""
    is_used = drawing.has_regions_or_row_labels or drawing.default_label is not None
    return drawing.classes == DEFAULT_LABELS and not (drawing.target or is_used)


def _outline_clusters(snapshot: Snapshot, chart: Chart, detail: Detail) -> list[Region]:
    scope_mask = snapshot.matches.get_scope_mask(chart)
    sample, coordinates = sample_chart_rows(
        snapshot.rows.features, None, chart, REGION_SAMPLE_SIZE, scope_mask
    )
    points = standardise_values(coordinates.T).T
    clusters = find_clusters(np.pad(points, [(0, 0), (0, 2 - len(chart.axes))]))
    is_member = clusters.codes >= 0
    members = Sample(sample.row_indices, clusters.codes, sample.weights)[is_member]
    tags = [(None, name) for name in clusters.names]
    return fit_class_regions(chart, coordinates[is_member], members, tags, detail)


def _get_shape(region: Region) -> dict[str, object]:
    return {"outline": region.outline, "range": region.range, "unbounded": region.unbounded}


def _select_new_regions(chart: Chart, regions: list[Region]) -> list[Region]:
    """Compare shapes only, since the user may have renamed or labelled an accepted region."""
    existing_shapes = [_get_shape(region) for region in chart.regions]
    return [region for region in regions if _get_shape(region) not in existing_shapes]


def _score_regions(
    snapshot: Snapshot, chart: Chart, regions: Sequence[Region]
) -> tuple[ScoredRegion, ...]:
    """Score `regions` as if they were the only ones on `chart`."""
    rows, drawing = snapshot.rows, snapshot.drawing
    copies = [region.replace(id=f"candidate {index}") for index, region in enumerate(regions)]
    charts = [*drawing.charts, chart.replace(id="candidate", regions=copies)]
    candidate = Snapshot(drawing.replace(charts=charts), rows)
    matches, class_counts = candidate.matches, candidate.class_counts
    is_copy = np.arange(len(drawing.regions) + len(copies)) >= len(drawing.regions)
    # For a numeric target, a region's mean excludes the rows that another region overrides.
    membership = matches.votes.select_voters(is_copy) if rows.has_numeric_target else matches.inside
    scored_regions = []
    for region, mask in zip(regions, membership.T[is_copy], strict=True):
        counts, precision, recall, mean = class_counts[mask].sum(axis=0), np.nan, np.nan, np.nan
        if rows.y_true is not None and rows.has_numeric_target:
            values = rows.y_true[matches.expand_to_rows(mask)]
            mean = compute_fraction(np.nansum(values), np.isfinite(values).sum())
        elif (index := find_indices([region.label], rows.classes)[0]) >= 0:
            precision = compute_fraction(counts[index], counts[:-1].sum())
            recall = compute_fraction(counts[index], class_counts[:, index].sum())
        scored_regions.append(ScoredRegion(region, int(counts.sum()), precision, recall, mean))
    return tuple(scored_regions)
