"""Describes in words how two drawings differ. Regions are matched by id."""

from collections.abc import Iterator
from typing import NamedTuple

import msgspec
import numpy as np
import shapely

from rules.drawing import Drawing
from rules.formats.text import describe_parent, describe_shape
from rules.model.axis import Axis
from rules.model.chart import Chart, Region

_FIELD_TITLES = {
    "default_label": "default label",
    "overrides_enclosing": "precedence over enclosing regions",
    "linear_width": "linear width",
}


class Change(NamedTuple):
    """`kind` is added, removed or changed. `region` is an id, or None for the whole drawing."""

    kind: str
    region: str | None
    description: str


def list_changes(old: Drawing, new: Drawing) -> list[Change]:
    old_regions, new_regions = (
        {region.id: (chart, region) for chart in drawing.charts for region in chart.regions}
        for drawing in (old, new)
    )
    changes = []
    for region_id in old_regions | new_regions:
        if region_id in old_regions and region_id in new_regions:
            (old_chart, old_region), (chart, region) = (
                old_regions[region_id],
                new_regions[region_id],
            )
            details = [
                *_describe_fields(old_region, region, "label", "name", "note", "priority"),
                *_describe_fields(old_region, region, "overrides_enclosing"),
                *_describe_chart_change(old, old_chart, new, chart),
                *_describe_shape_change(old_chart, old_region, chart, region),
            ]
            if details:
                description = f"Changed {region.title}: {'; '.join(details)}."
                changes.append(Change("changed", region_id, description))
            continue
        kind, drawing = ("added", new) if region_id in new_regions else ("removed", old)
        chart, region = (new_regions | old_regions)[region_id]
        location = f"on {chart.title}{describe_parent(drawing, chart)}"
        description = f"{kind.title()} {region.title} {location}: {describe_shape(chart, region)}."
        changes.append(Change(kind, region_id, description))
    details = [*_describe_fields(old, new, "target", "default_label"), *_describe_rest(old, new)]
    return changes + [Change("changed", None, f"Changed the drawing: {text}.") for text in details]


def _describe_fields(old: object, new: object, *names: str) -> Iterator[str]:
    for name in names:
        values = getattr(old, name), getattr(new, name)
        if repr(values[0]) != repr(values[1]):  # True equals 1, but is another label
            before, after = (
                "none" if value in (None, "") else f"{value!r:.80}" for value in values
            )
            yield f"{_FIELD_TITLES.get(name, name)} from {before} to {after}"


def _describe_chart_change(
    old: Drawing, before: Chart, new: Drawing, after: Chart
) -> Iterator[str]:
    if before.parent != after.parent:
        old_rows, new_rows = (
            describe_parent(*pair).removeprefix(", for ") or "all rows"
            for pair in ((old, before), (new, after))
        )
        yield f"applies to {new_rows}, not {old_rows}"
    if [axis.columns for axis in before.axes] != [axis.columns for axis in after.axes]:
        yield f"chart from {before.title} to {after.title}"
        return
    for old_axis, axis in zip(before.axes, after.axes, strict=True):
        for text in _describe_axis_change(old_axis, axis):
            yield f"axis {axis.title}: {text}"


def _describe_axis_change(old: Axis, new: Axis) -> Iterator[str]:
    old, new = old.remove_display_options(), new.remove_display_options()
    if old.map != new.map:
        yield "another map"
    elif old.weights != new.weights or old.ratio != new.ratio:
        yield "another formula"
    yield from _describe_fields(
        old, new, "scale", "linear_width", "offset", "categories", "dimension"
    )


def _describe_shape_change(
    old_chart: Chart, old: Region, chart: Chart, new: Region
) -> Iterator[str]:
    if (old.outline, old.range, old.unbounded) == (new.outline, new.range, new.unbounded):
        return
    before, after = describe_shape(old_chart, old), describe_shape(chart, new)
    verb = "reshaped"
    if old.outline and old_chart.axes == chart.axes and old.unbounded == new.unbounded:
        verb = _describe_outline_change(chart.scale_region(old), chart.scale_region(new))
    yield f"{verb}, still {after}" if before == after else f"{verb}, from {before} to {after}"


def _describe_outline_change(old: np.ndarray, new: np.ndarray) -> str:
    with np.errstate(all="ignore"):
        if old.shape == new.shape:
            shifts = new - old
            moved_count = int(shifts.any(axis=1).sum())
            if moved_count == len(old) and np.allclose(shifts, shifts[0], rtol=1e-4, atol=0):
                return "moved"
        areas = shapely.area(shapely.make_valid([shapely.Polygon(old), shapely.Polygon(new)]))
        growth = areas[1] / areas[0] - 1
    if not 0.005 <= abs(growth) < np.inf:
        return "reshaped"
    return f"{'enlarged' if growth > 0 else 'reduced'} by {abs(growth):.0%} in area"


def _describe_rest(old: Drawing, new: Drawing) -> Iterator[str]:
    before, after = ({item.key: item.label for item in d.manual_labels} for d in (old, new))
    counts = {
        "added": len(after.keys() - before.keys()),
        "removed": len(before.keys() - after.keys()),
        "changed": sum(before[key] != after[key] for key in before.keys() & after.keys()),
    }
    if any(counts.values()):
        yield "manual labels " + ", ".join(f"{verb}: {n:,}" for verb, n in counts.items() if n)
    has_same_rules = (
        old.values and new.values and old.values.rules_digest == new.values.rules_digest
    )
    if has_same_rules and old.values != new.values:
        yield "the regions have other values"
    old_options, new_options = (msgspec.structs.asdict(d.reading) for d in (old, new))
    if names := [name for name, value in old_options.items() if value != new_options[name]]:
        yield f"other reading options ({', '.join(names)})"
    if old.split != new.split:
        yield "other rows are sealed"
