"""Which rows a chart applies to, and which regions hold each row."""

import numpy as np
from numpy.typing import NDArray

from rules.matching.match import Matches
from rules.utils.array_types import BoolArray, IndexArray


def compute_scopes(matches: Matches) -> BoolArray:
    """Return a mask (patterns by charts) of the patterns known to satisfy each chart's parent."""
    drawing = matches.drawing
    scopes = np.ones(matches.abstentions.shape, np.bool_)
    for chart_index, chart in enumerate(drawing.charts):
        if chart.parent:
            parent_chart, _ = drawing.find_region(chart.parent.region)
            is_known = ~matches.get_abstention_mask(parent_chart)
            scopes[:, chart_index] = matches.get_parent_mask(chart.parent) & is_known
    return scopes


def list_memberships(flags: BoolArray, codes: NDArray[np.integer]) -> tuple[IndexArray, IndexArray]:
    """Return `np.nonzero(flags[codes])`, without building that matrix.

    >>> list_memberships(np.array([[False, False], [True, True]]), np.array([1, 0, 1]))
    (array([0, 0, 2, 2]), array([0, 1, 0, 1]))
    """
    pattern_counts = flags.sum(axis=1)
    row_counts = pattern_counts.take(codes)
    rows = np.repeat(np.arange(len(codes)), row_counts)
    offsets = pattern_counts.cumsum().take(codes) - row_counts.cumsum()
    return rows, np.nonzero(flags)[1].take(np.arange(len(rows)) + offsets.take(rows))
