"""Counts the rows of each region and chart, by group, over the batches of a table."""

import numpy as np
from numpy.typing import NDArray

from rules.analysis.inputs.batches import UNKNOWN_CLASS, Batch
from rules.analysis.inputs.membership import compute_scopes, list_memberships
from rules.drawing import Drawing
from rules.utils.array_types import IndexArray


class RegionCounts:
    """Each array has one row per group, and a column per region or chart.

    `known` counts the rows of a region that have a target, and `correct` those of its label.
    `in_scope` counts the rows that satisfy a chart's parent.
    """

    def __init__(self, drawing: Drawing) -> None:
        self._drawing = drawing
        self._widths = [1, *[len(drawing.regions)] * 3, *[len(drawing.charts)] * 2]
        self._counts = np.zeros((1, sum(self._widths)), np.int64)
        self._split_counts()
        self.holdout_count = 0

    def add_batch(self, batch: Batch, groups: IndexArray | None) -> None:
        matches, classes = batch.matches, self._drawing.classes
        group_count = len(self._counts) if groups is None else int(groups.max()) + 1
        if (extra_count := group_count - len(self._counts)) > 0:
            self._counts = np.pad(self._counts, [(0, extra_count), (0, 0)])
            self._split_counts()
        self.holdout_count += int(batch.is_holdout.sum())

        # Rows with the same group, pattern and class are counted together.
        shape = (group_count, len(matches.inside), len(classes) - UNKNOWN_CLASS)
        keys = matches.codes.astype(np.int64) * shape[2]
        if groups is not None:
            keys += groups * (shape[1] * shape[2])
        if classes and batch.target:
            keys += batch.read_target_classes(classes) - UNKNOWN_CLASS
        unique_keys, sizes = np.unique_counts(keys)
        key_groups, patterns, class_codes = np.unravel_index(unique_keys, shape)
        np.add.at(self.rows, key_groups, sizes)
        for counts, flags in (
            (self.in_scope, compute_scopes(matches)),
            (self.abstained, matches.abstentions),
        ):
            entries, charts = list_memberships(flags, patterns)
            np.add.at(counts, (key_groups[entries], charts), sizes[entries])
        entries, regions = list_memberships(matches.inside, patterns)
        y_true, labels = class_codes[entries] + UNKNOWN_CLASS, matches.votes.region_labels[regions]
        is_known = (y_true != UNKNOWN_CLASS) & (labels >= 0)
        for counts, mask in (
            (self.inside, True),
            (self.known, is_known),
            (self.correct, is_known & (y_true == labels)),
        ):
            np.add.at(counts, (key_groups[entries], regions), sizes[entries] * mask)

    def sum_groups(self) -> RegionCounts:
        """Return the counts of the whole table, as one group."""
        total = RegionCounts(self._drawing)
        total._counts += self._counts.sum(axis=0)
        total.holdout_count = self.holdout_count
        return total

    def _split_counts(self) -> None:
        views: list[NDArray[np.int64]] = np.hsplit(self._counts, np.cumsum(self._widths[:-1]))
        self.rows = views[0][:, 0]
        self.inside, self.known, self.correct, self.in_scope, self.abstained = views[1:]
