"""Computes votes, status and label from the region membership of each pattern."""

from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from rules.matching.precedence import compute_precedence
from rules.model.base_drawing import BaseDrawing
from rules.model.chart import MAX_PRIORITY
from rules.utils.array_types import BoolArray, CountArray

STATUSES = ("decided", "conflict", "uncovered")
DECIDED, CONFLICT, UNCOVERED = range(3)


class Votes:
    """The votes on each pattern. A label is an index into `drawing.classes`, or -1 for none."""

    def __init__(self, drawing: BaseDrawing, inside: BoolArray, abstains: BoolArray) -> None:
        self._drawing, self._inside, self._abstains = drawing, inside, abstains
        self._class_indices: dict[Any, int] = {
            value: index for index, value in enumerate(drawing.classes)
        }
        self._regions = drawing.regions
        self.region_labels = np.array(
            [self._class_indices.get(region.label, -1) for region in self._regions], np.intp
        )

    @cached_property
    def active(self) -> BoolArray:
        """A mask of all regions except the unlabelled parents of charts."""
        return _find_active_regions(self._drawing)

    @cached_property
    def region_counts(self) -> CountArray:
        """The number of active regions that contain each pattern."""
        return np.asarray(self._inside.sum(axis=1, where=self.active))

    def select_voters(self, region_mask: BoolArray) -> BoolArray:
        """Return the membership matrix of the regions in `region_mask` that no other overrides."""
        membership = self._select_top_priority(self._inside & region_mask)
        nested = compute_precedence(self._drawing).nested
        if len(losers := np.flatnonzero(nested.any(axis=0))):
            packed = np.packbits(membership.T, axis=1)
            for loser in losers.tolist():
                is_overridden = np.bitwise_or.reduce(packed[nested[:, loser]])
                membership[:, loser] &= ~np.unpackbits(is_overridden, count=len(membership)).view(
                    bool
                )
        return membership

    def _select_top_priority(self, membership: BoolArray) -> BoolArray:
        if not any(region.priority for region in self._regions):
            return membership
        priorities = np.array([region.priority for region in self._regions], np.int32)
        priority_matrix = np.broadcast_to(priorities, membership.shape)
        membership &= priorities == priority_matrix.max(
            axis=1, keepdims=True, where=membership, initial=-MAX_PRIORITY
        )
        return membership

    def sum_by_label(self, membership: BoolArray, dtype: DTypeLike = np.intp) -> CountArray:
        """Sum `membership`, of shape (patterns, regions), to shape (patterns, labels)."""
        counts = np.zeros((len(membership), len(self._class_indices)), dtype, order="F")
        for region_index in np.flatnonzero(
            membership.any(axis=0) & (self.region_labels >= 0)
        ).tolist():
            counts[:, self.region_labels[region_index]] += membership[:, region_index]
        return counts

    @cached_property
    def voters(self) -> BoolArray:
        """The membership matrix of the regions that cast a vote."""
        return self.select_voters(self.region_labels >= 0)

    @cached_property
    def counts(self) -> CountArray:
        """The vote counts, of shape (patterns, labels), in the narrowest unsigned type."""
        return self.sum_by_label(self.voters, np.min_scalar_type(len(self._regions)))

    @cached_property
    def leaders(self) -> BoolArray:
        """A mask of the labels with the most votes, of shape (patterns, labels)."""
        return np.asarray(self.counts == self.counts.max(axis=1, keepdims=True, initial=1))

    @cached_property
    def status(self) -> CountArray:
        """DECIDED, CONFLICT or UNCOVERED for each pattern."""
        leader_counts: CountArray = self.leaders.sum(axis=1)
        return np.array([UNCOVERED, DECIDED, CONFLICT]).take(leader_counts, mode="clip")

    @cached_property
    def unplaceable(self) -> BoolArray:
        """A mask of the patterns that are uncovered because every voting chart abstains."""
        voting_charts = find_voting_charts(self._drawing)
        return np.asarray(self._abstains[:, voting_charts].all(axis=1) & (len(voting_charts) > 0))

    @cached_property
    def label(self) -> CountArray:
        """The winning label; the default label if uncovered and not unplaceable; otherwise -1."""
        label_count = len(self._class_indices)
        # Faster than `argmax` on a column-major matrix. Narrow indices keep the product small.
        indices = np.arange(label_count, dtype=np.min_scalar_type(label_count))
        last_leaders = (self.leaders * indices).max(axis=1, initial=0).astype(np.intp)
        label: CountArray = np.where(self.status == DECIDED, last_leaders, -1)
        if self._drawing.default_label is not None:
            uses_default = (self.status == UNCOVERED) & ~self.unplaceable
            label[uses_default] = self._class_indices[self._drawing.default_label]
        return label


def find_voting_charts(drawing: BaseDrawing) -> list[int]:
    """Return the indices of the charts with a labelled region, or if none, with an active one."""
    charts = drawing.charts
    chart_indices = np.repeat(np.arange(len(charts)), [len(chart.regions) for chart in charts])
    is_labelled = np.array([region.label is not None for region in drawing.regions], bool)
    is_voting = is_labelled if is_labelled.any() else _find_active_regions(drawing)
    return sorted(set(chart_indices[is_voting].tolist()))


def _find_active_regions(drawing: BaseDrawing) -> BoolArray:
    parents = {chart.parent.region for chart in drawing.charts if chart.parent}
    return np.array(
        [region.label is not None or region.id not in parents for region in drawing.regions], bool
    )
