"""What one drawing gives each row of a table, and how it scores on the visible rows."""

import warnings
from typing import override

import numpy as np

from rules.analysis.diff.pattern_totals import PatternTotals
from rules.analysis.inputs.batches import UNKNOWN_CLASS, Batch
from rules.data.values import Value
from rules.drawing import Drawing
from rules.matching.explanation import select_names
from rules.matching.row_labels import compute_row_labels, find_manual_rows
from rules.matching.votes import UNCOVERED
from rules.utils.array_types import IndexArray

type RowOutcomes = tuple[IndexArray, list[Value | None]]  # each row's index into the list


class LabelOutcomes:
    """A row's outcome is its label. The scores are those of the regions alone."""

    def __init__(self, drawing: Drawing) -> None:
        self._drawing = drawing
        self._true, self._predicted, self._correct = np.zeros((3, len(drawing.classes)), np.int64)
        self.scored_count = self._covered_count = 0

    def add_batch(self, batch: Batch) -> RowOutcomes:
        matches, classes = batch.matches, self._drawing.classes
        y_true = batch.read_target_classes(classes)
        is_known = y_true != UNKNOWN_CLASS
        codes, y_true = matches.codes[is_known], y_true[is_known]
        y_pred = matches.votes.label.take(codes)
        self.scored_count += len(y_true)
        self._covered_count += int((matches.votes.status != UNCOVERED).take(codes).sum())
        for counts, labels in (
            (self._true, y_true),
            (self._predicted, y_pred),
            (self._correct, y_pred[y_pred == y_true]),
        ):
            counts += np.bincount(labels + 1, minlength=len(classes) + 1)[1:]
        with warnings.catch_warnings(action="ignore", category=UserWarning):  # the diff has a note
            manual_rows = find_manual_rows(self._drawing, batch.data)
        return compute_row_labels(matches, manual_rows) + 1, [None, *classes]

    def compute_scores(self) -> dict[str, float]:
        if not self.scored_count:
            return {}
        scores = {
            "coverage": self._covered_count / self.scored_count,
            "accuracy": self._correct.sum() / self.scored_count,
        }
        with np.errstate(invalid="ignore"):
            precisions, recalls = self._correct / self._predicted, self._correct / self._true
        for index, label in enumerate(self._drawing.classes):
            scores[f"precision of {label}"] = precisions[index]
            scores[f"recall of {label}"] = recalls[index]
        return scores


class RegionOutcomes(LabelOutcomes):
    """For a drawing without labels, a row's outcome is the ids of the regions that decide it."""

    def __init__(self, drawing: Drawing) -> None:
        super().__init__(drawing)
        self._totals = PatternTotals(drawing)

    @override
    def add_batch(self, batch: Batch) -> RowOutcomes:
        matches = batch.matches
        if self._drawing.predicts_values:
            target = batch.read_target_numbers()
            self._totals.add_batch(matches, target)
            self.scored_count += int(np.isfinite(target).sum())
        voters = matches.votes.select_voters(matches.votes.active)
        id_lists = select_names(voters, [region.id for region in self._drawing.regions])
        return matches.codes.astype(np.intp), [", ".join(sorted(ids)) or None for ids in id_lists]

    @override
    def compute_scores(self) -> dict[str, float]:
        return self._totals.compute_scores()
