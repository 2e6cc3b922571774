"""Draws one chart on Matplotlib axes, in scaled space, where the edges of regions are straight."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba, to_rgba_array
from matplotlib.patches import Polygon
from matplotlib.ticker import MaxNLocator

from rules.analysis.figures.label_placement import place_labels
from rules.analysis.figures.marks import ChartMarks
from rules.analysis.figures.style import FONT_SIZE, clean_text
from rules.analysis.figures.ticks import compute_ticks, format_percent_tick
from rules.analysis.serialization import format_share
from rules.drawing import Drawing
from rules.formats.text import describe_parent
from rules.model.open_sides import compute_visible_shape
from rules.utils.array_types import FloatArray

_MAX_VECTOR_POINTS = 5_000  # more are embedded as an image, which keeps the file small
_MAX_LABELS = 16
_OCCUPANCY_BINS = 48
_CHARACTER_WIDTH = 0.6  # as a fraction of the font size
_UNIT_SPAN = (0.0, 1.0)


def draw_panel(
    axes: Axes,
    drawing: Drawing,
    marks: ChartMarks,
    colors: Sequence[str],
    size: tuple[float, float],
) -> None:
    """Draw the rows, regions and axes of `marks`. `size` is that of the panel, in inches."""
    axes.set_autoscale_on(False)
    if marks.chart.y:
        _draw_density(axes, marks, colors)
        occupancy = _draw_points(axes, marks, colors)
    else:
        occupancy = _draw_histogram(axes, marks, colors)
    # Without the titles and ticks, in points.
    plot_size = (np.array(size) - (0.65, 0.7)) * 72
    outlines = _draw_outlines(axes, drawing, marks)
    _draw_labels(axes, drawing, marks, outlines, occupancy, plot_size)
    _draw_axes(axes, marks, plot_size[0])
    axes.set_title(_describe_rows(drawing, marks), loc="left", color="#475467", fontsize=7)


def _draw_density(axes: Axes, marks: ChartMarks, colors: Sequence[str]) -> None:
    """Mix the colours of a bin by the fraction of each class in it, so that none hides another."""
    totals = marks.bins.sum(axis=0)
    if not totals.any():
        return
    fractions = marks.bins / np.maximum(marks.bins.sum(axis=(1, 2), keepdims=True), 1)
    weights = fractions / np.maximum(fractions.sum(axis=0), 1e-300)
    image = np.einsum("cxy,ck->yxk", weights, to_rgba_array(colors))
    density = (np.log(np.maximum(totals, 1)) / np.log(max(totals.max(), 2))).T
    image[..., :3] *= 1 - 0.35 * density[..., None] ** 3
    image[..., 3] = np.where(totals.T > 0, 0.3 + 0.7 * density, 0)
    left, right, bottom, top = marks.bin_bounds.ravel()
    extent = (left, right, bottom, top)
    axes.imshow(
        image.clip(0, 1), origin="lower", extent=extent, aspect="auto", interpolation="none"
    )


def _draw_points(axes: Axes, marks: ChartMarks, colors: Sequence[str]) -> FloatArray:
    """Draw the points shuffled, with rare colours on top, and return where the view has rows."""
    coordinates = np.hstack([np.empty((2, 0)), *(points for points, _ in marks.points)])
    codes = np.concatenate([np.empty(0, np.intp), *(codes for _, codes in marks.points)])
    order = np.random.default_rng(0).permutation(len(codes))
    is_rare = marks.color_counts[codes[order]] < marks.color_counts.sum() / 20
    order = order[np.argsort(is_rare, kind="stable")]
    row_count = marks.color_counts.sum()
    x, y = coordinates[:, order]
    axes.scatter(
        x,
        y,
        s=11 if row_count < 1_000 else 5 if row_count < 5_000 else 2.5,
        c=to_rgba_array(colors)[codes[order]],
        alpha=0.8 if row_count < 5_000 or marks.bins.any() else 0.6,
        linewidths=0,
        rasterized=len(codes) > _MAX_VECTOR_POINTS,
    )
    counts = np.histogram2d(x, y, _OCCUPANCY_BINS, marks.bounds.tolist())[0]
    totals = marks.bins.sum(axis=0)
    rows, columns = (np.arange(_OCCUPANCY_BINS) * n // _OCCUPANCY_BINS for n in totals.shape)
    counts += totals[np.ix_(rows, columns)]
    return np.asarray(np.sqrt(counts / max(counts.max(), 1)) + (counts > 0)) / 2


def _draw_histogram(axes: Axes, marks: ChartMarks, colors: Sequence[str]) -> FloatArray:
    """Stack the colours, or overlay them as fractions if they are tables of different sizes."""
    low, high = marks.bin_bounds[0]
    edges = np.linspace(low, high, marks.bins.shape[1] + 1)
    is_comparison = len(marks.scope_counts) > 1
    if is_comparison:
        tops = marks.bins / np.maximum(marks.color_counts, 1)[:, None]
        bottoms = np.zeros_like(tops)
        axes.yaxis.set_major_formatter(format_percent_tick)
    else:
        tops = marks.bins.cumsum(axis=0).astype(np.float64)
        bottoms = tops - marks.bins
        axes.yaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10], integer=True))
        axes.yaxis.set_major_formatter("{x:,.0f}")
    for index in np.flatnonzero(marks.bins.any(axis=1)).tolist():
        fill_color = to_rgba(colors[index], 0.5 if is_comparison else 0.85)
        axes.stairs(tops[index], edges, baseline=bottoms[index], fill=True, color=fill_color, lw=0)
    max_height = 1.25 * (tops.max() or 1)
    axes.set(ylim=(0, max_height), ylabel="share of rows" if is_comparison else "rows")
    levels = np.linspace(0, max_height, _OCCUPANCY_BINS)
    return np.asarray(tops.max(axis=0)[:, None] > levels, np.float64)


def _draw_outlines(axes: Axes, drawing: Drawing, marks: ChartMarks) -> list[FloatArray]:
    """Draw the regions, and return their outlines with the view as the unit square."""
    chart, colors = marks.chart, drawing.colors
    view = np.array([*marks.bounds, _UNIT_SPAN][:2])
    spans = np.diff(view)
    padded_view = view + spans * [-0.05, 0.05]  # hides the edge of an unbounded side
    outlines = []
    for region in chart.regions:
        shape = compute_visible_shape(chart, region, padded_view[: len(chart.axes)])
        if not chart.y:
            shape = np.column_stack([shape[[0, 1, 1, 0]], padded_view[1].repeat(2)])
        with np.errstate(over="ignore"):
            outlines.append(((shape - view[:, 0]) / spans.T).clip(-1e9, 1e9))
        color = colors[region.label]
        polygon = Polygon(outlines[-1], fc=to_rgba(color, 0.08), ec=color, lw=1.1, zorder=2)
        polygon.set_transform(axes.transAxes)
        axes.add_artist(polygon)
    return outlines


def _draw_labels(
    axes: Axes,
    drawing: Drawing,
    marks: ChartMarks,
    outlines: list[FloatArray],
    occupancy: FloatArray,
    plot_size: FloatArray,
) -> None:
    """Name the regions with the most rows, with their share in each table."""
    ranking = np.argsort(-marks.region_counts.sum(axis=0), kind="stable")
    indices = np.sort(ranking[:_MAX_LABELS]).tolist()
    texts = [_format_label(marks, index) for index in indices]
    font_size = FONT_SIZE - (1 if len(texts) <= 8 else 2)
    sizes = np.array([(len(text) * _CHARACTER_WIDTH + 0.6, 1.6) for text in texts]).reshape(-1, 2)
    placements = place_labels(
        [outlines[i] for i in indices], sizes * font_size / plot_size, occupancy
    )
    for index, text, placement in zip(indices, texts, placements, strict=True):
        if placement is None:
            continue
        color, (start, end) = drawing.colors[marks.chart.regions[index].label], placement.leader
        if (start != end).any():
            line = np.transpose([placement.centre, start, end])
            axes.plot(*line, color=color, lw=0.5, transform=axes.transAxes)
        x, y = placement.centre.tolist()
        axes.text(
            x,
            y,
            text,
            transform=axes.transAxes,
            ha="center",
            va="center",
            fontsize=font_size,
            bbox={"boxstyle": "round,pad=0.22", "fc": "white", "ec": color, "lw": 0.5},
            in_layout=False,
        )


def _format_label(marks: ChartMarks, region_index: int) -> str:
    region = marks.chart.regions[region_index]
    name = region.name or (region.id if region.label is None else str(region.label))
    with np.errstate(invalid="ignore"):
        shares = marks.region_counts[:, region_index] / marks.scope_counts
    share_text = " → ".join(format_share(share) or "n/a" for share in shares)
    return f"{clean_text(name, 28)}: {share_text}"


def _draw_axes(axes: Axes, marks: ChartMarks, plot_width: float) -> None:
    for index, axis in enumerate(marks.chart.axes):
        low, high = marks.bounds[index]
        coordinates, labels = compute_ticks(axis, low, high, is_integer=marks.is_integer[index])
        if axis.transform.is_categorical:
            labels = [clean_text(label, 18) for label in labels]
        widths = [len(label.partition("\n")[0]) * _CHARACTER_WIDTH * FONT_SIZE for label in labels]
        is_crowded = index == 0 and max(widths, default=0) * len(labels) > plot_width
        rotation: dict[str, Any] = (
            {"rotation": 40, "ha": "right", "rotation_mode": "anchor"} if is_crowded else {}
        )
        figure_axis = (axes.xaxis, axes.yaxis)[index]
        figure_axis.set_ticks(coordinates, labels, **rotation)
        scale_note = f" ({axis.scale} scale)" if axis.transform.is_nonlinear else ""
        figure_axis.set_label_text(clean_text(axis.title, 44) + scale_note)
        (axes.set_xlim, axes.set_ylim)[index](low, high)


def _describe_rows(drawing: Drawing, marks: ChartMarks) -> str:
    parts = ["n = " + " → ".join(f"{count:,}" for count in marks.scope_counts)]
    parts[0] += clean_text(describe_parent(drawing, marks.chart), 48).removeprefix(", for rows")
    if unplaced_count := marks.scope_counts.sum() - marks.color_counts.sum():
        parts.append(f"{unplaced_count:,} not placed")
    if (region_count := len(marks.chart.regions)) > _MAX_LABELS:
        parts.append(f"the largest {_MAX_LABELS} of {region_count:,} regions named")
    if marks.omits_holdout:
        parts.append("sealed rows left out")
    text = "; ".join(parts)
    return text if len(text) <= 60 else text.replace("; ", "\n", 1)
