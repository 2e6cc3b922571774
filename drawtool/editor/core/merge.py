"""A three-way merge of drawings, with which a client undoes its edit and keeps later ones."""

import hashlib
from collections.abc import Callable, Sequence
from operator import attrgetter
from typing import Any

import msgspec

from rules.drawing import Drawing
from rules.errors import DrawingError
from rules.model.chart import Chart

# The fields whose items are merged one by one, and the attribute that identifies an item.
_ITEM_KEYS = {
    "labels": "value",
    "charts": "id",
    "regions": "id",
    "manual_labels": "key",
    "review_answers": "key",
}


def apply_difference(source: Drawing, destination: Drawing, current: Drawing) -> Drawing:
    """Apply the change from `source` to `destination` to `current`, whose history is kept.

    Raises `DrawingError` if that would overwrite or reinterpret another change in `current`.
    """
    fields = _merge_fields(source, destination, current, excluded=("history", "values"))
    merged = current.replace(**fields)
    # `Drawing` declares any label that is in use, so a removal that failed is visible here.
    if (set(source.classes) - set(destination.classes)) & set(merged.classes):
        raise DrawingError("The label is in use.")
    return merged


def _merge_fields(
    source: Any, destination: Any, current: Any, excluded: tuple[str, ...] = ()
) -> dict[str, Any]:
    fields = {}
    for name in current.__struct_fields__:
        if name not in excluded:
            values = [getattr(version, name) for version in (source, destination, current)]
            key = _ITEM_KEYS.get(name)
            fields[name] = _merge_items(attrgetter(key), *values) if key else _merge_value(*values)
    return fields


def _merge_value(source: Any, destination: Any, current: Any) -> Any:
    if destination in (source, current):
        return current
    if current == source:
        return destination
    raise DrawingError("The value has changed.")


def _merge_items(get_key: Callable[[Any], Any], *versions: Sequence[Any]) -> list[Any]:
    source, destination, current = ({get_key(item): item for item in items} for items in versions)
    if list(source) == list(current):
        keys = list(destination)
    else:
        keys = list(current)
        for index, key in enumerate(destination):
            if key not in current:
                keys.insert(index, key)
    merged = (
        _merge_item(source.get(key), destination.get(key), current.get(key))
        for key in dict.fromkeys([*keys, *current])
    )
    return [item for item in merged if item is not None]


def _merge_item(source: Any, destination: Any, current: Any) -> Any:
    """Merge the versions of an item of a field in `_ITEM_KEYS`. None means that it is absent."""
    versions = (source, destination, current)
    if None in versions or destination in (source, current) or current == source:
        return _merge_value(*versions)
    if isinstance(current, Chart):
        have_same_axes = len({compute_axes_digest(chart) for chart in versions}) == 1
        if not have_same_axes and not source.regions == destination.regions == current.regions:
            raise DrawingError("The regions were drawn on other axes.")
    return current.replace(**_merge_fields(*versions))


def compute_axes_digest(chart: Chart) -> str:
    """Hash the properties of the axes of `chart` that give its coordinates their meaning."""
    axes = [axis.remove_display_options() for axis in chart.axes]
    return hashlib.sha256(msgspec.json.encode(axes)).hexdigest()[:16]
