"""Labels that a person gave to single rows, and the key that identifies a row."""

import re
from collections.abc import Sequence
from typing import Literal

from rules.data.values import Value, to_json_value
from rules.errors import DrawingError
from rules.model.base import FrozenModel, check_condition, check_max_count, check_unique
from rules.model.reading import ValueKind

MAX_ROW_LABELS = 100_000

_HASH_PATTERN = re.compile("[0-9a-f]{16}")


class RowKey(FrozenModel, frozen=True):
    """Identifies a row by the id in its one column, or by the hash of its values in `columns`.

    `kinds` says how each column's cells are parsed before they are compared.
    """

    by: Literal["id", "values"]
    columns: tuple[str, ...]
    kinds: tuple[ValueKind, ...]

    def __post_init__(self) -> None:
        super().__post_init__()
        check_condition(
            len(self.columns) == len(self.kinds) > 0,
            "`row_key` needs at least one name in `columns`, and one of `kinds` for each",
        )
        check_condition(
            self.by == "values" or self.kinds in (("numbers",), ("text",)),
            f"A `row_key` with by='id' needs one column of numbers or text, got {self.kinds}",
        )

    def check_key(self, key: int | str) -> None:
        if self.by == "values":
            is_valid = isinstance(key, str) and bool(_HASH_PATTERN.fullmatch(key))
            expected = "16 hexadecimal digits"
        elif self.kinds == ("numbers",):
            is_valid, expected = isinstance(key, int) and -(2**63) <= key < 2**63, "an integer"
        else:
            is_valid, expected = isinstance(key, str), "text"
        if not is_valid:
            raise DrawingError(f"The `key` of a row must be {expected}, got {key!r:.80}")


class RowLabel(FrozenModel, frozen=True):
    """The label of the rows whose id or hash is `key`. A null `label` means that none applies."""

    key: int | str
    label: Value | None

    def __post_init__(self) -> None:
        if self.label is not None:
            self._set_field("label", to_json_value(self.label))
        super().__post_init__()


def check_row_labels(row_labels: Sequence[RowLabel], row_key: RowKey | None, field: str) -> None:
    """Validate the drawing's field `field`, whose value is `row_labels`."""
    if not row_labels:
        return
    if row_key is None:
        raise DrawingError(f"`{field}` needs a `row_key`, which identifies the rows")
    check_max_count(len(row_labels), MAX_ROW_LABELS, f"`{field}`")
    check_unique((row_label.key for row_label in row_labels), f"`{field}` key")
    for row_label in row_labels:
        row_key.check_key(row_label.key)
