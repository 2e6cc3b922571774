"""Selects in SQL the regions that vote on a row, as `Votes.select_voters` does."""

from collections.abc import Sequence

import numpy as np
from sqlglot import exp

from rules.formats.sql.regions import RegionColumns
from rules.formats.sql.steps import QuerySteps, Stage
from rules.formats.sql.syntax import build_case, build_column, build_number, join_operands
from rules.matching.precedence import compute_precedence
from rules.model.base_drawing import BaseDrawing
from rules.model.chart import Region


class Voters:
    """The votes of `candidates`. Each votes on its rows, unless another candidate overrides it."""

    def __init__(
        self,
        drawing: BaseDrawing,
        steps: QuerySteps,
        columns: RegionColumns,
        candidates: Sequence[Region],
    ) -> None:
        self._columns = columns
        regions, candidate_set = drawing.regions, set(candidates)
        is_candidate = np.array([region in candidate_set for region in regions], np.bool_)
        nested = compute_precedence(drawing).nested.T & is_candidate
        self._winners = {
            region: [regions[index] for index in np.flatnonzero(is_winner).tolist()]
            for region, is_winner in zip(regions, nested, strict=True)
        }
        self._top_priority = None
        if len({region.priority for region in candidates}) > 1:
            top_priority = build_case(
                (columns.build_region_test(region), build_number(region.priority))
                for region in sorted(candidates, key=lambda region: -region.priority)
            )
            self._top_priority = steps.add_column(Stage.PRIORITY, "top priority", top_priority)

    def build_vote(self, region: Region, weight: float = 1) -> exp.Expr:
        """Return `weight` where `region` votes, and 0 elsewhere."""
        branches = []
        if winners := self._winners[region]:
            is_overridden = join_operands(exp.Or, [*map(self._columns.build_region_test, winners)])
            branches.append((is_overridden, build_number(0)))
        conditions = [self._columns.build_region_test(region)]
        if self._top_priority:
            priority = build_number(region.priority)
            conditions.append(exp.EQ(this=build_column(self._top_priority), expression=priority))
        branches.append((join_operands(exp.And, conditions), build_number(weight)))
        return build_case(branches, build_number(0))
