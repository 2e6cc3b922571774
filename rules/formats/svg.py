"""Renders charts as small SVG images, for notebooks, reports and thumbnails."""

from collections.abc import Container, Mapping, Sequence
from html import escape
from typing import Any

import numpy as np

from rules.formats.text import describe_parent
from rules.model.base_drawing import BaseDrawing
from rules.model.chart import Chart
from rules.model.open_sides import compute_visible_shape
from rules.utils.array_types import FloatArray

_WIDTH, _HEIGHT, _MARGIN = 300, 220, 18
_CHARACTER_WIDTH = 6.5  # an estimate, in pixels


def render_drawing_html(drawing: BaseDrawing) -> str:
    """Render each chart that has regions, followed by the text description of `drawing`."""
    figures = "".join(
        f'<figure style="display:inline-block;margin:0 12px 8px 0;width:{_WIDTH}px">'
        f"{render_chart_svg(chart, drawing.colors)}<figcaption>"
        f"{escape(describe_parent(drawing, chart).lstrip(', '))}</figcaption></figure>"
        for chart in drawing.charts
        if chart.regions
    )
    # The CSS classes stop MathJax from typesetting a name that contains dollar signs.
    description = f"<pre>{escape(str(drawing))}</pre>"
    return f'<div class="tex2jax_ignore mathjax_ignore">{figures}{description}</div>'


def render_chart_svg(
    chart: Chart,
    colors: Mapping[Any, str],
    points: Sequence[FloatArray] = (),
    point_colors: Sequence[str] = (),
    marked_point: FloatArray | None = None,
    titled_ids: Container[str] | None = None,
) -> str:
    """Render the regions of `chart` over `points`: one array of scaled coordinates per axis.

    With `titled_ids`, only those regions have a title.
    """
    shapes = [chart.scale_region(region).reshape(-1, len(chart.axes)) for region in chart.regions]
    coordinates = np.column_stack(points) if points else np.empty((0, len(chart.axes)))
    marks = np.reshape([] if marked_point is None else marked_point, (-1, len(chart.axes)))
    # Coordinates are divided by 4, so that `high - low` cannot overflow.
    low, high = _compute_viewport(np.concatenate([coordinates, marks, *shapes]) / 4)

    def to_pixels(scaled: FloatArray) -> FloatArray:
        fractions = np.clip((scaled / 4 - low) / (high - low), 0, 1)
        # With one axis, a golden-ratio sequence distributes the points vertically.
        y_fractions = fractions[:, 1] if chart.y else np.arange(len(fractions)) * 0.618034 % 1
        x_pixels = _MARGIN + fractions[:, 0] * (_WIDTH - _MARGIN)
        return np.column_stack([x_pixels, (1 - y_fractions) * (_HEIGHT - _MARGIN)])

    paths: dict[str, str] = {}
    finite_mask = np.asarray(np.isfinite(coordinates).all(axis=1))
    for (x, y), color, is_finite in zip(
        to_pixels(coordinates), point_colors, finite_mask, strict=True
    ):
        if is_finite:
            paths[color] = paths.get(color, "") + f"M{x:.0f} {y:.0f}h0"
    elements = [
        f'<path d="{path}" stroke="{color}" stroke-width="4" stroke-linecap="round" opacity=".7"/>'
        for color, path in paths.items()
    ]
    with np.errstate(over="ignore"):
        view_bounds = np.nan_to_num(np.column_stack([low, high]) * 4)
    for region in chart.regions:
        shape = compute_visible_shape(chart, region, view_bounds)
        vertices = to_pixels(shape.reshape(-1, len(chart.axes)))
        if not chart.y:
            vertices = np.column_stack(
                [vertices[[0, 1, 1, 0], 0], np.repeat([0, _HEIGHT - _MARGIN], 2)]
            )
        color, (x, y) = colors[region.label], vertices.mean(axis=0)
        elements.append(
            f'<polygon points="{" ".join(f"{x:.1f},{y:.1f}" for x, y in vertices)}" fill="{color}" '
            f'fill-opacity=".15" fill-rule="evenodd" stroke="{color}" stroke-width="1.5"/>'
        )
        if titled_ids is None or region.id in titled_ids:
            elements.append(_render_title(region.title, x, y))
    elements += [
        f'<circle cx="{x:.1f}" cy="{y if chart.y else _HEIGHT / 4:.1f}" r="5" fill="#1a2230" '
        'stroke="#fff" stroke-width="2"/>'
        for x, y in to_pixels(marks)
    ]
    titles = [escape(axis.title[:48]) for axis in chart.axes]
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {_WIDTH} {_HEIGHT}" role="img" '
        f'aria-label="{escape(chart.title)}" font-family="sans-serif" font-size="11" '
        f'text-anchor="middle" fill="#344054"><rect x="{_MARGIN}" width="{_WIDTH - _MARGIN}" '
        f'height="{_HEIGHT - _MARGIN}" fill="#fff" stroke="#d0d5dd"/>{"".join(elements)}'
        f'<text x="{(_WIDTH + _MARGIN) / 2}" y="{_HEIGHT - 4}">{titles[0]}</text>'
        f'<text transform="translate(11 {(_HEIGHT - _MARGIN) / 2}) rotate(-90)">'
        f"{''.join(titles[1:])}</text></svg>"
    )


def _render_title(title: str, x: float, y: float) -> str:
    """Centre `title` on (`x`, `y`), or align it with the edge that would clip it."""
    half_width, anchor = len(title) * _CHARACTER_WIDTH / 2, "middle"
    if x - half_width < _MARGIN:
        x, anchor = _MARGIN + 2, "start"
    elif x + half_width > _WIDTH:
        x, anchor = _WIDTH - 2, "end"
    return f'<text x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}">{escape(title)}</text>'


def _compute_viewport(scaled: FloatArray) -> tuple[FloatArray, FloatArray]:
    finite = np.isfinite(scaled)
    low = np.min(scaled, axis=0, where=finite, initial=np.inf)
    high = np.max(scaled, axis=0, where=finite, initial=-np.inf)
    low, high = np.where(finite.any(axis=0), [low, high], 0.0)
    padding = np.where(high > low, (high - low) * 0.06, np.maximum(np.abs(low), 1) / 2)
    return low - padding, high + padding
