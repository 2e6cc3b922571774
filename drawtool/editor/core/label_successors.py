"""Follows a label through renames and merges, for a tab that still refers to the old value."""

from collections.abc import Collection

from rules.data.values import Value


class LabelSuccessors:
    def __init__(self) -> None:
        self._successors: dict[Value, Value] = {}

    def record_successor(self, label: Value, successor: Value | None) -> None:
        """Make `resolve_label` return `successor` while the drawing does not have `label`."""
        if successor is None:
            self._successors.pop(label, None)
        else:
            self._successors[label] = successor

    def resolve_label(self, label: Value | None, classes: Collection[Value]) -> Value | None:
        """Return the one of `classes` that `label` has become, or None if it was removed."""
        successors = dict(self._successors)
        while label is not None and label not in classes:
            label = successors.pop(label, None)  # popped, since renames can form a cycle
        return label
