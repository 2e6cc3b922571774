"""What the user has chosen on the page that opens a table."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal, Self

from msgspec import UNSET, UnsetType

from drawtool.editor.core.holdout_options import HoldoutOptions
from drawtool.tables.options import ReadOptions
from rules.drawing import Drawing
from rules.model.reading import Reading

type ColumnKind = Literal["text", "numbers"]

_LAYOUT_OPTIONS = frozenset({"encoding", "separator", "header_row", "duplicate_names"})


@dataclass(frozen=True)
class TableChoice:
    """Whatever is not chosen is taken from the saved drawing, or else is inferred.

    `option_changes` has fields of `ReadOptions`, and `column_kinds` has column names. In both, an
    empty value discards what the drawing records. `labels` is comma-separated.
    """

    input_paths: tuple[Path, ...]
    preferred_path: Path | None = None
    uploaded_drawing: Drawing | None = None
    option_changes: Mapping[str, Any] = frozendict()
    column_kinds: Mapping[str, ColumnKind | None] = frozendict()
    target: str | UnsetType | None = UNSET
    default_target: str | None = None  # for a sheet that has no drawing
    labels: str = ""
    holdout_options: HoldoutOptions | None = None
    is_new_drawing: bool = False

    @property
    def read_options(self) -> ReadOptions:
        kinds = self.column_kinds
        return ReadOptions(
            **{name: value for name, value in self.option_changes.items() if value},
            text_columns=tuple(name for name in kinds if kinds[name] == "text"),
            number_columns=tuple(name for name in kinds if kinds[name] == "numbers"),
        )

    @property
    def has_reading_changes(self) -> bool:
        return bool(self.option_changes.keys() - {"sheet"} or self.column_kinds)

    def change_options(self, changes: Mapping[str, Any]) -> Self:
        """Return a copy with `changes`. Raise `DataError` if one is not a valid option."""
        kinds = {} if changes.keys() & _LAYOUT_OPTIONS else self.column_kinds
        choice = replace(
            self, option_changes={**self.option_changes, **changes}, column_kinds=kinds
        )
        choice.read_options  # noqa: B018 - validates
        return choice

    def select_sheet(self, sheet: str, default_target: str | None) -> Self:
        """Return the choice of `sheet`, without the choices that were made for another sheet."""
        return type(self)(
            self.input_paths,
            self.preferred_path,
            self.uploaded_drawing,
            {"sheet": sheet},
            default_target=default_target,
            labels=self.labels,
        )

    def discard_replaced(self, reading: Reading) -> Reading:
        """Return `reading` without what this choice replaces, which would otherwise be merged."""
        names = self.option_changes.keys()
        cleared: dict[str, Any] = dict.fromkeys(names & set(reading.__struct_fields__))
        if "missing" in names:
            cleared["missing"] = ()
        retyped_names = {name.casefold() for name in self.column_kinds}
        columns = [
            column.replace(**dict.fromkeys(names & {"decimal", "date_order", "first_year"}))
            for column in (() if names & _LAYOUT_OPTIONS else reading.columns)
            if column.name.casefold() not in retyped_names
        ]
        return reading.replace(**cleared, columns=columns)
