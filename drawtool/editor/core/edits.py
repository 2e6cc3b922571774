"""Every edit, as a function from one immutable drawing to the next."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import count
from typing import Any

from rules.data.values import Value, normalize_value
from rules.drawing import Drawing
from rules.errors import DrawingError
from rules.matching.precedence import compute_precedence
from rules.model.axis import Axis
from rules.model.base_drawing import PALETTE, Label
from rules.model.chart import Chart, Parent, Region
from rules.model.manual_labels import RowLabel

DEFAULT_LABELS = ("A", "B")


def add_region(drawing: Drawing, chart_id: str, region: Region) -> Drawing:
    """Add `region` with a new id, unless the chart has an equal region.

    Nobody typed the priority of a suggested region, so a region drawn within one gets it too.
    """
    chart = drawing.get_chart(chart_id)
    region = region.replace(id=_generate_region_id(drawing))
    if any(other.replace(id=region.id, priority=0) == region for other in chart.regions):
        return drawing  # a duplicate, resent after a lost connection
    drawing = change_chart(drawing, chart_id, regions=(*chart.regions, region))
    enclosing = compute_precedence(drawing).list_enclosing(region)
    priority = max((other.priority for other in enclosing if other.suggested), default=0)
    if priority <= max(region.priority, 0):
        return drawing
    return change_region(drawing, region.id, priority=priority)


def append_regions(drawing: Drawing, chart_id: str, regions: Iterable[Region]) -> Drawing:
    """Add `regions` with new ids, even if the chart has equal ones."""
    for region in regions:
        new_region = region.replace(id=_generate_region_id(drawing))
        existing_regions = drawing.get_chart(chart_id).regions
        drawing = change_chart(drawing, chart_id, regions=(*existing_regions, new_region))
    return drawing


def change_region(drawing: Drawing, region_id: str, **changes: Any) -> Drawing:
    chart, _ = drawing.find_region(region_id)
    regions = [r.replace(**changes) if r.id == region_id else r for r in chart.regions]
    return change_chart(drawing, chart.id, regions=regions)


def add_chart(drawing: Drawing, x: Axis, y: Axis | None, parent: Parent | None = None) -> Drawing:
    """Add a chart, or unhide the existing one with the same `x`, `y` and `parent`."""
    if equivalent := _find_equivalent_chart(drawing, x, y, parent):
        return change_chart(drawing, equivalent.id, hidden=False)
    chart = Chart(_generate_id("c", drawing.charts), x, y, parent)
    return drawing.replace(charts=(*drawing.charts, chart))


def change_chart(drawing: Drawing, chart_id: str, **changes: Any) -> Drawing:
    changed = drawing.get_chart(chart_id).replace(**changes)
    return drawing.replace(charts=[changed if c.id == chart_id else c for c in drawing.charts])


def close_chart(drawing: Drawing, chart_id: str) -> Drawing:
    """Hide the chart if it has regions, which still vote, or a fitted map; otherwise delete it."""
    chart = drawing.get_chart(chart_id)
    if chart.regions or chart.map:
        return change_chart(drawing, chart_id, hidden=True)
    return delete_chart(drawing, chart_id)


def delete_chart(drawing: Drawing, chart_id: str) -> Drawing:
    """Delete the chart, its descendants, and the range from a brush that only it depends on."""
    chart = drawing.get_chart(chart_id)
    drawing = drawing.delete_regions(region.id for region in chart.regions)
    drawing = drawing.replace(charts=[other for other in drawing.charts if other.id != chart_id])
    if not (chart.from_brush and chart.parent):
        return drawing
    parent_chart, parent = drawing.find_region(chart.parent.region)
    is_edited = parent.label is not None or parent.name or parent.note
    if (
        parent_chart.from_brush
        and not is_edited
        and not any(drawing.find_dependent_charts(parent.id))
    ):
        return delete_region(drawing, parent.id)
    return drawing


def delete_region(drawing: Drawing, region_id: str) -> Drawing:
    """Delete the region and its dependent charts, and its own chart if a brush added that."""
    chart, _ = drawing.find_region(region_id)
    if chart.from_brush and len(chart.regions) == 1:
        return delete_chart(drawing, chart.id)
    return drawing.delete_regions([region_id])


def switch_axes(drawing: Drawing, chart_id: str, x: Axis, y: Axis | None) -> Drawing:
    """Display `x` and `y` at the chart's index. Its regions stay on their original axes."""
    old = drawing.get_chart(chart_id)
    new = _find_equivalent_chart(drawing, x, y, old.parent)
    if new is old:
        return drawing
    if new is None and not old.regions:
        return change_chart(drawing, chart_id, x=x, y=y)
    new = new or Chart(_generate_id("c", drawing.charts), x, y, old.parent)
    charts = [chart for chart in drawing.charts if chart.id != new.id]
    charts.insert(charts.index(old), new.replace(hidden=False))
    return close_chart(drawing.replace(charts=charts), chart_id)


