"""Best-first growth of a tree, within limits on its charts and regions."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from drawtool.editor.suggest.detail import Detail
from drawtool.editor.suggest.tree.edge_search import find_edges
from drawtool.editor.suggest.tree.nodes import Split, TreeChart, list_charts
from drawtool.editor.suggest.tree.training_set import TrainingSet
from rules.utils.array_types import IndexArray

type ChartProposer = Callable[[TrainingSet, IndexArray], Iterable[TreeChart]]

# In nats.
_CHART_PENALTY = 1.5
_TERM_PENALTY = 0.15


class _Candidate(NamedTuple):
    gain: float
    split: Split


def grow_tree(
    data: TrainingSet,
    rows: IndexArray,
    detail: Detail,
    propose_charts: ChartProposer,
    max_splits: int,
) -> list[Split]:
    """Return splits in the order of their addition, so that every prefix is also a tree.

    A leaf is split on the chart of its own region, or on a chart that is nested in that region.
    """
    splits: list[Split] = []
    leaf_rows, leaf_charts = [rows], [list[TreeChart]()]

    def find_candidates(leaf: int) -> list[_Candidate]:
        has_spare_chart = len(list_charts(splits)) < detail.max_charts
        proposer = propose_charts if has_spare_chart else None
        return list(_generate_candidates(data, leaf, leaf_rows[leaf], leaf_charts[leaf], proposer))

    def is_within_limits(split: Split) -> bool:
        extended = [*splits, split]
        return (
            len(list_charts(extended)) <= detail.max_charts
            and count_regions(data, extended) <= detail.max_regions
        )

    candidates = find_candidates(0)
    while candidates:
        candidates.sort(key=lambda candidate: candidate.gain)
        gain, split = candidates.pop()
        if gain <= 0 and splits:
            break
        if not is_within_limits(split):
            continue
        splits.append(split)
        if len(splits) == max_splits or count_regions(data, splits) == detail.max_regions:
            break
        rows = leaf_rows[split.leaf]
        is_inside = split.compute_mask()[rows]
        leaf_rows[split.leaf] = rows[~is_inside]
        leaf_rows.append(rows[is_inside])
        leaf_charts.append([split.chart])
        if split.chart not in leaf_charts[split.leaf]:
            leaf_charts[split.leaf].append(split.chart)
        candidates = [other for other in candidates if other.split.leaf != split.leaf]
        candidates += find_candidates(split.leaf) + find_candidates(len(splits))
    return splits


def find_parent_leaves(splits: Sequence[Split]) -> dict[TreeChart, int]:
    """Return the leaf in whose region each chart is nested, or 0 if it shows all rows."""
    parents: dict[TreeChart, int] = {}
    for split in splits:
        parents.setdefault(split.chart, split.leaf)
    return parents


def count_regions(data: TrainingSet, splits: Sequence[Split]) -> int:
    """An unlabelled parent has no value, so for a numeric target its leaf needs another region."""
    parents = set(find_parent_leaves(splits).values()) - {0}
    return len(splits) + (len(parents) if data.kind == "numeric" else 0)


def _generate_candidates(
    data: TrainingSet,
    leaf: int,
    rows: IndexArray,
    charts: list[TreeChart],
    propose_charts: ChartProposer | None,
) -> Iterator[_Candidate]:
    """Yield the best split on each of `charts`, and on each proposed chart."""
    statistics, targets = data.statistics[:, rows], data.targets[:, rows]
    if (targets == targets[:, :1]).all():
        return
    loss_unit = 1.0
    if data.kind == "numeric":
        residuals = targets[0] - np.average(targets[0], weights=statistics[0])
        statistics[1] = residuals * statistics[0]
        loss_unit = 2 * float(np.average(residuals**2, weights=statistics[0]))
    # The uncovered rows get the default label, which must not be the rare class.
    must_raise_rate = data.kind == "rare" and leaf == 0
    for chart in [*charts, *(propose_charts(data, rows) if propose_charts else ())]:
        if result := find_edges(data, chart, rows, statistics, loss_unit, must_raise_rate):
            gain, edges = result
            if chart not in charts:
                weights = [axis.weights for axis in chart if axis.weights is not None]
                gain -= loss_unit * (_CHART_PENALTY + _TERM_PENALTY * np.count_nonzero(weights))
            yield _Candidate(gain, Split(leaf, chart, edges))
