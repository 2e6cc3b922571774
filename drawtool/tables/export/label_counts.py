"""Row counts by label and outcome, accumulated over the batches of an export."""

from collections import Counter
from dataclasses import dataclass, field

import numpy as np

from drawtool.tables.source import format_count
from rules.data.values import Value
from rules.matching.match import Matches
from rules.matching.row_labels import NO_LABELLED_ROWS, LabelledRows
from rules.matching.votes import CONFLICT, UNCOVERED

MAX_UNSEEN_CATEGORIES = 10  # named per column


@dataclass
class Tally:
    """Each row is counted once: under a label, or as conflict, uncovered, unplaceable or cleared.

    For a numeric target, `covered` replaces the labels and counts the rows in a region.
    `manual` counts the rows with a manual label, and `cleared` those where it is "no label".
    `defaulted` counts the uncovered rows that got the default label; `labels` includes them.
    `abstained` counts, by chart id, the rows that the chart cannot place, whatever their outcome.
    `unseen_categories` has, by column, the first few values that are not on its category axis.
    """

    labels: Counter[Value] = field(default_factory=Counter)
    conflict: int = 0
    uncovered: int = 0
    unplaceable: int = 0
    defaulted: int = 0
    abstained: Counter[str] = field(default_factory=Counter)
    unseen_categories: dict[str, list[str]] = field(default_factory=dict)
    manual: int = 0
    cleared: int = 0
    covered: int | None = None
    chart_titles: dict[str, str] = field(default_factory=dict, repr=False)
    input_summary: str = ""  # the column count, file name and column types
    notes: list[str] = field(default_factory=list)

    @classmethod
    def from_matches(cls, matches: Matches, manual: LabelledRows = NO_LABELLED_ROWS) -> Tally:
        all_counts, votes = matches.count_rows(), matches.votes
        row_counts = all_counts - np.bincount(matches.codes[manual.rows], minlength=len(all_counts))
        uncovered = (votes.status == UNCOVERED) & ~votes.unplaceable
        classes = matches.drawing.classes
        label_counts = np.bincount(votes.label + 1, row_counts, len(classes) + 1)[1:]
        label_counts += np.bincount(manual.labels + 1, minlength=len(classes) + 1)[1:]
        charts = matches.drawing.charts
        tally = cls(
            Counter(dict(zip(classes, map(int, label_counts), strict=True))),
            conflict=int(row_counts[votes.status == CONFLICT].sum()),
            uncovered=int(row_counts[uncovered & (votes.label < 0)].sum()),
            unplaceable=int(row_counts[votes.unplaceable].sum()),
            defaulted=int(row_counts[uncovered & (votes.label >= 0)].sum()),
            abstained=Counter(
                {
                    chart.id: int(all_counts[abstains].sum())
                    for chart, abstains in zip(charts, matches.abstentions.T, strict=True)
                    if chart.regions
                }
            ),
            manual=len(manual.rows),
            cleared=int((manual.labels < 0).sum()),
            chart_titles={chart.id: chart.title for chart in charts},
        )
        if matches.drawing.predicts_values and matches.drawing.values:
            tally.labels, tally.conflict, tally.defaulted = Counter(), 0, 0
            tally.covered = int(row_counts[votes.region_counts > 0].sum())
            tally.uncovered = int(row_counts.sum()) - tally.covered - tally.unplaceable
        return tally

    def add_counts(self, other: Tally) -> None:
        self.labels.update(other.labels)
        self.conflict += other.conflict
        self.uncovered += other.uncovered
        self.unplaceable += other.unplaceable
        self.defaulted += other.defaulted
        self.manual += other.manual
        self.cleared += other.cleared
        if other.covered is not None:
            self.covered = (self.covered or 0) + other.covered
        self.abstained.update(other.abstained)
        self.chart_titles |= other.chart_titles
        for name, values in other.unseen_categories.items():
            merged = dict.fromkeys([*self.unseen_categories.get(name, ()), *values])
            # One extra value shows that the list is truncated.
            self.unseen_categories[name] = list(merged)[: MAX_UNSEEN_CATEGORIES + 1]
        self.notes += [note for note in other.notes if note not in self.notes]

    @property
    def row_count(self) -> int:
        undecided_count = self.conflict + self.uncovered + self.unplaceable + self.cleared
        return self.labels.total() + (self.covered or 0) + undecided_count

    def __str__(self) -> str:
        entries = [(count, repr(label)) for label, count in self.labels.items()]
        entries += [
            (self.conflict, "conflict (a tie between labels)"),
            (self.uncovered, "uncovered (in no region with a label)"),
            (self.unplaceable, "unplaceable (no chart can place the row)"),
        ]
        if self.covered is not None:
            entries[:-1] = [
                (self.covered, "in a region"),
                (self.uncovered, "uncovered (valued at the mean of such rows)"),
            ]
        if self.cleared:
            entries.append((self.cleared, "cleared (manually given no label)"))
        width = len(f"{self.row_count:,}")
        total = format_count(self.row_count, "row")
        lines = [f"Read {total} and {self.input_summary}"] if self.input_summary else []
        if self.covered is None:
            lines.append(f"Labelled {self.labels.total():,} of {total}.")
        else:
            lines.append(f"Placed {self.covered + self.uncovered:,} of {total}.")
        lines += [
            f"  {count:>{width},}  {count / max(self.row_count, 1):6.1%}  {title}"
            for count, title in entries
        ]
        if self.manual:
            lines.append(f"{format_count(self.manual, 'row')} took a manual label.")
        if self.defaulted:
            lines.append(f"{format_count(self.defaulted, 'uncovered row')} took the default label.")
        lines += [
            f"Chart {chart_id} ({self.chart_titles[chart_id]}) abstained on "
            f"{format_count(count, 'row')}."
            for chart_id, count in self.abstained.items()
            if count
        ]
        for name, values in self.unseen_categories.items():
            listing = ", ".join(repr(value[:60]) for value in values[:MAX_UNSEEN_CATEGORIES])
            suffix = " and more" if len(values) > MAX_UNSEEN_CATEGORIES else ""
            lines.append(f"Categories of {name!r} that the drawing lacks: {listing}{suffix}.")
        return "\n".join(lines + self.notes)