def add_nested_ranges(
    drawing: Drawing, ranges: Sequence[tuple[Axis, tuple[Any, Any]]], label: Value | None
) -> Drawing:
    """Add the conjunction of `ranges`: each range is the parent of the next range's chart."""
    parent = None
    for number, (axis, bounds) in enumerate(ranges, start=1):
        is_last = number == len(ranges)
        region = Region(_generate_region_id(drawing), label if is_last else None, range=bounds)
        chart_id = _generate_id("c", drawing.charts)
        chart = Chart(chart_id, axis, None, parent, not is_last, (region,), from_brush=True)
        drawing, parent = drawing.replace(charts=(*drawing.charts, chart)), Parent(region.id)
    return drawing


def add_labels(drawing: Drawing, values: Iterable[Value]) -> Drawing:
    """Add a label for each new item of `values`, with the least frequent palette colour."""
    labels = {label.value: label for label in _resolve_label_colors(drawing)}
    color_counts = {
        color: sum(label.color == color for label in labels.values()) for color in PALETTE
    }
    for value in values:
        if value not in labels:
            color = min(color_counts, key=color_counts.__getitem__)
            labels[value] = Label(value, color)
            color_counts[color] += 1
    return (
        drawing
        if len(labels) == len(drawing.labels)
        else drawing.replace(labels=[*labels.values()])
    )


def parse_label(drawing: Drawing, text: str) -> Value:
    """Convert `text` to the type of the existing labels of `drawing`."""
    text = text.strip()
    if not text:
        raise DrawingError("A label needs a name.")
    label_type = type(drawing.labels[0].value) if drawing.labels else str
    if label_type is str:
        return text
    key = normalize_value(text)
    if label_type is bool and key in ("0", "1"):
        return key == "1"
    if label_type is int and key.removeprefix("-").isdecimal():
        return int(key)
    allowed = "true and false" if label_type is bool else "whole numbers"
    raise DrawingError(f"The labels of this drawing are {allowed}, and {text!r} is not.")


def recolor_label(drawing: Drawing, value: Value, color: str) -> Drawing:
    labels = [Label(value, color) if old.value == value else old for old in drawing.labels]
    return drawing.replace(labels=labels)


def rename_labels(drawing: Drawing, replacements: Mapping[Any, Value]) -> Drawing:
    """Rename labels by `replacements`. A label renamed to an existing value is merged into it."""
    unchanged = {label.value for label in drawing.labels if label.value not in replacements}
    labels: dict[Value, Label] = {}
    for label in _resolve_label_colors(drawing):
        value = replacements.get(label.value, label.value)
        if label.value in unchanged or value not in unchanged:
            labels.setdefault(value, Label(value, label.color))
    return _replace_labels(drawing, list(labels.values()), lambda old: replacements.get(old, old))


def remove_label(drawing: Drawing, value: Value) -> Drawing:
    """Remove the label `value`. Its regions become unlabelled, so that no outline is lost."""
    labels = [label for label in _resolve_label_colors(drawing) if label.value != value]
    return _replace_labels(drawing, labels, lambda old: None if old == value else old)


def _replace_labels(
    drawing: Drawing, labels: list[Label], map_label: Callable[[Any], Any]
) -> Drawing:
    charts = [
        chart.replace(regions=[r.replace(label=map_label(r.label)) for r in chart.regions])
        for chart in drawing.charts
    ]
    row_labels = {
        field: [RowLabel(item.key, map_label(item.label)) for item in getattr(drawing, field)]
        for field in ("manual_labels", "review_answers")
    }
    return drawing.replace(
        labels=labels, charts=charts, default_label=map_label(drawing.default_label), **row_labels
    )


def _resolve_label_colors(drawing: Drawing) -> list[Label]:
    """Return labels with explicit colours: a default changes when an earlier label is removed."""
    colors = drawing.colors
    return [Label(label.value, colors[label.value]) for label in drawing.labels]


def _find_equivalent_chart(
    drawing: Drawing, x: Axis, y: Axis | None, parent: Parent | None
) -> Chart | None:
    def normalize_axis(axis: Axis | None) -> Axis | None:
        return axis and axis.remove_display_options()

    expected = (normalize_axis(x), normalize_axis(y), parent)
    for chart in drawing.charts:
        if (normalize_axis(chart.x), normalize_axis(chart.y), chart.parent) == expected:
            return chart
    return None


def retire_region_ids(before: Drawing, after: Drawing) -> Drawing:
    """Record the highest region id of `before` in `after`, if it would otherwise be reused."""
    number = _get_max_number("r", before.regions)
    if number <= max(_get_max_number("r", after.regions), after.history.last_region_number):
        return after
    return after.replace(history=after.history.replace(last_region_number=number))


def _get_max_number(prefix: str, items: Sequence[Chart | Region]) -> int:
    suffixes = (item.id.removeprefix(prefix)[:9] for item in items)
    return max((int(suffix) for suffix in suffixes if suffix.isdecimal()), default=0)


def _generate_region_id(drawing: Drawing) -> str:
    return _generate_id("r", drawing.regions, drawing.history.last_region_number)


def _generate_id(prefix: str, items: Sequence[Chart | Region], last_number: int = 0) -> str:
    used_ids = {item.id for item in items}
    first_number = max(_get_max_number(prefix, items), last_number) + 1
    candidates = (f"{prefix}{number}" for number in count(first_number))
    return next(name for name in candidates if name not in used_ids)
