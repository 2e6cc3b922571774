"""The diff of two drawings, as text and JSON."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
lazy from rich.console import Console

from rules.analysis.serialization import (
    describe_truncation,
    encode_report,
    format_row_count,
    format_share,
    format_significant,
    list_records,
)
lazy from rules.formats.report_table import ReportCell, ReportTable, capture_text, print_sections

_MAX_TABLE_ROWS = 40
_OVERALL_SCORES = ("coverage", "accuracy", "rmse")


@dataclass(frozen=True, eq=False, repr=False)
class DiffReport:
    """The result of `diff_drawings`. Without data, all fields but `changes` are empty.

    `transitions` counts the rows that went from the label `old` to the label `new`; None is no
    label. Unless it `compares_labels`, these are the ids of the deciding regions.
    """

    changes: pd.DataFrame
    row_count: int | None = None
    transitions: pd.DataFrame | None = None
    compares_labels: bool = True
    scored_row_count: int | None = None
    scores: pd.DataFrame | None = None
    notes: Sequence[str] = ()

    @property
    def changed_row_count(self) -> int | None:
        return None if self.transitions is None else int(self.transitions["row_count"].sum())

    def to_json(self) -> str:
        return encode_report(
            {
                "report": "diff",
                "changes": list_records(self.changes),
                "row_count": self.row_count,
                "changed_row_count": self.changed_row_count,
                "transitions": list_records(self.transitions),
                "scored_row_count": self.scored_row_count,
                "scores": list_records(self.scores),
                "notes": self.notes,
            }
        )

    def print_to(self, console: Console) -> None:
        descriptions = self.changes["description"].tolist() or ["No region has changed."]
        print_sections(console, [*descriptions, *self._build_tables()], self.notes)

    def __repr__(self) -> str:
        return capture_text(self.print_to, 100)

    def _build_tables(self) -> Iterator[ReportTable]:
        if self.transitions is None or self.scores is None:
            return
        noun = "label" if self.compares_labels else "region"
        rows = [
            [*(f"(no {noun})" if value is None else str(value) for value in pair), f"{count:,}"]
            for *pair, count in self.transitions.itertuples(index=False)
        ]
        title = (
            f"{self.changed_row_count:,} of {format_row_count(self.row_count or 0)} changed {noun}"
        )
        yield _build_table(title, ["from", "to", "rows"], rows, 2)
        rows = [
            [str(name), *_format_scores(name == "rmse", old, new)]
            for name, old, new, _ in self.scores.itertuples()
            if name in _OVERALL_SCORES or not np.array_equal(old, new, equal_nan=True)
        ]
        if rows:
            title = f"Scores on {format_row_count(self.scored_row_count or 0)} that are not sealed"
            yield _build_table(title, ["score", "old", "new", "change"], rows, 1)


def _format_scores(is_error: bool, old: float, new: float) -> list[str]:
    change = new - old
    if is_error:
        sign = "+" if change > 0 else ""
        return [*map(format_significant, (old, new)), sign + format_significant(change)]
    return [*map(format_share, (old, new)), "" if np.isnan(change) else f"{100 * change:+z.1f}"]


def _build_table(
    title: str, header: list[str], rows: list[list[str]], text_column_count: int
) -> ReportTable:
    cells = [list(map(ReportCell, row)) for row in rows[:_MAX_TABLE_ROWS]]
    caption = describe_truncation(len(cells), len(rows))
    return ReportTable(title, caption, header, cells, text_column_count)
